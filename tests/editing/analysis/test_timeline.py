"""`timeline`: the score of a whole video, and its findings."""

from statistics import fmean

import pytest

import memorability
from tests.support.cli import run_cli
from tests.support.edits import encode_talk


def test_video_score_is_the_weighted_mean_of_its_footage(advert_path):
    timeline = memorability.timeline(advert_path)
    row = memorability.score(advert_path)

    opening_card, *footage_windows, end_card = timeline
    assert opening_card.kind == end_card.kind == "graphic"
    assert [window.kind for window in footage_windows] == ["footage"] * 5

    scores = [window.value for window in footage_windows]
    lengths_s = [window.length_s for window in footage_windows]
    assert row.short_term == pytest.approx(fmean(scores, lengths_s), abs=2e-4)
    assert row == timeline.score
    assert row.kind == "footage"
    assert row.blank_s == 0
    assert row.graphic_s == pytest.approx(3.4, abs=0.15)
    assert "is graphics" in row.message


def test_findings_are_merged_printed_and_exported(tmp_path):
    talk_path = encode_talk(tmp_path / "talk.mp4")
    export_path = tmp_path / "markers.vtt"
    expected_findings = [("held", 7, 22), ("blank", 22, 25), ("repeated", 25, 28)]

    findings = memorability.timeline(talk_path).findings
    stdout = run_cli("timeline", talk_path, "--export", export_path).stdout

    actual_findings = [(finding.kind, finding.start_s, finding.end_s) for finding in findings]
    assert actual_findings == expected_findings
    assert "0:07.0 to 0:22.0, the picture does not change." in stdout
    assert "10:00:07:00" in stdout
    assert export_path.read_text().count("-->") == len(expected_findings)
