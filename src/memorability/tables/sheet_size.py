"""Measuring a spreadsheet before it is loaded.

The reader allocates every cell up to the last one in use, so one stray cell can take gigabytes.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from memorability.errors import DataError
from memorability.tables.limits import (
    MAX_CELLS,
    check_byte_count,
    check_count,
    check_shape,
    create_damaged_file_error,
)

_CHUNK_BYTES = 2**22
# A sheet with more cells than this needs a value in at least one of every _MAX_CELLS_PER_VALUE.
_MAX_SPARSE_CELLS = 5_000_000
_MAX_CELLS_PER_VALUE = 100

_XLSX_SHEET_NAME = re.compile(r"(?i).*worksheets/[^/]+\.xml")
# A cell's start tag, such as <c r="B12">, with its column letters and row number. An empty,
# self-closing cell does not match.
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)[^>]*+(?<!/)>""")
# The start tag of a sheet, row or cell, with its name and attributes.
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([ /][^>]*)?>")
_ODS_REPEAT_COUNT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")


def check_sheet_sizes(path: Path) -> None:
    """Raise `DataError` if the used ranges of an .xlsx or .ods file exceed the table limits."""
    if not zipfile.is_zipfile(path):  # an .xls sheet has at most 65,536 rows of 256 cells
        return

    try:
        with zipfile.ZipFile(path) as archive:
            check_byte_count(path, sum(member.file_size for member in archive.infolist()))
            cell_count = 0
            for name in archive.namelist():
                if name == "content.xml":
                    cell_count += _measure_ods(path, _read_chunks(archive, name))
                elif _XLSX_SHEET_NAME.fullmatch(name):
                    cell_count += _measure_xlsx(path, _read_chunks(archive, name))
                check_count(path, cell_count, MAX_CELLS, "cells")
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise create_damaged_file_error(path) from error


def _read_chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield the member in pieces that end between XML tags."""
    remainder = b""
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK_BYTES):
            complete, bracket, tail = chunk.rpartition(b">")
            yield remainder + complete + bracket
            remainder = tail


def _measure_xlsx(path: Path, chunks: Iterator[bytes]) -> int:
    """Check the sheet's used range, and return its cell count."""
    row_count = column_count = filled_count = 0
    for chunk in chunks:
        if references := _XLSX_CELL.findall(chunk):
            letters, numbers = zip(*references, strict=True)
            column_count = max(column_count, *map(_parse_column_letters, set(letters)))
            row_count = max(row_count, *map(int, set(numbers)))
            filled_count += len(references)
            _check_range(path, row_count, column_count, filled_count)
    return row_count * column_count


def _measure_ods(path: Path, chunks: Iterator[bytes]) -> int:
    """Check each sheet's used range, and return their cell count."""
    cell_count = 0  # of the finished sheets
    filled_count = 0
    row_count = column_count = 0  # the used range of the current sheet
    row_number = column_number = 0  # the position of the current cell

    for chunk in chunks:
        for tag, attributes in _ODS_TAG.findall(chunk):
            repeat = _ODS_REPEAT_COUNT.search(attributes)
            repeat_count = int(repeat[1]) if repeat else 1
            if tag == b"table":
                _check_range(path, row_count, column_count, filled_count)
                cell_count += row_count * column_count
                row_count = column_count = row_number = 0
            elif tag == b"table-row":
                row_number += repeat_count
                column_number = 0
            else:
                column_number += repeat_count
                if b"value-type" in attributes:
                    filled_count += 1
                    row_count = row_number
                    column_count = max(column_count, column_number)
        _check_range(path, row_count, column_count, filled_count)
    return cell_count + row_count * column_count


def _check_range(path: Path, row_count: int, column_count: int, filled_count: int) -> None:
    """Raise `DataError` if a used range with `filled_count` values is too sparse or too large."""
    cell_count = row_count * column_count
    if cell_count > max(_MAX_SPARSE_CELLS, _MAX_CELLS_PER_VALUE * filled_count):
        raise DataError(
            f"{path} is past the limit of {_MAX_SPARSE_CELLS:,} cells for a nearly empty sheet: "
            f"one reaches row {row_count:,} and column {column_count:,}. Delete its stray cells."
        )
    check_shape(path, row_count, column_count)


def _parse_column_letters(letters: bytes) -> int:
    """Convert a column name to its number: A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
