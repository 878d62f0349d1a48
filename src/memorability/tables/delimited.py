"""Reading CSV and other delimited text."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memorability.errors import DataError
from memorability.tables.header import (
    HEADER_SEARCH_ROWS,
    Grid,
    Header,
    NumberedRow,
    find_header,
    is_blank_row,
    is_media_reference,
    split_columns,
)
from memorability.tables.limits import MAX_COLUMNS, check_count, check_shape

DELIMITERS = ",;\t|"
_SNIFFED_CHARACTERS = 65_536
_LINE_BREAK = re.compile(r"\r\n?|\n")


def read_delimited(path: Path, text: str, known_keys: Collection[str]) -> Grid:
    """Parse `text` with the delimiter that gives the best header. `path` is for messages."""
    headers = {delimiter: _sniff_header(text, delimiter, known_keys) for delimiter in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda candidate: headers[candidate].match_score)
    header = headers[delimiter]

    check_shape(path, _count_lines(text), len(header.cells))
    _check_line_widths(path, text, delimiter)

    is_padded = any(cell.startswith(" ") for cell in header.cells[1:])
    text = _normalize_quotes(path, text, delimiter)
    rows = []
    try:
        for row in _parse_rows(text, delimiter, is_padded=is_padded):
            rows.append(row)
    except csv.Error as error:
        last_row_number = max((number for number, _ in rows), default=0)
        raise DataError(f"{path}, after row {last_row_number}: {error}.") from None
    return split_columns(path, rows, known_keys)


def _check_line_widths(path: Path, text: str, delimiter: str) -> None:
    """Raise `DataError` if a line has more than `MAX_COLUMNS` cells before any quotation mark."""
    delimited_cell = rf"[^{delimiter}\r\n\"]*+[{delimiter}]"
    if match := re.search(rf"(?m)^(?:{delimited_cell}){{{MAX_COLUMNS}}}", text):
        check_count(path, match[0].count(delimiter) + 1, MAX_COLUMNS, "columns")


def _sniff_header(text: str, delimiter: str, known_keys: Collection[str]) -> Header:
    """Return the best header at the start of `text` when it is split at `delimiter`."""
    rows = []
    with suppress(csv.Error):  # the full parse reports it
        for row in islice(_parse_rows(text[:_SNIFFED_CHARACTERS], delimiter), HEADER_SEARCH_ROWS):
            rows.append(row)
    return find_header(rows, known_keys)


def _parse_rows(text: str, delimiter: str, *, is_padded: bool = False) -> Iterator[NumberedRow]:
    """Yield each non-blank row with the number of its first line."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded)
    line_number = 1
    for cells in reader:
        if not is_blank_row(cells):
            yield line_number, cells
        line_number = reader.line_num + 1


def _count_lines(text: str) -> int:
    return max(text.count("\n"), text.count("\r"))


def _normalize_quotes(path: Path, text: str, delimiter: str) -> str:
    """Escape literal quotation marks as valid CSV, and reject an unclosed one that spans rows.

    The csv module would drop the marks of `"Hello" she said`, and close a quote at any later mark.
    """
    if '"' not in text:
        return text

    unquoted = rf"[^{delimiter}\r\n]*+"
    end = rf"(?:[{delimiter}\r\n]|\Z)"
    single_line = r'"(?:[^"\r\n]++|"")*+"'
    field_pattern = (
        # A run of valid single-line fields.
        rf'(?P<valid>(?:(?:{single_line}|(?! *"){unquoted}){end})++)'
        # A quoted field that spans lines or has spaces around it.
        rf'| *(?P<quoted>"(?:[^"]++|"")*+") *(?={end})'
        # A field with text after its closing mark, whose marks are therefore literal.
        rf"|(?P<literal> *{single_line}{unquoted})"
        # An opening mark that is never closed.
        r'| *"'
    )

    def rewrite_field(field: re.Match[str]) -> str:
        if field["valid"] is not None:
            return field["valid"]
        if field["literal"]:
            return '"{}"'.format(field["literal"].replace('"', '""'))
        if field["quoted"] and not _contains_data_rows(text, field, delimiter):
            return field["quoted"]
        line_number = _count_lines(text[: field.start()]) + 1
        raise DataError(f"{path}, row {line_number}: a quotation mark is never closed.")

    return re.sub(field_pattern, rewrite_field, text)


def _contains_data_rows(text: str, field: re.Match[str], delimiter: str) -> bool:
    """Whether a line in a quoted cell names a media file in the same column as the cell's row."""
    _, *inner_lines = _LINE_BREAK.split(field["quoted"])
    if not inner_lines:
        return False

    preceding_text = text[max(0, field.start() - _SNIFFED_CHARACTERS) : field.start()]
    row_start = preceding_text[max(preceding_text.rfind("\n"), preceding_text.rfind("\r")) + 1 :]
    media_indices = _find_media_indices(row_start.split(delimiter))
    return any(
        delimiter in line and media_indices & _find_media_indices(line.split(delimiter))
        for line in inner_lines
    )


def _find_media_indices(cells: Sequence[str]) -> set[int]:
    return {index for index, cell in enumerate(cells) if is_media_reference(cell.strip(' "'))}
