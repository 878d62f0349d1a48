"""Choosing the positions of a visit's trials, before any item is assigned to them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.study.design import MAX_VIGILANCE_LAG, VisitPlan


class PositionPair(NamedTuple):
    """The positions of an item's two showings, from 0."""

    first: int
    repeat: int

    @property
    def lag(self) -> int:
        return self.repeat - self.first - 1


class Layout(NamedTuple):
    target_pairs: list[PositionPair]  # by ascending lag
    vigilance_pairs: list[PositionPair]
    single_positions: list[int]  # in random order


def draw_layout(visit: VisitPlan, lags: tuple[int, int] | None, rng: np.random.Generator) -> Layout:
    """Place the vigilance pairs, and then any targets, with lags spread evenly over `lags`.

    With `lags` None, the targets were shown on an earlier visit, and so take single positions.
    """
    while True:  # the limits of `plan_game` let most attempts succeed
        is_free = np.ones(visit.trial_count, bool)
        vigilance_pairs = _place_vigilance_pairs(visit, is_free, rng)
        target_pairs = _place_target_pairs(visit.target_count, lags, is_free, rng) if lags else []
        if target_pairs is not None:
            single_positions = rng.permutation(np.flatnonzero(is_free)).tolist()
            return Layout(target_pairs, vigilance_pairs, single_positions)


def _place_vigilance_pairs(
    visit: VisitPlan, is_free: NDArray[np.bool_], rng: np.random.Generator
) -> list[PositionPair]:
    """Put one pair in each equal part of the visit, and none across a break."""
    edges = np.linspace(0, visit.trial_count, visit.vigilance_count + 1).round().astype(int)
    block_length = visit.block_length
    pairs = []
    for start, stop in pairwise(edges.tolist()):
        candidates = [
            (first, repeat)
            for first in range(start, stop)
            for repeat in range(first + 2, min(stop, first + MAX_VIGILANCE_LAG + 2))
            if first // block_length == repeat // block_length
        ]
        pair = PositionPair(*candidates[rng.integers(len(candidates))])
        is_free[list(pair)] = False
        pairs.append(pair)
    return pairs


def _place_target_pairs(
    count: int, lags: tuple[int, int], is_free: NDArray[np.bool_], rng: np.random.Generator
) -> list[PositionPair] | None:
    """Draw one lag from each equal part of `lags`. Return None if a pair does not fit."""
    min_lag, max_lag = lags
    allowed_lags = np.arange(min_lag, max_lag + 1)
    quantiles = (np.arange(count) + rng.random(count)) / count
    drawn_lags = allowed_lags[(quantiles * len(allowed_lags)).astype(int)]

    pairs = []
    for drawn_lag in reversed(drawn_lags):  # the longest have the fewest possible positions
        for lag in allowed_lags[np.abs(allowed_lags - drawn_lag).argsort(stable=True)].tolist():
            first_positions = np.flatnonzero(is_free[: -lag - 1] & is_free[lag + 1 :])
            if len(first_positions):
                break
        else:
            return None
        first = int(first_positions[rng.integers(len(first_positions))])
        is_free[first] = is_free[first + lag + 1] = False
        pairs.append(PositionPair(first, first + lag + 1))
    return sorted(pairs, key=lambda pair: pair.lag)
