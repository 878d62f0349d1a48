"""Opening PNG files that have invalid metadata or HDR colour tags."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import Image
from PIL.PngImagePlugin import PngImageFile, PngStream

from memorability.media.conversion.colour import ColourTags

_SIGNATURE_BYTES = 8
_CHUNK_HEADER = struct.Struct(">I4s")  # data length and chunk type
_CRC_BYTES = 4
_METADATA_TYPES = (b"tEXt", b"zTXt", b"iTXt", b"iCCP", b"eXIf", b"pHYs", b"gAMA", b"cHRM", b"sRGB")


class _Chunk(NamedTuple):
    type: bytes
    data_length: int
    byte_range: slice  # in the file, including the header and CRC


def open_png(file: Any) -> Image.Image:
    """Open a PNG without the metadata chunks that would make Pillow reject it."""
    invalid_ranges = []
    cicp_data = b""
    for chunk in _iterate_chunks(file):
        if chunk.type == b"cICP":
            cicp_data = file.read(2)
        elif chunk.type in _METADATA_TYPES and not _is_valid_chunk(file, chunk):
            invalid_ranges.append(chunk.byte_range)

    file.seek(0)
    if invalid_ranges:
        data = bytearray(file.read())
        for byte_range in reversed(invalid_ranges):
            del data[byte_range]
        file = io.BytesIO(data)

    image = PngImageFile(file)
    if len(cicp_data) == 2:
        primaries, transfer = cicp_data
        image.info["cicp"] = ColourTags(transfer=transfer, primaries=primaries)
    return image


def _iterate_chunks(file: Any) -> Iterator[_Chunk]:
    """Yield each chunk before IEND or damage, with `file` positioned at the chunk's data."""
    start = _SIGNATURE_BYTES
    while file.seek(start) > 0:
        header = file.read(_CHUNK_HEADER.size)
        if len(header) < _CHUNK_HEADER.size:
            return
        data_length, chunk_type = _CHUNK_HEADER.unpack(header)
        if chunk_type == b"IEND" or not chunk_type.isalpha():
            return

        end = start + _CHUNK_HEADER.size + data_length + _CRC_BYTES
        yield _Chunk(chunk_type, data_length, slice(start, end))
        start = end


def _is_valid_chunk(file: Any, chunk: _Chunk) -> bool:
    """Read the chunk's data, and return whether Pillow parses it and its CRC matches."""
    payload = file.read(chunk.data_length + _CRC_BYTES)
    with suppress(ValueError, SyntaxError, IndexError, struct.error):
        PngStream(io.BytesIO(payload)).call(chunk.type, 0, len(payload) - _CRC_BYTES)
        stored_crc = int.from_bytes(payload[-_CRC_BYTES:])
        return zlib.crc32(chunk.type + payload[:-_CRC_BYTES]) == stored_crc
    return False
