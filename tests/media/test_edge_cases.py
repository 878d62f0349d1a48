"""Scoring every file in the catalogue of unusual and damaged media."""

from functools import cache

import pytest

import memorability
from tests.support.clips import compute_image_difference, load_photo, run_ffmpeg
from tests.support.media_edge_cases import (
    EQUIVALENT_CASES,
    SCORABLE_CASES,
    UNREADABLE_CASES,
    write_case,
    write_references,
)
from tests.support.media_files import read_sampled_images
from tests.support.media_writers import PRORES

EXPECTED_ERROR_PHRASES = {
    "cover_only": "no video",
    "empty": "empty",
    "text": "not a video or image",
    "no_moov": "moov atom",
    "truncated_jpeg": "truncated",
}


@pytest.fixture(scope="module")
def case_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("edge_cases")
    write_references(load_photo("chelsea", (600, 300)), directory)
    return directory


@cache
def analyse_reference(path):
    """Return the score row and sampled images of a reference, which many cases share."""
    return memorability.score(path), read_sampled_images(path)


@pytest.mark.parametrize("case_name", EQUIVALENT_CASES)
def test_equivalent_file_matches_reference(case_name, case_directory):
    case = EQUIVALENT_CASES[case_name]
    path = write_case(case, case_directory)
    expected_row, expected_images = analyse_reference(case_directory / case.reference)
    score_tolerance = 0.03 if case_name == "interlaced" else 0.02  # a field has only 90 lines
    max_difference = 6 if case_name in ("interlaced", "hdr_hlg") else 4

    row = memorability.score(path)

    assert row.status == "ok"
    assert row.short_term == pytest.approx(expected_row.short_term, abs=score_tolerance)
    assert row.duration_s == pytest.approx(expected_row.duration_s, abs=0.05)
    for image, expected_image in zip(read_sampled_images(path), expected_images, strict=True):
        assert image.width / image.height == pytest.approx(16 / 9, abs=0.03)
        assert compute_image_difference(image, expected_image) < max_difference


@pytest.mark.parametrize("case_name", SCORABLE_CASES)
def test_incomplete_file_is_scored(case_name, case_directory):
    expected_status = "ok" if case_name == "one_frame" else "partial"

    row = memorability.score(write_case(SCORABLE_CASES[case_name], case_directory))

    assert row.status == expected_status
    assert 0.5 < row.short_term < 1


@pytest.mark.parametrize("case_name", UNREADABLE_CASES)
def test_unreadable_file_gives_error_row(case_name, case_directory):
    row = memorability.score(write_case(UNREADABLE_CASES[case_name], case_directory))

    assert row.status == "error"
    assert row.short_term is None
    assert EXPECTED_ERROR_PHRASES[case_name] in row.message


@pytest.mark.parametrize(
    ("file_name", "codec_options"),
    [("alpha.mov", PRORES), ("alpha.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p")],
)
def test_transparent_video_matches_transparent_still(case_directory, file_name, codec_options):
    still_path = write_case(EQUIVALENT_CASES["rgba"], case_directory)
    video_path = case_directory / file_name
    run_ffmpeg("-loop", 1, "-t", 0.2, "-i", still_path, *codec_options.split(), video_path)

    image = read_sampled_images(video_path)[0]
    expected_image = read_sampled_images(still_path)[0]

    assert compute_image_difference(image, expected_image) < 4
