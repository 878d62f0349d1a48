"""The interval of a score that comes from a sample of frames."""

import math

import memorability
from tests.support.clips import PHOTO_NAMES, encode_video, make_pan_frames


def compute_relative_width(row):
    """Return the interval's width, without its scaling by the score."""
    width = row.short_term_high - row.short_term_low
    return width / math.sqrt(row.value * (1 - row.value))


def test_sampling_frames_widens_the_interval(tmp_path):
    frames = []
    for photo_name in PHOTO_NAMES[:4]:
        frames.extend(make_pan_frames(photo_name, 30))
    video_path = encode_video(tmp_path / "four-shots.mp4", frames, rate="2")

    full_row = memorability.score(video_path)
    sampled_row = memorability.score(video_path, frames=2)

    assert compute_relative_width(sampled_row) > 1.01 * compute_relative_width(full_row)
