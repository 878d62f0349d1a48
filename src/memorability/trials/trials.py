"""The public call `trials`, which turns a trial log into a score table and its reliability."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from memorability.storage.paths import StrPath
from memorability.tables.column_names import COUNT_COLUMNS
from memorability.tables.formats import Format
from memorability.tables.items import Item, read_items
from memorability.tables.media_locator import MediaLocator
from memorability.tables.rows import Rows
from memorability.tables.write import write_rows
from memorability.trials.audit import (
    AUDIT_COLUMNS,
    PARTICIPANT_TABLE_COLUMNS,
    Row,
    build_audit_rows,
    build_participant_rows,
    transpose_columns,
)
from memorability.trials.log_files import LogSources, find_log_files, list_input_paths
from memorability.trials.options import (
    Correction,
    LogOptions,
    Measure,
    RowFilters,
    ScoringMethod,
    ValueMaps,
)
from memorability.trials.read_log import read_trial_log
from memorability.trials.reliability import Consistency, compute_split_half_consistency
from memorability.trials.scored_log import ScoredLog, score_trial_log
from memorability.trials.trial_table import TrialLog

RELIABILITY_COLUMNS: dict[str, type] = {
    "delay": str,
    "items": int,
    "trials": int,
    "participants": int,
    "excluded": int,
    "hit_rate": float,
    **dict.fromkeys(Consistency._fields, float),
}
_EXCLUSION_COLUMNS: dict[str, type] = {"participant": str, "reason": str}


class TrialScores(Rows[dict[str, Any]]):
    """A score for each item of a trial log: a list of dictionaries, with the methods of `Rows`.

    Attributes:
        reliability: `Rows` of split-half consistency and noise ceiling, one for each delay.
        participants: `Rows` of each participant's rates, and whether they were excluded.
        excluded: `Rows` of each excluded `participant`, with the `reason`.
        audit: `Rows` of every trial as it was understood, with the reason for any exclusion.

    Example:
        >>> memorability.trials("log.csv").reliability[0]["participants"]
        20
    """

    reliability: Rows[dict[str, Any]]
    participants: Rows[dict[str, Any]]
    excluded: Rows[dict[str, str]]

    def __init__(
        self, scored_log: ScoredLog, items: Sequence[Item], inputs: Sequence[StrPath | None]
    ) -> None:
        super().__init__(*_build_score_rows(items, scored_log), inputs)
        self._scored_log = scored_log

    @cached_property
    def audit(self) -> Rows[dict[str, Any]]:
        """Every trial as it was understood, with the reason for any exclusion."""
        return Rows(build_audit_rows(self._scored_log), AUDIT_COLUMNS, self._inputs)

    def save(self, path: StrPath | None, format: Format | None = None) -> None:
        """Write a table in `format` that `load_dataset` reads, with media relative to `path`."""
        self.check_outputs(path)
        output_directory = Path(path or ".").parent
        rows = (row | {"path": _format_path(row.get("path"), output_directory)} for row in self)
        write_rows(rows, self.columns, format, path)


def trials(
    source: LogSources,
    *,
    columns: Mapping[str, str] | None = None,
    where: RowFilters | None = None,
    values: ValueMaps | None = None,
    measure: Measure = "hit-rate",
    correction: Correction = "linear",
    lag: float | None = None,
    max_false_alarms: float | None = None,
    min_vigilance: float | None = None,
    media: StrPath | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> TrialScores:
    """Turn the log of a memory game into a score for each item, with its reliability.

    Args:
        source: A log, a directory or glob of logs, a DataFrame, a list of these, or a study
            directory. docs/data.md lists the layouts.
        columns: Standard column names mapped to the log's, as in {"participant": "Worker"}.
        where: The rows to use, as in {"task": ["study", "test"]}.
        values: Replacements for cells, as in {"response": {"j": 1, "f": 0}}.
        measure: What `score` is: "hit-rate", "corrected" (minus false alarms) or "d-prime".
        correction: How hit rates are corrected for lag: "linear", "log" or "none".
        lag: The lag to correct to. By default 80 if that is between the 10th and 90th percentiles
            of the log's lags, or else their median.
        max_false_alarms: Exclude participants whose false-alarm rate is above this.
        min_vigilance: Exclude participants whose hit rate on vigilance repeats is below this. A
            study directory has defaults for both.
        media: The directory of the media files, if they are not beside the log.
        seed: The seed of every random draw.
        encoding: The encoding of text tables, such as "cp1252". By default it is detected.

    Returns:
        The `TrialScores`.

    Raises:
        DataError: The log is invalid, no interpretation of it passes the checks, or no repeats are
            left to score. Where other arguments would work, the message gives them.
        UsageError: A named column does not exist, or an argument is invalid.

    Example:
        >>> memorability.trials("log.csv").save("my-scores.csv")
    """
    method = ScoringMethod(
        measure=measure,
        correction=correction,
        lag=lag,
        max_false_alarms=max_false_alarms,
        min_vigilance=min_vigilance,
    )
    options = LogOptions(
        columns=columns or {}, where=where or {}, values=values or {}, encoding=encoding
    )
    log_files = find_log_files(source)
    trial_log = read_trial_log(log_files, options)
    scored_log = score_trial_log(trial_log, method)

    items = _locate_items(trial_log, Path(media) if media else None)
    input_paths = [*list_input_paths(log_files), *(item.path for item in items)]
    participant_rows = build_participant_rows(trial_log, scored_log.exclusion_reasons)
    exclusion_rows = [
        {name: row[name] for name in _EXCLUSION_COLUMNS}
        for row in participant_rows
        if row["excluded"]
    ]

    result = TrialScores(scored_log, items, input_paths)
    result.reliability = Rows(
        build_reliability_rows(scored_log, seed), RELIABILITY_COLUMNS, input_paths
    )
    result.participants = Rows(participant_rows, PARTICIPANT_TABLE_COLUMNS, input_paths)
    result.excluded = Rows(exclusion_rows, _EXCLUSION_COLUMNS, input_paths)
    return result


def _locate_items(trial_log: TrialLog, media_directory: Path | None) -> list[Item]:
    """Return the log's items. One whose file is not found keeps the path that the log has."""
    items = read_items(trial_log.items)
    if media_directory is None and not trial_log.items.find_column("path"):
        return items

    log_directory = trial_log.path.parent
    locator = MediaLocator(log_directory, media_directory)
    located_items = []
    for item in items:
        path = locator.find_path(item, log_directory)
        located_items.append(item._replace(path=path) if path and path.exists() else item)
    return located_items


def _build_score_rows(
    items: Sequence[Item], scored_log: ScoredLog
) -> tuple[list[Row], dict[str, type]]:
    """Return a row for each item, and the column types. Empty text columns are omitted."""
    columns: dict[str, list[Any]] = {"id": [item.id for item in items]}
    column_types: dict[str, type] = {"id": str}
    for name, values in scored_log.columns.items():
        column_types[name] = int if name in COUNT_COLUMNS else float
        columns[name] = values.astype(column_types[name]).tolist()

    text_columns = {
        "path": [_format_path(item.path, Path()) for item in items],
        "caption": [" ".join(item.captions) for item in items],
        "group": [item.group for item in items],
        "split": [item.split for item in items],
    }
    for name, cell in scored_log.method_columns.items():
        text_columns[name] = [cell] * len(items)
    for name, cells in text_columns.items():
        if any(cells):
            column_types[name] = str
            columns[name] = cells

    return transpose_columns(columns)[: scored_log.log.target_count], column_types


def build_reliability_rows(scored_log: ScoredLog, seed: int) -> list[Row]:
    """Return a row for each delay that has repeats."""
    first_showings = scored_log.trials.select_false_alarm_trials()
    rows = []
    for delay in ("short_term", "long_term"):
        repeats = scored_log.trials.select_repeats(long_term=delay == "long_term")
        if not len(repeats):
            continue
        consistency = compute_split_half_consistency(
            repeats, first_showings, len(scored_log.log.items), scored_log.method.measure, seed
        )
        rows.append(
            {
                "delay": delay,
                "items": len(np.unique(repeats.item)),
                "trials": len(repeats),
                "participants": len(np.unique(repeats.participant)),
                "excluded": len(scored_log.exclusion_reasons),
                "hit_rate": repeats.answered_seen.mean(),
                **consistency._asdict(),
            }
        )
    return rows


def _format_path(path: StrPath | None, table_directory: Path) -> str:
    """Format a media path relative to a table. The path of a missing file is not changed."""
    if not path:
        return ""
    if not os.path.exists(path):
        return Path(path).as_posix()
    try:
        return Path(os.path.relpath(path, table_directory)).as_posix()
    except ValueError:  # on another Windows drive
        return os.path.abspath(path)
