"""Decoding text files."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import BinaryIO

from memorability.errors import DataError, Parameter, UsageError
from memorability.progress import logger

# What editors and spreadsheets save. cp932 includes Shift-JIS, and gb18030 includes GBK.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 cp1252 mac-roman cp1250 cp1251 cp932 gb18030".split()
# A run of text between delimiters, quotation marks, line breaks and full stops.
_CELL = re.compile(rb'[^,;"\t\r\n.]+')
_SAMPLED_HEADER_CELLS = 20
_SAMPLED_CELLS = 2000
_HEAD_BYTES = 4096


def check_encoding(encoding: str | None) -> None:
    """Raise `UsageError` unless `encoding` is None or the name of a text encoding."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(
            f"There is no encoding {encoding!r}. Give one such as utf-8, cp1252 or shift_jis."
        ) from None


def detect_encoding(file: BinaryIO, path: Path) -> str:
    """Detect the encoding of a seekable file, and log it unless it is Unicode."""
    import chardet  # takes about 80 ms

    sample = _sample_cells(file)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise DataError(f"{path} is not text. Save it in UTF-8.")
    if not codecs.lookup(encoding).name.startswith(("ascii", "utf")):
        logger.warning(
            "Read %s as %s. If its text looks wrong, set %s.", path, encoding, Parameter("encoding")
        )
    return encoding


def decode_text(file: BinaryIO, path: Path, encoding: str | None = None) -> str:
    """Decode all of a seekable file, without its byte order mark. None detects the `encoding`."""
    encoding = encoding or detect_encoding(file, path)
    file.seek(0)
    try:
        text = file.read().decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise DataError(
            t"{path} is not valid {encoding} at byte {error.start:,}. Set {Parameter('encoding')}, "
            t"or save it in UTF-8."
        ) from None

    if "\0" in text:
        raise DataError(
            t"{path} is not text in {encoding}. Set {Parameter('encoding')}, or save it in UTF-8."
        )
    return text


def _sample_cells(file: BinaryIO) -> bytes:
    """Sample the header, the non-ASCII cells and a few sentences. chardet's models are of prose."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if b"\0" in head:  # wide characters cannot be split by byte
        return head

    sentences = [cell for cell in _CELL.findall(head) if cell.isascii() and cell.count(b" ") > 1]

    file.seek(0)
    header_cells = islice(_split_cells(file.readline()), _SAMPLED_HEADER_CELLS)

    file.seek(0)
    non_ascii_lines = filterfalse(bytes.isascii, file)
    cells = chain.from_iterable(map(_split_cells, non_ascii_lines))
    non_ascii_cells = islice(filterfalse(bytes.isascii, cells), _SAMPLED_CELLS)

    return b" ".join([*header_cells, *non_ascii_cells, *sentences, b""])


def _split_cells(line: bytes) -> Iterator[bytes]:
    return (match.group() for match in _CELL.finditer(line))
