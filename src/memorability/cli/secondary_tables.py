"""Tables that accompany a command's main result, such as its reliability."""

import sys
from pathlib import Path
from typing import Any

from memorability.tables.formats import Format
from memorability.tables.rows import Rows
from memorability.tables.text_table import format_text_table


def print_table_to_stderr(rows: Rows[Any]) -> None:
    cells = (row.values() for row in rows.to_dicts())
    print(format_text_table(rows.columns, cells), end="", file=sys.stderr)


def save_with_secondary_table(
    rows: Rows[Any],
    output: Path | None,
    format: Format | None,
    *,
    secondary_rows: Rows[Any],
    secondary_output: Path | None,
) -> None:
    """Save `rows`, print `secondary_rows` to standard error, and save those too if requested."""
    # The rows know inputs that the arguments did not name: glob matches and referenced media.
    rows.check_outputs(output, secondary_output)

    rows.save(output, format)
    print_table_to_stderr(secondary_rows)
    if secondary_output:
        secondary_rows.save(secondary_output)
