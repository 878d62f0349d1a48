"""The analysis cache: results that were computed from a video, by content and code version."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, cast

import xxhash
from msgspec import Raw, msgpack

from memorability.config import Config
from memorability.errors import UsageError
from memorability.inference.runtime import Runtime
from memorability.media.base import Media
from memorability.media.source import Source, open_media
from memorability.scoring.code_version import (
    compute_source_hash,
    list_extractor_versions,
    list_library_versions,
)
from memorability.scoring.msgpack_hooks import (
    decode_extension,
    decode_tagged_value,
    encode_tagged_value,
)
from memorability.storage.discovery import open_file
from memorability.storage.hashing_file import HashingFile
from memorability.storage.lru_store import LruStore
from memorability.storage.paths import get_cache_directory

BUDGET_VARIABLE = "MEMORABILITY_ANALYSIS_CACHE_MB"

_DEFAULT_BUDGET_MB = 1024
_MAX_BUDGET_MB = 2**40  # in bytes, SQLite's integers still hold it
_BYTES_PER_MEGABYTE = 2**20


class _Entry(NamedTuple):
    block_hashes: dict[int, bytes]  # of every part of the file that the result may depend on
    damage_messages: list[str]  # the media's, once the result was computed
    result: Raw


class AnalysisCache:
    """The results for one open input. This base class stores nothing."""

    is_enabled = False

    def get_or_compute[Result](
        self,
        result_type: type[Result],
        compute_result: Callable[[], Result],
        *,
        extractor_names: Sequence[str] = (),
        parameters: object = None,
    ) -> Result:
        """Return the stored result, or else call `compute_result` and store what it returns.

        Args:
            result_type: The type of the result, which also names its kind of entry.
            compute_result: Reads the media. If it raises an error, nothing is stored.
            extractor_names: The extractors that it runs.
            parameters: Everything else that the result depends on, as encodable values.
        """
        return compute_result()


NO_CACHE = AnalysisCache()


@dataclass(frozen=True)
class _VideoFileCache(AnalysisCache):
    """Finds entries by the file's fingerprint, and serves one only if all of its blocks match."""

    store: LruStore
    file: HashingFile
    media: Media
    config: Config

    is_enabled = True

    def get_or_compute[Result](
        self,
        result_type: type[Result],
        compute_result: Callable[[], Result],
        *,
        extractor_names: Sequence[str] = (),
        parameters: object = None,
    ) -> Result:
        key = self._create_key(result_type, extractor_names, parameters)
        if entry := self._find_entry(key):
            # Rows and warnings report the damage that decoding would have found.
            self.media.damage_messages[:] = entry.damage_messages
            return cast(Result, _decode(entry.result, result_type))

        result = compute_result()
        if self.file.is_consistent and not self.config.is_cache_read_only:
            entry = _Entry(self.file.block_hashes, self.media.damage_messages, Raw(_encode(result)))
            self.store.add_value(key, _encode(entry))
        return result

    def _create_key(
        self, result_type: type, extractor_names: Sequence[str], parameters: object
    ) -> bytes:
        key_parts = [
            compute_source_hash(),
            list_library_versions(),
            list_extractor_versions(extractor_names),
            Runtime.from_config(self.config).uses_gpu,  # which selects the encoder's precision
            str(result_type),
            parameters,
            self.file.compute_fingerprint(),
            self.media.damage_messages,  # a scan decodes more frames once damage is known
        ]
        return xxhash.xxh3_128_digest(_encode(key_parts))

    def _find_entry(self, key: bytes) -> _Entry | None:
        for value in self.store.read_values(key):
            entry: _Entry = _decode(value, _Entry)
            if self.file.matches_hashes(entry.block_hashes):
                if not self.config.is_cache_read_only:
                    self.store.mark_used(key, value)
                return entry
        return None


@contextmanager
def open_cached_media(
    source: Source, config: Config, thread_count: int
) -> Iterator[tuple[Media, AnalysisCache]]:
    """Open `source` as `open_media` does, with its cache.

    Only a video at a path or URL is cached, so nothing that a caller holds in memory reaches the
    disk.
    """
    store = open_store() if config.cache and isinstance(source, str | os.PathLike) else None
    if store is None or compute_source_hash() is None:
        with open_media(source, thread_count) as media:
            yield media, NO_CACHE
        return

    with open_file(os.fspath(cast(str, source))) as file:
        hashing_file = HashingFile(file)
        with open_media(cast(BinaryIO, hashing_file), thread_count) as media:
            is_video = bool(media.duration_s)
            yield (
                media,
                _VideoFileCache(store, hashing_file, media, config) if is_video else NO_CACHE,
            )


def open_store() -> LruStore | None:
    """Return the user's store, or None if its budget is 0."""
    budget_text = os.environ.get(BUDGET_VARIABLE) or str(_DEFAULT_BUDGET_MB)
    if not budget_text.isdecimal():
        raise UsageError(f"{BUDGET_VARIABLE} must be a whole number, not {budget_text!r}.")
    budget_bytes = min(int(budget_text), _MAX_BUDGET_MB) * _BYTES_PER_MEGABYTE
    if not budget_bytes:
        return None
    return LruStore(get_cache_directory() / "analyses" / "entries.sqlite", budget_bytes)


def _encode(value: object) -> bytes:
    return msgpack.encode(value, enc_hook=encode_tagged_value)


def _decode(data: bytes | Raw, value_type: type) -> Any:
    return msgpack.decode(
        data, type=value_type, dec_hook=decode_tagged_value, ext_hook=decode_extension
    )
