"""An error row names the true cause: the file, the storage, the machine or a bug."""

import errno
import io
import shutil

import pytest

import memorability
from memorability.features import siglip
from tests.support.cli import run_cli_json
from tests.support.paths import SAMPLE_VIDEO


class FailingFile(io.BytesIO):
    """Raises an I/O error for any read past the first `readable_fraction` of `data`."""

    def __init__(self, data, readable_fraction):
        super().__init__(data)
        self._readable_bytes = readable_fraction * len(data)

    def read(self, size=-1):
        if size < 0 or self.tell() + size > self._readable_bytes:
            raise OSError(errno.EIO, "Input/output error")
        return super().read(size)


@pytest.mark.parametrize(
    ("error", "expected_code"),
    [
        (MemoryError(), "out_of_memory"),
        (RuntimeError("Failed to allocate memory for requested buffer"), "out_of_memory"),
        (TypeError("a bug"), "internal"),
    ],
)
def test_encoder_error_is_not_attributed_to_file(monkeypatch, error, expected_code):
    def raise_error(*_):
        raise error

    monkeypatch.setattr(siglip, "resize_to_grid", raise_error)

    row = memorability.score(SAMPLE_VIDEO)

    assert row.status == "error"
    assert row.error == expected_code
    assert row.retryable is True
    assert "Export" not in row.message


@pytest.mark.parametrize("media_type", ["video", "image"])
@pytest.mark.parametrize("readable_fraction", [0.1, 0.5])
def test_read_error_is_reported_as_storage_error(photo_directory, media_type, readable_fraction):
    path = SAMPLE_VIDEO if media_type == "video" else photo_directory / "coffee.jpg"

    row = memorability.score(FailingFile(path.read_bytes(), readable_fraction))

    assert row.error == "storage"
    assert row.retryable is True


def test_invalid_and_missing_files_are_not_retryable(photo_directory, tmp_path):
    shutil.copy(photo_directory / "coffee.jpg", tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    (tmp_path / "text.mp4").write_text("no")

    rows = run_cli_json(
        "score", tmp_path, "missing.mp4", "--model", "default", expected_exit_code=1
    )

    assert [row["error"] for row in rows] == [None, "not_found", "unreadable", "not_found"]
    assert [row["retryable"] for row in rows] == [None, False, False, False]
