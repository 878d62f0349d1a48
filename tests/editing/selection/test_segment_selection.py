"""Properties of the segments that `select_segments` returns."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import memorability
from memorability.editing.selection.constraints import SelectionConstraints
from memorability.editing.selection.segment_selection import select_segments
from tests.support.clips import PHOTO_NAMES, encode_video, make_flat_frames, make_pan_frames

FRAME_RATE = 25
SHOT_FRAME_COUNTS = [20, 150, 14, 60, 35, 90]
MIN_SEGMENT_S = 0.48
# Slightly longer than the best shot, so that a second clip would be very short.
SUBSECOND_FRAME_COUNTS = range(18, 25)

FRAME_COUNTS = st.integers(13, 300)
SEEDS = st.integers(0, 99)


@pytest.fixture(scope="module")
def montage_timeline(tmp_path_factory):
    """The timeline of six shots of different lengths, each followed by black frames."""
    frames = []
    for photo_name, frame_count in zip(PHOTO_NAMES, SHOT_FRAME_COUNTS, strict=True):
        frames += make_pan_frames(photo_name, frame_count)
        frames += make_flat_frames(0, frame_count // 6)
    video_path = encode_video(tmp_path_factory.mktemp("montage") / "a.mp4", frames)
    return memorability.timeline(video_path)


def select_with_random_loudness(timeline, frame_count, seed):
    random_loudness = np.random.default_rng(seed).random(999)
    return select_segments(
        timeline.analysis,
        timeline.metadata,
        SelectionConstraints(allowed_ranges=[(0, 99)]),
        length_s=frame_count / FRAME_RATE,
        loudness=random_loudness.take,
    )


@given(frame_count=FRAME_COUNTS, seed=SEEDS)
def test_segments_fill_the_length_in_order_without_blanks(montage_timeline, frame_count, seed):
    segments = select_with_random_loudness(montage_timeline, frame_count, seed)

    assert sum(segment.length_s for segment in segments) == pytest.approx(frame_count / FRAME_RATE)
    assert all(segment.short_term for segment in segments)
    for segment, next_segment in pairwise(segments):
        assert segment.end_s <= next_segment.start_s


@given(frame_count=FRAME_COUNTS, seed=SEEDS)
def test_segments_have_the_minimum_length(montage_timeline, frame_count, seed):
    segments = select_with_random_loudness(montage_timeline, frame_count, seed)
    assert min(segment.length_s for segment in segments) >= MIN_SEGMENT_S


@pytest.mark.parametrize("frame_count", SUBSECOND_FRAME_COUNTS)
def test_segments_of_a_subsecond_teaser_have_the_minimum_length(montage_timeline, frame_count):
    segments = select_with_random_loudness(montage_timeline, frame_count, seed=1)
    assert min(segment.length_s for segment in segments) >= MIN_SEGMENT_S


def test_teaser_of_one_frame_per_second_video_has_requested_length(tmp_path):
    frames = make_pan_frames("coffee", 6) + make_pan_frames("rocket", 6)
    video_path = encode_video(tmp_path / "slow.mp4", frames, rate="1")
    assert memorability.teaser(video_path, 4, to=tmp_path / "teaser.mp4").duration_s == 4
