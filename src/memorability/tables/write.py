"""Writing result rows to standard output, a file or a URL, as they arrive."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from memorability.storage.atomic import write_atomically
from memorability.storage.paths import StrPath
from memorability.storage.replacement import open_pending_output
from memorability.tables.cells import convert_to_plain
from memorability.tables.formats import Format, choose_format
from memorability.tables.serializers import (
    Row,
    dump_csv,
    dump_json,
    dump_json_lines,
    encode_rows_as_parquet,
)
from memorability.tables.text_table import format_text_table

ColumnTypes = Mapping[str, type]  # str, int, float or bool; `object` for a user's column
RowFormatter = Callable[[Any], str]  # renders all the rows in the "table" format


def write_rows(
    rows: Iterable[Any],
    columns: ColumnTypes,
    format: Format | None = None,
    output: StrPath | None = None,
    formatter: RowFormatter | None = None,
    *,
    dtypes: Mapping[str, Any] | None = None,
    status_column: str = "status",
    is_finished: Callable[[], bool] = lambda: True,
) -> None:
    """Write `rows`. An existing file is replaced only as `open_pending_output` allows.

    Args:
        rows: Dictionaries or dataclass instances.
        columns: The columns to write, in order.
        format: By default, the one that the extension of `output` implies.
        output: A path or URL. None is standard output.
        formatter: Replaces the default layout of the "table" format.
        dtypes: Overrides the types of Parquet columns.
        status_column: The column in which "error" marks a row without a result.
        is_finished: Called after the last row. False means that the run was interrupted.
    """
    format = choose_format(format, output)
    is_binary = format == "parquet"

    def dump_rows(rows: Iterable[Any], file: IO[Any]) -> None:
        row_dicts = (convert_row_to_dict(row, columns) for row in rows)
        value_rows = (row.values() for row in row_dicts)
        match format:
            case "parquet":
                file.write(encode_rows_as_parquet(list(row_dicts), {**columns, **(dtypes or {})}))
            case "csv":
                dump_csv(value_rows, file, header=columns)
            case "json":
                dump_json(row_dicts, file)
            case "jsonl":
                dump_json_lines(row_dicts, file)
            case "table":
                file.write(formatter(rows) if formatter else format_text_table(columns, value_rows))
        file.flush()

    def is_result(row: Any) -> bool:
        return bool(_get_fields(row).get(status_column) != "error")

    def track_results() -> Iterator[Any]:
        for row in rows:
            pending.has_result |= is_result(row)
            yield row

    if output is None:
        dump_rows(rows, sys.stdout.buffer if is_binary else sys.stdout)
        return

    with open_pending_output(output) as pending:
        with pending.path.open("wb") if is_binary else _open_text(pending.path) as file:
            if isinstance(rows, Sequence):  # `formatter` may need its attributes too
                pending.has_result = any(map(is_result, rows))
                dump_rows(rows, file)
            else:
                dump_rows(track_results(), file)
        pending.is_finished = is_finished()


def write_csv(rows: Iterable[Iterable[Any]], output: Path, header: Sequence[str] | None) -> None:
    with write_atomically(output) as temporary_path, _open_text(temporary_path) as file:
        dump_csv(rows, file, header or None)


def format_csv(rows: Iterable[Any], columns: ColumnTypes) -> str:
    buffer = io.StringIO()
    dump_csv((convert_row_to_dict(row, columns).values() for row in rows), buffer, header=columns)
    return buffer.getvalue()


def convert_row_to_dict(row: Any, columns: ColumnTypes) -> dict[str, Any]:
    """Return the row's `columns` as plain values. Those of an `object` column are not converted."""
    fields = _get_fields(row)
    return {
        name: fields.get(name) if column_type is object else convert_to_plain(fields.get(name))
        for name, column_type in columns.items()
    }


def _get_fields(row: Any) -> Row:
    return row if isinstance(row, dict) else vars(row)


def _open_text(path: Path) -> IO[str]:
    """File names may contain surrogates, which are written as escapes."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
