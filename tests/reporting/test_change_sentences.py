"""The phrases and tables that describe the changes between two edits."""

import pytest

from memorability import Change
from memorability.editing.analysis.shot_diff import Difference
from memorability.reporting.change_sentences import (
    format_change,
    format_difference,
    tabulate_changes,
)
from memorability.reporting.html_formatter import HtmlFormatter
from memorability.reporting.text_formatter import PLAIN_TEXT

REPLACEMENT = Change("replaced", times_s=(1, 2.5), other_times_s=(4, 5.5), effect=0.0123)
REMOVED_CARD = Change("removed", None, (8, 9), 0, content="graphic", is_measured=False)


def create_additions(count):
    """Return additions that are not adjacent, in order of increasing effect."""
    return tuple(
        Change("added", (2 * index, 2 * index + 1), None, (index + 1) / 1000)
        for index in range(count)
    )


@pytest.mark.parametrize(
    ("change", "expected_text"),
    [
        (REPLACEMENT, "0:01.0 to 0:02.5 replaced the other's 0:04.0 to 0:05.5 (+0.012)"),
        (Change("removed", None, (4, 5), -0.02), "the other's 0:04.0 to 0:05.0 removed (-0.020)"),
        (Change("added", (4, 5), None, 0.0004), "0:04.0 to 0:05.0 added (same score)"),
        (REMOVED_CARD, "the other's graphic at 0:08.0 to 0:09.0 removed (not measured)"),
        (Change("repeated", (3, 9), None, 0.01), "0:03.0 to 0:09.0 is repeated footage (+0.010)"),
    ],
)
def test_change_as_text(change, expected_text):
    assert str(change) == expected_text


def test_change_as_html_links_each_range_to_its_video():
    html = format_change(REPLACEMENT, HtmlFormatter(video_number=3, other_video_number=7))

    assert html.startswith('<a href="#cuts" data-video="3" data-seek="1">0:01.0</a>')
    assert '<a href="#cuts" data-video="7" data-seek="5.5">0:05.5</a>' in html
    assert html.endswith("(+1.2 points)")


def test_adjacent_changes_of_one_kind_are_one_phrase():
    changes = tuple(Change("added", (index, index + 1), None, 0.002) for index in range(6))

    text = format_difference(Difference(kind="shared_footage", changes=changes))

    assert text == "0:00.0 to 0:06.0 added (+0.012)"
    assert tabulate_changes(changes, PLAIN_TEXT) == []


def test_many_changes_are_counted_in_the_sentence_and_listed_in_a_table():
    changes = (*create_additions(3), REMOVED_CARD)

    text = format_difference(Difference(kind="shared_footage", changes=changes))
    rows = tabulate_changes(changes, PLAIN_TEXT)

    assert text == "3 shots added (+0.006); 1 graphic removed (not measured)"
    assert len(rows) == len(changes)
    assert rows[-1] == ("1 graphic removed", "", "0:08.0 to 0:09.0", "not measured")


def test_long_table_keeps_graphics_and_sums_the_smallest_changes():
    rows = tabulate_changes((*create_additions(13), REMOVED_CARD), PLAIN_TEXT)

    assert len(rows) == 12
    assert rows[0].effect == "+0.004"
    assert rows[-2].label == "1 graphic removed"
    assert rows[-1] == ("3 other changes", "", "", "+0.006")
