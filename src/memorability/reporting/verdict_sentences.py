"""The sentences of the verdict on a comparison, as plain text or HTML.

They speak only of how recognisable the shots are, which is what the model measures. The display
methods of results import this module, so it must not import Jinja.
"""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorability.editing.analysis.verdicts import ComparisonVerdict, Entrant, Matchup, is_tie
from memorability.progress import format_count
from memorability.reporting.change_sentences import ChangeRow, format_difference, tabulate_changes
from memorability.reporting.text_formatter import PLAIN_TEXT, TextFormatter
from memorability.tables.text_table import format_text_table

UNMEASURED_SENTENCE = (
    "Not measured: sound, graphics, shot order, and recall of the whole video or its brand."
)

_MAX_DISPLAYED_CHANCE = 0.99
_MAX_DISPLAYED_TIE_CHANCE = 0.59
_MAX_LISTED_NAMES = 4
_MAX_LISTED_CHANCES = 3
_MIN_CONTAINED_FRACTION = 0.97  # of an edit's footage, which allows for its transitions
_MIN_NOTABLE_LENGTH_RATIO = 1.25
_TABLE_INDENT = "  "
_EXCLUSION_REASONS = {
    "still": "still images are not compared with edits",
    "nearly_black": "the score of nearly black footage is unreliable",
    "graphics_only": "graphics are not measured",
}


class Summary(NamedTuple):
    heading: str  # plain text, without a full stop
    explanation: str = ""


class MatchupDescription(NamedTuple):
    """How two edits differ."""

    name: str
    other_name: str
    text: str
    rows: Sequence[ChangeRow]  # empty if `text` lists every change


def format_comparison_verdict(verdict: ComparisonVerdict, width: int | None = None) -> str:
    """Return `verdict` as paragraphs and tables. With a `width`, the paragraphs are wrapped."""

    def wrap_text(text: str) -> str:
        if width is None:
            return text
        return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)

    summary = summarise_comparison(verdict)
    blocks = [wrap_text(f"{summary.heading}. {summary.explanation}")]
    for matchup in verdict.explained_matchups:
        name, other_name, text, rows = describe_matchup(matchup)
        blocks.append(wrap_text(f"{name} against {other_name}: {text}"))
        if rows:
            table = format_text_table(["change", name, other_name, "effect"], rows)
            blocks.append(textwrap.indent(table, _TABLE_INDENT).rstrip())
    if verdict.leader_matchups and _has_videos(verdict):
        blocks.append(UNMEASURED_SENTENCE)
    return "\n\n".join(blocks)


def summarise_comparison(verdict: ComparisonVerdict) -> Summary:
    """Return a heading that gives the outcome of a comparison, and its explanation."""
    sentences = [*_describe_outcome(verdict), *_describe_omissions(verdict)]
    return Summary(_format_heading(verdict), " ".join(sentences))


def describe_matchup(matchup: Matchup, formatter: TextFormatter = PLAIN_TEXT) -> MatchupDescription:
    """Describe the changes between two edits that share footage, and what they do not show."""
    difference = matchup.difference
    sentences = [formatter.render(t"{format_difference(difference, formatter)}.")]
    if not matchup.has_leader and _has_measured_changes(matchup):
        sentences.append(_describe_chance(matchup))
    sentences.extend(_describe_containment(matchup))
    sentences.extend(_describe_lengths(matchup))
    return MatchupDescription(
        matchup.entrant.name,
        matchup.other.name,
        text=formatter.join(sentences, " "),
        rows=tabulate_changes(difference.changes, formatter),
    )


def summarise_ranking(scores: Sequence[float], leader_name: str) -> Summary:
    """Return the plain-text summary of a ranking that is too long to declare a winner."""
    return Summary(
        heading=f"{len(scores):,} ranked",
        explanation=(
            f"Scores run from {min(scores):.0%} to {max(scores):.0%}, and {leader_name} is first. "
            "Where two ranges overlap much, their order is uncertain."
        ),
    )


def summarise_incomplete(missing_names: Sequence[str], input_count: int) -> Summary:
    """Return the plain-text summary of a comparison that lacks the results of some inputs."""
    analysed_count = input_count - len(missing_names)
    return Summary(
        heading=f"Incomplete: {analysed_count:,} of {format_count(input_count, 'file')} analysed",
        explanation=(
            f"There is no result yet for {format_names(missing_names)}. "
            "Files are ranked once all are analysed or removed."
        ),
    )


def format_chance(chance: float | None) -> str:
    """Format `chance` as a percentage of at most 99%. A tie is not rounded up to a win."""
    if chance is None:
        return ""
    max_chance = _MAX_DISPLAYED_TIE_CHANCE if is_tie(chance) else _MAX_DISPLAYED_CHANCE
    return f"{min(chance, max_chance):.0%}"


def _has_videos(verdict: ComparisonVerdict) -> bool:
    first_matchup = verdict.leader_matchups[0]
    return bool(first_matchup.entrant.duration_s or first_matchup.other.duration_s)


def _has_measured_changes(matchup: Matchup) -> bool:
    if matchup.difference.kind != "shared_footage":
        return True
    return any(change.is_measured for change in matchup.difference.changes)


def _format_heading(verdict: ComparisonVerdict) -> str:
    if not verdict.leader_matchups:
        return "There is nothing to compare"
    closest_matchup = verdict.leader_matchups[0]
    if closest_matchup.is_tie:
        return "Too close to call"

    leader = closest_matchup.entrant
    return f"{leader.name} {_format_claim(leader, rival_count=len(verdict.leader_matchups))}"


def _describe_outcome(verdict: ComparisonVerdict) -> Iterator[str]:
    """Yield the sentences on the inputs that tie with the leader, and on those that it beats."""
    if not verdict.leader_matchups:
        return
    leader = verdict.leader_matchups[0].entrant
    ties = [matchup for matchup in verdict.leader_matchups if matchup.is_tie]
    wins = [matchup for matchup in verdict.leader_matchups if not matchup.is_tie]

    twin_names = [tie.other.name for tie in ties if not _has_measured_changes(tie)]
    close_names = [tie.other.name for tie in ties if _has_measured_changes(tie)]
    if twin_names:
        names = format_names([leader.name, *twin_names])
        yield f"{names} have the same footage, so the model cannot choose between them."
    if close_names:
        names = format_names([leader.name, *close_names], "or")
        claim = _format_claim(leader, rival_count=len(close_names))
        yield f"The model cannot tell whether {names} {claim}."

    if ties and wins:
        yield f"The chance that {leader.name} {_format_claim(leader)} is {_format_chances(wins)}."
    elif wins:
        chances = (
            format_chance(wins[0].difference.chance) if len(wins) == 1 else _format_chances(wins)
        )
        yield f"The chance that a test with people would agree is {chances}."


def _format_claim(entrant: Entrant, rival_count: int = 1) -> str:
    degree = "more" if rival_count == 1 else "most"
    if entrant.duration_s is None:
        return f"is the {degree} recognisable"
    return f"has the {degree} recognisable shots"


def _format_chances(matchups: Sequence[Matchup]) -> str:
    """List the chances of `matchups`, which are in ascending order. A long list is shortened."""
    is_long = len(matchups) > _MAX_LISTED_CHANCES
    listed_matchups = matchups[: _MAX_LISTED_CHANCES - 1] if is_long else matchups
    parts = [
        f"{format_chance(matchup.difference.chance)} against {matchup.other.name}"
        for matchup in listed_matchups
    ]
    if is_long:
        next_chance = format_chance(matchups[len(parts)].difference.chance)
        parts.append(f"at least {next_chance} against {len(matchups) - len(parts):,} others")
    return format_names(parts)


def _describe_omissions(verdict: ComparisonVerdict) -> Iterator[str]:
    """Yield the sentences on the inputs that have no relative, no comparable score or no score."""
    if len(verdict.unrelated) == 1:
        yield f"{verdict.unrelated[0].name} shares no footage with the others."
    elif verdict.unrelated and verdict.explained_matchups:
        names = format_names([entrant.name for entrant in verdict.unrelated])
        yield f"{names} share no footage with any other edit."
    elif verdict.unrelated:
        yield "They share no footage."

    for matchup in verdict.leader_matchups[:1]:
        if matchup not in verdict.explained_matchups:
            yield from _describe_lengths(matchup)

    names_by_reason = defaultdict(list)
    for reason, entrant in verdict.excluded:
        names_by_reason[reason].append(entrant.name)
    for reason, excluded_names in names_by_reason.items():
        yield f"Left out, because {_EXCLUSION_REASONS[reason]}: {format_names(excluded_names)}."
    if verdict.unscored_names:
        yield f"Not scored: {format_names(verdict.unscored_names)}."


def _describe_chance(matchup: Matchup) -> str:
    if matchup.is_tie:
        return "These two are too close to call."
    entrant = matchup.entrant
    chance = format_chance(matchup.difference.chance)
    return f"The chance that {entrant.name} {_format_claim(entrant)} is {chance}."


def _describe_containment(matchup: Matchup) -> Iterator[str]:
    name = matchup.entrant.name
    other_name = matchup.other.name
    difference = matchup.difference
    is_contained = difference.shared_fraction >= _MIN_CONTAINED_FRACTION
    is_other_contained = difference.other_shared_fraction >= _MIN_CONTAINED_FRACTION
    if is_other_contained and not is_contained:
        yield f"Every shot of {other_name} is also in {name}."
    elif is_contained and not is_other_contained:
        sentence = f"Every shot of {name} is also in {other_name}"
        is_reframed = any(change.kind == "reframed" for change in difference.changes)
        if not (matchup.is_tie or is_reframed):
            sentence += ", so it leads only by leaving out lower-scoring footage"
        yield f"{sentence}."


def _describe_lengths(matchup: Matchup) -> Iterator[str]:
    length_s = matchup.entrant.duration_s
    other_length_s = matchup.other.duration_s
    if not (length_s and other_length_s):
        return
    if max(length_s, other_length_s) >= _MIN_NOTABLE_LENGTH_RATIO * min(length_s, other_length_s):
        yield (
            f"{matchup.entrant.name} lasts {_format_duration(length_s)} and {matchup.other.name} "
            f"{_format_duration(other_length_s)}; the effect of length is not measured."
        )


def _format_duration(duration_s: float) -> str:
    return f"{duration_s:,.1f}".removesuffix(".0") + " s"


def format_names(names: Sequence[str], conjunction: str = "and") -> str:
    """Format `names` as "a, b and c". A long list ends with a count, such as "and 2 others"."""
    if len(names) > _MAX_LISTED_NAMES:
        listed_names = names[: _MAX_LISTED_NAMES - 1]
        names = [*listed_names, f"{len(names) - len(listed_names):,} others"]

    *leading_names, last_name = names
    parts = [", ".join(leading_names), last_name]
    return f" {conjunction} ".join(part for part in parts if part)
