"""The sentences that describe findings and the verdict on a timeline, as plain text or HTML.

The display methods of results import this module, so it must not import Jinja.
"""

from memorability.editing.analysis.findings import Finding
from memorability.editing.analysis.verdicts import TimelineVerdict
from memorability.progress import format_count
from memorability.reporting.text_formatter import PLAIN_TEXT, TextFormatter

NO_PROBLEMS_SENTENCE = "No weak stretch was found."

_MAX_DISPLAYED_PERCENT = 99
_FIXED_DESCRIPTIONS = {
    "dark": "too dark for the model to judge",
    "held": "the picture does not change",
    "repeated": "this footage was shown before",
    "blank": "the picture is blank",
    "damaged": "the file is damaged",
}


def format_finding(finding: Finding, formatter: TextFormatter = PLAIN_TEXT) -> str:
    """Return the time range of `finding`, followed by its description."""
    times = formatter.format_time_range((finding.start_s, finding.end_s))
    return formatter.render(t"{times}, {describe_finding(finding, formatter)}")


def describe_finding(finding: Finding, formatter: TextFormatter = PLAIN_TEXT) -> str:
    """Return a description of `finding`, without its times."""
    if finding.kind in _FIXED_DESCRIPTIONS:
        return _FIXED_DESCRIPTIONS[finding.kind]

    assert finding.score is not None and finding.video_score is not None
    score = formatter.format_score(finding.score)
    if finding.kind == "weak":
        assert finding.percentile is not None
        percent = f"{min(100 - finding.percentile, _MAX_DISPLAYED_PERCENT):.0f}%"
        label = "the weakest stretch" if finding.is_weakest else "weak"
        return formatter.render(
            t"{label}: {score}, lower than {percent} of the clips tested on people"
        )

    label = "the strongest shot" if finding.rank == 1 else "a strong shot"
    video_score = formatter.format_score(finding.video_score)
    return formatter.render(t"{label}: {score}, where the video averages {video_score}")


def describe_percentile(percentile: float) -> str:
    """Return a phrase that compares a score with the clips that people were tested on."""
    tenths = round(percentile / 10)
    if tenths == 0:
        return "lower than nearly all"
    if tenths == 10:
        return "higher than nearly all"
    if tenths < 5:
        return f"lower than about {10 - tenths} in 10"
    return "higher than about half" if tenths == 5 else f"higher than about {tenths} in 10"


def format_timeline_verdict(verdict: TimelineVerdict) -> str:
    """Return a line with the video's score, then a line for each leading finding."""
    sentences = []
    if verdict.score.headline:
        score, low, high = map(PLAIN_TEXT.format_score, verdict.score.headline)
        sentences.append(f"Its shots average {score} ({low} to {high}).")
    if verdict.score.message:
        sentences.append(verdict.score.message)
    if verdict.minor_findings:
        sentences.append("The main findings come first.")
    elif not verdict.has_problems and verdict.score.kind == "footage":
        sentences.append(NO_PROBLEMS_SENTENCE)

    lines = [" ".join(sentences)]
    lines.extend(f"{format_finding(finding)}." for finding in verdict.findings)
    if verdict.minor_findings:
        count = format_count(len(verdict.minor_findings), "smaller finding")
        lines.append(f"The rows show {count}.")
    return "\n".join(lines)
