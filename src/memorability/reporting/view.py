"""The view model of a report: the values that its templates render."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from memorability.editing.analysis.comparison_rows import CUT_COLUMNS, Cut, create_cuts
from memorability.editing.analysis.findings import collect_findings
from memorability.editing.analysis.ranking import Ranking
from memorability.editing.analysis.segments import Segment, group_by_shot
from memorability.editing.analysis.verdicts import ComparisonVerdict, Matchup, TimelineVerdict
from memorability.reporting.axis import Axis
from memorability.reporting.entry import MAX_STILLS, MAX_VIDEOS, ReportEntry
from memorability.reporting.html_formatter import HtmlFormatter
from memorability.reporting.verdict_sentences import (
    MatchupDescription,
    Summary,
    describe_matchup,
    summarise_comparison,
    summarise_incomplete,
    summarise_ranking,
)
from memorability.scoring.display_names import create_display_names
from memorability.scoring.records import Window
from memorability.scoring.window_flags import MIN_RATED_SHOT_S
from memorability.tables.write import format_csv

_MIN_LONG_VIDEO_S = 60
_MAX_COMPARED_INPUTS = 12  # with more, the page is a ranking and declares no winner


@dataclass(frozen=True, kw_only=True)
class InputView:
    """One input of a report.

    Attributes:
        number: Its identifier in links and in the server's URLs.
        name: Its display name.
        cut: Its row in the ranking, with display names instead of paths.
        entry: Its analysis and explanations.
        changed_shots: The numbers of the shots that differ from its closest relative.
    """

    number: int
    name: str
    cut: Cut
    entry: ReportEntry
    changed_shots: frozenset[int] = frozenset()

    @property
    def windows(self) -> list[Window]:
        """The windows of its timeline. Empty for a still, or for a video that is only ranked."""
        return self.entry.analysis.windows if self.entry.metadata else []

    @property
    def verdict(self) -> TimelineVerdict:
        findings = collect_findings(self.windows, self.cut.value)
        return TimelineVerdict.from_findings(self.cut, findings)

    @property
    def lowest_shot(self) -> Segment | None:
        """The lowest-scoring shot of a long video that has no weak stretch to lead with."""
        is_long = (self.cut.duration_s or 0) >= _MIN_LONG_VIDEO_S
        if not is_long or any(window.finding == "weak" for window in self.windows):
            return None
        window_groups = group_by_shot(window for window in self.windows if window.counts)
        shots = map(Segment.from_windows, window_groups)
        rated_shots = [shot for shot in shots if shot.length_s >= MIN_RATED_SHOT_S]
        return min(rated_shots, key=Segment.require_score) if len(rated_shots) > 1 else None

    @property
    def formatter(self) -> HtmlFormatter:
        return HtmlFormatter(self.number)


@dataclass(frozen=True, kw_only=True)
class ReportView:
    """A whole report. Each list of inputs is in ranked order.

    Attributes:
        summary: The page's heading and its explanation.
        matchups: The pairs of edits that `differences` describes.
        differences: How each edit differs from its closest relative.
        scored: The inputs that have a score.
        unscored: The blank and unreadable inputs.
        videos: The inputs whose timelines are drawn.
        detailed: The inputs that have a section of their own.
        is_comparison: Whether there are few enough inputs to compare each with the next.
        is_complete: Whether every input has a result. If not, the inputs are in their given order.
    """

    summary: Summary
    matchups: Sequence[Matchup]
    differences: Sequence[MatchupDescription]
    scored: Sequence[InputView]
    unscored: Sequence[InputView]
    videos: Sequence[InputView]
    detailed: Sequence[InputView]
    is_comparison: bool
    is_complete: bool = True

    @property
    def has_ranking(self) -> bool:
        return len(self.scored) > 1 or not self.is_complete

    @property
    def csv_text(self) -> str:
        """The ranking as CSV."""
        return format_csv([item.cut for item in (*self.scored, *self.unscored)], CUT_COLUMNS)

    @property
    def windows(self) -> list[Window]:
        """The windows of all the timelines."""
        return [window for video in self.videos for window in video.windows]

    @property
    def ranking_axis(self) -> Axis:
        """The axis of the intervals in the ranking table."""
        scores: list[float] = []
        for item in self.scored:
            scores.extend(item.cut.headline or ())
        return Axis.from_scores(scores)

    @property
    def score_axis(self) -> Axis:
        """The vertical axis of the timelines."""
        scores = [window.value for window in self.windows if window.value is not None]
        return Axis.from_scores(scores)

    @property
    def time_axis(self) -> Axis:
        """The horizontal axis of the timelines, in seconds."""
        end_s = max((video.windows[-1].end_s for video in self.videos), default=1)
        return Axis(low=0, high=end_s)


def build_report_view(
    entries: Mapping[int, ReportEntry], ranking: Ranking | None = None
) -> ReportView:
    """Rank `entries`, which are keyed by input number, and select what each section shows.

    `ranking` is that of the entries' analyses, if it has already been computed.
    """
    numbers = list(entries)
    analyses = [entry.analysis for entry in entries.values()]
    names = create_display_names([analysis.row.path for analysis in analyses])
    if ranking is None:
        ranking = Ranking(analyses)
    is_comparison = len(ranking) <= _MAX_COMPARED_INPUTS

    inputs = []
    input_indices = [*ranking.input_indices, *ranking.unscored_indices]
    for input_index, cut in zip(input_indices, create_cuts(ranking, analyses, names), strict=True):
        number = numbers[input_index]
        inputs.append(
            InputView(number=number, name=names[input_index], cut=cut, entry=entries[number])
        )

    scored = inputs[: len(ranking)]
    for index in ranking.relative_pairs:
        scored[index] = replace(scored[index], changed_shots=_find_changed_shots(ranking, index))
    videos = [item for item in scored if item.windows][:MAX_VIDEOS]

    # The page lists the unscored inputs in a section of their own.
    verdict = ComparisonVerdict()
    if is_comparison:
        verdict = replace(ComparisonVerdict.from_ranking(ranking, names), unscored_names=())
    return ReportView(
        summary=_summarise_inputs(scored, verdict),
        matchups=verdict.explained_matchups,
        differences=_describe_differences(scored, verdict),
        scored=scored,
        unscored=inputs[len(scored) :],
        videos=videos,
        detailed=scored if len(inputs) <= MAX_STILLS else videos,
        is_comparison=is_comparison,
    )


def build_incomplete_view(
    entries: Mapping[int, ReportEntry], missing_names: Sequence[str], input_count: int
) -> ReportView:
    """Describe each of `entries` without comparing them, since `missing_names` have no result."""
    inputs = []
    for number, entry in entries.items():
        [name] = create_display_names([entry.analysis.row.path])
        [cut] = create_cuts(Ranking([entry.analysis]), [entry.analysis], [name])
        inputs.append(InputView(number=number, name=name, cut=replace(cut, rank=None), entry=entry))

    scored = [item for item in inputs if item.cut.value is not None]
    videos = [item for item in scored if item.windows][:MAX_VIDEOS]
    return ReportView(
        summary=summarise_incomplete(missing_names, input_count),
        matchups=(),
        differences=(),
        scored=scored,
        unscored=[item for item in inputs if item.cut.value is None],
        videos=videos,
        detailed=scored if input_count <= MAX_STILLS else videos,
        is_comparison=input_count <= _MAX_COMPARED_INPUTS,
        is_complete=False,
    )


def _summarise_inputs(scored: Sequence[InputView], verdict: ComparisonVerdict) -> Summary:
    if not scored:
        return Summary("Nothing could be scored")
    if len(scored) == 1:
        return Summary(scored[0].name)
    if len(scored) > _MAX_COMPARED_INPUTS:
        return summarise_ranking([item.cut.require_value() for item in scored], scored[0].name)
    return summarise_comparison(verdict)


def _describe_differences(
    scored: Sequence[InputView], verdict: ComparisonVerdict
) -> list[MatchupDescription]:
    descriptions = []
    for matchup in verdict.explained_matchups:
        formatter = HtmlFormatter(
            scored[matchup.entrant.index].number, scored[matchup.other.index].number
        )
        descriptions.append(describe_matchup(matchup, formatter))
    return descriptions


def _find_changed_shots(ranking: Ranking, index: int) -> frozenset[int]:
    """Return the shots of the video at `index` that its closest relative lacks or has changed."""
    pair = ranking.relative_pairs[index]
    changed_ranges = []
    for change in ranking.get_difference(pair).changes:
        times_s = change.times_s if index == pair.higher else change.other_times_s
        if times_s and change.kind != "reframed":
            changed_ranges.append(times_s)

    return frozenset(
        window.shot
        for window in ranking.analyses[index].windows
        if any(start_s <= window.start_s < end_s for start_s, end_s in changed_ranges)
    )
