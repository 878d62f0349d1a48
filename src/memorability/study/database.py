"""Creating and opening a study's SQLite database, whose tables are in schema.sql."""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memorability.errors import DataError
from memorability.study.manifest import DATABASE_NAME

if TYPE_CHECKING:
    from memorability.study.sequences import PlannedTrial

_SCHEMA_PATH = Path(__file__).with_name("schema.sql")
_BUSY_TIMEOUT_S = 30
_SECRET_BYTES = 16


def create_database(directory: Path, sequences: Iterable[Sequence[PlannedTrial]]) -> int:
    """Write a database with `sequences` and no participants, and return their number."""
    with closing(sqlite3.connect(directory / DATABASE_NAME)) as connection, connection:
        connection.executescript(_SCHEMA_PATH.read_text("utf-8"))
        keys = (secrets.token_hex(_SECRET_BYTES), secrets.token_hex(_SECRET_BYTES))
        connection.execute("INSERT INTO secrets VALUES (?, ?)", keys)
        for sequence_id, trials in enumerate(sequences):
            connection.execute("INSERT INTO sequences VALUES (?)", (sequence_id,))
            connection.executemany(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((sequence_id, *trial) for trial in trials),
            )
        return count_sequences(connection)


def count_sequences(connection: sqlite3.Connection) -> int:
    [count] = connection.execute("SELECT count(*) FROM sequences").fetchone()
    return int(count)


def connect_database(directory: Path) -> sqlite3.Connection:
    """Open an existing database in autocommit mode. It is read-only if its file is."""
    uri = f"{(directory / DATABASE_NAME).resolve().as_uri()}?mode=rw"
    return sqlite3.connect(
        uri, timeout=_BUSY_TIMEOUT_S, uri=True, autocommit=True, check_same_thread=False
    )


@contextmanager
def convert_database_errors(directory: Path) -> Iterator[None]:
    """Raise a `DataError` that names the file, for any error of SQLite in the block."""
    try:
        yield
    except sqlite3.Error as error:
        raise DataError(f"Cannot use {directory / DATABASE_NAME}: {error}.") from None


@contextmanager
def read_database(directory: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection that reads one snapshot, even while a server is writing."""
    with convert_database_errors(directory), closing(connect_database(directory)) as connection:
        connection.execute("BEGIN")
        yield connection
