"""The state of a comparison's files, and the report on them."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

import msgspec
from xxhash import xxh3_64_hexdigest

from memorability.errors import Failure
from memorability.model.manifest import Manifest
from memorability.reporting.entry import MAX_VIDEOS, ReportEntry
from memorability.reporting.verdict_sentences import format_names
from memorability.reporting.view import ReportView, build_incomplete_view, build_report_view
from memorability.scoring.analysis import Analysis
from memorability.scoring.display_names import create_display_names
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score
from memorability.web.comparison import ExpectedFile, StoredComparison, Upload
from memorability.web.middleware import describe_size_limit
from memorability.web.service import Service

_LARGE_REPORT_UPDATE_COUNT = 10  # while its files are analysed, since each update loads them all


class FileState(StrEnum):
    EXPECTED = auto()  # its upload is in progress, or was interrupted
    REFUSED = auto()  # it is past the size limit
    ANALYSING = auto()
    SCORED = auto()
    FAILED = auto()
    DUPLICATE = auto()
    REMOVED = auto()


@dataclass(frozen=True)
class ComparisonFile:
    """One file of a comparison.

    Attributes:
        name: Its display name, which no other file of the comparison has.
        message: Why it is not compared, for a refused, failed or duplicate file.
        row: Its result, once it has been analysed.
    """

    number: int
    name: str
    source: Upload | ExpectedFile
    state: FileState
    message: str = ""
    row: Score | None = None

    @property
    def is_compared(self) -> bool:
        return self.state not in (FileState.DUPLICATE, FileState.REMOVED)

    @property
    def is_missing(self) -> bool:
        """Whether it may yet get a score, and so change the verdict."""
        return self.is_compared and (self.row is None or bool(self.row.retryable))

    @property
    def is_video(self) -> bool:
        return self.state == FileState.SCORED and bool(self.row and self.row.duration_s)


class ComparisonReport:
    """A snapshot of one comparison."""

    def __init__(
        self, service: Service, comparison: StoredComparison, max_upload_bytes: int
    ) -> None:
        self._service = service
        self._max_upload_bytes = max_upload_bytes
        self.comparison = comparison

    @cached_property
    def files(self) -> list[ComparisonFile]:
        sources = sorted((self.comparison.uploads | self.comparison.expected_files).items())
        names = create_display_names([source.name for _, source in sources])
        names_by_content: dict[object, str] = {}

        files = []
        for (number, source), name in zip(sources, names, strict=True):
            file = ComparisonFile(number, name, source, FileState.REMOVED)
            if number in self.comparison.removed_files_s:
                files.append(file)
            elif isinstance(source, ExpectedFile):
                files.append(self._describe_expected_file(file, source))
            else:
                first_name = names_by_content.setdefault(source.content_key, name)
                files.append(self._describe_upload(file, source, first_name))
        return files

    @property
    def is_complete(self) -> bool:
        return not any(file.is_missing for file in self.files)

    @property
    def default_title(self) -> str:
        names = [file.name for file in self.files if file.is_compared]
        return format_names(names) if names else "An empty comparison"

    @property
    def manifest(self) -> Manifest:
        """The model's manifest, with the rows' lag as the start of forgetting curves."""
        manifest = self._service.scoring_task.model.manifest
        if manifest.lags is None or self.comparison.lag is None:
            return manifest
        lags = msgspec.structs.replace(manifest.lags, reference=self.comparison.lag)
        return msgspec.structs.replace(manifest, lags=lags)

    @property
    def revision(self) -> str:
        """A token that changes when the page should fetch the report again."""
        files = [file for file in self.files if file.is_compared]
        state: list[object] = [self._service.scoring_task.model.label]
        state += [(file.number, file.name) for file in files]
        if len(files) > MAX_VIDEOS and any(file.state == FileState.ANALYSING for file in files):
            done_count = sum(file.row is not None for file in files)
            state.append(_LARGE_REPORT_UPDATE_COUNT * done_count // len(files))
        else:
            state += [(file.row is None, file.message) for file in files]
        return xxh3_64_hexdigest(msgspec.json.encode(state))

    def build_view(self) -> ReportView:
        files = [file for file in self.files if file.is_compared]
        entries = {file.number: entry for file in files if (entry := self._load_entry(file))}
        if missing_names := [file.name for file in files if file.is_missing]:
            return build_incomplete_view(entries, missing_names, len(files))
        return build_report_view(entries)

    def _describe_expected_file(self, file: ComparisonFile, source: ExpectedFile) -> ComparisonFile:
        if source.byte_count <= self._max_upload_bytes:
            return replace(file, state=FileState.EXPECTED)
        message = describe_size_limit(self._max_upload_bytes)
        return replace(file, state=FileState.REFUSED, message=message)

    def _describe_upload(
        self, file: ComparisonFile, upload: Upload, first_name: str
    ) -> ComparisonFile:
        """`first_name` is that of the first file with the same content."""
        if first_name != file.name:
            message = f"The same file as {first_name}, so it is not compared again."
            return replace(file, state=FileState.DUPLICATE, message=message)

        row = self._service.analyser.get_row(upload)
        if row is None:
            return replace(file, state=FileState.ANALYSING)
        if row.value is None:
            return replace(file, state=FileState.FAILED, message=row.message or "", row=row)
        return replace(file, state=FileState.SCORED, row=row)

    def _load_entry(self, file: ComparisonFile) -> ReportEntry | None:
        """Return the file's entry under its display name, or None if it has no outcome yet."""
        if file.state == FileState.REFUSED:
            item = ScoringItem(path=file.name, source=None)
            failure = Failure("too_large", file.message)
            row = self._service.scoring_task.create_error_result(item, failure)
            return ReportEntry(Analysis(row))
        if file.row is None or isinstance(file.source, ExpectedFile):
            return None
        renamed_upload = msgspec.structs.replace(file.source, name=file.name)
        return self._service.analyser.load_entry(renamed_upload)
