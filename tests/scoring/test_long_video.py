"""A long video's score agrees with its timeline, whether it is scanned or sampled."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import memorability
from tests.support.cli import run_cli_json
from tests.support.clips import PHOTO_NAMES, encode_video, make_pan_frames, run_ffmpeg

SMALL_FRAME_SIZE = (160, 90)


def loop_video(cycle_path, duration_s):
    path = cycle_path.with_stem(f"loop-{duration_s}")
    run_ffmpeg("-stream_loop", -1, "-i", cycle_path, "-t", duration_s, "-c", "copy", path)
    return path


def make_still_frames(photo_name, frame_count):
    return make_pan_frames(photo_name, frame_count, speed=0, size=SMALL_FRAME_SIZE)


@pytest.fixture(scope="module")
def two_photo_cycle_path(tmp_path_factory):
    """A video of 3.75 s, which is nearly the spacing of 48 even samples in 181 s."""
    frames = make_still_frames("astronaut", 15) + make_still_frames("grass", 15)
    return encode_video(tmp_path_factory.mktemp("cycle") / "cycle.mp4", frames, rate="8")


@pytest.fixture(scope="module")
def loop_path(two_photo_cycle_path):
    return loop_video(two_photo_cycle_path, 181)


@pytest.fixture(scope="module")
def loop_timeline_row(loop_path):
    return memorability.timeline(loop_path).score


def test_loop_score_equals_timeline_score(loop_path, loop_timeline_row):
    assert memorability.score(loop_path) == loop_timeline_row


def test_loop_above_sampling_threshold_equals_timeline_score(two_photo_cycle_path):
    path = loop_video(two_photo_cycle_path, 600)

    assert memorability.score(path) == memorability.timeline(path).score


@pytest.mark.parametrize("frame_count", [8, 48])
def test_sampled_interval_covers_the_timeline_score(loop_path, loop_timeline_row, frame_count):
    expected_score = loop_timeline_row.short_term

    row = memorability.score(loop_path, frames=frame_count)

    assert row.short_term_low < expected_score < row.short_term_high
    assert row.short_term == pytest.approx(expected_score, abs=0.35 / frame_count**0.5)


def test_brief_footage_among_slides_is_scored(tmp_path):
    slide = Image.new("RGB", (320, 180), "white")
    text = "Quarterly results\n- Revenue\n- Costs"
    ImageDraw.Draw(slide).text((20, 30), text, "black", font_size=26)
    slide_frames = [np.asarray(slide)] * 300
    frames = slide_frames + make_pan_frames("astronaut", 3, speed=0) + slide_frames
    path = encode_video(tmp_path / "talk.mp4", frames, rate="1")

    expected_row = memorability.timeline(path).score

    assert expected_row.kind == "footage"
    assert memorability.score(path) == expected_row
    assert memorability.score(path, frames=4) == expected_row


def test_low_variance_video_is_sampled_within_tolerance(tmp_path):
    frames = []
    for name in PHOTO_NAMES[:3]:
        frames += make_still_frames(name, 400)
    path = encode_video(tmp_path / "scenes.mp4", frames, "-g", 10, rate="1")
    timeline_row = memorability.timeline(path).score

    row = memorability.score(path)

    assert row.frames < timeline_row.frames / 2
    assert row.short_term == pytest.approx(timeline_row.short_term, abs=0.01)
    assert run_cli_json("score", path) == [row.to_dict()]


def test_progress_resets_the_timeout(tmp_path):
    frames = []
    for name in PHOTO_NAMES:
        frames += make_pan_frames(name, 10, speed=9)
    cycle_path = encode_video(tmp_path / "cycle.mp4", frames, rate="10")

    [row] = run_cli_json("score", loop_video(cycle_path, 175), "--timeout", 1.5, "--jobs", 1)

    assert row["frames"] > 150
