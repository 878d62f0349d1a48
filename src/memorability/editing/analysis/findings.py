"""The findings of a timeline: its flagged time ranges and its strongest shots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import groupby
from statistics import fmean
from typing import Literal

from memorability.editing.analysis.segments import Segment, group_by_shot
from memorability.scoring.records import FindingKind, Window
from memorability.scoring.window_flags import MIN_RATED_SHOT_S

_MAX_STRONG_SHOTS = 3
_MIN_STRONG_MARGIN = 0.04  # above the video's score; overlays move a score by about 0.01
_MIN_STRONG_PERCENTILE = 50  # among the model's human scores


@dataclass(frozen=True)
class Finding:
    """A time range of a timeline to review. Adjacent windows with the same flag are merged.

    Attributes:
        kind: "weak", "dark", "held", "repeated", "blank", "damaged", or "strong" for a shot that
            scores well above the video.
        start_s, end_s: Its times in the video.
        score: Its mean score. None if it is blank.
        video_score: The score of the whole video.
        rank: For a strong shot, its rank from 1, and 1 for the weakest stretch. Otherwise None.
        percentile: The rank of `score` among the human scores that the model's card names.
        text: A description of the finding, without its times.

    Example:
        >>> str(memorability.timeline("examples/sample.mp4").findings[0])
        '0:0...'
    """

    kind: FindingKind | Literal["strong"]
    start_s: float
    end_s: float
    score: float | None = None
    video_score: float | None = None
    rank: int | None = None
    percentile: float | None = None

    @property
    def is_problem(self) -> bool:
        """Whether `kind` is anything but "strong"."""
        return self.kind != "strong"

    @property
    def is_weakest(self) -> bool:
        """Whether it has the lowest score of the video's weak stretches."""
        return self.kind == "weak" and self.rank == 1

    @property
    def text(self) -> str:
        """A description of the finding, without its times."""
        from memorability.reporting.finding_sentences import describe_finding

        return describe_finding(self)

    def __str__(self) -> str:
        from memorability.reporting.finding_sentences import format_finding

        return format_finding(self)


def collect_findings(windows: Sequence[Window], video_score: float | None) -> list[Finding]:
    """Return the findings of a timeline, in order of time."""
    findings = list(_find_problems(windows, video_score))
    if weak_findings := [finding for finding in findings if finding.kind == "weak"]:
        weakest = min(weak_findings, key=lambda finding: finding.score or 0)
        findings[findings.index(weakest)] = replace(weakest, rank=1)
    if video_score is not None:
        findings.extend(_find_strong_shots(windows, video_score))
    return sorted(findings, key=lambda finding: finding.start_s)


def _find_problems(windows: Sequence[Window], video_score: float | None) -> Iterator[Finding]:
    for kind, group in groupby(windows, lambda window: window.finding):
        if kind is not None:
            yield _create_finding(kind, list(group), video_score)


def _find_strong_shots(windows: Sequence[Window], video_score: float) -> Iterator[Finding]:
    """Yield the best shots that are well above `video_score`, and have no problem.

    Improving one shot raises `video_score`, so it cannot make another strong.
    """
    candidates = []
    for shot_windows in group_by_shot(window for window in windows if window.counts):
        shot = _create_finding("strong", shot_windows, video_score)
        is_strong = (
            (shot.score or 0) >= video_score + _MIN_STRONG_MARGIN
            and (shot.percentile or 0) >= _MIN_STRONG_PERCENTILE
            and shot.end_s - shot.start_s >= MIN_RATED_SHOT_S
        )
        if is_strong and not any(window.finding for window in shot_windows):
            candidates.append(shot)

    best_shots = nlargest(_MAX_STRONG_SHOTS, candidates, key=lambda shot: shot.score or 0)
    for rank, shot in enumerate(best_shots, start=1):
        yield replace(shot, rank=rank)


def _create_finding(
    kind: FindingKind | Literal["strong"], windows: Sequence[Window], video_score: float | None
) -> Finding:
    segment = Segment.from_windows(windows)
    percentiles = [window.percentile for window in windows if window.percentile is not None]
    lengths_s = [window.length_s for window in windows if window.percentile is not None]
    return Finding(
        kind,
        segment.start_s,
        segment.end_s,
        score=segment.short_term,
        video_score=video_score,
        percentile=fmean(percentiles, lengths_s) if percentiles else None,
    )
