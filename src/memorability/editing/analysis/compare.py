"""`compare`: ranking edits of a video, and finding how they differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from memorability.config import Config, Device
from memorability.editing.analysis.comparison_rows import (
    CUT_COLUMNS,
    PAIR_COLUMNS,
    Cut,
    Pair,
    create_cuts,
    create_pairs,
)
from memorability.editing.analysis.ranking import Ranking
from memorability.editing.analysis.verdicts import ComparisonVerdict
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.errors import Failure, UsageError, require_extra
from memorability.execution.runner import Runner
from memorability.media.decoding.limits import MAX_DURATION_S
from memorability.model.persistence import ModelLike
from memorability.progress import track_progress
from memorability.scoring.analysis import Analysis
from memorability.scoring.inputs import Sources, create_items
from memorability.scoring.item import ScoringItem
from memorability.scoring.task import ScoringTask
from memorability.storage.paths import StrPath
from memorability.tables.cells import escape_control_characters
from memorability.tables.rows import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ANALYSIS_TIMEOUT_S = MAX_DURATION_S / 4  # for one video, which is decoded in full
MAX_PAIRED_INPUTS = 200  # the number of pairs grows with the square of this


class Comparison(Rows[Cut]):
    """A list of `Cut` with the methods of `Rows`, the best first and the unscored last.

    Attributes:
        verdict: Which edit has the most recognisable shots, or that it is too close to call, and
            how each edit differs from its closest relative.
        pairs: `Rows` of `Pair`, with the chance and the changes for every two scored edits.

    Example:
        >>> memorability.compare(["examples/sample.mp4"] * 2).verdict
        'Too close to call...'
    """

    def __init__(self, analyses: Sequence[Analysis], inputs: Iterable[StrPath | None]) -> None:
        self._analyses = analyses
        self._ranking = Ranking(analyses)
        paths = [analysis.row.path for analysis in analyses]
        super().__init__(create_cuts(self._ranking, analyses, paths), CUT_COLUMNS, inputs)
        names = [
            escape_control_characters(path or f"input {number}")
            for number, path in enumerate(paths, start=1)
        ]
        self.outcome = ComparisonVerdict.from_ranking(self._ranking, names)

    @property
    def verdict(self) -> str:
        """Which edit has the most recognisable shots, and how the edits differ, as paragraphs."""
        from memorability.reporting.verdict_sentences import format_comparison_verdict

        return format_comparison_verdict(self.outcome)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Plot the score and 80% interval of each of the first 30 scored edits, in ranked order.

        Args:
            ax: The Matplotlib axes to draw on. By default those of a new figure.

        Returns:
            The axes. New ones display as a notebook cell's value, and `.figure.savefig` saves them.
        """
        require_extra("notebook", "matplotlib")
        from memorability.reporting.result_plots import plot_comparison

        return plot_comparison(self, ax)

    @cached_property
    def pairs(self) -> Rows[Pair]:
        """A row for every two scored edits. More than 200 edits raise `UsageError`."""
        input_count = len(self._ranking)
        if input_count > MAX_PAIRED_INPUTS:
            raise UsageError(
                f"Pairs are listed for up to {MAX_PAIRED_INPUTS} inputs, not {input_count:,}."
            )
        return Rows(create_pairs(self._ranking), PAIR_COLUMNS, self._inputs)


@dataclass(frozen=True)
class AnalysisTask(ScoringTaskWrapper):
    """The worker task that analyses one input shot by shot."""

    def run(self, item: ScoringItem, thread_count: int) -> Analysis:
        return self.scoring.analyse(item, thread_count, with_previews=True, with_windows=True)

    def create_error_result(self, item: ScoringItem, failure: Failure) -> Analysis:
        return Analysis(self.scoring.create_error_result(item, failure))


def compare(
    sources: Sources,
    *,
    lag: float | None = None,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Comparison:
    """Rank edits of a video by how recognisable their shots are, and find the shots that differ.

    Shared footage cancels out. Whether a whole video, its story or its brand is recalled is not
    measured.

    Args:
        sources: Two or more videos, or a directory of them.
        lag: The number of clips between the two showings. By default the model's reference, 80.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Comparison`. A file that cannot be read gets an error row.

    Raises:
        UsageError: There are fewer than two videos, or an argument is invalid.
        ModelError: The model or its encoder cannot be loaded.

    Example:
        >>> memorability.compare(["examples/sample.mp4", "examples/sample.mp4"])
        Comparison(2 rows)
    """
    config = Config(
        lag=lag,
        device=device,
        weights=weights,
        jobs=jobs,
        cache=cache,
        timeout_s=ANALYSIS_TIMEOUT_S,
    )
    task = ScoringTask.from_model(model, config)
    items = list(create_items(sources, caption=None, captions=None))
    if len(items) < 2:
        raise UsageError("A comparison needs two videos or more.")

    results = Runner(config).map(AnalysisTask(task), items)
    analyses = list(track_progress(results, "Analysing", len(items)))
    input_paths = [*task.input_files, *(item.path for item in items)]
    return Comparison(analyses, input_paths)
