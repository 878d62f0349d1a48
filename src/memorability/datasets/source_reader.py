"""Reading the source of `load_dataset` as score tables or as trial logs, whichever it holds."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from memorability.datasets.columns import filter_tables, standardise_columns
from memorability.datasets.dataset import Record
from memorability.datasets.dataset_files import (
    find_published_tables,
    infer_split,
    list_data_files,
    select_published_files,
    select_tables,
)
from memorability.datasets.joined_logs import (
    check_default_method,
    join_trial_logs,
    split_log_options,
)
from memorability.datasets.log_records import read_log_records
from memorability.datasets.record_locator import RecordLocator
from memorability.datasets.table_kind import has_scores, is_trial_log, resembles_trial_log
from memorability.datasets.table_records import read_records
from memorability.datasets.validation import check_duplicates
from memorability.errors import DataError, UsageError
from memorability.progress import logger
from memorability.storage.discovery import find_media
from memorability.storage.suffixes import is_media
from memorability.tables.read import TableSource, get_table_path
from memorability.tables.table import Table
from memorability.trials.log_files import (
    LogSources,
    find_log_files,
    find_source_study,
    list_input_paths,
)
from memorability.trials.options import LogOptions, ScoringMethod
from memorability.trials.standard_columns import read_source_table

_MAX_SAMPLED_FILES = 3  # that are opened to tell whether a source holds logs
_MAX_LISTED_TABLES = 10


class SourceRecords(NamedTuple):
    """Records whose media and feature files are located, and the tables that they came from."""

    records: list[Record]
    files: list[Path]


class SourceReader:
    """Reads one source with one set of options.

    Attributes:
        path: The file or directory. For several files, the directory of the first.
        data_files: The tables and text files in that directory, or beside that file.
        locator: Finds the media and feature files of records.
    """

    def __init__(
        self,
        source: LogSources,
        options: LogOptions,
        method: ScoringMethod,
        *,
        extra_columns: Sequence[str],
        media_directory: Path | None,
    ) -> None:
        self._sources = _expand_patterns(source)
        self._options = options
        self._method = method
        self._extra_columns = extra_columns
        self._raw_tables: dict[Path | int, Table] = {}

        first_path = get_table_path(self._sources[0])
        self._is_directory = len(self._sources) == 1 and first_path.is_dir()
        self.path = first_path if len(self._sources) == 1 else first_path.parent
        self.data_files = list_data_files(first_path)
        self._directory = first_path if self._is_directory else first_path.parent
        self.locator = RecordLocator(self._directory, media_directory)

    def read_records(self) -> SourceRecords:
        """Read the source as the kind that its columns show, or else as whichever kind it can be.

        If it is neither, the error is that of the kind which it resembles.
        """
        if find_source_study([self.path]):
            return self._read_logs(self._sources)
        if self._is_directory and self._is_published_directory():
            return self._read_published_directory()

        samples = self._open_samples()
        if not samples and (media_records := self._list_media_records()):
            return SourceRecords(media_records, files=[])
        if any(map(is_trial_log, samples)):
            return self._read_logs(self._sources)
        resembles_log = any(resembles_trial_log(table, self._extra_columns) for table in samples)

        try:
            result = self._read_score_tables([self._find_only_table()])
        except DataError, UsageError:
            if resembles_log:
                return self._read_logs(self._sources)
            if not any(has_scores(table, self._extra_columns) for table in samples):
                with suppress(DataError, UsageError):
                    return self._read_logs(self._sources)
            raise

        if resembles_log:
            try:
                return self._read_logs(self._sources)
            except DataError as error:  # the rows still serve `features` and `submit`
                logger.warning("Read as a table of items, because it fails as a log: %s", error)
        return result

    def _list_media_records(self) -> list[Record]:
        """Return an unscored record for each file, if the source is media with no table."""
        if self._is_directory:
            has_only_media = not select_tables(self.data_files)
        else:
            has_only_media = len(self._sources) == 1 and is_media(self.path.name)
        if not has_only_media:
            return []

        paths = [Path(file.path) for file in find_media(str(self.path))]
        return [
            Record(path.relative_to(self._directory).as_posix(), str(path), path) for path in paths
        ]

    def _is_published_directory(self) -> bool:
        caption_files = select_published_files(self.data_files, "captions")
        return bool(find_published_tables(self.data_files) or caption_files)

    def _read_published_directory(self) -> SourceRecords:
        table_files = find_published_tables(self.data_files)
        if not table_files and (log_files := select_published_files(self.data_files, "logs")):
            return self._read_logs(log_files)
        if any(map(is_trial_log, self._open_valid_tables(table_files[:1]))):
            return self._read_logs(table_files)
        return self._read_score_tables(table_files)

    def _find_only_table(self) -> TableSource:
        tables = select_tables(self.data_files) if self._is_directory else self._sources
        if len(tables) == 1:
            return tables[0]

        names = [get_table_path(table).name for table in tables[:_MAX_LISTED_TABLES]]
        subject = f"{self.path} holds" if self._is_directory else "Only logs can be joined, not"
        raise DataError(
            f"Pass the path of one score table. {subject}: {', '.join(names) or 'no table'}."
        )

    def _open_samples(self) -> list[Table]:
        """Open the only table if it has scores, and otherwise the first few possible logs."""
        with suppress(DataError):
            tables = self._open_valid_tables([self._find_only_table()])
            if any(has_scores(table, self._extra_columns) for table in tables):
                return tables
        with suppress(DataError):
            return self._open_valid_tables(find_log_files(self._sources)[:_MAX_SAMPLED_FILES])
        return []

    def _open_valid_tables(self, sources: Iterable[TableSource]) -> list[Table]:
        """Open each table with the user's column names, or failing that with its own."""
        tables = []
        for source in sources:
            for options in (LogOptions(columns=self._options.columns), LogOptions()):
                with suppress(DataError, UsageError):  # reading the records reports it
                    raw_table = self._read_raw_table(source)
                    tables.append(standardise_columns(raw_table, options, self._extra_columns))
                    break
        return tables

    def _read_raw_table(self, source: TableSource) -> Table:
        key = Path(source) if isinstance(source, str | os.PathLike) else id(source)
        if key not in self._raw_tables:
            options = self._options
            known_columns = [*options.columns.values(), *options.where, *self._extra_columns]
            self._raw_tables[key] = read_source_table(source, known_columns, options.encoding)
        return self._raw_tables[key]

    def _read_logs(self, sources: LogSources) -> SourceRecords:
        log_files = find_log_files(sources)
        records = [
            self.locator.locate_files(record, self._directory)
            for record in read_log_records(log_files, self._options, self._method)
        ]
        check_duplicates(records)
        return SourceRecords(records, list_input_paths(log_files))

    def _read_score_tables(self, sources: Sequence[TableSource]) -> SourceRecords:
        """Read the tables, and join any published trial logs that are beside them."""
        files = list(map(get_table_path, sources))
        published_logs = select_published_files(self.data_files, "logs")
        log_files = [file for file in published_logs if file not in files]
        tables = list(map(self._read_raw_table, sources))

        table_options = self._options
        log_options = LogOptions(encoding=self._options.encoding)
        if log_files:
            table_options, log_options = split_log_options(self._options, tables)
        else:
            check_default_method(self._method, self.path)

        records = []
        for table in filter_tables(tables, table_options.where):
            standard_table = standardise_columns(table, table_options, self._extra_columns)
            for record in read_records(
                standard_table, infer_split(table.path), self._extra_columns
            ):
                records.append(self.locator.locate_files(record, table.path.parent))
        check_duplicates(records)

        records = join_trial_logs(records, log_files, log_options, self._method)
        return SourceRecords(records, [*files, *log_files])


def _expand_patterns(source: LogSources) -> list[TableSource]:
    """Return a single directory as it is, and otherwise the files that `source` names."""
    sources = cast(list[TableSource], source if isinstance(source, list | tuple) else [source])
    if len(sources) == 1 and get_table_path(sources[0]).is_dir():
        return list(sources)
    return find_log_files(sources)
