"""A local search for two equal-sized sets with a wide score gap and balanced covariates."""

from typing import NamedTuple

import numpy as np

from memorability.trials.statistics import FloatArray

_BALANCE_TOLERANCE_SD = 0.05
_BALANCE_EPSILON = 1e-9
_IMBALANCE_PENALTIES = np.geomspace(0.05, 1e4, 30)
_MIN_SWAP_GAIN = 1e-12
_CANDIDATE_COUNT = 96  # of each kind, best and random, on each side of a swap


class MatchedIndices(NamedTuple):
    high: np.ndarray
    low: np.ndarray


def search_matched_sets(
    scores: FloatArray, covariates: FloatArray, size: int, rng: np.random.Generator
) -> MatchedIndices:
    """Start from the extreme scores, and swap items while the penalty on imbalance rises.

    Args:
        scores: The score of each item.
        covariates: An (item, covariate) array of z-scores.
        size: The number of items in each set.
        rng: The source of the random swap candidates.
    """
    search = _SwapSearch(scores, covariates, size, rng)
    for penalty in _IMBALANCE_PENALTIES:
        if search.is_balanced():
            break
        search.optimise_sets(penalty)
    return search.selection


class _SwapSearch:
    """Maximises the score gap minus a penalty on the squared differences of covariate means.

    Each set draws from its own half of the items, and is the first `size` indices of that pool.
    """

    def __init__(
        self, scores: FloatArray, covariates: FloatArray, size: int, rng: np.random.Generator
    ) -> None:
        self._covariates = covariates
        self._size = size
        self._rng = rng
        self._score_contributions = scores / (scores.std() or 1) / size

        descending_indices = np.argsort(-scores, kind="stable")
        middle = len(scores) // 2
        self._high_pool = descending_indices[:middle].copy()
        self._low_pool = descending_indices[middle:][::-1].copy()

    @property
    def selection(self) -> MatchedIndices:
        return MatchedIndices(high=self._high_pool[: self._size], low=self._low_pool[: self._size])

    def is_balanced(self) -> bool:
        high, low = self.selection
        high_variances = self._covariates[high].var(axis=0)
        low_variances = self._covariates[low].var(axis=0)
        pooled_sds = np.sqrt((high_variances + low_variances) / 2)
        tolerances = _BALANCE_TOLERANCE_SD * np.minimum(pooled_sds, 1) + _BALANCE_EPSILON
        return bool((np.abs(self._compute_imbalance()) <= tolerances).all())

    def optimise_sets(self, penalty: float) -> None:
        """Alternate between the two sets until no swap improves the objective."""
        while True:
            is_high_changed = self._apply_best_swap(self._high_pool, sign=1, penalty=penalty)
            is_low_changed = self._apply_best_swap(self._low_pool, sign=-1, penalty=penalty)
            if not is_high_changed and not is_low_changed:
                return

    def _compute_imbalance(self) -> FloatArray:
        high, low = self.selection
        return np.asarray(self._covariates[high].mean(axis=0) - self._covariates[low].mean(axis=0))

    def _apply_best_swap(self, pool: np.ndarray, sign: int, penalty: float) -> bool:
        """Swap one selected item of `pool` for an unselected one. Return False if none gains.

        `sign` is 1 for the high set and -1 for the low set.
        """
        size = self._size
        if len(pool) == size:
            return False

        # The first-order change in the objective from adding each item to the set.
        imbalance = sign * self._compute_imbalance()
        imbalance_costs = 2 * penalty * (self._covariates[pool] @ imbalance) / size
        gains = sign * self._score_contributions[pool] - imbalance_costs
        removals = self._select_candidates(-gains[:size])
        additions = size + self._select_candidates(gains[size:])

        # The second-order term is the squared shift that a swap causes in the covariate means.
        removed = self._covariates[pool[removals]] / size
        added = self._covariates[pool[additions]] / size
        squared_shifts = (
            np.square(removed).sum(axis=1)[:, None]
            + np.square(added).sum(axis=1)
            - 2 * removed @ added.T
        )
        swap_gains = gains[additions] - gains[removals, None] - penalty * squared_shifts

        best_row, best_column = np.unravel_index(swap_gains.argmax(), swap_gains.shape)
        if swap_gains[best_row, best_column] <= _MIN_SWAP_GAIN:
            return False
        removal = removals[best_row]
        addition = additions[best_column]
        pool[removal], pool[addition] = pool[addition], pool[removal]
        return True

    def _select_candidates(self, gains: FloatArray) -> np.ndarray:
        """Return the indices of the highest gains and a random sample, or all if there are few."""
        if len(gains) <= 2 * _CANDIDATE_COUNT:
            return np.arange(len(gains))
        best_indices = np.argpartition(-gains, _CANDIDATE_COUNT)[:_CANDIDATE_COUNT]
        random_indices = self._rng.integers(len(gains), size=_CANDIDATE_COUNT)
        return np.concatenate([best_indices, random_indices])
