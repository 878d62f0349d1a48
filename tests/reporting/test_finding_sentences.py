"""The sentences about findings, as plain text and as HTML."""

import pytest

from memorability import Finding, Score
from memorability.editing.analysis.verdicts import TimelineVerdict
from memorability.reporting.finding_sentences import (
    describe_percentile,
    format_finding,
    format_timeline_verdict,
)
from memorability.reporting.html_formatter import HtmlFormatter

WEAK_FINDING = Finding("weak", 6.8, 22.1, score=0.704, video_score=0.81, percentile=15.2)


@pytest.mark.parametrize(
    ("finding", "expected_text"),
    [
        (
            WEAK_FINDING,
            "0:06.8 to 0:22.1, weak: 0.70, lower than 85% of the clips tested on people",
        ),
        (Finding("blank", 0, 1.5), "0:00.0 to 0:01.5, the picture is blank"),
        (
            Finding("strong", 0, 6, 0.9, 0.8, rank=1),
            "0:00.0 to 0:06.0, the strongest shot: 0.90, where the video averages 0.80",
        ),
        (
            Finding("strong", 0, 6, 0.9, 0.8, rank=2),
            "0:00.0 to 0:06.0, a strong shot: 0.90, where the video averages 0.80",
        ),
    ],
)
def test_finding_as_text(finding, expected_text):
    assert str(finding) == expected_text


def test_finding_as_html_has_links_and_percentages():
    html = format_finding(WEAK_FINDING, HtmlFormatter(video_number=3))

    assert html.startswith('<a href="#cuts" data-video="3" data-seek="6.8">0:06.8</a> to <a ')
    assert "0:22.1</a>, weak: 70%, lower than 85%" in html


def test_long_video_leads_with_damage_and_its_longest_problems():
    row = Score(short_term=0.8, short_term_low=0.7, short_term_high=0.9)
    held_findings = [Finding("held", 100 * index, 101 * index + 1) for index in range(1, 8)]
    damage = Finding("damaged", 900, 901)

    text = format_timeline_verdict(TimelineVerdict.from_findings(row, [*held_findings, damage]))

    assert text.splitlines() == [
        "Its shots average 0.80 (0.70 to 0.90). The main findings come first.",
        f"{damage}.",
        *(f"{finding}." for finding in reversed(held_findings[-4:])),
        "The rows show 3 smaller findings.",
    ]


@pytest.mark.parametrize("held_count", [1, 20])
def test_verdict_leads_with_the_weakest_stretch(held_count):
    held_findings = [Finding("held", 20 * index, 20 * index + 15) for index in range(held_count)]
    weakest = Finding("weak", 900, 902, score=0.6, video_score=0.8, rank=1, percentile=4)

    verdict = TimelineVerdict.from_findings(Score(), [*held_findings, weakest])

    assert str(verdict.findings[0]).startswith("15:00.0 to 15:02.0, the weakest stretch: 0.60")


@pytest.mark.parametrize(
    ("percentile", "expected_text"),
    [
        (0, "lower than nearly all"),
        (22, "lower than about 8 in 10"),
        (52, "higher than about half"),
        (100, "higher than nearly all"),
    ],
)
def test_percentile_in_words(percentile, expected_text):
    assert describe_percentile(percentile) == expected_text
