"""Expanding the `source` of `trials` into log files, and reading them into one table."""

import filecmp
import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from memorability.errors import DataError, UsageError
from memorability.progress import format_count, logger
from memorability.storage.paths import StrPath
from memorability.study.manifest import (
    DATABASE_NAME,
    find_study_directory,
    list_study_paths,
    read_manifest,
)
from memorability.tables.formats import TABLE_SUFFIXES
from memorability.tables.read import TableSource, get_table_path
from memorability.tables.table import Table
from memorability.trials.column_names import FILE_COLUMN
from memorability.trials.log_layouts import BIDS_FILE_PATTERN, detect_layout, restore_space_keys
from memorability.trials.options import LogOptions
from memorability.trials.standard_columns import has_log_columns, read_source_table

LogSources = TableSource | Sequence[TableSource]

_TEXT_SUFFIX = ".txt"  # of JATOS results, and also of notes
_MAX_EMPTY_FILE_BYTES = 8  # room for a byte-order mark, "[]" and a line break
_EMPTY_FILE_CHARACTERS = b"\xef\xbb\xbf[] \t\r\n"


class RawLog(NamedTuple):
    """The rows of all of a study's files, as they were saved."""

    table: Table
    columns_by_file: Mapping[Path, frozenset[str]]


def find_log_files(sources: LogSources) -> list[TableSource]:
    """Return each file or DataFrame once, with directories and glob patterns expanded.

    A study directory gives its database.
    """
    source_list = sources if isinstance(sources, list | tuple) else [sources]
    logs_by_identity: dict[Path | int, TableSource] = {}
    for source in cast(Sequence[TableSource], source_list):
        if isinstance(source, str | os.PathLike):
            for path in _expand_path(source):
                logs_by_identity[path.resolve()] = path
        else:
            logs_by_identity[id(source)] = source

    if not logs_by_identity:
        raise UsageError("Pass a log, or a directory of logs.")
    files = list(logs_by_identity.values())
    if len(files) > 1 and (study_directory := find_source_study(files)):
        raise DataError(
            f"{study_directory} is a study, which cannot be joined with other logs. Pass it alone."
        )
    return files


def find_source_study(files: Sequence[TableSource]) -> Path | None:
    """Return the first study directory among `files`, which come from `find_log_files`."""
    directories = (find_study_directory(file) for file in files if isinstance(file, Path))
    return next(filter(None, directories), None)


def list_input_paths(files: Sequence[TableSource]) -> list[Path]:
    """Return the paths that no output may replace. A study has more than its log."""
    if directory := find_source_study(files):
        return list_study_paths(directory, read_manifest(directory))
    return list(map(get_table_path, files))


def read_raw_log(files: Sequence[TableSource], options: LogOptions) -> RawLog:
    """Join `files`. Among several, empty files, copies and notes are skipped."""
    named_columns = [*options.columns.values(), *options.where]
    tables = []
    skipped_files = []
    for file in files:
        if len(files) == 1:
            tables.append(read_source_table(file, named_columns, options.encoding))
        elif table := _read_one_of_several(file, files, named_columns, options.encoding):
            tables.append(table)
        else:
            skipped_files.append(file)

    if not tables:
        raise DataError(f"{files[0]} and the other files have no trials.")
    if skipped_files:
        file_count = format_count(len(skipped_files), "file")
        logger.warning(
            "Skipped %s with no trials of their own, the first being %s.",
            file_count,
            skipped_files[0],
        )

    tables = [restore_space_keys(table) for table in tables]
    table = Table.concatenate(tables) if len(tables) > 1 else tables[0]
    file_cells = [str(path) for path in table.row_paths] or [str(table.path)] * len(table)
    return RawLog(
        table.with_columns({FILE_COLUMN: file_cells}),
        columns_by_file={table.path: frozenset(table.columns) for table in tables},
    )


def _read_one_of_several(
    file: TableSource,
    files: Sequence[TableSource],
    named_columns: Sequence[str],
    encoding: str | None,
) -> Table | None:
    if not isinstance(file, Path):
        return read_source_table(file, named_columns, encoding)
    if _is_empty(file) or _is_second_download(file, files):
        return None

    table = read_source_table(file, named_columns, encoding)
    if file.suffix.lower() != _TEXT_SUFFIX:
        return table
    is_log = detect_layout(table) or has_log_columns(table) or table.find_column(*named_columns)
    return table if is_log else None


def _is_empty(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_EMPTY_FILE_BYTES:
        return False
    return not path.read_bytes().strip(_EMPTY_FILE_CHARACTERS)


def _is_second_download(path: Path, files: Sequence[TableSource]) -> bool:
    """Return whether `path` is named like "p1 (1).csv", and is a copy of another of `files`."""
    original_path = path.with_stem(re.sub(r" ?\(\d+\)$", "", path.stem) or path.stem)
    if original_path == path or original_path not in filter(_is_path, files):
        return False
    return filecmp.cmp(path, original_path, shallow=False)


def _is_path(source: TableSource) -> bool:
    return isinstance(source, Path)


def _expand_path(source: StrPath) -> list[Path]:
    path = Path(source)
    if study_directory := find_study_directory(path):
        return [study_directory / DATABASE_NAME]
    if path.is_dir():
        paths = _list_logs(path)
    elif not path.exists() and glob.has_magic(str(source)):
        paths = [Path(match) for match in glob.glob(str(source), recursive=True)]
    else:
        return [path]

    if not paths:
        raise DataError(f"{source}: no logs were found.")
    return sorted(paths, key=_get_natural_key)


def _list_logs(directory: Path) -> list[Path]:
    """Return the BIDS event files below `directory`, or its tables, or text files if more."""
    files = list(directory.rglob("[!.~]*"))
    bids_files = [file for file in files if BIDS_FILE_PATTERN.fullmatch(file.name)]
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    text_files = [file for file in files if file.suffix.lower() == _TEXT_SUFFIX]
    return bids_files or (text_files if len(text_files) > len(tables) else tables)


def _get_natural_key(path: Path) -> str:
    """Return a key that sorts run2 before run10."""
    return re.sub(r"\d+", lambda digits: digits.group().zfill(20), path.as_posix())
