"""Reading a table from delimited text, a spreadsheet, JSON or Parquet."""

import io
import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from memorability.errors import DataError, require_extra
from memorability.storage.paths import StrPath
from memorability.tables.delimited import DELIMITERS, read_delimited
from memorability.tables.limits import MAX_BYTES, MAX_CELLS, MAX_ROWS, check_byte_count, check_count
from memorability.tables.parquet import read_parquet
from memorability.tables.records import build_grid, read_data_frame, read_json
from memorability.tables.table import Table, normalize_column_name
from memorability.tables.text import check_encoding, decode_text
from memorability.tables.workbook import read_workbook

_JSON_SUFFIXES = (".json", ".jsonl")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_CHUNK_BYTES = 2**24


class DataFrame(Protocol):
    """A pandas or Polars DataFrame. Paths in it are relative to the working directory."""

    @property
    def columns(self) -> Any: ...


TableSource = StrPath | DataFrame


def get_table_path(source: TableSource) -> Path:
    """Return the path that messages name: "DataFrame" for a table in memory."""
    return Path(source if isinstance(source, str | os.PathLike) else "DataFrame")


def read_table(
    source: TableSource, known_columns: Collection[str], encoding: str | None = None
) -> Table:
    """Read a table. The `known_columns` locate its header, and must be unambiguous."""
    check_encoding(encoding)
    path = get_table_path(source)
    suffix = path.suffix.lower()
    known_keys = set(map(normalize_column_name, known_columns))

    row_paths: list[Path] = []
    if not isinstance(source, str | os.PathLike):
        grid = read_data_frame(path, source)
    elif suffix == ".parquet":
        require_extra("tables", "polars")
        _check_file(path)
        grid = build_grid(path, read_parquet(path))
    elif suffix in _WORKBOOK_SUFFIXES:
        require_extra("tables", "polars", "fastexcel")
        _check_file(path)
        grid, row_paths = read_workbook(path, known_keys)
    elif suffix in _JSON_SUFFIXES:
        grid = read_json(path, read_text(path, encoding))
    else:
        grid = read_delimited(path, read_text(path, encoding), known_keys)

    return Table.from_columns(path, grid.columns, grid.row_numbers, known_columns, row_paths)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file that is within the limits of a table."""
    _check_file(path)
    with path.open("rb") as opened_file:
        # A pipe cannot seek, so it is read into memory.
        file = opened_file if path.is_file() else io.BytesIO(opened_file.read(MAX_BYTES + 1))
        _check_text_size(path, file)
        return decode_text(file, path, encoding)


def _check_file(path: Path) -> None:
    if not path.exists() or path.is_dir():
        raise DataError(f"{path}: no such file.")
    check_byte_count(path, path.stat().st_size)


def _check_text_size(path: Path, file: BinaryIO) -> None:
    """Count the separators of rows and cells, without holding the file in memory."""
    is_json = path.suffix.lower() in _JSON_SUFFIXES
    row_separators = "{" if is_json else "\r\n"
    cell_separators = "," if is_json else DELIMITERS

    counts = Counter[str]()
    while chunk := file.read(_CHUNK_BYTES):
        for separator in row_separators + cell_separators:
            counts[separator] += chunk.count(separator.encode())
        row_count = max(counts[separator] for separator in row_separators)
        cell_count = max(counts[separator] for separator in cell_separators)

        check_byte_count(path, file.tell())
        check_count(path, row_count, MAX_ROWS, "rows")
        check_count(path, cell_count, MAX_CELLS, "cells")
