"""Writing a run's scores to one file or URL: checks, the shard lock and recovery from a stop."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from memorability.errors import MemorabilityError, UsageError
from memorability.execution.shard import Shard
from memorability.features.weights import list_local_weight_files
from memorability.jobs.summary import JobSummary
from memorability.model.persistence import resolve_model
from memorability.scoring.records import Score
from memorability.storage.discovery import find_local_media
from memorability.storage.outputs import check_outputs, lock_output
from memorability.storage.paths import StrPath
from memorability.storage.replacement import check_url_is_writable
from memorability.storage.suffixes import is_media
from memorability.storage.urls import is_url
from memorability.tables.formats import Format
from memorability.tables.rows import get_column_types
from memorability.tables.write import RowFormatter, write_rows


def check_output_file(
    output: str | None, shard: Shard, sources: Iterable[object], settings: Mapping[str, Any]
) -> None:
    """Raise an error if `output`, a path or URL, cannot be written or is one of the run's inputs.

    Args:
        output: The file to check. None is standard output.
        shard: The part of the job that this run scores.
        sources: The sources. They are iterated only if a local `output` already exists.
        settings: The keywords of `score_many`, whose model, weights and captions are inputs too.
    """
    if not (output and is_url(output)):
        check_outputs([output], _iterate_input_files(sources, settings))
        return
    if is_media(output):
        raise UsageError("The output URL must name a table, not a video or image.")
    if shard.total > 1:
        raise UsageError("Shards cannot lock a file at a URL. Give them one results directory.")
    check_url_is_writable(output)


def check_streamed_sources[Source](
    sources: Iterable[Source], output: str | None
) -> Iterator[Source]:
    """Yield sources that can be iterated only once, checking each against `output` on arrival."""
    is_local_output = output is not None and not is_url(output)
    for source in sources:
        if is_local_output:
            check_outputs([output], _find_source_files([source]))
        yield source


def lock_shard_output(output: str | None, shard: Shard) -> AbstractContextManager[None]:
    """Prevent different shards of a job from writing the same file."""
    if output is None or shard.total == 1:
        return nullcontext()
    refusal = f"Another shard writes to {output}. Give each its own file, or all one directory."
    return lock_output(Path(output), str(shard.number), refusal, across_machines=True)


def write_scores(
    scores: Iterable[Score],
    output: str | None,
    format: Format,
    formatter: RowFormatter | None = None,
) -> JobSummary:
    """Write `scores` as they arrive, to standard output if `output` is None.

    If Ctrl-C or an error stops the run, the rows so far are written as a valid file first.
    """
    statuses = Counter[str]()
    stop_reason: BaseException | None = None

    def iterate_until_stopped() -> Iterator[Score]:
        nonlocal stop_reason
        try:
            for score in scores:
                statuses[score.status] += 1
                yield score
        except (KeyboardInterrupt, MemorabilityError) as error:
            would_write_empty_file = output and not statuses
            if isinstance(error, UsageError) or would_write_empty_file:
                raise
            stop_reason = error

    write_rows(
        iterate_until_stopped(),
        get_column_types(Score),
        format,
        output,
        formatter,
        is_finished=lambda: stop_reason is None,
    )
    if stop_reason:
        raise stop_reason
    return JobSummary(dict(sorted(statuses.items())), scored=statuses.total(), kept=0)


def _iterate_input_files(
    sources: Iterable[object], settings: Mapping[str, Any]
) -> Iterator[StrPath]:
    yield from _find_source_files([settings.get("captions")])
    yield from _find_source_files(sources)
    yield from resolve_model(settings.get("model")).files
    yield from list_local_weight_files(settings.get("weights"))


def _find_source_files(sources: Iterable[object]) -> Iterator[str]:
    paths = (os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    return find_local_media(paths)
