"""Detecting shots in encoded videos."""

from itertools import accumulate

import pytest

import memorability
from memorability.media.source import open_media
from memorability.shots.shot_detector import ShotDetector
from memorability.shots.windows import split_into_windows
from tests.support.clips import PHOTO_NAMES, encode_video, make_dissolve_frames, make_pan_frames

FRAME_RATE = 25
SHOT_FRAME_COUNTS = [131, 13, 201, 37, 14, 150]


def detect_shots(path):
    with open_media(path, thread_count=2) as media:
        detector = ShotDetector(media)
        list(detector.scan([]))
    return detector.shots


@pytest.fixture(scope="module")
def edit_frames():
    frames = []
    for name, frame_count in zip(PHOTO_NAMES, SHOT_FRAME_COUNTS, strict=True):
        frames += make_pan_frames(name, frame_count)
    return frames


@pytest.fixture(scope="module")
def all_intra_shots(edit_frames, tmp_path_factory):
    """The shots of an encoding in which no frame can be skipped."""
    path = tmp_path_factory.mktemp("all_intra") / "edit.mp4"
    return detect_shots(encode_video(path, edit_frames, "-g", "1"))


def test_transition_free_ranges_exclude_a_dissolve(tmp_path):
    outgoing = make_pan_frames("coffee", 45)
    incoming = make_pan_frames("rocket", 45)
    frames = outgoing[:20] + make_dissolve_frames(outgoing[20:], incoming[:25]) + incoming[25:]

    first_shot, second_shot = detect_shots(encode_video(tmp_path / "dissolve.mp4", frames))

    _, first_end_s = first_shot.transition_free_range
    second_start_s, _ = second_shot.transition_free_range
    assert first_end_s <= 0.85
    assert second_start_s >= 1.75


def test_long_video_is_searched_in_chunks(tmp_path):
    frames = []
    for shot_index in range(29):
        frames += make_pan_frames(PHOTO_NAMES[shot_index % 4], 35, size=(96, 54))

    shots = detect_shots(encode_video(tmp_path / "long.mp4", frames, rate="5"))

    assert [shot.start_s for shot in shots] == list(range(0, 203, 7))
    assert max(span.length_s for span in split_into_windows(shots)) <= 4.5


@pytest.mark.parametrize(
    "encoder_options",
    [
        "-g 50 -bf 3 -b_strategy 0 -sc_threshold 0",
        "-g 50 -bf 2 -b-pyramid none -x264-params open-gop=1:scenecut=0:b-adapt=0",
        "-c:v libx265 -x265-params keyint=50:scenecut=0:b-adapt=0:log-level=error",
    ],
    ids=["h264", "h264 open GOP", "hevc"],
)
def test_skipped_frames_change_no_shot(tmp_path, edit_frames, all_intra_shots, encoder_options):
    path = encode_video(tmp_path / "edit.mp4", edit_frames, *encoder_options.split())
    with open_media(path) as media:
        skipped_count = sum(len(frame.skipped_times_s) for frame in media.scan_proxies([]))
    assert skipped_count > len(edit_frames) / 4

    shots = detect_shots(path)

    expected_start_frames = [0, *accumulate(SHOT_FRAME_COUNTS[:-1])]
    assert shots == all_intra_shots
    assert [shot.start_s * FRAME_RATE for shot in shots] == pytest.approx(expected_start_frames)


@pytest.mark.parametrize("keyframe_interval", ["1", "25"])
def test_regular_keyframes_are_not_estimated_as_cuts(tmp_path, keyframe_interval):
    frames = make_pan_frames("coffee", 110)
    path = encode_video(tmp_path / "pan.mp4", frames, "-g", keyframe_interval)

    with open_media(path) as media:
        assert media.estimate_cut_times() == []


def test_variable_frame_rate_keeps_presentation_times(tmp_path):
    frames = []
    for name in ("coffee", "rocket", "chelsea"):
        frames += make_pan_frames(name, 20)
    # The first 20 frames last 40 ms each, and the others 130 ms.
    timing_filter = "settb=1/1000,setpts='if(lt(N,20),N*40,800+(N-20)*130)'"
    options = f"-vf {timing_filter} -fps_mode passthrough -enc_time_base 1/1000".split()
    path = encode_video(tmp_path / "variable.mkv", frames, *options)

    assert [window.start_s for window in memorability.timeline(path)] == [0, 0.8, 3.4]
