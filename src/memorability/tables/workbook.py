"""Reading spreadsheets. Polars and fastexcel are optional, so each function imports them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memorability.errors import DataError
from memorability.progress import logger
from memorability.tables.header import (
    Grid,
    Header,
    NumberedRow,
    find_header,
    is_blank_row,
    is_media_reference,
    split_columns,
)
from memorability.tables.limits import check_shape, create_damaged_file_error
from memorability.tables.polars_process import make_fork_safe
from memorability.tables.sheet_size import check_sheet_sizes
from memorability.tables.table import SourceColumn, normalize_column_name

_MAX_EXACT_INTEGER = 2**53  # in a float
_TYPED_CELL = re.compile(r"-?\d|true$|false$")  # the text of a number, date or boolean


class _Sheet(NamedTuple):
    name: str
    rows: list[NumberedRow]  # without the blank ones
    header: Header
    keys: frozenset[str]  # the normalized column names

    def has_compatible_header(self, other: _Sheet) -> bool:
        """Whether this sheet has a known column, and one sheet's columns include the other's."""
        is_nested = self.keys <= other.keys or self.keys >= other.keys
        return is_nested and self.header.known_count > 0


def read_workbook(path: Path, known_keys: Collection[str]) -> tuple[Grid, list[Path]]:
    """Concatenate the sheets whose header is compatible with the best one.

    Returns:
        The grid, and each row's file and sheet for messages. That list is empty for one sheet.
    """
    check_sheet_sizes(path)
    sheets = _load_sheets(path, known_keys)
    if not sheets:
        raise DataError(f"{path} is empty.")

    best_sheet = max(sheets, key=lambda sheet: sheet.header.match_score)
    grids = {}
    for sheet in sheets:
        if sheet is best_sheet or sheet.has_compatible_header(best_sheet):
            grids[sheet.name] = _read_sheet(path, sheet, known_keys)
        elif any(is_media_reference(cell) for _, cells in sheet.rows for cell in cells):
            raise DataError(
                f"{path}: sheets {best_sheet.name!r} and {sheet.name!r} have different headers. "
                "Give them the same one, or save the sheet to use as its own file."
            )
        else:
            logger.warning("Skipped sheet %r of %s, which has another header.", sheet.name, path)

    if len(grids) == 1:
        return grids[best_sheet.name], []
    row_paths = []
    for name, grid in grids.items():
        row_paths += [Path(f"{path}, sheet {name}")] * len(grid.row_numbers)
    return _concatenate_grids(path, list(grids.values())), row_paths


def _load_sheets(path: Path, known_keys: Collection[str]) -> list[_Sheet]:
    """Return the text and the header of each sheet that is not blank."""
    sheets = []
    for name, all_rows in _load_text_rows(path).items():
        numbered_rows = enumerate(all_rows, start=1)
        rows: list[NumberedRow] = [
            (number, cells) for number, cells in numbered_rows if not is_blank_row(cells)
        ]
        if rows:
            header = find_header(rows, known_keys)
            keys = frozenset(map(normalize_column_name, header.cells)) - {""}
            sheets.append(_Sheet(name, rows, header, keys))
    return sheets


def _read_sheet(path: Path, sheet: _Sheet, known_keys: Collection[str]) -> Grid:
    """Return the sheet's columns, whose `values` keep their numbers, dates and booleans."""
    grid = split_columns(path, sheet.rows, known_keys)
    typed_indices = [
        index
        for index, column in enumerate(grid.columns)
        if any(map(_TYPED_CELL.match, column.cells or ()))
    ]
    typed_columns = {}
    if typed_indices:
        typed_columns = _load_typed_columns(path, sheet.name, grid.row_numbers, typed_indices)

    columns = []
    for index, column in enumerate(grid.columns):
        texts = column.values or ()
        values = list(map(_choose_value, texts, typed_columns.get(index, texts), strict=True))
        columns.append(column._replace(values=_restore_integers(values)))
    return grid._replace(columns=columns)


def _choose_value(text: str, typed_value: Any) -> Any:
    """Return `typed_value`, or recover the value from `text` where fastexcel changed it.

    In a column of numbers, it turns "NA" into null and TRUE into 1.
    """
    if text in ("true", "false") and isinstance(typed_value, float):
        return text == "true"
    if typed_value in (None, ""):
        return text or None
    return typed_value


def _restore_integers(values: list[Any]) -> list[Any]:
    """Convert floats to integers if all are whole, since a spreadsheet stores only floats."""
    numbers = [value for value in values if type(value) is float]
    if all(number.is_integer() and abs(number) < _MAX_EXACT_INTEGER for number in numbers):
        return [int(value) if type(value) is float else value for value in values]
    return values


def _concatenate_grids(path: Path, grids: Sequence[Grid]) -> Grid:
    """Join the rows of `grids`. A grid that lacks a column gets empty cells in it."""
    columns_by_grid = [_index_columns(grid) for grid in grids]
    names: dict[tuple[str, int], str] = {}
    for columns in columns_by_grid:
        for key, column in columns.items():
            names.setdefault(key, column.name)

    row_numbers = [number for grid in grids for number in grid.row_numbers]
    check_shape(path, len(row_numbers), len(names))

    joined_columns = []
    for key, name in names.items():
        values: list[Any] = []
        cells: list[str] = []
        for grid, columns in zip(grids, columns_by_grid, strict=True):
            column = columns.get(key, SourceColumn(name, None, None))
            values += column.values or [None] * len(grid.row_numbers)
            cells += column.cells or [""] * len(grid.row_numbers)
        joined_columns.append(SourceColumn(name, values, cells))
    return Grid(joined_columns, row_numbers)


def _index_columns(grid: Grid) -> dict[tuple[str, int], SourceColumn]:
    """Key each column by its name and by how often that name has occurred."""
    occurrences = Counter[str]()
    columns = {}
    for column in grid.columns:
        name = column.name.casefold()
        occurrences[name] += 1
        columns[name, occurrences[name]] = column
    return columns


@make_fork_safe
def _load_text_rows(path: Path) -> dict[str, list[tuple[str, ...]]]:
    """Return every row of each sheet as text, by the sheet's name."""
    import fastexcel

    rows_by_sheet = {}
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            rows_by_sheet[name] = sheet.to_polars().fill_null("").rows()
    except fastexcel.FastExcelError as error:
        raise create_damaged_file_error(path) from error
    return rows_by_sheet


@make_fork_safe
def _load_typed_columns(
    path: Path, sheet_name: str, row_numbers: Sequence[int], indices: Sequence[int]
) -> dict[int, list[Any]]:
    """Load the columns at `indices`, or none if one mixes types that fastexcel cannot combine."""
    import fastexcel

    first_row_number = row_numbers[0]
    try:
        sheet = fastexcel.read_excel(path.read_bytes()).load_sheet(
            sheet_name,
            header_row=None,
            skip_rows=first_row_number - 1,
            schema_sample_rows=None,
            use_columns=lambda column: column.index in indices,
        )
    except fastexcel.UnsupportedColumnTypeCombinationError:
        return {}

    row_indices = [number - first_row_number for number in row_numbers]
    frame = sheet.to_polars()[row_indices]
    return {index: series.to_list() for index, series in zip(indices, frame, strict=True)}
