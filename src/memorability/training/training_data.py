"""The rows, features and target columns that a model is fitted to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import UNSET, UnsetType

from memorability.datasets.dataset import Dataset
from memorability.datasets.feature_loader import get_modality
from memorability.datasets.precomputed_features import is_precomputed
from memorability.features.extractor import Features
from memorability.model.manifest import LinearFunction, Target
from memorability.tables.column_names import LONG_TERM, SCORE

MIN_ROW_COUNT = 10
PRECOMPUTED_KIND = "feature files"


@dataclass(frozen=True)
class TrainingData:
    """A data set with its extracted features.

    Attributes:
        dataset: The rows.
        features: The features of each row.
        groups: The group number of each row. A group is always held out as a whole.
        target_columns: The column that each target is fitted to, with the primary target first.
        scale: The map from the primary target's values in `dataset` to their original units, if
            they were rescaled.
    """

    dataset: Dataset
    features: Sequence[Features]
    groups: np.ndarray
    target_columns: dict[Target, str]
    scale: LinearFunction | UnsetType = UNSET

    @property
    def primary_target(self) -> Target:
        return next(iter(self.target_columns))

    @property
    def primary_column(self) -> str:
        return self.target_columns[self.primary_target]

    def select_rows(self, row_indices: np.ndarray) -> TrainingData:
        return replace(
            self,
            dataset=self.dataset.take(row_indices),
            features=[self.features[index] for index in row_indices],
            groups=self.groups[row_indices],
        )

    def list_feature_names(self, input_kinds: Collection[str]) -> list[str]:
        return [name for name in self.features[0] if get_input_kind(name) in input_kinds]


def get_input_kind(feature_name: str) -> str:
    """Return what a feature is computed from: "video", "captions" or `PRECOMPUTED_KIND`."""
    if is_precomputed(feature_name):
        return PRECOMPUTED_KIND
    return get_modality(feature_name)


def select_target_columns(
    dataset: Dataset, column: str, min_long_term_count: int = 2 * MIN_ROW_COUNT
) -> dict[Target, str]:
    """Map each target to its column.

    The `score` column is paired with `long_term` if that has `min_long_term_count` values. Any
    other column is the only target.
    """
    if column == LONG_TERM:
        return {"long_term": column}
    if column == SCORE and np.isfinite(dataset.column(LONG_TERM)).sum() >= min_long_term_count:
        return {"short_term": column, "long_term": LONG_TERM}
    return {"short_term": column}
