"""Reading a study directory as a trial log. Every role is stored, so nothing is inferred."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memorability.errors import DataError, Parameter, UsageError
from memorability.study.database import read_database
from memorability.study.manifest import DATABASE_NAME, MANIFEST_NAME, StudyManifest, read_manifest
from memorability.study.sequences import LONG_TERM_VISIT
from memorability.tables.table import Table
from memorability.trials.column_arrays import IndexArray
from memorability.trials.log_table import filter_rows
from memorability.trials.options import LogOptions
from memorability.trials.trial_table import OLD_ROLES, Exclusion, Role, TrialLog, Trials

# Breaks and reloads may add this much to a repeat's planned delay.
_MAX_EXTRA_DELAY_S = 15 * 60
_MAX_EXTRA_LONG_TERM_DELAY_S = 3 * 3600  # the two visits themselves take time

_LOG_QUERY = """
    SELECT participant, visit, position, item, role, lag, response_time_ms, delay_s,
        playback = 'ok', first_playback IS 'ok'
    FROM log
    WHERE participant IN (SELECT value FROM json_each(?))
    ORDER BY participant, visit, position
"""
_LOG_DTYPE = np.dtype(
    [
        ("participant", np.intp),
        ("visit", np.intp),
        ("position", np.intp),
        ("item", np.intp),
        ("role", "S9"),
        ("lag", float),
        ("response_time_ms", float),
        ("delay_s", float),
        ("is_seen", bool),
        ("is_first_seen", bool),
    ]
)


def read_study_log(directory: Path, options: LogOptions) -> TrialLog:
    """Read the responses of the participants that `options.where` selects.

    Raises:
        DataError: The study is damaged, or has no responses.
        UsageError: `options` maps columns or values.
    """
    for name in ("columns", "values"):
        if getattr(options, name):
            raise UsageError(t"A study labels its own trials, so omit {Parameter(name)}.")

    manifest = read_manifest(directory)
    with read_database(directory) as connection:
        participants = filter_rows(_read_participant_table(connection, directory), options.where)
        trial_log = query_trial_log(connection, manifest, directory, participants.row_numbers)
    if Role.REPEAT not in trial_log.trials.role:
        raise DataError(
            f"{directory} has no responses to repeats yet. `study serve` prints the link for "
            "participants, and `study status` shows their progress."
        )
    return trial_log


def query_trial_log(
    connection: sqlite3.Connection,
    manifest: StudyManifest,
    directory: Path,
    participant_ids: Sequence[int],
) -> TrialLog:
    """Return the log of those of these participants who have any response."""
    rows = np.fromiter(connection.execute(_LOG_QUERY, [json.dumps(participant_ids)]), _LOG_DTYPE)
    logged_ids, participant_codes = np.unique(rows["participant"], return_inverse=True)
    names = connection.execute(
        "SELECT name FROM participants WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
        [json.dumps(logged_ids.tolist())],
    )
    if rows["item"].max(initial=0) >= len(manifest.all_items):
        raise DataError(f"{directory / MANIFEST_NAME} lacks items that the responses refer to.")

    return TrialLog(
        source=Table(directory / DATABASE_NAME, columns={}, row_numbers=range(1, len(rows) + 1)),
        items=_build_item_table(manifest, directory),
        all_trials=_build_trials(rows, participant_codes, manifest),
        participants=[name for [name] in names],
        study_exclusions=manifest.exclusions,
        filler_count=len(manifest.fillers),
    )


def _read_participant_table(connection: sqlite3.Connection, directory: Path) -> Table:
    """Return the columns that `where` can use. The row numbers are the participants' keys."""
    rows = connection.execute("SELECT id, name, platform FROM participants").fetchall()
    columns = {
        "participant": [name for _, name, _ in rows],
        "platform": [platform for _, _, platform in rows],
    }
    return Table(directory / DATABASE_NAME, columns, row_numbers=[key for key, _, _ in rows])


def _build_item_table(manifest: StudyManifest, directory: Path) -> Table:
    items = manifest.all_items
    columns = {
        "id": [item.id for item in items],
        "path": [item.path for item in items],
        "group": [str(item.group) for item in items],
    }
    return Table(directory / MANIFEST_NAME, columns, row_numbers=range(1, len(items) + 1))


def _build_trials(
    rows: np.ndarray, participant_codes: IndexArray, manifest: StudyManifest
) -> Trials:
    roles = np.select([rows["role"] == role.label.encode() for role in Role], list(Role))
    is_old = np.isin(roles, OLD_ROLES)
    is_long_term = (roles == Role.REPEAT) & (rows["visit"] == LONG_TERM_VISIT)

    _, last_return_s = manifest.compute_return_window(finished_at=0)
    max_delays_s = np.where(
        is_long_term,
        last_return_s + _MAX_EXTRA_LONG_TERM_DELAY_S,
        rows["lag"] * manifest.design.trial_seconds + _MAX_EXTRA_DELAY_S,
    )
    flags_by_reason = {
        Exclusion.NOT_SEEN: ~rows["is_seen"],
        Exclusion.FIRST_SHOWING_NOT_SEEN: is_old & ~rows["is_first_seen"],
        Exclusion.DELAYED: rows["delay_s"] > max_delays_s,
    }
    is_pressed = np.isfinite(rows["response_time_ms"])
    return Trials(
        participant=participant_codes,
        visit=rows["visit"],
        position=rows["position"] + 1,
        item=rows["item"],
        role=roles,
        response=np.where(is_pressed | rows["is_seen"], is_pressed, np.nan),
        response_time_ms=rows["response_time_ms"],
        lag=rows["lag"],
        is_long_term=is_long_term,
        exclusion=np.select(list(flags_by_reason.values()), list(flags_by_reason), Exclusion.NONE),
    )
