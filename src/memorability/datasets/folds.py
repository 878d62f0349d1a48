"""Grouping related rows, and assigning whole groups to cross-validation folds."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from memorability.datasets.cached_extraction import compute_media_hash
from memorability.datasets.dataset import Dataset
from memorability.datasets.fingerprints import create_caption_key
from memorability.errors import DataError
from memorability.progress import logger
from memorability.trials.statistics import FloatArray

# Equal captions are not grouped if that would reduce the number of groups to fewer than this.
_MIN_CAPTION_GROUPS = 20


def group_rows(data: Dataset, modalities: Collection[str]) -> NDArray[np.intp]:
    """Return a group code for each row.

    Rows are connected if they have the same `group` or, for the modalities in use, the same file
    content or captions. Connected rows have the same code.
    """
    key_columns: list[Sequence[Hashable]] = [[record.group for record in data.records]]
    if "video" in modalities:
        key_columns.append([compute_media_hash(record) for record in data.records])
    groups = _find_connected_rows(key_columns)
    if "captions" not in modalities:
        return groups

    key_columns.append([create_caption_key(record) for record in data.records])
    caption_groups = _find_connected_rows(key_columns)
    if _count_groups(caption_groups) < min(_count_groups(groups), _MIN_CAPTION_GROUPS):
        logger.warning("There are too few different captions to keep equal ones in the same fold.")
        return groups
    return caption_groups


def assign_folds(
    scores: FloatArray, groups: np.ndarray, fold_count: int, seed: int
) -> NDArray[np.intp]:
    """Return each row's fold, out of `fold_count` folds that are balanced in size and score.

    The rows of a group have the same fold.
    """
    _, group_codes, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    group_count = len(group_sizes)
    if group_count < fold_count:
        raise DataError(
            f"{fold_count} folds need as many separate groups of rows; there are {group_count}."
        )

    rng = np.random.default_rng(seed)
    tie_breakers = rng.random(group_count)
    mean_scores = np.bincount(group_codes, np.nan_to_num(scores)) / group_sizes
    groups_by_score = np.lexsort((tie_breakers, mean_scores))

    # Each stratum of similar scores gives one group to each fold: its largest to the smallest fold.
    group_folds = np.zeros(group_count, np.intp)
    fold_sizes = np.zeros(fold_count)
    for start in range(0, group_count, fold_count):
        stratum = rng.permutation(groups_by_score[start : start + fold_count])
        stratum = stratum[np.argsort(-group_sizes[stratum], kind="stable")]
        folds = np.argsort(fold_sizes, kind="stable")[: len(stratum)]
        group_folds[stratum] = folds
        fold_sizes[folds] += group_sizes[stratum]
    return group_folds[group_codes]


def _count_groups(groups: NDArray[np.intp]) -> int:
    return int(groups.max()) + 1


def _find_connected_rows(key_columns: Sequence[Sequence[Hashable]]) -> NDArray[np.intp]:
    """Label the components of the graph that joins rows with an equal, non-empty key."""
    row_count = len(key_columns[0])
    rows = []
    linked_rows = []
    for keys in key_columns:
        first_row_by_key: dict[Hashable, int] = {}
        for row, key in enumerate(keys):
            rows.append(row)
            linked_rows.append(first_row_by_key.setdefault(key, row) if key else row)

    adjacency = coo_array((np.ones(len(rows)), (rows, linked_rows)), shape=(row_count, row_count))
    _, components = connected_components(adjacency, directed=False)
    return np.asarray(components, np.intp)
