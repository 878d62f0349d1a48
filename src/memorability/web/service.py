"""Thread-safe operations on comparisons, which keep the store and the jobs consistent."""

import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, NamedTuple

from memorability.errors import MemorabilityError, UsageError
from memorability.scoring.task import ScoringTask
from memorability.web.comparison import ExpectedFile, StoredComparison
from memorability.web.pick_jobs import PickJobs
from memorability.web.store import StagedFile, Store, StoreFullError
from memorability.web.upload_analyser import UploadAnalyser
from memorability.web.workers import Workers

MAX_FILES_PER_COMPARISON = 5000
UNDO_PERIOD_S = 3600
_KEY_BYTES = 16
_MAX_BROWSERS_PER_COMPARISON = 1000


class NotFoundError(MemorabilityError):
    """A comparison, or one of its files, does not exist."""


class IncomingFile(NamedTuple):
    name: str
    stream: BinaryIO
    number: int | None = None  # of the expected file that it is


class Service:
    """The state that all requests share. `lock` guards the store and the jobs."""

    def __init__(self, scoring_task: ScoringTask, store: Store, workers: Workers) -> None:
        self.scoring_task = scoring_task
        self.store = store
        self.workers = workers
        self.lock = threading.RLock()
        self.analyser = UploadAnalyser(scoring_task, store, workers, self.lock)
        self.pick_jobs = PickJobs(store, workers, self.lock)

    def create_comparison(self, lag: float | None = None, frames: int | None = None) -> str:
        """Create an empty comparison, and return its key."""
        key = secrets.token_urlsafe(_KEY_BYTES)
        comparison = StoredComparison(lag=lag, frames=frames, created_s=time.time())
        with self.lock:
            self.store.write_comparison(key, comparison)
        return key

    def open_comparison(self, key: str, *, mark_used: bool = True) -> StoredComparison:
        """Return the comparison, or raise `NotFoundError` if there is none or it was removed.

        `mark_used` postpones its expiry and starts any missing analyses, as after a restart.
        """
        with self.lock:
            comparison = self.store.read_comparison(key, mark_used=mark_used)
            if comparison is None or comparison.removed_s is not None:
                raise self._create_not_found_error()
            if mark_used:
                input_count = comparison.count_compared_files()
                for upload in comparison.active_uploads.values():
                    self.analyser.start_job(upload, input_count)
            return comparison

    @contextmanager
    def edit_comparison(self, key: str) -> Iterator[StoredComparison]:
        """Yield a comparison, even a removed one, and store it unless the block raises."""
        with self.lock:
            comparison = self.store.read_comparison(key)
            if comparison is None:
                raise self._create_not_found_error()
            yield comparison
            self.store.write_comparison(key, comparison)

    def register_browser(self, key: str, browser_id: str) -> None:
        """List the comparison on this browser's home page."""
        with self.edit_comparison(key) as comparison:
            browser_ids = list(dict.fromkeys([*comparison.browser_ids, browser_id]))
            comparison.browser_ids = browser_ids[-_MAX_BROWSERS_PER_COMPARISON:]

    def expect_files(self, key: str, files: list[ExpectedFile]) -> list[int]:
        """Record files before their upload, so that none can vanish. Return their numbers."""
        with self.edit_comparison(key) as comparison:
            numbers = comparison.expect_files(files)
            _check_file_count(comparison)
        return numbers

    def add_files(self, key: str, files: Sequence[IncomingFile], captions: tuple[str, ...]) -> None:
        """Add all of `files` to a comparison or none of them, and start their analyses."""
        with ExitStack() as stack:
            staged_files = []
            for file in files:
                staged_file = self.store.stage_file(file.stream)
                stack.callback(shutil.rmtree, staged_file.directory, ignore_errors=True)
                staged_files.append(staged_file)

            with self.edit_comparison(key) as comparison:
                uploads = [
                    comparison.add_upload(file.name, staged_file.sha256, captions, file.number)
                    for file, staged_file in zip(files, staged_files, strict=True)
                    # Another tab may have uploaded or deleted an expected file meanwhile.
                    if file.number is None or file.number in comparison.expected_files
                ]
                _check_file_count(comparison)
                self._commit_new_files(staged_files)
                for upload in uploads:  # adding a file again is how a client retries it
                    self.analyser.discard_job_if_retryable(upload)

        self.open_comparison(key)

    def set_file_removed(self, key: str, number: int, is_removed: bool) -> None:
        """Remove a file so that it can be restored for `UNDO_PERIOD_S`, or restore it."""
        with self.edit_comparison(key) as comparison:
            if not is_removed:
                comparison.removed_files_s.pop(number, None)
            elif number in comparison.uploads or number in comparison.expected_files:
                comparison.removed_files_s.setdefault(number, time.time())
                if upload := comparison.uploads.get(number):
                    self.analyser.cancel_queued_job(upload)

    def delete_file(self, key: str, number: int) -> None:
        with self.lock:
            if comparison := self.store.read_comparison(key):
                self._delete_files(key, comparison, [number])
            self.delete_expired()

    def delete_comparison(self, key: str) -> None:
        with self.lock:
            self.store.delete_comparison(key)
            self.delete_expired()

    def delete_expired(self) -> None:
        """Delete what has expired or can no longer be restored, and whatever only that needs."""
        with self.lock:
            self._delete_removed(before_s=time.time() - UNDO_PERIOD_S)
            referenced_hashes = self.store.delete_expired()
            self.analyser.discard_unreferenced_jobs(referenced_hashes)
            self.pick_jobs.discard_unreferenced_jobs(set(self.store.list_keys()))

    def count_pending_comparisons(self) -> int:
        """Count the comparisons that have an unfinished analysis."""
        with self.lock:
            pending_hashes = self.analyser.list_pending_hashes()
            if not pending_hashes:
                return 0
            return sum(
                1 for key in self.store.list_keys() if pending_hashes & self.store.list_hashes(key)
            )

    def _delete_removed(self, before_s: float) -> None:
        for key, comparison in self.store.iter_comparisons():
            removed_files_s = comparison.removed_files_s
            numbers = [number for number in removed_files_s if removed_files_s[number] < before_s]
            if comparison.removed_s is not None and comparison.removed_s < before_s:
                self.store.delete_comparison(key)
            elif numbers:
                self._delete_files(key, comparison, numbers)

    def _delete_files(self, key: str, comparison: StoredComparison, numbers: list[int]) -> None:
        for number in numbers:
            comparison.delete_file(number)
            self.pick_jobs.delete_picks(key, number)
        self.store.get_summary_path(key).unlink(missing_ok=True)  # it may hold the file's picture
        self.store.write_comparison(key, comparison, mark_used=False)

    def _commit_new_files(self, staged_files: Sequence[StagedFile]) -> None:
        """Store the files that are not stored yet, if they all fit in the disk budget."""
        new_files = {file.sha256: file for file in staged_files if not self.store.has_upload(file)}
        new_bytes = sum(file.byte_count for file in new_files.values())
        if new_bytes and new_bytes > self.store.get_free_bytes():
            raise StoreFullError

        for file in new_files.values():
            self.analyser.discard_jobs(file.sha256)
            self.store.commit_upload(file)

    def _create_not_found_error(self) -> NotFoundError:
        days = self.store.retention_days
        return NotFoundError(
            f"There is no such comparison. It was deleted, or unused for {days:g} days."
        )


def _check_file_count(comparison: StoredComparison) -> None:
    if comparison.file_count > MAX_FILES_PER_COMPARISON:
        raise UsageError(f"A comparison holds at most {MAX_FILES_PER_COMPARISON:,} files.")
