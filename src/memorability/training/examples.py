"""The labelled rows for one target, split into training and validation rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memorability.datasets.dataset import Dataset
from memorability.datasets.folds import assign_folds
from memorability.errors import DataError
from memorability.model.manifest import Target
from memorability.training.recipe import Recipe
from memorability.training.training_data import MIN_ROW_COUNT, TrainingData
from memorability.trials.statistics import FloatArray

_MIN_VALIDATION_ROW_COUNT = 3
_MIN_SIGNAL_FRACTION = 0.25  # of the scores' variance
_MIN_SIGNAL_VARIANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Examples:
    """The rows that one member or head is fitted to.

    Attributes:
        dataset: The rows, which all have a value in `column`.
        row_indices: The index of each row in the `TrainingData`.
        target: The target to fit.
        column: The column that holds the target.
        groups: The group number of each row.
        is_validation: Whether each row is held out for validation.
        is_squared: Whether members are fitted to the square of the score.
        final_epoch_count: The number of epochs on the validation rows after early stopping.
        seed: The seed of every random draw.
    """

    dataset: Dataset
    row_indices: NDArray[np.intp]
    target: Target
    column: str
    groups: NDArray[np.intp]
    is_validation: NDArray[np.bool_]
    is_squared: bool
    final_epoch_count: int
    seed: int

    @classmethod
    def from_training_data(
        cls,
        data: TrainingData,
        target: Target,
        recipe: Recipe,
        seed: int,
        required_features: Collection[str] = (),
    ) -> Examples:
        """Select the rows that have a value for `target` and all of `required_features`."""
        column = data.target_columns[target]
        all_scores = data.dataset.column(column)
        has_features = [set(required_features).issubset(features) for features in data.features]
        row_indices = np.flatnonzero(np.isfinite(all_scores) & has_features)

        scores = all_scores[row_indices]
        if len(scores) < MIN_ROW_COUNT or np.ptp(scores) == 0:
            raise DataError(
                f"Training needs {MIN_ROW_COUNT} or more rows whose {column} values differ, but "
                f"there are {len(scores)} rows with {len(set(scores))} different values."
            )

        groups = data.groups[row_indices]
        return cls(
            dataset=data.dataset.take(row_indices),
            row_indices=row_indices,
            target=target,
            column=column,
            groups=groups,
            is_validation=_select_validation_rows(scores, groups, recipe.validation, seed),
            is_squared=recipe.transform == "square",
            final_epoch_count=recipe.final_pass,
            seed=seed,
        )

    @property
    def scores(self) -> FloatArray:
        return self.dataset.column(self.column)

    @property
    def labels(self) -> FloatArray:
        """`scores` after the recipe's transform."""
        return self.scores**2 if self.is_squared else self.scores

    @property
    def trial_counts(self) -> FloatArray:
        """The trial count of each score. An unknown one is the median, or 1 if none is known."""
        counts = self.dataset.trial_counts(self.column)
        is_known = counts > 0
        default_count = np.median(counts[is_known]) if is_known.any() else 1
        return np.where(is_known, counts, default_count)

    @property
    def sample_weights(self) -> FloatArray:
        """Inverse-variance weights with a mean of 1.

        A row's weight rises with its trial count, and levels off once its binomial noise is small
        compared with the variance between items.
        """
        scores = self.scores
        trial_counts = self.trial_counts
        mean_noise_variance = np.mean(scores * (1 - scores) / np.maximum(trial_counts - 1, 1))
        noise_variances = mean_noise_variance * trial_counts.mean() / trial_counts
        signal_variance = max(
            scores.var() - noise_variances.mean(),
            _MIN_SIGNAL_FRACTION * scores.var(),
            _MIN_SIGNAL_VARIANCE,
        )
        weights = 1 / (noise_variances + signal_variance)
        return np.asarray(weights / weights.mean())


def _select_validation_rows(
    scores: FloatArray, groups: np.ndarray, fraction: float, seed: int
) -> NDArray[np.bool_]:
    """Return a mask of one stratified fold, which has about `fraction` of the rows."""
    fold_count = min(
        round(1 / fraction), len(set(groups)), len(scores) // _MIN_VALIDATION_ROW_COUNT
    )
    folds = assign_folds(scores, groups, max(fold_count, 2), seed)
    return np.asarray(folds == 0)
