"""The checks that table readers share. They check the limits before allocating any cells."""

from pathlib import Path

from memorability.errors import DataError

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 50_000_000
MAX_NESTING = 100
MAX_CAPTIONS = 1000  # for one input


def create_damaged_file_error(path: Path) -> DataError:
    return DataError(f"{path} is damaged, or is not what its extension says.")


def check_byte_count(path: Path, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise DataError(f"{path} is past the limit of {MAX_BYTES // 2**30} GB for a table.")


def check_count(path: Path, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise DataError(f"{path} is past the limit of {limit:,} {unit} for a table.")


def check_shape(path: Path, row_count: int, column_count: int) -> None:
    check_count(path, row_count, MAX_ROWS, "rows")
    check_count(path, column_count, MAX_COLUMNS, "columns")
    check_count(path, row_count * column_count, MAX_CELLS, "cells")


def check_caption_count(location: object, caption_count: int) -> None:
    if caption_count > MAX_CAPTIONS:
        raise DataError(
            f"{location}: {caption_count:,} captions for one input is past the limit of "
            f"{MAX_CAPTIONS:,}."
        )
