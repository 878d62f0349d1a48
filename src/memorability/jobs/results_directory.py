"""A directory of Parquet parts with exactly one row for each input, despite interruptions."""

import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from memorability.errors import UsageError
from memorability.execution.shard import Shard
from memorability.jobs.backends import Backend, create_backend
from memorability.jobs.migration import migrate_results
from memorability.jobs.parts import (
    Row,
    combine_parts,
    create_part_name,
    encode_rows,
    get_generation,
    list_parts,
    read_columns,
    read_part,
)
from memorability.jobs.settings import (
    FORMAT_VERSION,
    SETTINGS_NAME,
    ResultSettings,
    check_settings,
    read_settings,
    write_settings,
)
from memorability.storage.identity import remove_version_suffix

ROWS_PER_PART = 20_000
_MAX_SMALL_PARTS = 3  # more than this are merged at the end of a run
_INDEXED_COLUMNS = ("source", "source_version", "status")
# A temporary index. `rows` has the stored rows and the inputs of this shard, `other_shards` the
# sources of shared parts, and `first_versions` the first version seen of each URL.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;  -- in KiB
    CREATE TABLE rows (
        source PRIMARY KEY, version, status DEFAULT '', part, visits DEFAULT 0, is_superseded
    ) WITHOUT ROWID;
    CREATE TABLE other_shards (source PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE first_versions (source PRIMARY KEY, version) WITHOUT ROWID;
"""


class StoredRow(NamedTuple):
    version: str | None
    status: str  # empty if there is no row


class ResultsDirectory:
    """One shard's view of a results directory. Its index is on disk, so memory use is constant.

    A shard only ever removes its own rows from a part. One thread may add rows while another
    visits sources.
    """

    def __init__(
        self, backend: Backend, settings: ResultSettings, shard: Shard, index: sqlite3.Connection
    ) -> None:
        self.settings = settings
        self._backend = backend
        self._shard = shard
        self._index = index
        self._lock = threading.Lock()
        self._generation = 0  # the highest of any part so far
        self._small_parts: dict[str, int] = {}  # row counts, of those with no other shard's rows
        index.executescript(_SCHEMA)

    def load_index(self, *, index_other_shards: bool) -> None:
        """Index the stored rows, and remove those that a killed or overlapping run duplicated."""
        duplicates: dict[str, list[str]] = defaultdict(list)
        for part in list_parts(self._backend):
            self._generation = max(self._generation, get_generation(part))
            columns = read_columns(self._backend, part, _INDEXED_COLUMNS)
            rows = list(zip(*columns.values(), strict=True))
            shard_rows = rows
            if self._shard.total > 1:
                shard_rows = [
                    (source, version, status)
                    for source, version, status in rows
                    if self._shard.contains(remove_version_suffix(source))
                ]

            if len(shard_rows) == len(rows) < ROWS_PER_PART:
                self._small_parts[part] = len(rows)
            if index_other_shards and len(shard_rows) < len(rows):
                sources = ((source,) for source, _, _ in rows)
                self._index.executemany("INSERT OR IGNORE INTO other_shards VALUES (?)", sources)
            self._index_rows(part, shard_rows, duplicates)

        self._remove_from_parts(duplicates)

    def visit_sources(self, sources: Sequence[str]) -> dict[str, StoredRow]:
        """Mark `sources` as visited, and return the stored row of each that was not visited yet."""
        placeholders = ",".join(["(?, 1)"] * len(sources))
        rows = self._execute_query(
            f"INSERT INTO rows (source, visits) VALUES {placeholders} "
            "ON CONFLICT DO UPDATE SET visits = visits + 1 "
            "RETURNING source, visits, version, status",
            *sources,
        )
        return {
            source: StoredRow(version, status)
            for source, visit_count, version, status in rows
            if visit_count == 1
        }

    def get_status(self, source: str) -> str:
        """Return the status that was stored before this run, or "" if there was no row."""
        [[status]] = self._execute_query("SELECT status FROM rows WHERE source = ?", source)
        return str(status)

    def has_stored_row(self, source: str) -> bool:
        """Whether any shard had a row for `source` before this run."""
        query = """SELECT 1 FROM rows WHERE source = :source AND part IS NOT NULL
            UNION ALL SELECT 1 FROM other_shards WHERE source = :source"""
        with self._lock:
            return bool(self._index.execute(query, {"source": source}).fetchall())

    def get_first_version(self, source: str, version: str) -> str:
        """Return the `version` of this run's first call for `source`."""
        [[first_version]] = self._execute_query(
            "INSERT INTO first_versions VALUES (?, ?) "
            "ON CONFLICT DO UPDATE SET version = version RETURNING version",
            source,
            version,
        )
        return str(first_version)

    def add_rows(self, rows: Sequence[Row]) -> None:
        """Write `rows` as a new part.

        Their outdated rows are dropped first, so a crash leaves a missing row, never a duplicate.
        """
        if rows:
            self.drop_rows(row["source"] for row in rows)
            self._append_part(encode_rows(rows), len(rows))

    def drop_rows(self, sources: Iterable[str]) -> None:
        """Remove the stored rows of `sources` from their parts."""
        sources_by_part = defaultdict(list)
        for source in sources:
            [[part]] = self._execute_query("SELECT part FROM rows WHERE source = ?", source)
            if part:
                sources_by_part[part].append(source)
        self._remove_from_parts(sources_by_part)

    def iterate_unvisited_sources(self) -> Iterator[str]:
        """Iterate over the sources that have a row but are not among this run's inputs."""
        return (
            source for [source] in self._index.execute("SELECT source FROM rows WHERE NOT visits")
        )

    def mark_superseded(self, sources: Sequence[str], version: str | None) -> None:
        """Mark the rows that an earlier format version stored for one file under `sources`.

        A row is marked if it has this `version` or none, or if its source contains a digest.
        """
        placeholders = ",".join("?" * len(sources))
        self._execute_query(
            f"UPDATE rows SET is_superseded = 1 WHERE source IN ({placeholders}) "
            "AND (version = ? OR version IS NULL OR source GLOB '*[?&=]~*')",
            *sources,
            version,
        )

    def drop_obsolete_rows(self) -> None:
        """Drop superseded rows, and the error row of a directory whose files have rows now."""
        # The range selects the sources under a directory: 1114111 is the highest code point.
        query = """SELECT source FROM rows AS old WHERE NOT visits AND (
            is_superseded OR status = 'error' AND EXISTS (
                SELECT 1 FROM rows WHERE source > rtrim(old.source, :sep) || :sep
                AND source < rtrim(old.source, :sep) || :sep || char(1114111)))"""
        for separator in {"/", os.sep}:
            sources = self._index.execute(query, {"sep": separator}).fetchall()
            self.drop_rows(source for [source] in sources)
            self._index.executemany("DELETE FROM rows WHERE source = ?", sources)

    def merge_small_parts(self) -> None:
        """Merge small parts at the end of a run. A crash here duplicates rows until the next."""
        small_parts, self._small_parts = self._small_parts, {}
        if len(small_parts) <= _MAX_SMALL_PARTS:
            return

        group: dict[str, int] = {}
        for part in sorted(small_parts, key=get_generation, reverse=True):
            group[part] = small_parts[part]
            if sum(group.values()) >= ROWS_PER_PART:
                self._merge_group(group)
                group = {}
        self._merge_group(group)

    def _merge_group(self, row_counts: Mapping[str, int]) -> None:
        """Replace the parts in `row_counts` with one. Another run may have merged some already."""
        contents = {part: read_part(self._backend, part) for part in row_counts}
        existing_parts = {part: data for part, data in contents.items() if data is not None}
        if existing_parts:
            merged_data = combine_parts(list(existing_parts.values()), ())
            self._append_part(merged_data, sum(row_counts.values()))
        for part in existing_parts:
            self._backend.delete_file(part)

    def _index_rows(
        self, part: str, rows: Sequence[tuple[Any, ...]], duplicates: dict[str, list[str]]
    ) -> None:
        """Index the rows of `part`, and add the sources to remove from each part to `duplicates`.

        Parts arrive latest first. Of two rows for a source, the first that is not an error is kept.
        """
        insert = "INSERT OR IGNORE INTO rows (source, version, status, part) VALUES (?, ?, ?, ?)"
        if self._index.executemany(insert, ((*row, part) for row in rows)).rowcount == len(rows):
            return

        duplicates[part] = []  # rewriting it also removes the duplicates within it
        for source, version, status in rows:
            [(indexed_status, indexed_part)] = self._execute_query(
                "SELECT status, part FROM rows WHERE source = ?", source
            )
            duplicate_part = part
            if indexed_status == "error" and status != "error":
                update = "UPDATE rows SET version = ?, status = ?, part = ? WHERE source = ?"
                self._execute_query(update, version, status, part, source)
                duplicate_part = indexed_part
            if indexed_part != part:
                duplicates[duplicate_part].append(source)

    def _execute_query(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._index.execute(query, values).fetchall()

    def _append_part(self, data: bytes, row_count: int) -> None:
        self._generation += 1
        part = create_part_name(self._generation)
        self._backend.write_bytes(part, data)
        if row_count < ROWS_PER_PART:
            self._small_parts[part] = row_count

    def _remove_from_parts(self, sources_by_part: Mapping[str, Sequence[str]]) -> None:
        for part, sources in sources_by_part.items():
            # A run with another shard count may share the part.
            with self._backend.lock_directory():
                data = read_part(self._backend, part)
                if data is not None:
                    self._backend.write_bytes(part, combine_parts([data], sources))


@contextmanager
def open_results(
    location: str, settings: ResultSettings, shard: Shard, *, index_other_shards: bool = False
) -> Iterator[ResultsDirectory]:
    """Lock and index the directory. With `index_other_shards`, `has_stored_row` covers them too."""
    backend = create_backend(location, shard)
    _check_no_other_files(backend)
    with backend.lock_shard(), closing(sqlite3.connect("", check_same_thread=False)) as index:
        with backend.lock_directory():
            stored_settings = _load_settings(backend, settings)
        results = ResultsDirectory(backend, stored_settings, shard, index)
        results.load_index(index_other_shards=index_other_shards)
        yield results


def _check_no_other_files(backend: Backend) -> None:
    """Raise `UsageError` if the location has visible files but is not a results directory."""
    names = backend.list_names()
    if SETTINGS_NAME in names:
        return
    for name in names:
        if not name.startswith((".", "_", "part-")):
            raise UsageError(f"{backend} holds other files, such as {name}. Name a new directory.")


def _load_settings(backend: Backend, requested: ResultSettings) -> ResultSettings:
    """Record a new directory's settings, or check and migrate those of an existing one."""
    names = backend.list_names()
    if SETTINGS_NAME not in names:
        if any(name.startswith("part-") for name in names):
            raise UsageError(f"{backend} holds parts but no {SETTINGS_NAME}. Name a new directory.")
        write_settings(backend, requested)

    stored = read_settings(backend)
    check_settings(backend, stored, requested, "model", "lag", "captions")
    if stored.format_version < FORMAT_VERSION:
        stored = migrate_results(backend, stored)
        write_settings(backend, stored)
    check_settings(backend, stored, requested, "frames")
    return stored
