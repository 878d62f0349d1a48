"""Converting a trial log to records, each with its scores and its individual trials."""

from dataclasses import replace

import numpy as np

from memorability.datasets.dataset import Record, RepeatTrials
from memorability.datasets.table_records import build_records
from memorability.trials.log_files import LogSources
from memorability.trials.options import LogOptions, ScoringMethod
from memorability.trials.read_log import read_trial_log
from memorability.trials.scored_log import ScoredLog, score_trial_log


def read_log_records(
    source: LogSources, options: LogOptions, method: ScoringMethod
) -> list[Record]:
    """Read and score a log as `trials` does, and return a record for each item."""
    scored_log = score_trial_log(read_trial_log(source, options), method)
    records = build_records(scored_log.log.items, scored_log.columns)
    scoring_method = scored_log.method_columns
    all_records = [
        replace(record, repeats=repeats, scoring_method=scoring_method)
        for record, repeats in zip(records, _group_repeats_by_item(scored_log), strict=True)
    ]
    return all_records[: scored_log.log.target_count]


def _group_repeats_by_item(scored_log: ScoredLog) -> list[RepeatTrials | None]:
    """Return the scored short-term repeats of each item, or None for an item that has none."""
    repeats = scored_log.trials.select_repeats(long_term=False)
    repeats = repeats[np.argsort(repeats.item, kind="stable")]
    boundaries = np.searchsorted(repeats.item, np.arange(1, len(scored_log.log.items)))
    item_arrays = zip(
        np.split(repeats.answered_seen.astype(float), boundaries),
        np.split(repeats.lag, boundaries),
        np.split(repeats.response_time_ms, boundaries),
        strict=True,
    )
    return [
        RepeatTrials(hits, lags, response_times) if len(hits) else None
        for hits, lags, response_times in item_arrays
    ]
