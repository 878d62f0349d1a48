"""The public call `get_study_status`: a study's participants, responses and reliability."""

import json
import sqlite3
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from memorability.storage.paths import StrPath
from memorability.study.database import count_sequences, read_database
from memorability.study.design import SECONDS_PER_MINUTE
from memorability.study.manifest import StudyManifest, list_study_paths, read_manifest
from memorability.study.participation import ABANDONED_AFTER_S
from memorability.study.sequences import FIRST_VISIT, LONG_TERM_VISIT
from memorability.tables.rows import Rows
from memorability.trials.audit import Row
from memorability.trials.measures import count_item_trials
from memorability.trials.options import ScoringMethod
from memorability.trials.scored_log import ScoredLog, apply_exclusions
from memorability.trials.study_log import query_trial_log
from memorability.trials.study_visits import VisitResult, assess_visits
from memorability.trials.trials import RELIABILITY_COLUMNS, build_reliability_rows

_RATE_NAMES = ("hit_rate", "false_alarm_rate", "vigilance")
_PARTICIPANT_COLUMNS: dict[str, type] = {
    "participant": str,
    "platform": str,
    "visit": int,
    "status": str,
    "trials": int,
    **dict.fromkeys(_RATE_NAMES, float),
    "reason": str,
    "started_at": str,
    "minutes": float,
    "completion_code": str,
    "study_id": str,
    "session_id": str,
    "assignment_id": str,
}
_RECRUITER_ID_BY_COLUMN = {
    "study_id": "STUDY_ID",
    "session_id": "SESSION_ID",
    "assignment_id": "assignmentId",
}
_VISIT_QUERY = """
    SELECT participant, name, platform, sequence, visit, recruiter_ids, completion_code,
        started_at, active_at, finished_at,
        (SELECT count(*) FROM responses
            WHERE (responses.participant, responses.visit) = (visits.participant, visits.visit))
    FROM visits JOIN participants ON participants.id = visits.participant
    ORDER BY participant, visit
"""


class _StoredVisit(NamedTuple):
    participant_id: int
    name: str
    platform: str
    sequence: int
    visit: int
    recruiter_ids: str
    completion_code: str
    started_at: float
    active_at: float
    finished_at: float | None
    response_count: int


@dataclass(frozen=True, kw_only=True, repr=False)
class StudyStatus:
    """A study's progress. The counts are of first visits, unless their name says otherwise.

    Attributes:
        planned_count: How many people must finish the game and pass its checks.
        passed_count: How many have.
        failed_count: How many finished, and failed the checks or saw under half of the trials.
        playing_count: How many are playing.
        abandoned_count: How many have sent nothing for 30 minutes. They can still resume.
        needed_count: How many more must pass, for every sequence to be complete.
        long_term_passed_count, long_term_needed_count: The same for the long-term visit. None if
            the study has none.
        responses_per_item: The number of responses that was requested for each item.
        participants: `Rows` with the `status`, rates and completion code of each visit.
        items: `Rows` of each item's `id`, with the number of `responses` that are scored.
        reliability: `Rows` of split-half consistency, as `trials` gives them.

    Example:
        >>> memorability.get_study_status("study").needed_count
        0
    """

    planned_count: int
    passed_count: int
    failed_count: int
    playing_count: int
    abandoned_count: int
    needed_count: int
    long_term_passed_count: int | None
    long_term_needed_count: int | None
    responses_per_item: int
    participants: Rows[dict[str, Any]]
    items: Rows[dict[str, Any]]
    reliability: Rows[dict[str, Any]]

    def __repr__(self) -> str:
        return f"StudyStatus({self.passed_count:,} passed, {self.needed_count:,} more needed)"

    def to_dict(self) -> dict[str, Any]:
        """Return every attribute as plain values, with a list of dictionaries for each table."""
        return {
            name: value.to_dicts() if isinstance(value, Rows) else value
            for name, value in vars(self).items()
        }


def get_study_status(directory: StrPath) -> StudyStatus:
    """Summarise a study, which may be running.

    Args:
        directory: A directory that `create_study` wrote.

    Returns:
        The `StudyStatus`.

    Raises:
        DataError: `directory` is not a study, is damaged, or comes from a newer release.

    Example:
        >>> memorability.get_study_status("study").items[0]["responses"]
        4
    """
    directory = Path(directory)
    manifest = read_manifest(directory)
    with read_database(directory) as connection:
        planned_count = count_sequences(connection)
        visits = _read_visits(connection)
        participant_ids = [visit.participant_id for visit in visits]
        trial_log = query_trial_log(connection, manifest, directory, participant_ids)

    results_by_visit = {
        visit: assess_visits(trial_log, manifest, visit) for visit in manifest.visit_numbers
    }
    rows = [
        _build_visit_row(visit, results_by_visit[visit.visit].get(visit.name)) for visit in visits
    ]
    counts = Counter((row["visit"], row["status"]) for row in rows)

    def count_needed(visit_number: int) -> int:
        complete_sequences = {
            visit.sequence
            for visit, row in zip(visits, rows, strict=True)
            if visit.visit == visit_number and row["status"] == "passed"
        }
        return planned_count - len(complete_sequences)

    has_long_term = manifest.design.long_term
    scored_log = apply_exclusions(trial_log, ScoringMethod())
    inputs = list_study_paths(directory, manifest)
    return StudyStatus(
        planned_count=planned_count,
        passed_count=counts[FIRST_VISIT, "passed"],
        failed_count=counts[FIRST_VISIT, "failed"],
        playing_count=counts[FIRST_VISIT, "playing"],
        abandoned_count=counts[FIRST_VISIT, "abandoned"],
        needed_count=count_needed(FIRST_VISIT),
        long_term_passed_count=counts[LONG_TERM_VISIT, "passed"] if has_long_term else None,
        long_term_needed_count=count_needed(LONG_TERM_VISIT) if has_long_term else None,
        responses_per_item=manifest.design.responses_per_item,
        participants=Rows(rows, _PARTICIPANT_COLUMNS, inputs),
        items=_count_item_responses(scored_log, manifest, inputs),
        reliability=Rows(build_reliability_rows(scored_log, seed=0), RELIABILITY_COLUMNS, inputs),
    )


def _read_visits(connection: sqlite3.Connection) -> list[_StoredVisit]:
    return list(map(_StoredVisit._make, connection.execute(_VISIT_QUERY)))


def _build_visit_row(visit: _StoredVisit, result: VisitResult | None) -> Row:
    """`result` is None for a participant with no response yet."""
    reason = result.failure_reason if result else ""
    if visit.finished_at is None:
        is_abandoned = time.time() - visit.active_at > ABANDONED_AFTER_S
        status = "abandoned" if is_abandoned else "playing"
    elif result and result.has_passed:
        status = "passed"
    else:
        status = "failed"
        reason = reason or "most trials were not seen"

    recruiter_ids = json.loads(visit.recruiter_ids)
    return {
        "participant": visit.name,
        "platform": visit.platform,
        "visit": visit.visit,
        "status": status,
        "trials": visit.response_count,
        **{name: getattr(result, name, None) for name in _RATE_NAMES},
        "reason": reason,
        "started_at": datetime.fromtimestamp(visit.started_at, UTC).isoformat(timespec="seconds"),
        "minutes": round((visit.active_at - visit.started_at) / SECONDS_PER_MINUTE, 1),
        "completion_code": visit.completion_code if visit.finished_at else None,
        **{column: recruiter_ids.get(name) for column, name in _RECRUITER_ID_BY_COLUMN.items()},
    }


def _count_item_responses(
    scored_log: ScoredLog, manifest: StudyManifest, inputs: list[Path]
) -> Rows[Row]:
    rows: list[Row] = [{"id": item.id} for item in manifest.items]
    columns: dict[str, type] = {"id": str}
    for visit, name in zip(
        manifest.visit_numbers, ("responses", "long_term_responses"), strict=False
    ):
        repeats = scored_log.trials.select_repeats(long_term=visit == LONG_TERM_VISIT)
        columns[name] = int
        for row, count in zip(rows, count_item_trials(repeats, len(rows)), strict=True):
            row[name] = int(count)
    return Rows(rows, columns, inputs)
