"""The base class of the worker tasks that use a scoring task's model."""

from dataclasses import dataclass

from memorability.scoring.task import ScoringTask


@dataclass(frozen=True)
class ScoringTaskWrapper:
    """Implements `Task.prepare`. A subclass adds `run` and `create_error_result`."""

    scoring: ScoringTask

    def prepare(self, thread_count: int) -> None:
        """Load the extractors, unless the cache may make them unnecessary.

        They then load on first use. The server only reads the cache, and always loads them here,
        because loading must not count towards a file's timeout.
        """
        config = self.scoring.config
        task = self.scoring
        if config.cache and not config.is_cache_read_only:
            task = task.with_modalities(has_media=False, has_captions=False)
        task.prepare(thread_count)
