"""Storing participants, their visits and their responses, for the server."""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from memorability.study.database import connect_database, convert_database_errors
from memorability.study.recruiters import Referral
from memorability.study.sequences import FIRST_VISIT, LONG_TERM_VISIT

ABANDONED_AFTER_S = 30 * 60

_GENERATED_NAME_BYTES = 6
_CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ"  # no digits, which a spreadsheet may read as a number
_CODE_LENGTH = 8
_MAX_RESPONSE_TIME_MS = 60_000
_MAX_TIMESTAMP_S = 1e11

# The sequence with the fewest participants who passed or are playing, then with the fewest who
# passed the long-term visit, and then the first.
_NEXT_SEQUENCE_QUERY = f"""
    SELECT sequences.id FROM sequences LEFT JOIN (
        SELECT sequence,
            sum(visit = {FIRST_VISIT}) AS first_count,
            sum(visit = {LONG_TERM_VISIT}) AS long_term_count
        FROM visits JOIN participants ON participants.id = visits.participant
        WHERE has_passed OR (has_passed IS NULL AND active_at > ?)
        GROUP BY sequence
    ) ON sequence = sequences.id
    ORDER BY coalesce(first_count, 0), coalesce(long_term_count, 0), sequences.id
    LIMIT 1
"""
_LATEST_VISIT_QUERY = """
    SELECT participant, name, platform, recruiter_ids, sequence, visit, completion_code, finished_at
    FROM participants JOIN visits ON visits.participant = participants.id
    WHERE token_hash = ?
    ORDER BY visit DESC
    LIMIT 1
"""


class TrialResponse(Struct, frozen=True, forbid_unknown_fields=True):
    """What the player reports about one trial. schema.sql describes the fields."""

    position: Annotated[int, Meta(ge=0)]
    playback: Literal["ok", "stalled", "hidden", "error", "interrupted"]
    shown_at: Annotated[float, Meta(ge=0, le=_MAX_TIMESTAMP_S)]
    response_time_ms: Annotated[float, Meta(ge=0, le=_MAX_RESPONSE_TIME_MS)] | None = None
    input: Literal["key", "pointer"] | None = None


class Visit(NamedTuple):
    """A participant's latest visit."""

    participant_id: int
    referral: Referral
    sequence: int
    number: int
    completion_code: str
    finished_at: float | None


class NameTakenError(Exception):
    """Another browser has this participant id."""


class ParticipationStore:
    """One connection, which threads take turns to use. Every method needs an open `transaction`."""

    def __init__(self, directory: Path) -> None:
        self._lock = threading.Lock()
        with convert_database_errors(directory):
            self.connection = connect_database(directory)
            # With a write-ahead log, a reader never delays a response. Each commit is flushed.
            self.connection.execute("PRAGMA journal_mode = WAL")
            self.connection.execute("PRAGMA synchronous = FULL")
            self.connection.execute(
                "PRAGMA fullfsync = ON"
            )  # fsync on macOS only reaches the drive's cache
            self.connection.execute("PRAGMA foreign_keys = ON")
            keys = self.connection.execute("SELECT study_key, preview_key FROM secrets").fetchone()
        self.study_key: str = keys[0]
        self.preview_key: str = keys[1]

    def close(self) -> None:
        """Leave the database as one file, unless another process has it open."""
        with self._lock:
            with suppress(sqlite3.OperationalError):
                self.connection.execute("PRAGMA busy_timeout = 0")
                self.connection.execute("PRAGMA journal_mode = DELETE")
            self.connection.close()

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[None]:
        """Commit at the end of the block, or roll back if it or the commit fails."""
        with self._lock:
            self.connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")

    def find_visit(self, token: str) -> Visit | None:
        row = self.connection.execute(_LATEST_VISIT_QUERY, [_hash_token(token)]).fetchone()
        if row is None:
            return None
        participant_id, name, platform, recruiter_ids, *other_fields = row
        return Visit(
            participant_id, Referral(name, platform, json.loads(recruiter_ids)), *other_fields
        )

    def count_participants(self) -> int:
        [count] = self.connection.execute("SELECT count(*) FROM participants").fetchone()
        return int(count)

    def add_participant(self, token: str, referral: Referral) -> None:
        """Assign a sequence, and start the first visit. Raise `NameTakenError` for a known id."""
        name = referral.name or f"p-{secrets.token_hex(_GENERATED_NAME_BYTES)}"
        abandoned_before = time.time() - ABANDONED_AFTER_S
        [sequence] = self.connection.execute(_NEXT_SEQUENCE_QUERY, [abandoned_before]).fetchone()
        inserted_rows = self.connection.execute(
            "INSERT INTO participants VALUES (NULL, ?, ?, ?, ?) "
            "ON CONFLICT (name) DO NOTHING RETURNING id",
            (name, referral.platform, _hash_token(token), sequence),
        ).fetchall()
        if not inserted_rows:
            raise NameTakenError
        [[participant_id]] = inserted_rows
        self.start_visit(participant_id, FIRST_VISIT, referral)

    def start_visit(self, participant_id: int, number: int, referral: Referral) -> None:
        """Add a visit. One that exists takes new recruiter ids, as of a HIT accepted again."""
        self.connection.execute(
            """
            INSERT INTO visits VALUES (:participant, :visit, :ids, :code, :now, :now, NULL, NULL)
            ON CONFLICT DO UPDATE
            SET recruiter_ids = json_patch(recruiter_ids, :ids), active_at = :now
            """,
            {
                "participant": participant_id,
                "visit": number,
                "ids": json.dumps(referral.recruiter_ids),
                "code": "".join(secrets.choice(_CODE_ALPHABET) for _ in range(_CODE_LENGTH)),
                "now": time.time(),
            },
        )

    def find_item(self, sequence: int, visit_number: int, position: int) -> int:
        [item] = self.connection.execute(
            "SELECT item FROM trials WHERE (sequence, visit, position) = (?, ?, ?)",
            (sequence, visit_number, position),
        ).fetchone()
        return int(item)

    def find_next_position(self, visit: Visit) -> int:
        """Return the first position with no response, which is the trial count at the end."""
        rows = self.connection.execute(
            "SELECT position FROM responses WHERE (participant, visit) = (?, ?) ORDER BY position",
            (visit.participant_id, visit.number),
        ).fetchall()
        gaps = (index for index, [position] in enumerate(rows) if position != index)
        return next(gaps, len(rows))

    def add_responses(self, visit: Visit, responses: Sequence[TrialResponse]) -> None:
        """Store the first response to each trial, so that a request can be sent again."""
        now = time.time()
        key = (visit.participant_id, visit.number)
        self.connection.executemany(
            "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [
                (
                    *key,
                    response.position,
                    response.playback,
                    response.response_time_ms,
                    response.input,
                    response.shown_at,
                    now,
                )
                for response in responses
            ],
        )
        self.connection.execute(
            "UPDATE visits SET active_at = ? WHERE (participant, visit) = (?, ?)", (now, *key)
        )

    def finish_visit(self, visit: Visit, *, has_passed: bool) -> None:
        self.connection.execute(
            "UPDATE visits SET finished_at = ?, has_passed = ? WHERE (participant, visit) = (?, ?)",
            (time.time(), has_passed, visit.participant_id, visit.number),
        )


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
