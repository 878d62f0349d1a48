"""The Parquet parts of a results directory: their names, columns and encoding.

A part's generation is higher than that of any part whose rows it copied. Of two copies of a row,
every run keeps the one in the later part, so overlapping runs never remove both.
"""

import io
import re
import uuid
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memorability.errors import MemorabilityError
from memorability.jobs.backends import Backend
from memorability.scoring.records import Score
from memorability.tables.polars_process import make_fork_safe
from memorability.tables.rows import get_column_types
from memorability.tables.serializers import encode_rows_as_parquet

# `source` is the input's identity. Its version is null where the row should be scored again.
COLUMNS = get_column_types(Score) | {"source": str, "source_version": str}

type Row = dict[str, Any]


def list_parts(backend: Backend) -> list[str]:
    """Return the names of the parts, the latest first."""
    names = [name for name in backend.list_names() if re.fullmatch(r"part-.*\.parquet", name)]
    return sorted(names, key=lambda name: (get_generation(name), name), reverse=True)


def get_generation(part: str) -> int:
    """Return 0 for a part that was named before format version 3."""
    match = re.match(r"part-(\d+)-", part)
    return int(match[1]) if match else 0


def create_part_name(generation: int) -> str:
    return f"part-{generation:06}-{uuid.uuid4().hex}.parquet"


def read_part(backend: Backend, part: str) -> bytes | None:
    """Return None if another run has merged the part."""
    try:
        return backend.read_bytes(part)
    except FileNotFoundError:
        return None


def read_columns(
    backend: Backend, part: str, names: Sequence[str] | None = None
) -> dict[str, list[Any]]:
    """Read the named columns of a part, or all of them. A deleted part has no columns."""
    data = read_part(backend, part)
    return {} if data is None else _decode_columns(data, f"{backend}/{part}", names)


def encode_rows(rows: Iterable[Row]) -> bytes:
    return encode_rows_as_parquet(list(rows), COLUMNS)


@make_fork_safe
def combine_parts(parts: Sequence[bytes], dropped_sources: Collection[str]) -> bytes:
    """Concatenate `parts` without `dropped_sources`, keeping one row for each source.

    That row is the first with a score, or else the first error.
    """
    import polars as pl  # optional

    frame = pl.concat(map(pl.read_parquet, parts))
    frame = frame.filter(~pl.col("source").is_in(list(dropped_sources)))
    if frame["source"].is_duplicated().any():
        frame = frame.sort(pl.col("status") == "error", maintain_order=True)
        frame = frame.unique("source", keep="first", maintain_order=True)
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


@make_fork_safe
def _decode_columns(
    data: bytes, location: str, names: Sequence[str] | None
) -> dict[str, list[Any]]:
    import polars as pl  # optional

    try:
        frame = pl.read_parquet(data, columns=None if names is None else list(names))
    except pl.exceptions.PolarsError:
        raise MemorabilityError(
            f"{location} is damaged. Delete it to score its rows again."
        ) from None
    return frame.to_dict(as_series=False)
