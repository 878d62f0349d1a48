"""Atomic writes."""

import pytest

from memorability.storage.atomic import write_atomically
from tests.support.files import read_files


def test_failed_write_keeps_existing_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")

    with pytest.raises(OSError, match="full"), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise OSError("full")

    assert list(tmp_path.iterdir()) == [path]
    assert read_files(tmp_path) == {"t.csv": b"old"}
