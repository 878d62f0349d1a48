"""Reading a list of paths from a file or standard input."""

import codecs
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from memorability.errors import UsageError
from memorability.tables.text import check_encoding, detect_encoding

_STDIN_NAME = "-"
_MAX_LINE_LENGTH = 16_384
_BYTE_ORDER_MARK = "\ufeff"


class PathList:
    """The paths in a text file, one on each line, yielded as they are read.

    Attributes:
        is_rereadable: Whether the list is a regular file. A pipe can be iterated only once.
    """

    def __init__(self, name: str, encoding: str | None = None) -> None:
        """Open the list at `name`, or standard input if `name` is "-"."""
        self._name = name
        self._is_stdin = name == _STDIN_NAME
        if not self._is_stdin and (os.path.isdir(name) or not os.path.exists(name)):
            raise UsageError(f"There is no list {name}.")
        check_encoding(encoding)

        self.is_rereadable = not self._is_stdin and os.path.isfile(name)
        if encoding is None and self.is_rereadable:
            with open(name, "rb") as file:
                encoding = detect_encoding(file, Path(name))
        self._encoding = codecs.lookup(encoding or "utf-8").name

    def __iter__(self) -> Iterator[str]:
        source = sys.stdin.fileno() if self._is_stdin else self._name
        with open(
            source, encoding=self._encoding, errors="surrogateescape", closefd=not self._is_stdin
        ) as file:
            while line := file.readline(_MAX_LINE_LENGTH):
                if "\0" in line or len(line) == _MAX_LINE_LENGTH:
                    raise UsageError(
                        f"{self._name} is not a list of paths in {self._encoding}, one to a line."
                    )
                path = self._parse_line(line.rstrip("\n").removeprefix(_BYTE_ORDER_MARK))
                if path:
                    yield path

    def _parse_line(self, line: str) -> str:
        """Strip spaces and quotation marks from `line`, unless a file has exactly that name."""
        if not line.isascii() and not self._encoding.startswith("utf") and os.name == "posix":
            # `find` prints the raw bytes of each name, whatever their encoding.
            raw_name = os.fsdecode(line.encode(self._encoding, "surrogateescape"))
            if os.path.exists(raw_name):
                return raw_name

        # Windows' "Copy as path" adds quotation marks, and typed lists have stray spaces.
        stripped_path = line.strip().strip('"').strip()
        if stripped_path != line and os.path.exists(line):
            return line
        return stripped_path
