"""The verdicts on a timeline and on a comparison, as records for `reporting`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from memorability.editing.analysis.findings import Finding
from memorability.editing.analysis.ranking import IndexPair, Ranking, Tier
from memorability.editing.analysis.shot_diff import Difference
from memorability.scoring.records import Score

MIN_DECISIVE_CHANCE = 0.6  # a lower chance of beating another edit is a tie
_MAX_LEADING_PROBLEMS = 5

type ExclusionReason = Literal["still", "nearly_black", "graphics_only"]


@dataclass(frozen=True, kw_only=True)
class TimelineVerdict:
    """The summary of one video.

    Attributes:
        score: The whole video's row.
        findings: The weakest stretch, and then the other findings in order of time. If there are
            too many for that, the largest problems in order of size, and then the strong shots.
        minor_findings: The remaining problems, in order of time.
    """

    score: Score
    findings: Sequence[Finding]
    minor_findings: Sequence[Finding] = ()

    @classmethod
    def from_findings(cls, score: Score, findings: Sequence[Finding]) -> Self:
        problems = [finding for finding in findings if finding.is_problem]
        if len(problems) <= _MAX_LEADING_PROBLEMS:
            ordered_findings = sorted(findings, key=lambda finding: not finding.is_weakest)
            return cls(score=score, findings=ordered_findings)

        problems.sort(key=_get_problem_size, reverse=True)
        strong_shots = [finding for finding in findings if not finding.is_problem]
        minor_problems = problems[_MAX_LEADING_PROBLEMS:]
        return cls(
            score=score,
            findings=[*problems[:_MAX_LEADING_PROBLEMS], *strong_shots],
            minor_findings=sorted(minor_problems, key=lambda finding: finding.start_s),
        )

    @property
    def has_problems(self) -> bool:
        return any(finding.is_problem for finding in self.findings)


@dataclass(frozen=True)
class Entrant:
    """One scored input of a comparison.

    Attributes:
        index: Its index in the ranking.
        name: Its name in sentences.
        duration_s: None for a still.
    """

    index: int
    name: str
    duration_s: float | None = None


@dataclass(frozen=True)
class Matchup:
    """Two inputs, the higher-ranked first, and how that one differs from the other.

    Attributes:
        has_leader: Whether `entrant` leads the comparison.
    """

    entrant: Entrant
    other: Entrant
    difference: Difference
    has_leader: bool = False

    @property
    def is_tie(self) -> bool:
        return is_tie(self.difference.chance)


@dataclass(frozen=True, kw_only=True)
class ComparisonVerdict:
    """The outcome of a comparison.

    Attributes:
        leader_matchups: The leader against each input that it can be compared with, the lowest
            chance first. Empty if there is nothing to compare.
        explained_matchups: Each video with its closest relative, once for each pair, and the leader
            with its closest rival if they share footage.
        unrelated: The compared videos that share no footage with any other.
        excluded: The scored inputs that the verdict leaves out, by reason.
        unscored_names: The names of the inputs that have no score.
    """

    leader_matchups: Sequence[Matchup] = ()
    explained_matchups: Sequence[Matchup] = ()
    unrelated: Sequence[Entrant] = ()
    excluded: Sequence[tuple[ExclusionReason, Entrant]] = ()
    unscored_names: Sequence[str] = ()

    @classmethod
    def from_ranking(cls, ranking: Ranking, names: Sequence[str]) -> Self:
        """Decide the verdict. `names` has one name for each input, in the order of the inputs."""
        entrants = [
            Entrant(index, names[input_index], ranking.analyses[index].row.duration_s)
            for index, input_index in enumerate(ranking.input_indices)
        ]
        reasons = _find_exclusion_reasons(ranking, entrants)
        compared = [entrant for entrant in entrants if entrant.index not in reasons]

        # Each input meets the leader directly, because a tie is not transitive.
        leader_pairs = [IndexPair(compared[0].index, other.index) for other in compared[1:]]
        leader_pairs.sort(key=lambda pair: ranking.get_difference(pair).chance or 0)

        relative_pairs = ranking.relative_pairs
        explained_pairs = set(relative_pairs.values())
        if leader_pairs and ranking.get_difference(leader_pairs[0]).shared_fraction:
            explained_pairs.add(leader_pairs[0])

        def create_matchup(pair: IndexPair) -> Matchup:
            return Matchup(
                entrants[pair.higher],
                entrants[pair.lower],
                ranking.get_difference(pair),
                has_leader=pair.higher == compared[0].index,
            )

        videos = [entrant for entrant in compared if entrant.index in ranking.searched_indices]
        unrelated = [video for video in videos if video.index not in relative_pairs]
        return cls(
            leader_matchups=[create_matchup(pair) for pair in leader_pairs],
            explained_matchups=[create_matchup(pair) for pair in sorted(explained_pairs)],
            unrelated=unrelated if len(videos) > 1 else (),
            excluded=[(reason, entrants[index]) for index, reason in reasons.items()],
            unscored_names=[names[index] for index in ranking.unscored_indices],
        )


def is_tie(chance: float | None) -> bool:
    """Return whether an edit with this `chance` of beating another is too close to call."""
    return chance is not None and chance < MIN_DECISIVE_CHANCE


def _get_problem_size(finding: Finding) -> tuple[bool, bool, float, float]:
    """Return a key that is highest for the weakest stretch, damage, length, and a low score."""
    length_s = round(finding.end_s - finding.start_s)
    return finding.is_weakest, finding.kind == "damaged", length_s, -(finding.score or 0)


def _find_exclusion_reasons(
    ranking: Ranking, entrants: Sequence[Entrant]
) -> dict[int, ExclusionReason]:
    """Exclude the inputs below the first tier, and any stills if it has two videos to compare."""
    first_tier = [
        entrant for entrant in entrants if ranking.tiers[entrant.index] == ranking.tiers[0]
    ]
    has_two_videos = sum(entrant.duration_s is not None for entrant in first_tier) > 1

    reasons: dict[int, ExclusionReason] = {}
    for entrant, tier in zip(entrants, ranking.tiers, strict=True):
        if tier != ranking.tiers[0]:
            reasons[entrant.index] = "graphics_only" if tier == Tier.GRAPHICS else "nearly_black"
        elif has_two_videos and entrant.duration_s is None:
            reasons[entrant.index] = "still"
    return reasons
