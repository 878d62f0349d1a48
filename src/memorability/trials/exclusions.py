"""Each participant's rates, and excluding participants by them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memorability.errors import Parameter, UsageError
from memorability.progress import format_count, logger
from memorability.study.sequences import FIRST_VISIT, LONG_TERM_VISIT
from memorability.trials.column_arrays import BoolArray, count_distinct
from memorability.trials.options import ScoringMethod
from memorability.trials.statistics import FloatArray, compute_group_means
from memorability.trials.trial_table import NEW_ROLES, Exclusion, Role, TrialLog, Trials


class ParticipantRates(NamedTuple):
    """Each participant's rates of "seen before" answers, which are NaN with no such trials."""

    hit_rate: FloatArray
    long_term_hit_rate: FloatArray
    false_alarm_rate: FloatArray  # on every new trial, including fillers
    vigilance: FloatArray


def compute_participant_rates(trial_log: TrialLog, visit: int = FIRST_VISIT) -> ParticipantRates:
    """In a study, false alarms and vigilance are those of `visit`. Other logs pool all visits."""
    trials = trial_log.trials
    checked_trials = trials[trials.visit == visit] if trial_log.study_exclusions else trials
    participant_count = count_distinct(trial_log.all_trials.participant)

    def compute_rates(selected: Trials) -> FloatArray:
        return compute_group_means(selected.participant, participant_count, selected.response)

    return ParticipantRates(
        hit_rate=compute_rates(trials.select_repeats(long_term=False)),
        long_term_hit_rate=compute_rates(trials.select_repeats(long_term=True)),
        false_alarm_rate=compute_rates(checked_trials.select_roles(*NEW_ROLES)),
        vigilance=compute_rates(checked_trials.select_roles(Role.VIGILANCE)),
    )


def add_study_limits(trial_log: TrialLog, method: ScoringMethod) -> ScoringMethod:
    """Return `method`, with a study's own limit wherever the user gave none."""
    limits = trial_log.study_exclusions
    if limits and method.min_vigilance is None:
        method = replace(method, min_vigilance=limits.min_vigilance)
    if limits and method.max_false_alarms is None:
        method = replace(
            method, max_false_alarms=limits.false_alarm_limit, excludes_false_alarm_limit=True
        )
    return method


def find_exclusion_reasons(
    trial_log: TrialLog, method: ScoringMethod, visit: int = FIRST_VISIT
) -> dict[int, str]:
    """Return why each participant who is outside the limits of `method` is, by index."""
    rates = compute_participant_rates(trial_log, visit)
    reasons: dict[int, list[str]] = {}

    if (max_rate := method.max_false_alarms) is not None:
        _check_rates_exist(
            trial_log, rates.false_alarm_rate, "answered first showings", "false-alarm rate"
        )
        is_past_limit = np.greater_equal if method.excludes_false_alarm_limit else np.greater
        for index in np.flatnonzero(is_past_limit(rates.false_alarm_rate, max_rate)).tolist():
            rate = rates.false_alarm_rate[index]
            reason = f"false-alarm rate {rate:.2f} is {method.false_alarm_criterion}"
            reasons.setdefault(index, []).append(reason)

    if (min_rate := method.min_vigilance) is not None:
        _check_rates_exist(trial_log, rates.vigilance, "vigilance repeats", "vigilance")
        for index in np.flatnonzero(rates.vigilance < min_rate).tolist():
            reason = f"vigilance {rates.vigilance[index]:.2f} is below {min_rate:g}"
            reasons.setdefault(index, []).append(reason)
    return {index: "; ".join(reasons[index]) for index in sorted(reasons)}


def exclude_participants(trial_log: TrialLog, participant_indices: list[int]) -> TrialLog:
    """Return a copy of the log in which these participants' scored trials are excluded."""
    is_excluded = np.isin(trial_log.all_trials.participant, participant_indices)
    return _exclude_trials(trial_log, is_excluded, Exclusion.EXCLUDED_PARTICIPANT)


def exclude_failed_long_term_visits(trial_log: TrialLog, method: ScoringMethod) -> TrialLog:
    """Exclude each long-term visit of a study that fails the checks. Its first visit stays."""
    if not trial_log.study_exclusions:
        return trial_log
    trials = trial_log.all_trials
    failed_indices = list(find_exclusion_reasons(trial_log, method, LONG_TERM_VISIT))
    if failed_indices:
        logger.info(
            "Excluded %s that failed the checks.",
            format_count(len(failed_indices), "long-term visit"),
        )
    is_excluded = np.isin(trials.participant, failed_indices) & (trials.visit == LONG_TERM_VISIT)
    return _exclude_trials(trial_log, is_excluded, Exclusion.FAILED_LONG_TERM_VISIT)


def _exclude_trials(trial_log: TrialLog, is_excluded: BoolArray, reason: Exclusion) -> TrialLog:
    trials = trial_log.all_trials
    exclusions = np.where(trials.is_included & is_excluded, reason, trials.exclusion)
    return replace(trial_log, all_trials=replace(trials, exclusion=exclusions))


def _check_rates_exist(
    trial_log: TrialLog, rates: FloatArray, trials_name: str, criterion: str
) -> None:
    if trial_log.study_exclusions:  # it has every kind of trial, though maybe not yet
        return
    consequence = f"so no participant can be excluded by {criterion}"
    if not trial_log.participants:
        mapping = Parameter("columns", {"participant": "NAME"})
        raise UsageError(t"{trial_log.path} has no participant column ({mapping}), {consequence}.")
    if np.isnan(rates).all():
        raise UsageError(f"{trial_log.path} has no {trials_name}, {consequence}.")
