"""`score_to_file`: scoring into one table, as `memorability score -o FILE` does."""

import os
from collections.abc import Collection, Iterable
from typing import Any, cast

from memorability.execution.shard import Shard
from memorability.jobs.output_file import (
    check_output_file,
    check_streamed_sources,
    lock_shard_output,
    write_scores,
)
from memorability.jobs.summary import JobSummary
from memorability.scoring.inputs import Sources
from memorability.scoring.score_many import score_many
from memorability.storage.paths import StrPath
from memorability.tables.formats import Format, choose_format


def score_to_file(
    output: StrPath,
    sources: Sources | None = None,
    *,
    format: Format | None = None,
    shard: str = "0/1",
    **settings: Any,
) -> JobSummary:
    """Score many inputs into one table, on a disk or at a URL, writing rows as they arrive.

    An existing file is replaced only by a finished run with a row that is not an error. If the run
    is interrupted, the existing file stays and the rows so far go to NAME-stopped-1 beside it.

    Args:
        output: The path or URL of the table.
        sources: The inputs, in any form that `score_many` takes.
        format: "table", "csv", "json", "jsonl" or "parquet". By default the extension sets it.
        shard: "I/N" to score only part I, from 0, of N disjoint parts. Each needs its own `output`.
        **settings: The other keywords of `score_many`, such as `model` and `jobs`.

    Returns:
        A `JobSummary` of the rows.

    Raises:
        UsageError: An argument is invalid, or `output` is an input or belongs to another shard.
        MemorabilityError: The model cannot be loaded, or `output` cannot be written.

    Example:
        >>> memorability.score_to_file("predicted.csv", "examples")
        JobSummary(statuses={'ok': 1}, scored=1, kept=0)
    """
    output = os.fspath(output)
    format = choose_format(format, output)
    parsed_shard = Shard.parse(shard)

    is_single_source = isinstance(sources, str) or hasattr(sources, "read")
    listed_sources: Iterable[object] = [sources]
    if isinstance(sources, Collection) and not is_single_source:
        listed_sources = sources
    elif isinstance(sources, Iterable) and not is_single_source:
        sources = check_streamed_sources(cast(Iterable[Any], sources), output)
    check_output_file(output, parsed_shard, listed_sources, settings)

    scores = score_many(sources, shard=shard, **settings)
    with lock_shard_output(output, parsed_shard):
        return write_scores(scores, output, format)
