"""The output formats of tables, and the file suffixes of tables and arrays."""

import sys
from pathlib import Path
from typing import Literal

from memorability.errors import Parameter, UsageError, require_extra
from memorability.storage.paths import StrPath, is_stream

Format = Literal["table", "csv", "json", "jsonl", "parquet"]

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet")
ARRAY_SUFFIXES = (".npz", ".npy")

_FORMATS_BY_SUFFIX: dict[str, Format] = {
    ".txt": "table",
    ".table": "table",
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def choose_format(format: Format | None, output: StrPath | None) -> Format:
    """Return the format for `output`, where None is standard output. Call it before any work."""
    if output is not None:
        format = _resolve_file_format(format, output)
    if format == "parquet":
        require_extra("tables", "polars")
        if output is None and sys.stdout.isatty():
            raise UsageError(t"Parquet is binary. Name a .parquet file with {Parameter('output')}.")
    return format or "table"


def _resolve_file_format(format: Format | None, output: StrPath) -> Format:
    suffix_format = _FORMATS_BY_SUFFIX.get(Path(output).suffix.lower())
    if format and suffix_format and format != suffix_format:
        raise UsageError(t"{Parameter('format', format)} contradicts the extension of {output}.")
    if chosen_format := format or suffix_format:
        return chosen_format
    if is_stream(output):
        return "table"
    raise UsageError(f"End {output} in .csv, .json, .jsonl, .parquet or .txt.")
