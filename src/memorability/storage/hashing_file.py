"""A file wrapper that records the hash of each block that is read from it."""

import os
from functools import lru_cache
from typing import Any, BinaryIO

import xxhash

from memorability.progress import signal_progress
from memorability.storage.seekable_file import SeekableFile

BLOCK_BYTES = 2**18  # half of a `RemoteFile` block, so that no read needs a further request

_BUFFERED_BLOCK_COUNT = 32  # several demuxers read at once, in pieces smaller than a block

type BlockHashes = dict[int, bytes]  # by block index


class HashingFile(SeekableFile):
    """Reads `file` in whole blocks, and hashes them. It is not thread-safe.

    A result that was computed from this file is valid for any file that has the same `size` and
    matches `block_hashes`. Unlike a hash of the whole file, that needs no pass of its own, and
    describes exactly the bytes that were used.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.size = file.seek(0, os.SEEK_END)
        self._reader = _BlockReader(file, self.size)
        self._get_block = lru_cache(_BUFFERED_BLOCK_COUNT)(self._reader.read_block)

    @property
    def block_hashes(self) -> BlockHashes:
        """The hash of each block that has been read."""
        return self._reader.hashes.copy()

    @property
    def is_consistent(self) -> bool:
        """False once a read has failed or been short, or a block has changed between two reads."""
        return self._reader.is_consistent

    def compute_fingerprint(self) -> list[int | bytes]:
        """Return the size, and the hashes of the first and last blocks."""
        last_index = max(self.size - 1, 0) // BLOCK_BYTES
        return [self.size, self._get_hash(0), self._get_hash(last_index)]

    def matches_hashes(self, expected_hashes: BlockHashes) -> bool:
        """Return whether the blocks have these hashes. No block is read a second time."""
        return all(
            self._get_hash(index) == expected_hash
            for index, expected_hash in sorted(expected_hashes.items())
        )

    def readinto(self, buffer: Any) -> int:
        start = self._position
        remaining_buffer = memoryview(buffer)
        while remaining_buffer and self._position < self.size:
            index, offset = divmod(self._position, BLOCK_BYTES)
            data = memoryview(self._get_block(index))[offset : offset + len(remaining_buffer)]
            if not data:  # the file was truncated
                break
            remaining_buffer[: len(data)] = data
            remaining_buffer = remaining_buffer[len(data) :]
            self._position += len(data)
        return self._position - start

    def _get_hash(self, index: int) -> bytes:
        if index not in self._reader.hashes:
            self._get_block(index)
            signal_progress()
        return self._reader.hashes[index]


class _BlockReader:
    """Separate from `HashingFile`, so that its buffer is in no reference cycle and is freed."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self.hashes: dict[int, bytes] = {}
        self.is_consistent = True
        self._file = file
        self._size = size

    def read_block(self, index: int) -> bytes:
        start = index * BLOCK_BYTES
        expected_bytes = min(BLOCK_BYTES, self._size - start)
        block = b""
        try:
            self._file.seek(start)
            while len(block) < expected_bytes:
                if not (chunk := self._file.read(expected_bytes - len(block))):
                    break
                block += chunk
        finally:
            self.is_consistent &= len(block) == expected_bytes

        block_hash = xxhash.xxh3_128_digest(block)
        self.is_consistent &= self.hashes.setdefault(index, block_hash) == block_hash
        return block
