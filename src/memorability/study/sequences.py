"""Assigning items to each participant's trials, so that responses and lags are balanced."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from memorability.study.design import GamePlan, StudyDesign, VisitPlan
from memorability.study.layout import Layout, PositionPair, draw_layout

type TrialRole = Literal["first", "repeat", "filler", "vigilance"]

FIRST_VISIT = 1
LONG_TERM_VISIT = 2

# Multiples of this, modulo 1, stay evenly spread however many are taken.
_GOLDEN_RATIO_STEP = (math.sqrt(5) - 1) / 2


class PlannedTrial(NamedTuple):
    """One showing of an item.

    Attributes:
        visit: `FIRST_VISIT` or `LONG_TERM_VISIT`.
        position: Its index in the visit, from 0.
        item: An index into the manifest's items, which are followed by its fillers.
        role: A long-term target is a filler on the first visit, and a repeat on the second.
        first_visit, first_position: The earlier showing of a repeated item.
    """

    visit: int
    position: int
    item: int
    role: TrialRole
    first_visit: int | None = None
    first_position: int | None = None


def generate_sequences(
    design: StudyDesign, plan: GamePlan, item_groups: Sequence[int], filler_groups: Sequence[int]
) -> Iterator[list[PlannedTrial]]:
    """Yield one participant's trials at a time, until each item has `responses_per_item` repeats.

    The items with the fewest repeats are always next, so a study that stops early is balanced too.

    Args:
        design: The number of responses, and the seed.
        plan: The shape of every game.
        item_groups, filler_groups: The look-alike group of each item, and of each dedicated filler.
    """
    builder = _SequenceBuilder(plan, item_groups, filler_groups, design.seed)
    while builder.min_repeat_count < design.responses_per_item:
        yield builder.build_sequence()


class _LeastUsedSampler:
    """Draws the items that it has drawn least often."""

    def __init__(self, groups: Sequence[int], rng: np.random.Generator) -> None:
        self._groups = np.array(groups)
        self._rng = rng
        self.counts = np.zeros(len(groups), int)

    def draw_items(self, count: int, used_groups: set[int]) -> list[int]:
        """Return up to `count` items of different, unused groups, which become used."""
        # A group needs one game for each of its least used items, so larger ones go first.
        is_least_used = self.counts == self.counts.min()
        least_used_counts = np.bincount(self._groups, is_least_used)[self._groups]
        tie_breakers = 1 / (1 + least_used_counts + self._rng.random(len(self.counts)))

        items: list[int] = []
        for item in np.argsort(self.counts + tie_breakers):
            if len(items) == count:
                break
            if (group := int(self._groups[item])) not in used_groups:
                used_groups.add(group)
                items.append(int(item))
        self.counts[items] += 1
        return items


class _SequenceBuilder:
    """Builds each sequence so that it compensates for those before it."""

    def __init__(
        self, plan: GamePlan, item_groups: Sequence[int], filler_groups: Sequence[int], seed: int
    ) -> None:
        self._plan = plan
        self._rng = np.random.default_rng(seed)
        self._target_samplers = [_LeastUsedSampler(item_groups, self._rng) for _ in plan.visits]
        self._filler_sampler = _LeastUsedSampler([*item_groups, *filler_groups], self._rng)
        self._lag_quantiles = self._rng.permutation(len(item_groups)) / len(item_groups)
        self._lag_errors = np.zeros(len(item_groups))

    @property
    def min_repeat_count(self) -> int:
        return min(int(sampler.counts.min()) for sampler in self._target_samplers)

    def build_sequence(self) -> list[PlannedTrial]:
        used_groups: set[int] = set()
        targets_by_visit = self._draw_targets(used_groups)
        filler_count = self._plan.group_count - len(used_groups)
        fillers = iter(self._filler_sampler.draw_items(filler_count, used_groups))
        short_term_targets = targets_by_visit[0]
        long_term_targets = targets_by_visit[-1] if len(targets_by_visit) > 1 else []

        layout = draw_layout(self._plan.visits[0], self._plan.lags, self._rng)
        trials = self._assign_target_pairs(layout.target_pairs, short_term_targets)
        first_showings = [
            PlannedTrial(FIRST_VISIT, layout.single_positions.pop(), item, "filler")
            for item in long_term_targets
        ]
        trials += first_showings
        trials += _assign_fillers(FIRST_VISIT, layout, fillers)

        for visit in self._plan.visits[1:]:
            trials += self._build_long_term_visit(visit, first_showings, fillers)
        return sorted(trials)

    def _draw_targets(self, used_groups: set[int]) -> list[list[int]]:
        """Return each visit's targets. The visit whose items are furthest behind draws first."""
        samplers = self._target_samplers
        targets_by_visit: list[list[int]] = [[] for _ in samplers]
        for index in sorted(range(len(samplers)), key=lambda index: samplers[index].counts.min()):
            target_count = self._plan.visits[index].target_count
            targets_by_visit[index] = samplers[index].draw_items(target_count, used_groups)
        return targets_by_visit

    def _assign_target_pairs(
        self, pairs: Sequence[PositionPair], targets: list[int]
    ) -> list[PlannedTrial]:
        """Give each target a lag from another part of the range than on its earlier turns.

        The difference from the lag that it should get is carried over, which equalises the means.
        """
        self._lag_quantiles[targets] = (self._lag_quantiles[targets] + _GOLDEN_RATIO_STEP) % 1
        lag_range = self._plan.lags
        requested_lags = np.interp(self._lag_quantiles[targets], (0, 1), lag_range)
        requested_lags += self._lag_errors[targets]

        trials = []
        for pair, index in zip(pairs, requested_lags.argsort().tolist(), strict=True):
            item = targets[index]
            self._lag_errors[item] = requested_lags[index] - pair.lag
            trials += _create_pair_trials(FIRST_VISIT, pair, item, roles=("first", "repeat"))
        return trials

    def _build_long_term_visit(
        self, visit: VisitPlan, first_showings: Sequence[PlannedTrial], fillers: Iterator[int]
    ) -> list[PlannedTrial]:
        layout = draw_layout(visit, lags=None, rng=self._rng)
        repeats = [
            PlannedTrial(
                LONG_TERM_VISIT,
                layout.single_positions.pop(),
                first.item,
                "repeat",
                first_visit=first.visit,
                first_position=first.position,
            )
            for first in first_showings
        ]
        return repeats + _assign_fillers(LONG_TERM_VISIT, layout, fillers)


def _assign_fillers(visit: int, layout: Layout, fillers: Iterator[int]) -> list[PlannedTrial]:
    """Fill the vigilance pairs and the remaining single positions."""
    trials = [
        PlannedTrial(visit, position, next(fillers), "filler")
        for position in layout.single_positions
    ]
    for pair in layout.vigilance_pairs:
        trials += _create_pair_trials(visit, pair, next(fillers), roles=("filler", "vigilance"))
    return trials


def _create_pair_trials(
    visit: int, pair: PositionPair, item: int, roles: tuple[TrialRole, TrialRole]
) -> list[PlannedTrial]:
    first_role, repeat_role = roles
    return [
        PlannedTrial(visit, pair.first, item, first_role),
        PlannedTrial(
            visit, pair.repeat, item, repeat_role, first_visit=visit, first_position=pair.first
        ),
    ]
