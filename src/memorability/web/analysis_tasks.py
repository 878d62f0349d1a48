"""The worker tasks that analyse an upload, and their per-request settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.errors import Failure
from memorability.reporting.entry import ReportEntry, ReportEntryTask
from memorability.scoring.analysis import Analysis
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score, Window
from memorability.scoring.task import ScoringTask

type _TimelineRows = tuple[Score, list[Window]]


def configure_task(
    task: ScoringTask, *, lag: float | None, frames: int | None, captions: Sequence[str]
) -> ScoringTask:
    """Return `task` with one request's settings, or raise `UsageError` if they are invalid."""
    # An upload's frames must be deleted with it, so they are kept only in the server's store.
    config = replace(task.config, lag=lag, frames=frames, is_cache_read_only=True)
    configured_task = ScoringTask.from_model(task.model, config)
    return configured_task.with_modalities(has_media=True, has_captions=bool(captions))


def list_windows(analysis: Analysis) -> list[Window]:
    return [replace(window, path=analysis.row.path) for window in analysis.windows]


@dataclass(frozen=True)
class TimelineTask(ScoringTaskWrapper):
    """Scores a video and its windows. A still image has no windows."""

    def run(self, item: ScoringItem, thread_count: int) -> _TimelineRows:
        analysis = self.scoring.analyse(item, thread_count, with_windows=True)
        return analysis.row, list_windows(analysis)

    def create_error_result(self, item: ScoringItem, failure: Failure) -> _TimelineRows:
        return self.scoring.create_error_result(item, failure), []


@dataclass(frozen=True)
class UploadEntryTask(ReportEntryTask):
    """Creates a report entry. With `frames`, a video's row is sampled, as `score` samples it."""

    def run(self, item: ScoringItem, thread_count: int) -> ReportEntry:
        entry = super().run(item, thread_count)
        if self.scoring.config.frames is None or not entry.analysis.windows:
            return entry

        sampled_row = self.scoring.run(item, thread_count)
        if sampled_row.error:
            return ReportEntry(Analysis(sampled_row))
        return replace(entry, analysis=replace(entry.analysis, row=sampled_row))
