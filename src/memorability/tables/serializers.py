"""Serializing rows to an open file as CSV, JSON, JSON Lines or Parquet."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from memorability.tables.cells import convert_to_json, escape_csv_formula, format_text_cell

Row = Mapping[str, Any]


def dump_csv(rows: Iterable[Iterable[Any]], file: IO[str], header: Iterable[str] | None) -> None:
    writer = csv.writer(file, lineterminator="\n")
    if header is not None:
        writer.writerow(map(escape_csv_formula, header))
    for row in rows:
        writer.writerow([escape_csv_formula(format_text_cell(value)) for value in row])


def dump_json(rows: Iterable[Row], file: IO[str]) -> None:
    """Write a JSON array incrementally, with one row to a line."""
    is_empty = True
    for row in rows:
        separator = "[" if is_empty else ","
        file.write(f"{separator}\n{_encode_json(row)}")
        is_empty = False
    file.write("[]\n" if is_empty else "\n]\n")


def dump_json_lines(rows: Iterable[Row], file: IO[str]) -> None:
    for row in rows:
        print(_encode_json(row), file=file, flush=True)


def encode_rows_as_parquet(rows: Sequence[Row], dtypes: Mapping[str, Any]) -> bytes:
    from memorability.tables.parquet import encode_parquet  # imports NumPy

    columns = {}
    for name in dtypes:
        columns[name] = [row[name] for row in rows]
    return encode_parquet(columns, dtypes)


def _encode_json(row: Row) -> str:
    return json.dumps(convert_to_json(row), ensure_ascii=False)
