"""The store behind the analysis cache: its budget, and its behaviour when storage fails."""

import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memorability.storage.lru_store import LruStore

VALUE_BYTES = 100_000
# Deletes every entry, spills that to the file, and dies before it commits.
KILLED_WRITER_SCRIPT = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("DELETE FROM entries")
database.execute("INSERT INTO entries VALUES ('b', '', 0, zeroblob(1000000))")
os._exit(9)
"""


@pytest.fixture
def store(tmp_path):
    return LruStore(tmp_path / "analyses" / "entries.sqlite", budget_bytes=3 * VALUE_BYTES)


def create_value(key):
    return key * VALUE_BYTES


def add_keys(store, *keys):
    for key in keys:
        store.add_value(key, create_value(key))


def test_least_recently_used_value_is_evicted(store):
    add_keys(store, b"a", b"b", b"c")
    store.mark_used(b"a", create_value(b"a"))

    add_keys(store, b"d")

    stored_keys = [key for key in (b"a", b"b", b"c", b"d") if store.read_values(key)]
    assert stored_keys == [b"a", b"c", b"d"]


def test_file_shrinks_to_a_lower_budget(store):
    add_keys(store, b"a", b"b", b"c")

    add_keys(LruStore(store.path, budget_bytes=VALUE_BYTES), b"d")

    assert store.path.stat().st_size < 1.5 * VALUE_BYTES


def test_value_over_the_budget_evicts_nothing(store):
    add_keys(store, b"a", b"long")

    assert store.read_values(b"a") == [create_value(b"a")]
    assert store.read_values(b"long") == []


def test_reading_creates_nothing(store):
    assert store.read_values(b"a") == []
    assert not store.path.parent.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_the_owner_has_access(store):
    add_keys(store, b"a")

    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(store.path.parent.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "damage_data",
    [
        lambda data: data.replace(b"a" * 64, b"a" * 63 + b"!", 1),
        lambda data: data[: len(data) // 2],
        lambda data: data[::-1],
        lambda data: b"",
    ],
    ids=["one byte", "truncated", "not a database", "empty"],
)
def test_damaged_value_is_not_served_and_is_replaced(store, damage_data):
    add_keys(store, b"a")
    store.path.write_bytes(damage_data(store.path.read_bytes()))

    assert store.read_values(b"a") == []
    add_keys(store, b"a")
    assert store.read_values(b"a") == [create_value(b"a")]


def test_killed_write_is_rolled_back(store):
    add_keys(store, b"a")

    process = subprocess.run([sys.executable, "-c", KILLED_WRITER_SCRIPT, store.path])

    assert process.returncode == 9
    assert store.read_values(b"a") == [create_value(b"a")]


def test_concurrent_writers_create_the_file_and_lose_nothing(store):
    keys = [bytes([number]) for number in range(8)]

    with ThreadPoolExecutor(len(keys)) as executor:
        list(executor.map(store.add_value, keys, keys))

    assert [store.read_values(key) for key in keys] == [[key] for key in keys]


def test_unwritable_directory_is_ignored(store):
    store.path.parent.touch()  # a file, since root may write to any directory

    add_keys(store, b"a")

    assert store.read_values(b"a") == []


def test_locked_store_is_ignored_and_kept(store, monkeypatch):
    monkeypatch.setattr("memorability.storage.lru_store._LOCK_TIMEOUT_S", 0)
    add_keys(store, b"a")

    with closing(sqlite3.connect(store.path)) as database:
        database.execute("BEGIN EXCLUSIVE")
        add_keys(store, b"b")
        assert store.read_values(b"a") == []

    assert store.read_values(b"a") == [create_value(b"a")]
