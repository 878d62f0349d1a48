"""A resumable job, which scores the inputs that have no up-to-date row in a results directory."""

import json
import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from memorability.errors import MemorabilityError, UsageError
from memorability.execution.bursts import split_into_bursts
from memorability.execution.runner import Runner
from memorability.execution.shard import Shard
from memorability.jobs.migration import list_previous_identities
from memorability.jobs.parts import Row
from memorability.jobs.periodic_writer import PeriodicWriter
from memorability.jobs.prune import Pruner
from memorability.jobs.results_directory import ROWS_PER_PART, ResultsDirectory, open_results
from memorability.jobs.settings import ResultSettings
from memorability.jobs.summary import JobSummary
from memorability.jobs.versions import get_version_to_store, look_up_versions
from memorability.progress import format_count, logger, track_progress
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.storage.discovery import MISSING_VERSION
from memorability.storage.identity import IdentityResolver, add_version_suffix
from memorability.storage.paths import StrPath
from memorability.storage.urls import compute_digest, is_http_url, is_url
from memorability.tables.cells import escape_surrogates

_INPUT_IDLE_TIMEOUT_S = 5  # after this long without a new input, the queued ones are finished
_READ_ERROR_CODES = ("denied", "storage")
_UNREACHABLE_ERROR_CODES = ("not_found", *_READ_ERROR_CODES)
_MAX_CONSECUTIVE_READ_ERRORS = 20  # this many indicate an outage


def run_job(
    task: ScoringTask,
    items: Iterable[ScoringItem],
    directory: StrPath,
    shard: Shard,
    pruner: Pruner | None = None,
) -> JobSummary:
    """Score into `directory`. With `pruner`, the rows of deleted inputs are dropped at the end."""
    settings = ResultSettings(
        model=task.model.label,
        lag=task.config.lag,
        frames=task.config.frames,
        captions="captions" in task.modalities,
    )
    with open_results(
        os.fspath(directory), settings, shard, index_other_shards=pruner is not None
    ) as results:
        if results.settings.uniform_sampling:
            config = replace(task.config, frames=results.settings.frames)
            task = replace(task, config=config, uniform_sampling=True)
            logger.warning(
                "An earlier release scored the videos in this directory from evenly spaced frames, "
                "so this run does too. A new directory gets the current method."
            )
        return _Job(task, results, shard, pruner).run(items)


class _Job:
    def __init__(
        self, task: ScoringTask, results: ResultsDirectory, shard: Shard, pruner: Pruner | None
    ) -> None:
        self._task = task
        self._results = results
        self._shard = shard
        self._pruner = pruner
        self._resolver = IdentityResolver()
        self._kept_statuses = Counter[str]()
        self._scored_statuses = Counter[str]()
        self._unreachable_count = 0  # of inputs that keep an earlier score
        self._consecutive_read_errors = 0
        self._has_read_errors = False

    def run(self, items: Iterable[ScoringItem]) -> JobSummary:
        with (
            PeriodicWriter[Row](self._results.add_rows, ROWS_PER_PART) as writer,
            closing(self._score_items(items)) as scored_items,
        ):
            for item, score in track_progress(scored_items, "Scoring"):
                self._record_score(item, score, writer)
                self._check_for_outage(item, score)

        if self._unreachable_count:
            count_text = format_count(self._unreachable_count, "input")
            logger.warning("%s could not be reached. Earlier rows are kept.", count_text)
        self._results.drop_obsolete_rows()
        if self._pruner and self._has_read_errors:
            logger.warning("Nothing was pruned, since some inputs could not be read.")
        elif self._pruner:
            self._pruner.prune_rows(self._results)
        self._results.merge_small_parts()

        statuses = self._kept_statuses + self._scored_statuses
        return JobSummary(
            statuses=dict(sorted(statuses.items())),
            scored=self._scored_statuses.total(),
            kept=self._kept_statuses.total(),
        )

    def _score_items(self, items: Iterable[ScoringItem]) -> Generator[tuple[ScoringItem, Score]]:
        runner = Runner(self._task.config)
        shard_items = self._select_shard_items(items)
        for batches in split_into_bursts(shard_items, _INPUT_IDLE_TIMEOUT_S):
            unscored_items = self._select_unscored_items(batches)
            yield from runner.map_with_items(self._task, unscored_items, ordered=False)

    def _select_shard_items(self, items: Iterable[ScoringItem]) -> Iterator[ScoringItem]:
        """Give each item its identity, and yield those of this shard."""
        for item in items:
            source = item.source
            if isinstance(source, str):
                identity = self._resolver.resolve_path(source)
                if not is_url(source):
                    source = identity  # a symbolic link may change before the file is read
            elif source is None:
                identity = item.path or "caption:" + compute_digest(json.dumps(item.captions))
            else:
                raise UsageError(
                    "A results directory stores rows by path or URL, so it cannot take a "
                    f"{type(source).__name__}. Use score_many."
                )

            identity = escape_surrogates(identity)
            if self._pruner and item.is_listed:
                self._pruner.add_listed_file(
                    identity, self._results, has_version=bool(item.version)
                )
            if self._shard.contains(identity):
                yield item._replace(source=source, identity=identity)

    def _select_unscored_items(self, batches: Iterable[list[ScoringItem]]) -> Iterator[ScoringItem]:
        for batch in chain.from_iterable(map(look_up_versions, batches)):
            identities = [self._disambiguate_identity(item, version) for item, version in batch]
            stored_rows = self._results.visit_sources(identities)
            for (item, version), identity in zip(batch, identities, strict=True):
                stored_row = stored_rows.pop(identity, None)
                if stored_row is None:  # this run has already visited it
                    continue
                if version and stored_row.version == version:
                    self._kept_statuses[stored_row.status] += 1
                    self._supersede_migrated_rows(item, version)
                else:
                    yield item._replace(identity=identity, version=version)

    def _disambiguate_identity(self, item: ScoringItem, version: str | None) -> str:
        """URLs that differ only in credentials are one input, unless they serve different files."""
        if not (version and is_http_url(item.identity)) or version.startswith(MISSING_VERSION):
            return item.identity
        if self._results.get_first_version(item.identity, version) == version:
            return item.identity
        return add_version_suffix(item.identity, version)

    def _supersede_migrated_rows(self, item: ScoringItem, version: str | None) -> None:
        migrated_from = self._results.settings.migrated_from
        if not migrated_from:
            return
        if identities := list_previous_identities(item, migrated_from):
            self._results.mark_superseded(identities, version)

    def _record_score(self, item: ScoringItem, score: Score, writer: PeriodicWriter[Row]) -> None:
        """Store the row, unless it would replace the score of an input that is now unreachable."""
        self._scored_statuses[score.status] += 1
        is_prunable = self._pruner is not None and score.error == "not_found"
        has_stored_score = self._results.get_status(item.identity) not in ("", "error")

        if not (score.error in _UNREACHABLE_ERROR_CODES and has_stored_score):
            version = get_version_to_store(item, score)
            writer.add_row(score.to_dict() | {"source": item.identity, "source_version": version})
        elif not is_prunable:  # otherwise the pruner reports on its row
            self._unreachable_count += 1

        if score.status != "error":
            self._supersede_migrated_rows(item, item.version)
        if self._pruner and is_prunable:
            self._pruner.add_missing_input(item.identity)

    def _check_for_outage(self, item: ScoringItem, score: Score) -> None:
        """Stop the job when the storage fails for many inputs in a row."""
        self._has_read_errors |= score.error in _READ_ERROR_CODES
        is_remote_denial = score.error == "denied" and is_url(item.identity)
        if not (score.error == "storage" or is_remote_denial):
            self._consecutive_read_errors = 0
        elif self._results.get_status(item.identity) != "error":  # it did not fail last time
            self._consecutive_read_errors += 1

        if self._consecutive_read_errors == _MAX_CONSECUTIVE_READ_ERRORS:
            raise MemorabilityError(
                f"Stopped, since {_MAX_CONSECUTIVE_READ_ERRORS} inputs in a row could not be read. "
                f"{score.path}: {score.message} Run it again when the storage is available."
            )
