"""Reporting damage that FFmpeg skips silently."""

import pytest

import memorability
from tests.support.clips import encode_video, make_numbered_frames, make_pan_frames
from tests.support.media_writers import VP9, truncate_data, zero_data


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_truncated_long_video_is_reported(tmp_path, suffix):
    options = "-g 25 -movflags +faststart".split()
    path = encode_video(tmp_path / f"long{suffix}", make_numbered_frames(700), *options)
    path.write_bytes(truncate_data(path.read_bytes()))

    row = memorability.score(path)

    assert row.status == "partial"
    assert "cut short" in row.message
    assert 5 < row.duration_s < 20


def test_zeroed_range_in_matroska_is_reported(tmp_path):
    path = encode_video(tmp_path / "damaged.webm", make_pan_frames("coffee", 100), *VP9.split())
    path.write_bytes(zero_data(path.read_bytes(), 0.5, 0.6))

    assert memorability.score(path).status == "partial"
