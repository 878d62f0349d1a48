"""Analysing each stored upload once, in the background."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from memorability.errors import Failure, MemorabilityError
from memorability.execution.failures import classify_error
from memorability.features.download import get_partial_download_size
from memorability.progress import logger
from memorability.reporting.entry import MAX_STILLS, MAX_VIDEOS, ReportEntry
from memorability.scoring.analysis import Analysis
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.web.analysis_tasks import UploadEntryTask, configure_task
from memorability.web.comparison import Upload
from memorability.web.entry_file import read_entry, write_entry
from memorability.web.metrics import record_row
from memorability.web.progress_file import ProgressFile
from memorability.web.store import (
    ENTRY_FILE_NAME,
    PROGRESS_FILE_NAME,
    UPLOAD_FILE_NAME,
    Store,
)
from memorability.web.workers import Workers

_DECODING_PROGRESS = 0.8  # the reported progress once the whole video has been decoded
_BYTES_PER_MEGABYTE = 10**6


class UploadStatus(NamedTuple):
    step: str | None  # the current step or the error message, for display
    progress: float = 0.0  # from 0 to 1
    is_done: bool = False
    is_failed: bool = False


class _JobKey(NamedTuple):
    sha256: str
    entry_name: str  # identifies the settings

    @classmethod
    def from_upload(cls, upload: Upload) -> _JobKey:
        return cls(upload.sha256, upload.get_derived_name(ENTRY_FILE_NAME))


class UploadAnalyser:
    """The analysis job and the resulting row of each upload, keyed by its hash and settings.

    `lock` guards both these and the store. Callers hold it to start, list or discard jobs.
    """

    def __init__(
        self, scoring_task: ScoringTask, store: Store, workers: Workers, lock: RLock
    ) -> None:
        self._scoring_task = scoring_task
        self._store = store
        self._workers = workers
        self._lock = lock
        self._jobs: dict[_JobKey, Future[None]] = {}
        self._rows: dict[_JobKey, Score] = {}
        self._unexplained_keys: set[_JobKey] = set()

    def start_job(self, upload: Upload, input_count: int) -> None:
        """Queue an analysis, unless there is a job or a stored result from the same model.

        Explaining a still costs four times as much as scoring it, so that waits until it is in a
        comparison whose `input_count` is small enough to show explanations.
        """
        key = _JobKey.from_upload(upload)
        self.restore_result(upload)
        if key in self._unexplained_keys and input_count <= MAX_STILLS:
            self._discard_job(key)
        if key not in self._jobs:
            run_job = partial(self._run_job, upload, input_count)
            self._jobs[key] = self._workers.submit_analysis(run_job)

    def restore_result(self, upload: Upload) -> None:
        """If the upload has no job, load any row that the same model stored."""
        key = _JobKey.from_upload(upload)
        if key in self._jobs:
            return

        entry = read_entry(self.get_entry_path(upload))
        if entry and entry.analysis.row.model == self._scoring_task.model.label:
            finished_job = Future[None]()
            finished_job.set_result(None)
            self._rows[key] = entry.analysis.row
            self._jobs[key] = finished_job
            if _is_unexplained_still(entry):
                self._unexplained_keys.add(key)

    def cancel_queued_job(self, upload: Upload) -> None:
        """Drop a job that has not started. Another comparison that needs it queues it again."""
        key = _JobKey.from_upload(upload)
        if key in self._jobs and self._jobs[key].cancel():
            del self._jobs[key]

    def discard_failure(self, upload: Upload) -> None:
        """Drop a result that has no score, so that the upload is analysed again."""
        row = self.get_row(upload)
        if row and row.value is None:
            self.get_entry_path(upload).unlink(missing_ok=True)
            self._discard_job(_JobKey.from_upload(upload))

    def list_pending_hashes(self) -> set[str]:
        return {key.sha256 for key, job in self._jobs.items() if not job.done()}

    def discard_jobs(self, sha256: str) -> None:
        """Drop the jobs of one file, whatever their settings."""
        for key in list(self._jobs):
            if key.sha256 == sha256:
                self._discard_job(key)

    def discard_job_if_retryable(self, upload: Upload) -> None:
        row = self.get_row(upload)
        if row and row.retryable:
            self._discard_job(_JobKey.from_upload(upload))

    def discard_unreferenced_jobs(self, referenced_hashes: set[str]) -> None:
        for key in list(self._jobs):
            if key.sha256 not in referenced_hashes:
                self._discard_job(key)

    def get_row(self, upload: Upload) -> Score | None:
        """Return the row under the upload's name, or None if its analysis has not ended."""
        row = self._rows.get(_JobKey.from_upload(upload))
        return replace(row, path=upload.name) if row else None

    def create_scoring_task(self, upload: Upload) -> ScoringTask:
        return configure_task(
            self._scoring_task, lag=upload.lag, frames=upload.frames, captions=upload.captions
        )

    def load_entry(self, upload: Upload) -> ReportEntry | None:
        """Return the upload's report entry, or None if its analysis has not ended."""
        row = self.get_row(upload)
        if row is None:
            return None

        entry = None if row.retryable else read_entry(self.get_entry_path(upload))
        if entry is None:
            return ReportEntry(Analysis(row))
        return replace(entry, analysis=replace(entry.analysis, row=row))

    def get_status(self, upload: Upload) -> UploadStatus:
        if row := self.get_row(upload):
            is_failed = row.value is None
            step = row.message if is_failed else "Analysed"
            return UploadStatus(step, progress=1.0, is_done=True, is_failed=is_failed)

        if not self._workers.is_ready:
            if megabytes := get_partial_download_size() // _BYTES_PER_MEGABYTE:
                return UploadStatus(f"Downloading the model: {megabytes} MB so far")
            return UploadStatus("Loading the model")

        job = self._jobs.get(_JobKey.from_upload(upload))
        if not (job and job.running()):
            return UploadStatus("Waiting")

        decoded_fraction = self._get_progress_file(upload).read_fraction()
        step = "Finding the shots" if decoded_fraction < 1 else "Scoring and explaining the shots"
        return UploadStatus(step, progress=_DECODING_PROGRESS * decoded_fraction)

    def _discard_job(self, key: _JobKey) -> None:
        """Drop a job and its row. If the job is already running, its result will be ignored."""
        self._rows.pop(key, None)
        self._unexplained_keys.discard(key)
        self._jobs.pop(key).cancel()

    def _run_job(self, upload: Upload, input_count: int) -> None:
        key = _JobKey.from_upload(upload)
        with self._lock:
            job = self._jobs.get(key)
            if not (job and job.running()):  # the upload was removed as this job started
                return

        upload_path = self._store.get_upload_directory(upload.sha256) / UPLOAD_FILE_NAME
        item = ScoringItem(path=UPLOAD_FILE_NAME, source=str(upload_path), captions=upload.captions)
        is_unexplained = False
        try:
            self._workers.wait_until_ready()
            task = UploadEntryTask(
                self.create_scoring_task(upload),
                input_count=min(input_count, MAX_VIDEOS),  # any video may be used in a sequence
                progress=self._get_progress_file(upload),
            )
            entry = self._workers.run_analysis(task, item)
            row = entry.analysis.row
            is_unexplained = input_count > MAX_STILLS and _is_unexplained_still(entry)
            with self._lock:
                if self._is_current_job(key, job) and not row.retryable:
                    write_entry(entry, self.get_entry_path(upload))
        except MemorabilityError as error:
            row = self._scoring_task.create_error_result(item, Failure("internal", str(error)))
        except Exception as error:
            logger.exception("The analysis of an upload failed.")
            row = self._scoring_task.create_error_result(item, classify_error(error))

        with self._lock:
            if self._is_current_job(key, job) and not self._workers.is_closed:
                record_row(row)
                self._rows[key] = row
                if is_unexplained:
                    self._unexplained_keys.add(key)

    def _is_current_job(self, key: _JobKey, job: Future[None]) -> bool:
        """Return False if the upload was removed since `job` began, even if it was added again."""
        return self._jobs.get(key) is job

    def get_entry_path(self, upload: Upload) -> Path:
        return self._get_derived_path(upload, ENTRY_FILE_NAME)

    def _get_progress_file(self, upload: Upload) -> ProgressFile:
        return ProgressFile(self._get_derived_path(upload, PROGRESS_FILE_NAME))

    def _get_derived_path(self, upload: Upload, file_name: str) -> Path:
        return self._store.get_upload_directory(upload.sha256) / upload.get_derived_name(file_name)


def _is_unexplained_still(entry: ReportEntry) -> bool:
    row = entry.analysis.row
    return row.value is not None and not row.duration_s and not entry.highlights
