"""The base class of read-only files that keep their own position."""

import io


class SeekableFile(io.RawIOBase):
    """A subclass sets `size`, and implements `readinto` from `_position`."""

    size: int
    _position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}
        self._position = origins[whence] + offset
        return self._position
