"""`Table`: columns of text cells, with the file and row number of each row."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.errors import DataError, Message, UsageError
from memorability.tables.numbers import (
    detect_decimal_separator,
    fold_text,
    normalize_number,
    parse_number,
)

_MAX_REPORTED_ERRORS = 10

type Cells = Sequence[str]


class SourceColumn(NamedTuple):
    """A column as it is in the user's file."""

    name: str
    values: Sequence[Any] | None  # None for a column that was expanded from a list
    cells: Cells | None  # as stripped text; None for a column of lists
    dtype: Any = None  # from pandas or Polars


@dataclass(frozen=True)
class Table:
    """A table whose cells are all text.

    Attributes:
        path: The file that it was read from.
        columns: The cells, by normalized column name, or by folded name where those collide.
        row_numbers: The number that a text editor or spreadsheet shows for each row.
        source_columns: The columns with their original names, values and dtypes.
        row_paths: The file of each row, if several tables were concatenated.
        ambiguous_keys: The normalized names that several different columns share.
    """

    path: Path
    columns: Mapping[str, Cells]
    row_numbers: Sequence[int]
    source_columns: Sequence[SourceColumn] = ()
    row_paths: Sequence[Path] = ()
    ambiguous_keys: frozenset[str] = frozenset()

    @classmethod
    def from_columns(
        cls,
        path: Path,
        source_columns: Sequence[SourceColumn],
        row_numbers: Sequence[int],
        known_names: Collection[str],
        row_paths: Sequence[Path] = (),
    ) -> Table:
        """Index the columns. Raises `DataError` if one of `known_names` matches different ones."""
        known_keys = set(map(normalize_column_name, known_names))
        columns, ambiguous_keys = _index_columns(source_columns, known_keys)
        table = cls(path, columns, row_numbers, source_columns, row_paths, ambiguous_keys)
        if ambiguous_keys:
            other_keys = ambiguous_keys - known_keys
            numbered_keys = [key for key in other_keys if is_known_key(key, known_keys)]
            for name in (*known_names, *numbered_keys):
                table.find_column(name)  # raises if the name is ambiguous
        return table

    @classmethod
    def concatenate(cls, tables: Sequence[Table]) -> Table:
        """Join the rows of `tables`. A table that lacks a column gets empty cells in it."""
        keys = dict.fromkeys(chain.from_iterable(table.columns for table in tables))
        columns: dict[str, list[str]] = {key: [] for key in keys}
        row_numbers: list[int] = []
        row_paths: list[Path] = []
        for table in tables:
            for key, cells in columns.items():
                cells.extend(table.get_cells(key))
            row_numbers.extend(table.row_numbers)
            row_paths.extend(table.row_paths or [table.path] * len(table))

        ambiguous_keys = frozenset[str]().union(*(table.ambiguous_keys for table in tables))
        return cls(
            tables[0].path, columns, row_numbers, row_paths=row_paths, ambiguous_keys=ambiguous_keys
        )

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, row_indices: Sequence[int]) -> Table:
        def select_rows[Value](values: Sequence[Value]) -> list[Value]:
            return [values[index] for index in row_indices]

        return Table(
            self.path,
            {key: select_rows(cells) for key, cells in self.columns.items()},
            select_rows(self.row_numbers),
            row_paths=select_rows(self.row_paths) if self.row_paths else (),
            ambiguous_keys=self.ambiguous_keys,
        )

    def with_columns(
        self, columns: Mapping[str, Cells], dropped_columns: Collection[str] = ()
    ) -> Table:
        """Return a copy without `dropped_columns`, and with `columns` added or replaced."""
        remaining_columns = {
            key: cells for key, cells in self.columns.items() if key not in dropped_columns
        }
        return replace(self, columns={**remaining_columns, **columns})

    def format_row_location(self, row_index: int) -> str:
        path = self.row_paths[row_index] if self.row_paths else self.path
        return f"{path}, row {self.row_numbers[row_index]}"

    def format_missing_column(self, description: str) -> str:
        return f"{self.path} has no {description} column. It has: {', '.join(self.columns)}."

    def find_column(self, *names: str) -> str | None:
        """Return the key of the first of these columns that exists."""
        for name in names:
            for key in (fold_text(name).strip(), normalize_column_name(name)):
                if key in self.columns:
                    return key
            if key in self.ambiguous_keys:
                raise DataError(f"{self.path} has more than one column named {key!r}. Rename one.")
        return None

    def require_column(self, *names: str) -> str:
        """Like `find_column`, but raises `DataError` if none exists."""
        if key := self.find_column(*names):
            return key
        raise DataError(self.format_missing_column(repr(names[0])))

    def check_columns_exist(self, names: Iterable[str]) -> None:
        """Raise `UsageError` if a column that the user named in an argument is missing."""
        for name in names:
            if not self.find_column(name):
                raise UsageError(self.format_missing_column(repr(name)))

    def get_cells(self, *names: str) -> Cells:
        """Return the cells of the first of these columns that exists, or else empty cells."""
        key = self.find_column(*names)
        return self.columns[key] if key else [""] * len(self)

    def parse_numbers(
        self,
        *names: str,
        minimum: float = -math.inf,
        maximum: float = math.inf,
        integer_only: bool = False,
    ) -> NDArray[np.float64]:
        """Parse the first of these columns that exists. A missing cell or column gives NaN."""
        cells = self.get_cells(*names)
        normalized_cells = {cell: normalize_number(cell) for cell in set(cells)}
        decimal_separator = detect_decimal_separator(normalized_cells.values())

        values_by_cell = {}
        errors_by_cell = {}
        for cell, text in normalized_cells.items():
            try:
                value = parse_number(text, decimal_separator, integer_only=integer_only)
            except ValueError as error:
                errors_by_cell[cell] = str(error)
                continue
            values_by_cell[cell] = value
            if value < minimum or value > maximum:
                errors_by_cell[cell] = f"is outside {minimum:g} to {maximum:g}"

        if errors_by_cell:
            key = self.find_column(*names)
            raise_validation_errors(
                [
                    f"{self.format_row_location(index)}: {key} {cell!r} {errors_by_cell[cell]}."
                    for index, cell in enumerate(cells)
                    if cell in errors_by_cell
                ]
            )
        return np.array([values_by_cell[cell] for cell in cells], float)


def normalize_column_name(name: str) -> str:
    """Return a column's key: its name without regard to case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "_", fold_text(name)).strip("_")


def is_known_key(key: str, known_keys: Collection[str]) -> bool:
    """A numbered column, such as caption_1, counts as its base name."""
    return key in known_keys or re.sub(r"_\d+$", "", key) in known_keys


def raise_validation_errors(messages: Sequence[Message]) -> None:
    """Raise one `DataError` with the first few of `messages`, if there are any."""
    if not messages:
        return
    combined_message = t"{messages[0]}"
    for message in messages[1:_MAX_REPORTED_ERRORS]:
        combined_message += t"\n{message}"
    if len(messages) > _MAX_REPORTED_ERRORS:
        combined_message += t"\n... and {len(messages) - _MAX_REPORTED_ERRORS} more"
    raise DataError(combined_message)


def _index_columns(
    source_columns: Sequence[SourceColumn], known_keys: Collection[str]
) -> tuple[dict[str, Cells], frozenset[str]]:
    """Return the cells by key, and the keys that several different columns share."""
    groups_by_key: dict[str, dict[str, list[Cells]]] = defaultdict(dict)
    for column in source_columns:
        if column.name.strip() and column.cells is not None:
            folded_name = fold_text(column.name).strip()
            group = groups_by_key[normalize_column_name(column.name) or folded_name]
            group.setdefault(folded_name, []).append(column.cells)

    columns = {}
    ambiguous_keys = set()
    for key, group in groups_by_key.items():
        if len(group) == 1 or key in known_keys:
            merged_cells = _merge_cells(list(chain.from_iterable(group.values())))
            if merged_cells is not None:
                columns[key] = merged_cells
                continue

        # Names that differ only in punctuation, such as CS+ and CS-, remain separate columns.
        ambiguous_keys.add(key)
        for folded_name, duplicates in group.items():
            merged_cells = _merge_cells(duplicates)
            if merged_cells is not None:
                columns[folded_name] = merged_cells
    return columns, frozenset(ambiguous_keys)


def _merge_cells(columns: Sequence[Cells]) -> Cells | None:
    """Merge duplicate columns, or return None if a row has different non-empty cells."""
    if len(columns) == 1:
        return columns[0]
    distinct_cells = [set(row) - {""} for row in zip(*columns, strict=True)]
    if any(len(row_cells) > 1 for row_cells in distinct_cells):
        return None
    return ["".join(row_cells) for row_cells in distinct_cells]
