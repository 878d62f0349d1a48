"""Analysing many files in worker processes, for the candidates of `select_shots`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorability.editing.analysis.timeline import check_can_score_frames
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.editing.selection.shot_excerpts import ShotRequest, list_shot_candidates
from memorability.editing.selection.shot_sequence import ShotCandidate
from memorability.errors import Failure, MediaError, Parameter
from memorability.execution.failures import classify_error
from memorability.execution.runner import Runner
from memorability.progress import format_count, logger, track_progress
from memorability.scoring.analysis import MediaAnalyser
from memorability.scoring.analysis_cache import open_cached_media
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.tables.cells import escape_control_characters


class ShotSearch(NamedTuple):
    candidates: list[ShotCandidate]
    errors: list[Score]


class _FileResult(NamedTuple):
    row: Score | None  # None for a still image
    candidates: Sequence[ShotCandidate] = ()


@dataclass(frozen=True)
class _ShotSearchTask(ScoringTaskWrapper):
    """Returns only the candidates of each file, which are far smaller than its analysis."""

    request: ShotRequest

    def run(self, item: tuple[int, ScoringItem], thread_count: int) -> _FileResult:
        try:
            return self._search_file(*item, thread_count)
        except Exception as error:
            return self.create_error_result(item, classify_error(error))

    def create_error_result(self, item: tuple[int, ScoringItem], failure: Failure) -> _FileResult:
        _, scoring_item = item
        return _FileResult(self.scoring.create_error_result(scoring_item, failure))

    def _search_file(self, index: int, item: ScoringItem, thread_count: int) -> _FileResult:
        assert item.source is not None
        runtime = self.scoring.create_runtime(thread_count)
        with open_cached_media(item.source, self.scoring.config, thread_count) as (media, cache):
            if not media.duration_s:
                return _FileResult(row=None)
            analyser = MediaAnalyser(self.scoring.model, runtime, with_previews=True, cache=cache)
            analysis = analyser.analyse_shots(media)
            metadata = probe_metadata(media, item.path)
        return _FileResult(
            analysis.row, list_shot_candidates(analysis, metadata, index, self.request)
        )


def search_shots(
    items: Sequence[ScoringItem], task: ScoringTask, request: ShotRequest
) -> ShotSearch:
    """Return the candidates of all `items`. Raise `MediaError` if there is none."""
    check_can_score_frames(task.model)
    results = Runner(task.config).map(_ShotSearchTask(task, request), enumerate(items))

    search = ShotSearch(candidates=[], errors=[])
    still_count = 0
    tracked_results = track_progress(results, "Analysing", len(items))
    for item, (row, candidates) in zip(items, tracked_results, strict=True):
        search.candidates.extend(candidates)
        if row is None:
            still_count += 1
            continue
        if row.error:
            search.errors.append(row)
        if row.status in ("error", "partial"):
            logger.warning("%s: %s", escape_control_characters(item.path or "A video"), row.message)

    if still_count:
        logger.warning("Left out %s.", format_count(still_count, "still image"))
    if not search.candidates:
        raise _create_no_shot_error(len(items) - still_count - len(search.errors), request)
    return search


def _create_no_shot_error(video_count: int, request: ShotRequest) -> MediaError:
    if not video_count:
        return MediaError("There is no readable video to select from.")
    message = "No video has a shot of footage that lasts half a second."
    if request.allows_graphics:
        return MediaError(message)
    return MediaError(
        t"{message} Pass {Parameter('graphics', True)} to allow title cards and slides."
    )
