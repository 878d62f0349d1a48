"""Scanning a video into windows, with few decoding passes and encoder calls."""

import io
from itertools import accumulate, pairwise

import numpy as np
import pytest

import memorability
from memorability.features import siglip
from memorability.media.video import Video
from tests.support.cli import run_cli, run_cli_json
from tests.support.clips import PHOTO_NAMES, encode_video, make_flat_frames, make_pan_frames
from tests.support.paths import SAMPLE_VIDEO

SPARKLINE_CHARACTERS = set("▁▂▃▄▅▆▇█")
CORRUPTED_RANGE_BYTES = 3000


def corrupt_bytes(data, seed):
    """Return a copy of `data` with eight ranges overwritten, away from its start and end."""
    rng = np.random.default_rng(seed)
    corrupted = bytearray(data)
    for offset in rng.integers(len(data) // 10, len(data) * 8 // 10, size=8):
        corrupted[offset : offset + CORRUPTED_RANGE_BYTES] = rng.bytes(CORRUPTED_RANGE_BYTES)
    return corrupted


def test_windows_tile_the_video(tmp_path):
    still_frames = make_pan_frames("coffee", 250, speed=0)
    frames = still_frames + make_flat_frames(0, 20) + make_pan_frames("rocket", 13)

    windows = memorability.timeline(encode_video(tmp_path / "edit.mp4", frames))

    assert [window.shot for window in windows] == [1, 1, 1, 2, 3]
    assert [window.start_s for window in windows] == [0, 3.3333, 6.6667, 10, 10.8]
    assert [window.end_s for window in windows] == [3.3333, 6.6667, 10, 10.8, 11.32]
    assert [window.status for window in windows] == ["ok", "ok", "ok", "blank", "ok"]

    first_shot_row = memorability.score(encode_video(tmp_path / "shot.mp4", still_frames[:25]))
    assert windows[0].short_term == pytest.approx(first_shot_row.short_term, abs=0.01)


@pytest.mark.parametrize("file_name", ["edit.mp4", "edit.mkv"])
def test_windows_tile_a_damaged_video(tmp_path, file_name):
    frames = []
    for name in PHOTO_NAMES:
        frames += make_pan_frames(name, 75)
    options = "-g 50 -bf 3 -b_strategy 0 -sc_threshold 0".split()
    intact_bytes = encode_video(tmp_path / file_name, frames, *options).read_bytes()

    for seed in range(6):
        windows = memorability.timeline(io.BytesIO(corrupt_bytes(intact_bytes, seed)))

        assert "damaged" in {window.finding for window in windows}
        assert windows[0].start_s == 0
        assert windows[-1].end_s == 18
        assert all(earlier.end_s == later.start_s for earlier, later in pairwise(windows))


def test_edit_with_a_keyframe_at_each_cut_is_decoded_once(tmp_path, monkeypatch):
    shot_frame_counts = [31, 44, 27, 150, 38]
    frames = []
    for name, frame_count in zip(PHOTO_NAMES, shot_frame_counts, strict=False):
        frames += make_pan_frames(name, frame_count)
    keyframe_times = ",".join(str(index / 25) for index in accumulate(shot_frame_counts))
    options = ["-sc_threshold", "0", "-force_key_frames", keyframe_times]
    path = encode_video(tmp_path / "edit.mp4", frames, *options)

    with monkeypatch.context() as patch:
        wrong_cut_times_s = [0.3, 1.7, 2.2, 9.0]
        patch.setattr(Video, "estimate_cut_times", lambda _: wrong_cut_times_s)
        two_pass_row = memorability.score(path)

    monkeypatch.setattr(Video, "get_frames_at", None)  # a second pass would fail
    assert memorability.score(path) == two_pass_row


def test_each_distinct_slide_is_encoded_once(tmp_path, monkeypatch):
    frames = []
    for name in ("page", "coffee", "page"):
        frames += make_pan_frames(name, 50, speed=0)
    path = encode_video(tmp_path / "talk.mp4", frames, rate="2")

    embedded_images = []
    embed_images = siglip.embed_images

    def record_and_embed_images(images, runtime):
        embedded_images.extend(images)
        return embed_images(images, runtime)

    monkeypatch.setattr(siglip, "embed_images", record_and_embed_images)

    assert len(memorability.timeline(path)) > 20
    assert len(embedded_images) == 2


def test_timeline_command_prints_the_same_windows():
    rows = run_cli_json("timeline", SAMPLE_VIDEO)

    assert rows == [window.to_dict() for window in memorability.timeline(SAMPLE_VIDEO)]
    assert [row["start_s"] for row in rows] == [0, 2.5, 5, 7.5]
    assert all(earlier["end_s"] == later["start_s"] for earlier, later in pairwise(rows))


def test_timeline_command_draws_a_sparkline():
    output = run_cli("timeline", SAMPLE_VIDEO).stdout

    assert len(set(output) & SPARKLINE_CHARACTERS) > 1


def test_timeline_command_rejects_a_still_image(photo_directory):
    result = run_cli("timeline", photo_directory / "coffee.jpg", expected_exit_code=1)

    assert "still image" in result.stderr
