"""`ReportEntry`: the data that a report shows for one input, computed in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memorability.editing.analysis.attribution import Effect, explain_caption
from memorability.editing.analysis.compare import ANALYSIS_TIMEOUT_S
from memorability.editing.analysis.ranking import Ranking
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.errors import DataError, Failure, UsageError
from memorability.execution.failures import classify_error
from memorability.execution.runner import Runner
from memorability.progress import track_progress
from memorability.reporting.highlights import Highlight, create_highlights
from memorability.scoring.analysis import Analysis
from memorability.scoring.analysis_cache import open_cached_media
from memorability.scoring.item import ScoringItem
from memorability.scoring.task import ScoringTask
from memorability.scoring.video_features import ProgressCallback

MAX_STILLS = 12  # a report with more inputs ranks its stills, but does not explain them
MAX_VIDEOS = 50  # only this many are explained, the highest-ranked
_MAX_EXPLAINED_CAPTIONS = 5

type _AnalysedItem = tuple[ScoringItem, Analysis]


@dataclass(frozen=True)
class ReportEntry:
    """One input's analysis and explanations.

    Attributes:
        analysis: The scores of the input and of its windows.
        highlights: The explained frames.
        caption_effects: For each caption, the effects of its words.
        metadata: The video's metadata. None for a still, or for a video that is only ranked.
    """

    analysis: Analysis
    highlights: list[Highlight] = field(default_factory=list)
    caption_effects: list[list[Effect]] = field(default_factory=list)
    metadata: SourceMetadata | None = None


@dataclass(frozen=True)
class ReportEntryTask(ScoringTaskWrapper):
    """The worker task that creates the entry of one input, in a report of `input_count` inputs."""

    input_count: int = 1
    progress: ProgressCallback | None = None

    def run(self, item: ScoringItem, thread_count: int) -> ReportEntry:
        analysis = self.scoring.analyse(
            item, thread_count, with_previews=True, with_windows=True, progress=self.progress
        )
        max_input_count = MAX_VIDEOS if analysis.windows else MAX_STILLS
        if self.input_count > max_input_count or analysis.row.value is None:
            return ReportEntry(analysis)
        return _ExplanationTask(self.scoring).run((item, analysis), thread_count)

    def create_error_result(self, item: ScoringItem, failure: Failure) -> ReportEntry:
        return ReportEntry(Analysis(self.scoring.create_error_result(item, failure)))


@dataclass(frozen=True)
class _ExplanationTask(ScoringTaskWrapper):
    """Adds the metadata and the explanations to the analysis of an input."""

    def run(self, item: _AnalysedItem, thread_count: int) -> ReportEntry:
        scoring_item, analysis = item
        if scoring_item.source is None:
            return ReportEntry(analysis)

        model = self.scoring.model
        config = self.scoring.config
        runtime = self.scoring.create_runtime(thread_count)
        metadata = None
        try:
            with open_cached_media(scoring_item.source, config, thread_count) as (media, cache):
                if analysis.windows:
                    metadata = probe_metadata(media, scoring_item.path)
                highlights = cache.get_or_compute(
                    list[Highlight],
                    partial(create_highlights, media, analysis, model, runtime),
                    extractor_names=self.scoring.list_extractors("video"),
                    parameters=(model.manifest, analysis.windows),
                )
            captions = scoring_item.captions[:_MAX_EXPLAINED_CAPTIONS]
            caption_effects = [explain_caption(model, caption, runtime) for caption in captions]
        except UsageError, DataError:
            # A model that needs both frames and captions cannot explain either alone.
            return ReportEntry(analysis, metadata=metadata)
        except Exception as error:
            return self.create_error_result(item, classify_error(error))
        return ReportEntry(analysis, highlights, caption_effects, metadata)

    def create_error_result(self, item: _AnalysedItem, failure: Failure) -> ReportEntry:
        scoring_item, _ = item
        return ReportEntryTask(self.scoring).create_error_result(scoring_item, failure)


def create_entries(scoring: ScoringTask, items: Sequence[ScoringItem]) -> list[ReportEntry]:
    """Analyse `items` in workers, and explain those that the report shows in detail."""
    runner = Runner(replace(scoring.config, timeout_s=ANALYSIS_TIMEOUT_S))
    results = runner.map(ReportEntryTask(scoring, input_count=len(items)), items)
    entries = list(track_progress(results, "Analysing", len(items)))
    if len(items) <= MAX_VIDEOS:
        return entries

    # Which videos rank highest is known only now.
    analyses = [entry.analysis for entry in entries]
    video_indices = [index for index in Ranking(analyses).input_indices if analyses[index].windows]
    indices = video_indices[:MAX_VIDEOS]
    analysed_items = [(items[index], analyses[index]) for index in indices]
    results = runner.map(_ExplanationTask(scoring), analysed_items)
    tracked_results = track_progress(results, "Explaining", len(indices))
    for index, entry in zip(indices, tracked_results, strict=True):
        entries[index] = entry
    return entries
