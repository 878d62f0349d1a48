"""Reading and encoding Parquet. Polars is optional, so each function imports it."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from memorability.tables.cells import escape_surrogates, format_text_cell
from memorability.tables.limits import check_byte_count, check_shape, create_damaged_file_error
from memorability.tables.polars_process import make_fork_safe
from memorability.tables.records import TypedColumn, list_polars_columns

# A compressed row can be very large, so the first rows are measured before all are read.
_PROBED_ROW_COUNTS = (1, 100)
_NUMERIC_DTYPE_KINDS = "iufb"  # signed and unsigned integer, float and boolean


@make_fork_safe
def read_parquet(path: Path) -> list[TypedColumn]:
    """Read every column of a file that is within the limits of a table."""
    import polars as pl

    try:
        query = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        row_count = query.select(pl.len()).collect().item()
        check_shape(path, row_count, len(query.collect_schema()))
        for probed_count in (*_PROBED_ROW_COUNTS, row_count):
            frame = query.head(probed_count).collect()
            _check_frame(path, frame, row_count)
    except pl.exceptions.PolarsError as error:
        raise create_damaged_file_error(path) from error
    return list_polars_columns(frame)


@make_fork_safe
def encode_parquet(columns: Mapping[str, Sequence[Any]], dtypes: Mapping[str, Any]) -> bytes:
    """Return the bytes of a Parquet file.

    Each of `dtypes` is a plain type, a Polars or pandas dtype, or `object` to infer it.
    """
    import polars as pl

    series = [_build_series(name, values, dtypes[name]) for name, values in columns.items()]
    buffer = io.BytesIO()  # Polars would hide the cause of a failed write to a file
    pl.DataFrame(series).write_parquet(buffer)
    return buffer.getvalue()


def _check_frame(path: Path, frame: Any, row_count: int) -> None:
    """Check the first rows of a table that has `row_count` rows in all."""
    import polars as pl

    # Each list element becomes a column of its own.
    max_list_lengths = frame.select(pl.selectors.list().list.len().max())
    max_array_lengths = frame.select(pl.selectors.array().arr.len().max())
    element_count = sum(series.item() or 0 for series in (*max_list_lengths, *max_array_lengths))
    check_shape(path, row_count, frame.width + element_count)

    text_byte_counts = frame.select(pl.selectors.string().str.len_bytes().cast(pl.Int64).sum())
    check_byte_count(path, sum(series.item() for series in text_byte_counts))


def _build_series(name: str, values: Sequence[Any], dtype: Any) -> Any:
    """Return a Polars series of `dtype`, of an inferred type, or of text if the types are mixed."""
    import numpy as np
    import polars as pl

    name = escape_surrogates(name)
    values = list(map(escape_surrogates, values))

    numpy_dtype = getattr(dtype, "numpy_dtype", dtype)  # pandas has nullable numbers
    if isinstance(numpy_dtype, np.dtype) and numpy_dtype.kind in _NUMERIC_DTYPE_KINDS:
        dtype = pl.Series(np.empty(0, numpy_dtype)).dtype
    if isinstance(dtype, pl.DataType) or (isinstance(dtype, type) and dtype is not object):
        return pl.Series(name, values, cast(Any, dtype), strict=dtype is not float)

    is_numeric = all(value is None or type(value) in (int, float) for value in values)
    try:
        return pl.Series(name, values, strict=not is_numeric)
    except TypeError, OverflowError, pl.exceptions.PolarsError:  # a Parquet column has one type
        texts = [None if value is None else str(format_text_cell(value)) for value in values]
        return pl.Series(name, texts)
