"""Making picks in the background, and keeping the latest result of each in the store.

A result is in `derived/KEY/NAME/FINGERPRINT/`, so the URL of a preview or a download identifies
the choices that it was made with.
"""

import shutil
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import msgspec

from memorability.errors import Failure
from memorability.execution.failures import classify_error
from memorability.scoring.task import ScoringTask
from memorability.web.pick_task import PickTask
from memorability.web.picks import SEQUENCE_PICK_NAME, PickRequest, PickResult
from memorability.web.store import Store, StoreFullError
from memorability.web.workers import Workers

_RESULT_FILE_NAME = "result.json"


class StoredPick(NamedTuple):
    fingerprint: str
    result: PickResult


class _JobKey(NamedTuple):
    comparison_key: str
    pick_name: str


@dataclass
class PickJob:
    """A pick that is being made or, if it has an `error`, that failed."""

    fingerprint: str
    future: Future[None] | None = None
    error: str | None = None


class PickJobs:
    """The unfinished and failed picks. `lock` guards both these and the store."""

    def __init__(self, store: Store, workers: Workers, lock: RLock) -> None:
        self._store = store
        self._workers = workers
        self._lock = lock
        self._jobs: dict[_JobKey, PickJob] = {}

    @property
    def pending_count(self) -> int:
        with self._lock:
            return sum(job.error is None for job in self._jobs.values())

    def start_job(self, key: str, request: PickRequest, scoring_task: ScoringTask) -> None:
        """Queue a pick, unless it is being made. This supersedes a job with other choices."""
        if self._store.get_free_bytes() <= 0:
            raise StoreFullError

        job_key = _JobKey(key, request.name)
        with self._lock:
            job = self._jobs.get(job_key)
            if job and job.fingerprint == request.fingerprint and job.error is None:
                return
            self._discard_job(job_key)
            job = self._jobs[job_key] = PickJob(request.fingerprint)
            run_job = partial(self._run_job, job_key, job, request, scoring_task)
            job.future = self._workers.submit_analysis(run_job)

    def get_job(self, key: str, pick_name: str) -> PickJob | None:
        return self._jobs.get(_JobKey(key, pick_name))

    def read_picks(self, key: str) -> dict[str, StoredPick]:
        """Return the comparison's stored picks, by name."""
        picks = {}
        for path in self._store.get_derived_directory(key).glob(f"*/*/{_RESULT_FILE_NAME}"):
            with suppress(OSError, msgspec.DecodeError):  # a damaged pick is made again
                result = msgspec.json.decode(path.read_bytes(), type=PickResult)
                picks[path.parent.parent.name] = StoredPick(path.parent.name, result)
        return picks

    def get_directory(self, key: str, pick_name: str) -> Path:
        return self._store.get_derived_directory(key) / pick_name

    def delete_picks(self, key: str, number: int) -> None:
        """Delete the picks that may show file `number`."""
        for pick_name in (f"{number}-thumbnails", f"{number}-teaser", SEQUENCE_PICK_NAME):
            stored_pick = self.read_picks(key).get(pick_name)
            self._discard_job(_JobKey(key, pick_name))
            if stored_pick and any(item.number == number for item in stored_pick.result.items):
                shutil.rmtree(self.get_directory(key, pick_name), ignore_errors=True)

    def discard_unreferenced_jobs(self, comparison_keys: set[str]) -> None:
        for job_key in list(self._jobs):
            if job_key.comparison_key not in comparison_keys:
                self._discard_job(job_key)

    def _discard_job(self, job_key: _JobKey) -> None:
        """Drop any job. If it is already running, its result will be ignored."""
        job = self._jobs.pop(job_key, None)
        if job and job.future:
            job.future.cancel()

    def _run_job(
        self, job_key: _JobKey, job: PickJob, request: PickRequest, scoring_task: ScoringTask
    ) -> None:
        try:
            scratch_directory = self._store.create_scratch_directory()
            try:
                task = PickTask(scoring_task, scratch_directory)
                result = self._workers.run_analysis(task, request)
                if isinstance(result, Failure):
                    job.error = result.message
                else:
                    self._commit_result(job_key, job, result, scratch_directory)
            finally:
                shutil.rmtree(scratch_directory, ignore_errors=True)
        except Exception as error:
            job.error = classify_error(error).message

    def _commit_result(
        self, job_key: _JobKey, job: PickJob, result: PickResult, scratch_directory: Path
    ) -> None:
        (scratch_directory / _RESULT_FILE_NAME).write_bytes(msgspec.json.encode(result))
        with self._lock:
            if self._jobs.get(job_key) is not job:
                return
            directory = self.get_directory(*job_key)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(parents=True, exist_ok=True)
            scratch_directory.rename(directory / job.fingerprint)
            del self._jobs[job_key]
