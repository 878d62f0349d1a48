"""`score`, and its agreement with `score_many` and the command."""

import numpy as np
import pytest

import memorability
from tests.support.cli import run_cli_json
from tests.support.clips import load_photo
from tests.support.paths import SAMPLE_VIDEO

EXPECTED_FIELDS = """path status message short_term short_term_low short_term_high percentile
long_term long_term_low long_term_high long_term_basis decay duration_s frames model error retryable
kind blank_s graphic_s""".split()


@pytest.fixture(scope="module")
def sample_row():
    return memorability.score(SAMPLE_VIDEO)


def test_row_has_the_documented_fields(sample_row):
    assert list(sample_row.to_dict()) == EXPECTED_FIELDS
    assert sample_row.status == "ok"
    assert sample_row.long_term_basis == "derived"
    assert sample_row.frames == 4
    assert sample_row.duration_s == 10


def test_command_gives_the_same_row(sample_row, photo_directory):
    expected_row = sample_row.to_dict()

    assert run_cli_json("score", SAMPLE_VIDEO) == [expected_row]
    assert run_cli_json("score", photo_directory, SAMPLE_VIDEO, "--jobs", 1)[-1] == expected_row


def test_score_many_gives_the_same_row(sample_row, photo_directory):
    first_row, *_ = memorability.score_many([SAMPLE_VIDEO, photo_directory])

    assert first_row == sample_row


def test_binary_file_and_path_score_equally(sample_row):
    with SAMPLE_VIDEO.open("rb") as file:
        assert memorability.score(file).short_term == sample_row.short_term


def test_path_image_and_arrays_score_equally(tmp_path):
    image = load_photo("coffee")
    path = tmp_path / "coffee.png"
    image.save(path)
    sources = [path, image, np.asarray(image), np.asarray(image) / 255]

    rows = [*map(memorability.score, sources), *memorability.score_many(sources)]

    assert len({row.short_term for row in rows}) == 1


def test_channels_first_array_is_rejected():
    with pytest.raises(ValueError, match="shape"):
        memorability.score(np.zeros((3, 64, 64)))


@pytest.mark.parametrize("convert_path", [str, lambda path: path], ids=["str", "Path"])
def test_directory_error_suggests_score_many(photo_directory, convert_path):
    with pytest.raises(memorability.UsageError, match=r"is a directory.*`score_many`"):
        memorability.score(convert_path(photo_directory))


def test_caption_changes_the_score(sample_row):
    memorable_caption = "A clown feeds cake to a baby"
    forgettable_caption = "A wide view of hills and a forest"

    memorable_row = memorability.score(caption=memorable_caption)
    forgettable_row = memorability.score(caption=forgettable_caption)
    combined_row = memorability.score(SAMPLE_VIDEO, caption=forgettable_caption)

    assert memorable_row.short_term > forgettable_row.short_term + 0.1
    assert forgettable_row.short_term < combined_row.short_term < sample_row.short_term
    assert run_cli_json("score", "--caption", forgettable_caption) == [forgettable_row.to_dict()]
