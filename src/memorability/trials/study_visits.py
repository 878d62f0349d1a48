"""Applying a study's checks to each participant's visit."""

from typing import NamedTuple

from memorability.study.manifest import StudyManifest
from memorability.study.sequences import FIRST_VISIT
from memorability.trials.exclusions import (
    add_study_limits,
    compute_participant_rates,
    find_exclusion_reasons,
)
from memorability.trials.options import ScoringMethod
from memorability.trials.statistics import compute_group_sums
from memorability.trials.trial_table import TrialLog

# Below this, the sequence needs another participant. The trials that were seen still count.
_MIN_SCORED_FRACTION = 0.5


class VisitResult(NamedTuple):
    """One participant's visit. A rate is NaN until there is a trial of its kind."""

    hit_rate: float
    false_alarm_rate: float
    vigilance: float
    failure_reason: str  # empty if it passes the checks so far
    has_enough_trials: bool

    @property
    def has_passed(self) -> bool:
        return self.has_enough_trials and not self.failure_reason


def assess_visits(
    trial_log: TrialLog, manifest: StudyManifest, visit: int
) -> dict[str, VisitResult]:
    """Return the result of one visit for each participant of the log, by name."""
    method = add_study_limits(trial_log, ScoringMethod())
    reasons = find_exclusion_reasons(trial_log, method, visit)
    if visit != FIRST_VISIT:
        first_visit_reasons = find_exclusion_reasons(trial_log, method)
        reasons |= dict.fromkeys(first_visit_reasons, "the first visit failed")

    rates = compute_participant_rates(trial_log, visit)
    hit_rates = rates.hit_rate if visit == FIRST_VISIT else rates.long_term_hit_rate
    trials = trial_log.trials
    scored_counts = compute_group_sums(
        trials.participant[trials.visit == visit], len(trial_log.participants)
    )
    min_scored_count = _MIN_SCORED_FRACTION * manifest.get_visit_plan(visit).trial_count
    return {
        name: VisitResult(
            hit_rate=float(hit_rates[index]),
            false_alarm_rate=float(rates.false_alarm_rate[index]),
            vigilance=float(rates.vigilance[index]),
            failure_reason=reasons.get(index, ""),
            has_enough_trials=bool(scored_counts[index] >= min_scored_count),
        )
        for index, name in enumerate(trial_log.participants)
    }
