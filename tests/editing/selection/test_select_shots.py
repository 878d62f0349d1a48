"""`select` and `select_shots`, and the choice of footage that shows a subject."""

import json

import av
import numpy as np
import pytest
from PIL import Image, ImageFilter

import memorability
from tests.support.cli import run_cli
from tests.support.clips import (
    FRAME_SIZE,
    compute_image_difference,
    decode_video,
    encode_video,
    load_photo,
    make_pan_frames,
)

SUBJECT_START_S = 6.0
SUBJECT_END_S = 9.0


@pytest.fixture(scope="module")
def rushes_directory(tmp_path_factory):
    """Two takes of one scene, a file of two shots at another rate, and a blurred shot."""
    directory = tmp_path_factory.mktemp("rushes")
    astronaut = make_pan_frames("astronaut", 60)
    encode_video(directory / "take-1.mp4", astronaut[:50])
    encode_video(directory / "take-2.mp4", astronaut[10:])
    two_shots = make_pan_frames("chelsea", 60) + make_pan_frames("rocket", 60)
    encode_video(directory / "two-shots.mov", two_shots, "-timecode", "10:00:00:00", rate="30")
    blurred = load_photo("coffee").filter(ImageFilter.GaussianBlur(4))
    encode_video(directory / "blurred.mp4", [np.asarray(blurred)] * 50)
    return directory


@pytest.fixture(scope="module")
def fixed_camera_timeline(tmp_path_factory):
    """A plain scene, which a person crosses from 6 to 9 s of 15."""
    background = load_photo("brick")
    person = load_photo("astronaut", (110, 150))
    frames = []
    for index in range(150):
        frame = background.copy()
        if SUBJECT_START_S <= index / 10 < SUBJECT_END_S:
            frame.paste(person, (3 * (index - 40), FRAME_SIZE[1] - person.height))
        frames.append(np.asarray(frame))
    path = encode_video(tmp_path_factory.mktemp("fixed") / "a.mp4", frames, rate="10")
    return memorability.timeline(path)


def test_similar_takes_give_one_shot_and_a_blurred_one_comes_last(rushes_directory, caplog):
    shots = memorability.select_shots(rushes_directory, count=9)

    names = [row.path.rpartition("/")[2][:4] for row in shots]
    assert sorted(names) == ["blur", "take", "two-", "two-"]
    assert names[-1] == "blur"
    sharp_scores = [row.short_term for row in shots[:-1]]
    assert sharp_scores == sorted(sharp_scores, reverse=True)
    assert "only 4 distinct shots" in caplog.text


def test_command_renders_and_exports_the_duration(rushes_directory, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    load_photo("camera").save(tmp_path / "poster.jpg")
    outputs = ["--to", tmp_path / "promo.mp4", "--export", tmp_path / "promo.otio"]

    result = run_cli(
        "select",
        rushes_directory,
        tmp_path,
        "--duration",
        5,
        "--format",
        "json",
        *outputs,
        expected_exit_code=1,
    )

    rows = json.loads(result.stdout)
    assert sum(row["end_s"] - row["start_s"] for row in rows) == pytest.approx(5, abs=0.04)
    assert "broken.mp4: " in result.stderr
    assert "1 still image" in result.stderr
    with av.open(tmp_path / "promo.mp4") as container:
        assert container.duration / av.time_base == pytest.approx(5, abs=0.04)

    first_source_frame = decode_video(rows[0]["path"])[round(rows[0]["start_s"] * 25)]
    assert compute_image_difference(decode_video(tmp_path / "promo.mp4")[0], first_source_frame) < 8
    [video_track] = json.loads((tmp_path / "promo.otio").read_text())["tracks"]["children"]
    for row, clip in zip(rows, video_track["children"], strict=True):
        start_time = clip["source_range"]["start_time"]
        timecode_s = 36_000 if row["path"].endswith(".mov") else 0
        assert clip["media_references"]["DEFAULT_MEDIA"]["target_url"].endswith(row["path"])
        start_s = start_time["value"] / start_time["rate"] - timecode_s
        assert start_s == pytest.approx(row["start_s"], abs=1e-3)


def test_output_cannot_replace_an_input(rushes_directory):
    with pytest.raises(memorability.UsageError, match="overwritten"):
        memorability.select_shots(rushes_directory, to=rushes_directory / "take-1.mp4")


@pytest.mark.parametrize(
    "arguments", [{"count": 0}, {"count": 2, "duration": 5}, {"duration": 0}, {"aspect": "1:1"}]
)
def test_invalid_arguments_are_rejected(arguments):
    with pytest.raises(memorability.UsageError):
        memorability.select_shots("a.mp4", **arguments)


def test_teaser_finds_a_subject_that_passes_between_the_scored_frames(tmp_path):
    background = load_photo("moon")
    frames = [np.asarray(background)] * 120
    for index in range(50, 70):  # windows are scored at 4.5 and 7.5 s
        frame = background.copy()
        frame.paste(load_photo("astronaut", (110, 150)), (8 * (index - 48), 30))
        frames[index] = np.asarray(frame)
    video_path = encode_video(tmp_path / "a.mp4", frames, rate="10")

    [segment] = memorability.teaser(video_path, 2, to=tmp_path)

    assert (segment.start_s, segment.end_s) == pytest.approx((5, 7), abs=0.11)


def test_picks_from_a_fixed_camera_show_its_subject(fixed_camera_timeline, tmp_path):
    [thumbnail] = memorability.thumbnails(fixed_camera_timeline, 1, to=tmp_path)
    [segment] = memorability.teaser(fixed_camera_timeline, 2, to=tmp_path)
    [shot] = memorability.select_shots(fixed_camera_timeline.source, 1)

    assert Image.open(thumbnail.path).size == FRAME_SIZE
    assert SUBJECT_START_S <= thumbnail.time_s < SUBJECT_END_S
    for row in (segment, shot):
        assert SUBJECT_START_S <= row.start_s < row.end_s <= SUBJECT_END_S
