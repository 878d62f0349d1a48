"""The version of an input: a string that changes when its file or its captions do."""

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby

from memorability.execution.concurrency import map_on_threads
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score
from memorability.storage.discovery import MISSING_VERSION, get_file_version
from memorability.storage.urls import is_url

CAPTION_ONLY_VERSION = "text"

_LOOKUP_THREAD_COUNT = 32
_MAX_PENDING_LOOKUPS = 4 * _LOOKUP_THREAD_COUNT

type VersionedItem = tuple[ScoringItem, str | None]


def look_up_versions(items: Iterable[ScoringItem]) -> Iterator[list[VersionedItem]]:
    """Yield batches of items with their versions, in order. URLs are looked up concurrently."""
    for needs_request, group in groupby(items, _needs_request):
        if needs_request:
            lookups = map_on_threads(
                _look_up_version, group, _LOOKUP_THREAD_COUNT, _MAX_PENDING_LOOKUPS
            )
            yield from ([versioned_item] for versioned_item in lookups)
        else:
            yield [(item, _look_up_version(item)) for item in group]


def get_version_to_store(item: ScoringItem, score: Score) -> str | None:
    """Return None, so that the next run scores the item again, if `score` may not be final."""
    if score.retryable or not item.version:
        return None

    # The file may have changed between the lookup of its version and its scoring.
    was_missing = item.version.startswith(MISSING_VERSION)
    if was_missing != (score.error == "not_found"):
        return None
    if not is_url(item.identity):
        current_version = _look_up_version(item._replace(version=None))
        if current_version != item.version:
            return None
    return item.version


def _needs_request(item: ScoringItem) -> bool:
    return not item.version and is_url(str(item.source))


def _look_up_version(item: ScoringItem) -> str | None:
    version = item.version
    if not version:
        is_file = isinstance(item.source, str)
        version = get_file_version(str(item.source)) if is_file else CAPTION_ONLY_VERSION
    if version and item.captions:
        captions_checksum = zlib.crc32(json.dumps(item.captions).encode())
        version += f":{captions_checksum:08x}"
    return version
