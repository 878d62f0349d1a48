"""Formatting rows as aligned text or Markdown."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from memorability.tables.cells import escape_control_characters

_COLUMN_GAP = "  "
_MIN_FIXED_POINT_MAGNITUDE = 0.01  # a smaller number is shown to two significant digits


def format_text_table(header: Collection[str], rows: Iterable[Iterable[Any]]) -> str:
    """Align the columns, with numbers to the right. No cell is truncated."""
    value_rows = [list(row) for row in rows]
    text_rows = [list(map(escape_control_characters, header))]
    text_rows += [list(map(_format_cell, row)) for row in value_rows]

    for column_index in range(len(header)):
        width = max(cell_len(row[column_index]) for row in text_rows)
        is_numeric = any(isinstance(row[column_index], int | float) for row in value_rows)
        for row in text_rows:
            cell = row[column_index]
            padding = " " * (width - cell_len(cell))
            row[column_index] = padding + cell if is_numeric else cell + padding

    return "".join(_COLUMN_GAP.join(row).rstrip() + "\n" for row in text_rows)


def format_markdown_table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    text_rows = [header, ["---"] * len(header)]
    for row in rows:
        text_rows.append([escape_markdown(_format_cell(value)) for value in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in text_rows)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*<>\[\]|]", r"\\\g<0>", escape_control_characters(text))


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < _MIN_FIXED_POINT_MAGNITUDE else f"{value:.3f}"
    return escape_control_characters(str(value))
