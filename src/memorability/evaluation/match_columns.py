"""The columns of `match`: covariates read from the table, and the columns of its result."""

from collections.abc import Collection, Sequence

import numpy as np

from memorability.errors import DataError
from memorability.tables.kept_columns import KeptColumn, get_kept_columns, make_unique_name
from memorability.tables.table import Table, normalize_column_name, raise_validation_errors
from memorability.trials.statistics import FloatArray

_MAX_CATEGORY_COUNT = 200
_MIN_NUMERIC_FRACTION = 0.9  # of the cells, which must start like a number
_MAX_NUMERIC_LABEL_COUNT = 12  # distinct labels that start with a digit, such as 2D and 3D


def read_covariates(table: Table, key: str, row_indices: np.ndarray) -> dict[str, FloatArray]:
    """Return a numeric column as it is, or a categorical one as an indicator for each category."""
    cells = np.array([cell.casefold() for cell in table.columns[key]])[row_indices]
    _raise_missing_values(table, key, row_indices[cells == ""])

    numeric_fraction = np.mean([cell.lstrip("+-.")[:1].isdigit() for cell in cells])
    if numeric_fraction > _MIN_NUMERIC_FRACTION:
        try:
            values = table.parse_numbers(key)[row_indices]
        except DataError:
            if len(set(cells)) > _MAX_NUMERIC_LABEL_COUNT:
                raise
        else:
            _raise_missing_values(table, key, row_indices[np.isnan(values)])
            return {key: values}

    categories = sorted(set(cells))
    if len(categories) > _MAX_CATEGORY_COUNT:
        raise DataError(
            f"{key} has {len(categories)} categories; the limit is {_MAX_CATEGORY_COUNT}."
        )
    return {f"{key}={category}": (cells == category).astype(float) for category in categories}


def build_output_columns(
    table: Table, leading_keys: Sequence[str], numeric_keys: Collection[str], score_key: str
) -> dict[str, KeptColumn]:
    """Return the columns of `leading_keys`, then the score, then the table's other columns."""
    remaining_columns = get_kept_columns(table)
    columns = {}
    for key in dict.fromkeys(leading_keys):
        header = _find_header(table, key, remaining_columns)
        column = remaining_columns.pop(header) if header else KeptColumn(table.columns[key], str)
        if key in numeric_keys and column.plain_type is str:
            column = _parse_numeric_column(table, key)
        # A header such as CS+ keeps its spelling, since normalising it would give that of CS-.
        name = header if header and key != normalize_column_name(key) else key
        columns[name] = column

    if score_key == "score":
        score_header = _find_header(table, score_key, remaining_columns)
        if score_header:
            del remaining_columns[score_header]
    columns["score"] = _parse_numeric_column(table, score_key)

    reserved_keys = {"set", *columns}
    for name, column in remaining_columns.items():
        if normalize_column_name(name) in reserved_keys:
            name = make_unique_name(f"your_{name}", {*columns, *remaining_columns})
        columns[name] = column
    return columns


def _raise_missing_values(table: Table, key: str, row_indices: np.ndarray) -> None:
    raise_validation_errors(
        [f"{table.format_row_location(index)}: no {key}." for index in row_indices]
    )


def _find_header(table: Table, key: str, columns: dict[str, KeptColumn]) -> str | None:
    """Return the header whose cells `key` holds, or None if another column is mapped to `key`."""
    for header, column in columns.items():
        if column.cells is table.columns[key] and table.find_column(header) == key:
            return header
    return None


def _parse_numeric_column(table: Table, key: str) -> KeptColumn:
    return KeptColumn(table.parse_numbers(key).tolist(), float)
