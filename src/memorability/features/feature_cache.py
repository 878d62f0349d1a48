"""An SQLite cache of extracted vectors, keyed by content hash and extractor version."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Sequence

import numpy as np

from memorability.errors import MemorabilityError
from memorability.features.extractor import Vectors, get_extractor
from memorability.storage.paths import get_cache_directory

_MEDIA_REVISION = 1  # increment it when decoding or sampling changes the extractors' inputs
_LOCK_TIMEOUT_S = 120
_SETUP_SCRIPT = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, array BLOB NOT NULL);
"""


class FeatureCache:
    """A connection to the cache. Each write is committed, so an interrupted run can resume."""

    def __init__(self) -> None:
        path = get_cache_directory() / "features.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_S, isolation_level=None)
            self._database.executescript(_SETUP_SCRIPT)
        except sqlite3.DatabaseError as error:
            raise MemorabilityError(f"Cannot use the cache {path} ({error}). Delete it.") from error

    def read_vectors(self, extractor_name: str, content_hash: str) -> Vectors | None:
        key = _create_key(extractor_name, content_hash)
        row = self._database.execute("SELECT array FROM vectors WHERE key = ?", [key]).fetchone()
        if row is None:
            return None
        [data] = row
        vectors: Vectors = np.load(io.BytesIO(data))
        return vectors

    def write_vectors(self, extractor_name: str, content_hash: str, vectors: Vectors) -> None:
        buffer = io.BytesIO()
        np.save(buffer, vectors, allow_pickle=False)
        row = [_create_key(extractor_name, content_hash), buffer.getvalue()]
        self._database.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", row)

    def close(self) -> None:
        self._database.close()


def compute_text_hash(texts: Sequence[object]) -> str:
    """Return the content hash of JSON-serialisable values, such as an item's captions."""
    return hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()


def _create_key(extractor_name: str, content_hash: str) -> str:
    version = get_extractor(extractor_name).version
    return f"{extractor_name} {version} {_MEDIA_REVISION} {content_hash}"
