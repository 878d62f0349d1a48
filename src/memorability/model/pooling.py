"""Pooling an item's variable number of frames, captions or words to a graph's fixed shape."""

from collections.abc import Mapping, Sequence

import numpy as np

from memorability.features.extractor import Features, Vectors
from memorability.model.manifest import MemberInput


def pool_features(
    items: Sequence[Features], member_input: MemberInput, vocabulary: Mapping[str, int]
) -> Vectors:
    """Stack one pooled row per item or, with "each" pooling, all the rows of every item."""
    name = member_input.feature
    if member_input.pooling == "each":
        return np.concatenate([item[name] for item in items])

    # The result is filled row by row, because an item's vectors may be read from disk.
    row_shape = _pool_rows(items[0][name], member_input, vocabulary).shape
    pooled = np.empty((len(items), *row_shape), np.float32)
    for index, item in enumerate(items):
        pooled[index] = _pool_rows(item[name], member_input, vocabulary)
    return pooled


def _pool_rows(
    rows: Vectors, member_input: MemberInput, vocabulary: Mapping[str, int]
) -> np.ndarray:
    match member_input.pooling:
        case "counts":
            return _count_terms(rows.tolist(), vocabulary)
        case "sequence":
            return _resample_rows(rows, member_input.steps)
        case "padded":
            return _truncate_or_pad_rows(rows, member_input.steps)
        case "mean_std":
            return np.concatenate([rows.mean(axis=0), rows.std(axis=0)])
        case "median":
            return np.asarray(np.median(rows, axis=0))
        case _:
            return np.asarray(rows.mean(axis=0))


def _count_terms(terms: list[str], vocabulary: Mapping[str, int]) -> np.ndarray:
    term_indices = [vocabulary[term] for term in terms if term in vocabulary]
    return np.bincount(np.array(term_indices, int), minlength=len(vocabulary))


def _resample_rows(rows: Vectors, row_count: int) -> np.ndarray:
    """Repeat or skip rows evenly, to give `row_count` rows."""
    row_indices = np.linspace(0, len(rows) - 1, row_count).round().astype(int)
    return np.asarray(rows[row_indices])


def _truncate_or_pad_rows(rows: Vectors, row_count: int) -> np.ndarray:
    """Keep the first `row_count` rows. If there are fewer, prepend rows of zeros."""
    padding_count = max(0, row_count - len(rows))
    return np.pad(rows[:row_count], ((padding_count, 0), (0, 0)))
