"""A seekable file at a URL."""

import errno
import io
import tempfile
from typing import Any

from memorability.errors import MediaError
from memorability.progress import signal_progress
from memorability.storage.filesystems import (
    RangesIgnoredError,
    call_with_retries,
    resolve_filesystem,
)
from memorability.storage.seekable_file import SeekableFile

_BLOCK_BYTES = 2**19


class RemoteFile(SeekableFile):
    """Reads only the requested byte ranges, and retries transient errors.

    If a web server does not support ranges, the whole file is downloaded to a temporary file.
    """

    def __init__(self, url: str) -> None:
        filesystem, path = resolve_filesystem(url)
        self._filesystem = filesystem
        self._path = path

        try:
            self._file = call_with_retries(
                filesystem.open, path, block_size=_BLOCK_BYTES, cache_type="blockcache"
            )
        except OSError as error:
            if error.errno == errno.EIO and url.startswith("s3"):
                # Unlike a HEAD response, a GET response has a body that gives the cause.
                call_with_retries(filesystem.cat_file, path, start=0, end=1)
            raise

        # fsspec opens a stream if the server refuses ranges or gives no length.
        if type(self._file).__name__ == "HTTPStreamFile":
            self._download_file(call_with_retries(filesystem.size, path))
        elif not self._file.seekable():
            raise MediaError("Its storage allows no ranged reads. Download it first.", "storage")
        self.size = self._file.seek(0, io.SEEK_END)

    def readinto(self, buffer: Any) -> int:
        try:
            data = call_with_retries(self._read_block, len(buffer))
        except RangesIgnoredError:
            self._download_file(self.size)
            data = self._read_block(len(buffer))

        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read_block(self, byte_count: int) -> bytes:
        """Read from the current position, and raise a retryable error if the data is short."""
        self._file.seek(self._position)
        data = bytes(self._file.read(byte_count))
        if len(data) < min(byte_count, self.size - self._position):
            raise OSError(errno.EIO, "The response was truncated")
        return data

    def _download_file(self, size: int | None) -> None:
        """Replace the remote file with a temporary copy of it."""

        def copy_stream() -> None:
            self._file.seek(0)
            with self._filesystem.open(self._path, block_size=0) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    self._file.write(block)
                    signal_progress()

        if size is None:  # a live stream would fill the disk
            raise MediaError("Its server does not give its length. Download it first.", "storage")

        self._file.close()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (closed with this file)
        call_with_retries(copy_stream)

    def close(self) -> None:
        if file := getattr(self, "_file", None):  # unset if `__init__` failed
            file.close()
        super().close()
