"""A size-limited SQLite file of checksummed values, for caches that processes share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash

from memorability.progress import logger

_LOCK_TIMEOUT_S = 10
_PRIVATE_DIRECTORY_MODE = 0o700
_PRIVATE_FILE_MODE = 0o600  # SQLite gives its journal the same mode
_PRIMARY_CODE_MASK = 0xFF  # of an extended result code
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

# Unlike a write-ahead log, the default journal works on network drives, and needs no write access
# for reading.
_SETUP_SCRIPT = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS entries (
        key BLOB NOT NULL,
        checksum BLOB NOT NULL,
        used_ns INTEGER NOT NULL,
        value BLOB NOT NULL,
        PRIMARY KEY (key, checksum)
    );
    CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used_ns, length(value));
"""
_SELECT_STATEMENT = """
    SELECT CAST(checksum AS BLOB), CAST(value AS BLOB) FROM entries
    WHERE key = ? ORDER BY used_ns DESC
"""
_EVICT_STATEMENT = """
    DELETE FROM entries WHERE rowid IN (
        SELECT rowid FROM (
            SELECT rowid, sum(length(value)) OVER (ORDER BY used_ns DESC) AS total_bytes
            FROM entries
        )
        WHERE total_bytes > ?
    )
"""


@dataclass(frozen=True)
class LruStore:
    """Maps a key to any number of values, and evicts the least recently used past `budget_bytes`.

    No method raises a storage error: a failed read finds nothing, and a failed write is dropped.
    """

    path: Path
    budget_bytes: int

    def read_values(self, key: bytes) -> list[bytes]:
        """Return the intact values of `key`, the most recently used first."""
        rows = []
        with self._handle_errors(), closing(self._connect()) as database:
            rows = database.execute(_SELECT_STATEMENT, [key]).fetchall()
        return [
            value for checksum, value in rows if value and checksum == _compute_checksum(key, value)
        ]

    def mark_used(self, key: bytes, value: bytes) -> None:
        with self._handle_errors(), closing(self._connect()) as database, database:
            database.execute(
                "UPDATE entries SET used_ns = ? WHERE key = ? AND checksum = ?",
                [time.time_ns(), key, _compute_checksum(key, value)],
            )

    def add_value(self, key: bytes, value: bytes) -> None:
        """Store `value`, unless it alone exceeds the budget."""
        if len(value) > self.budget_bytes:
            return
        row = [key, _compute_checksum(key, value), time.time_ns(), value]
        with self._handle_errors():
            self.path.parent.mkdir(_PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
            # Closing a second descriptor of an existing file would release this process's locks.
            with suppress(FileExistsError):
                self.path.touch(_PRIVATE_FILE_MODE, exist_ok=False)

            with closing(self._connect()) as database:
                database.executescript(_SETUP_SCRIPT)
                with database:
                    database.execute(_EVICT_STATEMENT, [self.budget_bytes - len(value)])
                    database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", row)

    def _connect(self) -> sqlite3.Connection:
        """Open the file, or raise `FileNotFoundError`, so that reading creates nothing."""
        self.path.stat()
        return sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_S)

    @contextmanager
    def _handle_errors(self) -> Iterator[None]:
        """Suppress storage errors, and delete a damaged file, which the next write replaces."""
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeError, MemoryError) as error:
            logger.debug("Cannot use the cache %s: %s", self.path, error)
            if getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE_MASK in _DAMAGE_CODES:
                with suppress(OSError):
                    self.path.unlink()


def _compute_checksum(key: bytes, value: bytes) -> bytes:
    digest = xxhash.xxh3_128(key)
    digest.update(value)
    return digest.digest()
