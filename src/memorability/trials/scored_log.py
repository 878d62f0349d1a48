"""Scoring an interpreted log: excluding participants, and then aggregating by item."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from memorability.errors import DataError
from memorability.progress import format_count, logger
from memorability.trials.exclusions import (
    add_study_limits,
    exclude_failed_long_term_visits,
    exclude_participants,
    find_exclusion_reasons,
)
from memorability.trials.item_scores import score_items
from memorability.trials.options import ScoringMethod
from memorability.trials.statistics import FloatArray
from memorability.trials.trial_table import Role, TrialLog, Trials


@dataclass(frozen=True, kw_only=True)
class ScoredLog:
    """A log with its scores.

    Attributes:
        log: The log, in which the trials of excluded participants are marked.
        method: How it was scored.
        exclusion_reasons: Why each excluded participant is, by index.
        columns: The numeric columns of its score table, with a value for each item.
    """

    log: TrialLog
    method: ScoringMethod
    exclusion_reasons: Mapping[int, str]
    columns: Mapping[str, FloatArray] = field(default_factory=dict)

    @property
    def trials(self) -> Trials:
        """The trials that were scored."""
        return self.log.trials

    @property
    def method_columns(self) -> dict[str, str]:
        """The cells that record the method in every row of a score table."""
        limits = []
        if self.method.max_false_alarms is not None:
            limits.append(f"false-alarm rate {self.method.false_alarm_criterion}")
        if self.method.min_vigilance is not None:
            limits.append(f"vigilance below {self.method.min_vigilance:g}")
        participant_count = format_count(len(self.log.participants), "participant")
        exclusions = f"{len(self.exclusion_reasons)} of {participant_count}: {' or '.join(limits)}"
        return {
            "measure": self.method.measure,
            "lag_correction": self.method.correction if self._is_corrected else "none",
            "exclusions": exclusions if limits else "none",
        }

    @property
    def _is_corrected(self) -> bool:
        return "reference_lag" in self.columns


def apply_exclusions(trial_log: TrialLog, method: ScoringMethod) -> ScoredLog:
    """Return the log with its exclusions, and no columns yet."""
    method = add_study_limits(trial_log, method)
    exclusion_reasons = find_exclusion_reasons(trial_log, method)
    trial_log = exclude_participants(trial_log, list(exclusion_reasons))
    trial_log = exclude_failed_long_term_visits(trial_log, method)
    return ScoredLog(log=trial_log, method=method, exclusion_reasons=exclusion_reasons)


def score_trial_log(trial_log: TrialLog, method: ScoringMethod) -> ScoredLog:
    scored_log = apply_exclusions(trial_log, method)
    trials = scored_log.trials
    if Role.REPEAT not in trials.role:
        excluded = format_count(len(scored_log.exclusion_reasons), "participant")
        raise DataError(f"No repeats are left to score after excluding {excluded}.")

    columns = score_items(trials, len(trial_log.items), method)
    _log_lag_correction(columns, trials)
    return replace(scored_log, columns=columns)


def _log_lag_correction(columns: Mapping[str, FloatArray], trials: Trials) -> None:
    if "reference_lag" not in columns:
        return
    logger.info("Scores are for lag %g.", columns["reference_lag"][0])

    repeats = trials.select_repeats(long_term=False)
    if uncorrected_count := int(np.isnan(repeats.lag).sum()):
        logger.warning(
            "Left uncorrected: %s with a missing, zero or negative lag.",
            format_count(uncorrected_count, "repeat"),
        )
