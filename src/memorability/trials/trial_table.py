"""The typed table of trials, which is the only input to scoring, plots and training."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from memorability.study.manifest import Exclusions
from memorability.tables.table import Table
from memorability.trials.column_arrays import BoolArray, IndexArray
from memorability.trials.statistics import FloatArray


class Role(IntEnum):
    """What a trial is for."""

    UNKNOWN = 0
    STUDY = 1  # shown to be learned, with no recognition question
    FIRST = 2  # the first showing of a target
    FOIL = 3  # a new item in a test
    FILLER = 4  # a new item that is not a target for this participant
    REPEAT = 5
    VIGILANCE = 6  # a repeat at a short lag, which checks attention

    @property
    def label(self) -> str:
        return self.name.lower()


NEW_ROLES = (Role.FIRST, Role.FOIL, Role.FILLER)
OLD_ROLES = (Role.REPEAT, Role.VIGILANCE)


class Exclusion(IntEnum):
    """Why a trial is not scored. Where several reasons apply, a trial has the first."""

    NONE = 0
    PRACTICE = 1
    EXCLUDED_SESSION = 2
    STUDY_PHASE = 3
    THIRD_SHOWING = 4
    UNKNOWN_ROLE = 5
    NO_ANSWER = 6
    NOT_SEEN = 7  # playback stalled or failed, or the page was hidden
    FIRST_SHOWING_NOT_SEEN = 8
    DELAYED = 9  # a repeat that came long after its planned time
    EXCLUDED_PARTICIPANT = 10
    FAILED_LONG_TERM_VISIT = 11

    @property
    def label(self) -> str:
        return "" if self == Exclusion.NONE else self.name.lower().replace("_", " ")


def format_response(response: float) -> str:
    """Return the word for an element of `Trials.response`."""
    return {1.0: "seen", 0.0: "new"}.get(response, "")


@dataclass(frozen=True, kw_only=True)
class Trials:
    """Parallel arrays, with an element for each showing of an item to a participant."""

    participant: IndexArray  # an index into `TrialLog.participants`
    visit: IndexArray  # from 1, for each participant
    position: IndexArray  # from 1, within the visit
    item: IndexArray  # a row of `TrialLog.items`
    role: IndexArray  # a `Role`
    response: FloatArray  # 1 for "seen before", 0 for "new", and NaN for none
    response_time_ms: FloatArray  # NaN where unknown
    lag: FloatArray  # NaN where unknown or invalid
    is_long_term: BoolArray
    exclusion: IndexArray  # an `Exclusion`

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, rows: BoolArray | IndexArray) -> Trials:
        return Trials(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @property
    def answered_seen(self) -> BoolArray:
        return np.asarray(self.response == 1)

    @property
    def is_included(self) -> BoolArray:
        return np.asarray(self.exclusion == Exclusion.NONE)

    def select_roles(self, *roles: Role) -> Trials:
        return self[np.isin(self.role, roles)]

    def select_repeats(self, *, long_term: bool) -> Trials:
        """Return the repeats of one delay, without the vigilance trials."""
        return self[(self.role == Role.REPEAT) & (self.is_long_term == long_term)]

    def select_false_alarm_trials(self) -> Trials:
        """Return the trials that give each item's false-alarm rate.

        As in published scores, showings as a filler count only for an item that has no others.
        """
        is_target = np.isin(self.role, (Role.FIRST, Role.FOIL))
        is_only_filler = (self.role == Role.FILLER) & ~np.isin(self.item, self.item[is_target])
        return self[is_target | is_only_filler]


@dataclass(frozen=True, kw_only=True)
class TrialLog:
    """An interpreted log.

    Attributes:
        source: The row of the log that each of `all_trials` came from.
        items: Each item's first row, with the column names of a score table.
        all_trials: Every trial, whether it is scored or not.
        participants: Their names. Empty if the log does not tell them apart.
        assumptions: What was assumed about the log, as one sentence each.
        study_exclusions: For a study directory, the default checks, which apply to each visit.
        filler_count: The number of the last `items` that are never targets, and so get no row.
    """

    source: Table
    items: Table
    all_trials: Trials
    participants: Sequence[str]
    assumptions: Sequence[str] = ()
    study_exclusions: Exclusions | None = None
    filler_count: int = 0

    @property
    def target_count(self) -> int:
        return len(self.items) - self.filler_count

    @property
    def path(self) -> Path:
        return self.source.path

    @cached_property
    def trials(self) -> Trials:
        """The trials that are not excluded."""
        return self.all_trials[self.all_trials.is_included]
