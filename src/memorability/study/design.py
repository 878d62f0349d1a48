"""The design that a user requests, and the shape of the games that the items allow."""

import math
from typing import NamedTuple

from msgspec import Struct, ValidationError, convert, to_builtins

from memorability.errors import DataError, Parameter, UsageError
from memorability.progress import format_count
from memorability.tables.cells import convert_to_plain

SECONDS_PER_MINUTE = 60
MAX_VIGILANCE_LAG = 4

_PARAMETER_RANGES = {
    "responses_per_item": (1, 1000),
    "duration_minutes": (0.01, 60),
    "item_seconds": (0.1, 30),
    "gap_seconds": (0.05, 10),
    "seed": (0, 2**63 - 1),
}
_MAX_TRIAL_COUNT = 3000
_MIN_TRIAL_COUNT = 20
_MAX_BLOCK_LENGTH = 60

# Of a game's trials. MemCat's game has 60 targets and 19 vigilance repeats in 215 trials.
_TARGET_FRACTION = 0.28
_VIGILANCE_FRACTION = 0.07
_MIN_VIGILANCE_COUNT = 3  # with fewer, one miss fails the check
_MIN_LONG_TERM_FILLER_COUNT = 10
# A longer lag could only join the first trials of a game to its last.
_MAX_LAG_FRACTION = 0.75
# Of the positions at which a pair of the mean lag can start. Denser pairs cannot always be placed.
_MAX_PAIR_DENSITY = 0.62


class StudyDesign(Struct, frozen=True, kw_only=True):
    """The arguments of `create_study` that determine the games."""

    responses_per_item: int = 80
    duration_minutes: float = 10
    item_seconds: float = 3
    gap_seconds: float = 0.5
    lags: tuple[int, int] = (9, 200)
    long_term: bool = False
    seed: int = 0

    @property
    def trial_seconds(self) -> float:
        return self.item_seconds + self.gap_seconds

    @property
    def trial_count(self) -> int:
        return round(self.duration_minutes * SECONDS_PER_MINUTE / self.trial_seconds)

    def compute_minutes(self, trial_count: int) -> float:
        return trial_count * self.trial_seconds / SECONDS_PER_MINUTE


class VisitPlan(Struct, frozen=True, kw_only=True):
    """The trials of one visit. Any that is not a target's or a vigilance pair's is a filler."""

    trial_count: int
    target_count: int
    vigilance_count: int

    @property
    def block_length(self) -> int:
        """The number of trials between two breaks."""
        block_count = math.ceil(self.trial_count / _MAX_BLOCK_LENGTH)
        return math.ceil(self.trial_count / block_count)

    @property
    def new_item_count(self) -> int:
        """The number of trials that are not repeats."""
        return self.trial_count - self.target_count - self.vigilance_count


class GamePlan(Struct, frozen=True, kw_only=True):
    """What every participant sees: the first visit, and any long-term visit."""

    visits: tuple[VisitPlan, ...]
    lags: tuple[int, int]

    @property
    def group_count(self) -> int:
        """The number of look-alike groups that one participant needs."""
        return sum(visit.new_item_count for visit in self.visits)


class ItemSupply(NamedTuple):
    """What a game can be built from."""

    item_count: int  # without the dedicated fillers
    group_count: int  # of look-alikes, among both items and fillers
    max_group_size: int = 1  # in items


def check_design(design: StudyDesign) -> StudyDesign:
    """Return `design` with the declared types, which its manifest must have in order to be read.

    Raises:
        UsageError: A value is invalid, or the duration is too short for the lags.
    """
    try:
        design = convert(to_builtins(design, enc_hook=convert_to_plain), StudyDesign)
    except ValidationError as error:
        raise UsageError(f"An argument has the wrong type: {error}.") from None

    for name, (minimum, maximum) in _PARAMETER_RANGES.items():
        value = getattr(design, name)
        if not minimum <= value <= maximum:
            raise UsageError(t"{Parameter(name)} must be from {minimum} to {maximum}, not {value}.")

    min_lag, max_lag = design.lags
    if not 1 <= min_lag <= max_lag:
        raise UsageError(
            t"{Parameter('lags')} must be a shortest lag of 1 or more and then a longest, not "
            t"{min_lag} and {max_lag}."
        )
    if design.trial_count > _MAX_TRIAL_COUNT:
        raise UsageError(
            t"A game of {design.trial_count:,} trials is past the limit of {_MAX_TRIAL_COUNT:,}. "
            t"Reduce {Parameter('duration_minutes')}."
        )

    min_trial_count = _count_min_trials(design)
    if design.trial_count < min_trial_count:
        minutes = math.ceil(10 * design.compute_minutes(min_trial_count)) / 10
        raise UsageError(
            t"A game of {format_count(design.trial_count, 'trial')} is too short for lags from "
            t"{min_lag}. Pass {Parameter('duration_minutes', minutes)} or more, or shorter "
            t"{Parameter('lags')}."
        )
    return design


def plan_game(design: StudyDesign, supply: ItemSupply) -> GamePlan:
    """Return the longest game, up to the requested duration, that `supply` can fill.

    Raises:
        DataError: There are too few distinct items for the lags. It says how many fillers to add.
    """
    if design.long_term and supply.item_count < 2 * supply.max_group_size:
        raise DataError(
            t"{Parameter('long_term')} tests other items than the first visit does, so at most "
            t"half of the items may be one item or its look-alikes. Add different items."
        )

    min_trial_count = _count_min_trials(design)
    for trial_count in range(design.trial_count, min_trial_count - 1, -1):
        plan = _create_plan(design, supply, trial_count)
        if plan.group_count <= supply.group_count:
            return plan

    distinct_items = format_count(supply.group_count, "distinct item")
    missing_count = plan.group_count - supply.group_count
    full_plan = plan_full_game(design, supply)
    raise DataError(
        t"Lags from {design.lags[0]} need more than {distinct_items}. "
        t"Add at least {format_count(missing_count, 'filler')} with {Parameter('fillers')}, or "
        t"{full_plan.group_count - supply.group_count:,} for the full {design.duration_minutes:g} "
        t"minutes. Shorter {Parameter('lags')} need fewer."
    )


def plan_full_game(design: StudyDesign, supply: ItemSupply) -> GamePlan:
    """Return the game of the requested duration, which may need more fillers than `supply` has."""
    return _create_plan(design, supply, design.trial_count)


def _count_min_trials(design: StudyDesign) -> int:
    """A game must reach the longest lag, or at least twice the shortest."""
    min_lag, max_lag = design.lags
    return max(_MIN_TRIAL_COUNT, math.ceil(min(max_lag, 2 * min_lag) / _MAX_LAG_FRACTION))


def _create_plan(design: StudyDesign, supply: ItemSupply, trial_count: int) -> GamePlan:
    min_lag, requested_max_lag = design.lags
    max_lag = min(requested_max_lag, int(_MAX_LAG_FRACTION * trial_count))
    vigilance_count = _count_vigilance_repeats(trial_count)
    visit_count = 2 if design.long_term else 1

    target_limits = (
        _TARGET_FRACTION * trial_count,
        _MAX_PAIR_DENSITY * (trial_count - (min_lag + max_lag) / 2 - 2 * vigilance_count),
        (trial_count - 2 * vigilance_count) / 3,  # leaves a filler for each long-term target
        # A game has one item of a group, so with more targets the smaller groups would get ahead.
        supply.item_count / supply.max_group_size / visit_count,
    )
    target_count = max(1, int(min(target_limits)))

    visits = [
        VisitPlan(
            trial_count=trial_count, target_count=target_count, vigilance_count=vigilance_count
        )
    ]
    if design.long_term:
        visits.append(_plan_long_term_visit(target_count))
    return GamePlan(visits=tuple(visits), lags=(min_lag, max_lag))


def _plan_long_term_visit(target_count: int) -> VisitPlan:
    single_count = target_count + max(target_count, _MIN_LONG_TERM_FILLER_COUNT)
    vigilance_count = _count_vigilance_repeats(single_count)
    return VisitPlan(
        trial_count=single_count + 2 * vigilance_count,
        target_count=target_count,
        vigilance_count=vigilance_count,
    )


def _count_vigilance_repeats(trial_count: int) -> int:
    return max(_MIN_VIGILANCE_COUNT, round(_VIGILANCE_FRACTION * trial_count))
