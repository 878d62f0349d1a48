"""Tables of captions, and matching their rows to media files."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from memorability.errors import DataError
from memorability.storage.paths import StrPath
from memorability.storage.urls import redact_path
from memorability.tables.limits import check_caption_count
from memorability.tables.read import TableSource, read_table
from memorability.tables.table import Table, raise_validation_errors

PATH_COLUMNS = ("path", "file", "filename", "file_name", "file_path", "video", "image")
ID_COLUMNS = ("id", "video_id")
CAPTION_COLUMNS = ("caption", "captions", "description", "text_descriptions")


class CaptionIndex:
    """Finds a file's captions by its path, or else by its name with or without the extension.

    Attributes:
        entries: The captions of each path or name, as it was given.
        unmatched_names: The keys of `entries` that no lookup has matched yet, in order.
    """

    def __init__(
        self, entries: Mapping[str, str | Iterable[str]], base_directory: StrPath = "."
    ) -> None:
        self.entries: dict[str, tuple[str, ...]] = {}
        for path, captions in entries.items():
            name = os.fspath(path)
            self.entries[name] = (captions,) if isinstance(captions, str) else tuple(captions)
            check_caption_count(redact_path(name), len(self.entries[name]))
        self.unmatched_names = dict.fromkeys(self.entries)

        # A path relative to the table takes precedence over one relative to the working directory.
        self._names_by_path = self._index_paths(".") | self._index_paths(base_directory)
        self._names_by_folded_name: dict[str, list[str]] = defaultdict(list)
        for name in self.entries:
            self._names_by_folded_name[_fold_name(name)].append(name)

    @classmethod
    def from_table(cls, source: TableSource, encoding: str | None = None) -> CaptionIndex:
        table = read_table(source, (*PATH_COLUMNS, *ID_COLUMNS, *CAPTION_COLUMNS), encoding)
        names = table.get_cells(table.require_column(*PATH_COLUMNS, *ID_COLUMNS))
        row_captions = get_row_captions(table)
        if not any(row_captions):
            raise DataError(f"{table.path} has no captions. It needs a 'caption' column.")
        unnamed_indices = [index for index, name in enumerate(names) if not name]
        raise_validation_errors(
            [f"{table.format_row_location(index)}: no path or id." for index in unnamed_indices]
        )

        entries: dict[str, list[str]] = defaultdict(list)
        for name, captions in zip(names, row_captions, strict=True):
            entries[name] += captions
        return cls(entries, table.path.parent)

    def get_captions(self, path: str) -> tuple[str, ...]:
        names = self._names_by_path.get(_normalize_path(path)) or self._match_path_suffix(path)
        for name in names:
            self.unmatched_names.pop(name, None)
        captions = tuple(chain.from_iterable(self.entries[name] for name in names))
        check_caption_count(redact_path(path), len(captions))
        return captions

    def _index_paths(self, directory: StrPath) -> dict[str, list[str]]:
        names_by_path = defaultdict(list)
        for name in self.entries:
            path = os.path.join(directory, name.replace("\\", "/"))
            names_by_path[_normalize_path(path)].append(name)
        return names_by_path

    def _match_path_suffix(self, path: str) -> list[str]:
        """Return the names that match the most trailing components, preferably with extension."""
        components = _fold_name(path).split("/")
        suffixes = ["/".join(components[index:]) for index in range(len(components))]
        stems = [os.path.splitext(suffix)[0] for suffix in suffixes]
        for candidate in (*suffixes, *stems):
            if candidate in self._names_by_folded_name:
                return self._names_by_folded_name[candidate]
        return []


def get_row_captions(table: Table) -> list[tuple[str, ...]]:
    """Return each row's captions, from one column or from several numbered ones."""
    for name in CAPTION_COLUMNS:
        columns = [
            cells for key, cells in table.columns.items() if re.fullmatch(rf"{name}_?\d*", key)
        ]
        if columns:
            return list(map(_clean_captions, zip(*columns, strict=True)))
    return [()] * len(table)


def _clean_captions(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(" ".join(cell.split()) for cell in cells if cell)


def _normalize_path(path: str) -> str:
    return unicodedata.normalize("NFC", os.path.abspath(path))


def _fold_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").casefold().removeprefix("./")
