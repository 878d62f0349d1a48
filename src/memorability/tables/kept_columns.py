"""Copying a user's columns into the result rows, with their cells and dtypes unchanged."""

import math
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any, NamedTuple

from memorability.storage.urls import redact_path
from memorability.tables.table import Table

_INT64_LIMIT = 2**63


class KeptColumn(NamedTuple):
    """A column of the user's table that is copied into the result rows."""

    values: Sequence[Any]
    plain_type: type  # `object` unless every value is a str, an int, a finite float or a bool
    dtype: Any = None  # from pandas or Polars
    cells: Sequence[str] | None = None  # the same list as in `Table.columns`


def get_kept_columns(table: Table) -> dict[str, KeptColumn]:
    """Return each of the user's columns under a unique name. URLs lose their credentials."""
    headers = {column.name for column in table.source_columns}
    kept_columns: dict[str, KeptColumn] = {}
    for number, column in enumerate(table.source_columns, start=1):
        is_empty = not column.name and not any(column.cells or ())
        if column.values is None or is_empty:
            continue

        name = column.name
        if not name or name in kept_columns:
            name = make_unique_name(name or f"column_{number}", headers | kept_columns.keys())

        values = [
            redact_path(value) if isinstance(value, str) else value for value in column.values
        ]
        kept_columns[name] = KeptColumn(
            values, _infer_plain_type(values), column.dtype, column.cells
        )
    return kept_columns


def make_unique_name(name: str, taken_names: Collection[str]) -> str:
    """Return `name`, or else the first of name_2, name_3 and so on that is free."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken_names)


def _infer_plain_type(values: Sequence[Any]) -> type:
    """Return the one type of the non-null `values` that every format stores, or else `object`."""
    non_null_values = [value for value in values if value is not None]
    types = set(map(type, non_null_values)) or {str}
    if types == {float} and all(map(math.isfinite, non_null_values)):
        return float
    if types == {int} and all(abs(value) < _INT64_LIMIT for value in non_null_values):
        return int
    return types.pop() if types in ({str}, {bool}) else object
