"""The constraints on teasers and thumbnails: length, time ranges and aspect ratio."""

import numpy as np
import pytest

import memorability
from tests.support.audio import decode_audio
from tests.support.cli import run_cli, run_cli_json
from tests.support.clips import compute_image_difference, decode_video, encode_video, load_photo

FRAME_RATE = 25
FOOTAGE_START_S = 1.6
FOOTAGE_END_S = 9.65
CONSTRAINT_OPTIONS = (
    "--from 1.6 --until 0:08 --exclude 4.8-6.4 --keep 3.4-4.4 --aspect 9:16".split()
)


@pytest.fixture(scope="module")
def advert_timeline(advert_path):
    return memorability.timeline(advert_path)


def is_near_pause(time_s):
    """The advert's audio is silent for the last 0.3 s of every 0.9 s. Allow 0.05 s on each side."""
    phase_s = time_s % 0.9
    return phase_s > 0.55 or phase_s < 0.05


@pytest.mark.parametrize("length_s", [1, 3.32, 4, 6])
def test_teaser_has_the_exact_length_and_cuts_at_pauses(advert_timeline, tmp_path, length_s):
    teaser = memorability.teaser(advert_timeline, length_s, tmp_path)

    assert len(decode_video(teaser.path)) == round(length_s * FRAME_RATE)

    boundaries_s = []
    for segment in teaser:
        assert FOOTAGE_START_S <= segment.start_s < segment.end_s <= FOOTAGE_END_S
        assert segment.length_s >= 0.5
        boundaries_s.extend([segment.start_s, segment.end_s])
    assert sum(map(is_near_pause, boundaries_s)) >= len(boundaries_s) / 2

    left_samples, _ = decode_audio(teaser.path)
    max_sample_step = np.abs(np.diff(left_samples)).max()
    assert max_sample_step < 0.1  # a larger step is an audible click


def test_teaser_satisfies_constraints(advert_path, tmp_path):
    teaser_path = tmp_path / "teaser.mp4"

    rows = run_cli_json(
        "pick", advert_path, "--teaser", 3, "--to", teaser_path, *CONSTRAINT_OPTIONS
    )

    assert any(row["start_s"] <= 3.4 and row["end_s"] >= 4.4 for row in rows)
    for row in rows:
        assert row["end_s"] <= 4.8 or 6.4 <= row["start_s"] < row["end_s"] <= 8
    frames = decode_video(teaser_path)
    assert len(frames) == 3 * FRAME_RATE
    assert frames[0].size == (100, 180)


def test_thumbnails_satisfy_constraints(advert_path, tmp_path):
    rows = run_cli_json(
        "pick", advert_path, "--thumbnails", 3, "--to", tmp_path, *CONSTRAINT_OPTIONS
    )

    assert sorted(row["shot"] for row in rows) == [2, 3, 5]
    assert (tmp_path / "original-contact-sheet.jpg").is_file()


def test_command_rejects_a_kept_range_longer_than_the_teaser(advert_path, tmp_path):
    run_cli("pick", advert_path, "--teaser", 3, "--keep", "1-9", cwd=tmp_path, expected_exit_code=2)


@pytest.mark.parametrize(
    "constraint",
    [{"exclude": ["soon"]}, {"start": 99}, {"aspect": "wide"}],
    ids=["exclude", "start", "aspect"],
)
def test_invalid_constraint_is_a_usage_error(advert_timeline, tmp_path, constraint):
    with pytest.raises(memorability.UsageError):
        memorability.teaser(advert_timeline, 3, tmp_path, **constraint)


def test_crop_follows_the_subject(tmp_path):
    face_left_px = 420
    crop_width_px = 202  # 9:16 at a height of 360
    scene = load_photo("grass", (640, 360))
    face = load_photo("astronaut", (512, 512)).crop((130, 20, 330, 260))
    scene.paste(face, (face_left_px, 60))
    video_path = encode_video(tmp_path / "scene.mp4", [np.asarray(scene)] * FRAME_RATE)

    teaser = memorability.teaser(video_path, 1, tmp_path, aspect="9:16")

    first_frame, *_ = decode_video(teaser.path)

    def compute_crop_error(left_px):
        crop = scene.crop((left_px, 0, left_px + crop_width_px, scene.height))
        return compute_image_difference(crop, first_frame)

    crop_left_px = min(range(0, scene.width - crop_width_px + 1, 2), key=compute_crop_error)
    assert crop_left_px == pytest.approx(face_left_px, abs=45)
