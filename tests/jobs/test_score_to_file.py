"""`score_to_file` gives Python callers the output rules of `memorability score -o FILE`."""

import shutil

import pandas as pd
import pytest

import memorability
from memorability.storage import remote


@pytest.fixture
def photo_path(photo_directory, tmp_path):
    return shutil.copy(photo_directory / "coffee.jpg", tmp_path / "a.jpg")


def test_rows_are_written_to_url(photo_path):
    url = "memory://scores/rows.jsonl"

    summary = memorability.score_to_file(url, [photo_path, "missing.jpg"])

    assert summary.statuses == {"error": 1, "ok": 1}
    assert len(remote.read_bytes(url).splitlines()) == 2


@pytest.mark.parametrize("wrap_source", [str, lambda path: [path], lambda path: iter([path])])
def test_input_is_never_overwritten(photo_path, wrap_source):
    original_bytes = photo_path.read_bytes()
    with pytest.raises(memorability.UsageError, match="is an input"):
        memorability.score_to_file(photo_path, wrap_source(photo_path), format="csv")
    assert photo_path.read_bytes() == original_bytes


def test_interrupt_keeps_existing_file_and_saves_partial_rows(photo_path, tmp_path):
    def generate_sources():
        yield from [photo_path] * 20  # more than one worker's queue holds
        raise KeyboardInterrupt

    output = tmp_path / "rows.csv"
    output.write_text("earlier")

    with pytest.raises(KeyboardInterrupt):
        memorability.score_to_file(output, generate_sources(), jobs=1)

    assert output.read_text() == "earlier"
    assert set(pd.read_csv(tmp_path / "rows-stopped-1.csv")["status"]) == {"ok"}


def test_second_shard_cannot_take_file(photo_directory, tmp_path):
    memorability.score_to_file(tmp_path / "rows.csv", photo_directory, shard="0/2")
    with pytest.raises(memorability.UsageError, match="Another shard"):
        memorability.score_to_file(tmp_path / "rows.csv", photo_directory, shard="1/2")
