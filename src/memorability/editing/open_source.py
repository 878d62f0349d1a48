"""Opening the source of an editing call."""

from collections.abc import Iterator
from contextlib import contextmanager

from memorability.config import Config
from memorability.execution.failures import add_error_context
from memorability.media.base import Media
from memorability.media.memory_source import convert_memory_source
from memorability.media.source import Source
from memorability.progress import logger
from memorability.scoring.analysis_cache import AnalysisCache, open_cached_media
from memorability.scoring.inputs import get_display_path
from memorability.tables.cells import escape_control_characters


@contextmanager
def open_source(source: Source, thread_count: int) -> Iterator[Media]:
    """Open `source`, prefix the block's errors with its name, and log any damage on exit."""
    with open_cached_source(source, Config(cache=False), thread_count) as (media, _):
        yield media


@contextmanager
def open_cached_source(
    source: Source, config: Config, thread_count: int
) -> Iterator[tuple[Media, AnalysisCache]]:
    """Open `source` as `open_source` does, with its analysis cache."""
    name = get_display_path(source) or "The video"
    with (
        add_error_context(name),
        open_cached_media(convert_memory_source(source), config, thread_count) as (media, cache),
    ):
        yield media, cache
        for message in media.damage_messages:
            logger.warning("%s: %s", escape_control_characters(name), message)
