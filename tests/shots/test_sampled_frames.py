"""How many frames are sampled from a video, and the exclusion of blank ones."""

import numpy as np
import pytest

import memorability
from memorability.shots.sampling_policy import SamplingPolicy
from tests.support.clips import encode_video, load_photo, make_flat_frames


@pytest.mark.parametrize(
    ("duration_s", "expected_count"), [(0.5, 3), (7, 3), (10, 3), (30, 10), (3600, 48)]
)
def test_frame_count_grows_with_duration_up_to_limit(duration_s, expected_count):
    assert len(SamplingPolicy().compute_times(duration_s)) == expected_count


def test_blank_frames_do_not_affect_score(tmp_path):
    photo_frames = [np.asarray(load_photo("coffee"))] * 12
    padded_frames = make_flat_frames(0, 60) + photo_frames + make_flat_frames(255, 150)
    expected_row = memorability.score(encode_video(tmp_path / "plain.mp4", photo_frames))

    row = memorability.score(encode_video(tmp_path / "padded.mp4", padded_frames))

    assert row.short_term == pytest.approx(expected_row.short_term, abs=0.01)


def test_black_video_has_blank_status(tmp_path):
    row = memorability.score(encode_video(tmp_path / "black.mp4", make_flat_frames(0, 50)))

    assert row.status == "blank"
    assert row.short_term is None
    assert row.duration_s == 2
