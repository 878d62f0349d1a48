"""The `score` command."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import memorability
from memorability.cli import options
from memorability.cli.error_rows import log_error_row
from memorability.cli.path_list import PathList
from memorability.cli.signals import defer_interrupt
from memorability.cli.terminal_tables import format_scores
from memorability.config import DEFAULT_TIMEOUT_S
from memorability.errors import MemorabilityError, UsageError
from memorability.execution.shard import Shard
from memorability.jobs.output_file import (
    check_output_file,
    check_streamed_sources,
    lock_shard_output,
    write_scores,
)
from memorability.progress import format_count, logger, track_progress
from memorability.scoring.records import Score
from memorability.storage.discovery import find_local_media
from memorability.storage.paths import is_stream
from memorability.storage.urls import is_url, redact_path
from memorability.tables.cells import escape_control_characters
from memorability.tables.formats import TABLE_SUFFIXES, Format, choose_format

_MAX_COUNTED_INPUTS = 20_000  # listed in advance, so that the progress bar can show a total


def score(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Videos, images, directories or URLs; or one table of them."),
    ] = None,
    caption: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A description. With no path, the text alone is scored."),
    ] = None,
    captions: options.Captions = None,
    lag: options.Lag = None,
    frames: Annotated[
        int | None,
        Option(metavar="N", help="Sample this many frames instead of scoring each shot."),
    ] = None,
    model: options.ModelOption = None,
    format: options.FormatOption = None,
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="PATH",
            help="A file, or a DIR/ to make a job resumable. Either may be a URL.",
        ),
    ] = None,
    from_list: Annotated[
        str | None, Option(metavar="FILE", help="A path or URL on each line; - for standard input.")
    ] = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Begin each row with the table's own cells.")
    ] = False,
    prune: Annotated[
        bool, Option("--prune", help="Drop a results directory's rows for inputs that are gone.")
    ] = False,
    prune_empty_directories: Annotated[
        bool,
        Option(
            "--prune-empty-directories",
            help="Prune, even where a directory is empty or gone, like a disk that is not mounted.",
        ),
    ] = False,
    encoding: options.Encoding = None,
    shard: Annotated[str, Option(metavar="I/N", help="Score only part I of N, from 0.")] = "0/1",
    jobs: options.Jobs = None,
    timeout_s: Annotated[
        float,
        Option("--timeout", metavar="SECONDS", help="How long one file may make no progress."),
    ] = DEFAULT_TIMEOUT_S,
    device: options.DeviceOption = "auto",
    scheduler: options.Scheduler = None,
    weights: options.Weights = None,
) -> None:
    """Score videos, images, directories or captions.

    \b
    Examples:
      memorability score cut-a.mp4 cut-b.mp4
      memorability score stimuli/ -o scores.csv
      memorability score stimuli.csv --keep-columns -o scored.csv
      memorability score --caption "A toddler feeds cake to a dog"
      memorability score s3://library/clips/ -o results/
    """
    if caption and captions:
        raise UsageError("Give --caption or --captions, not both.")
    if not (paths or from_list or caption or captions):
        raise UsageError("There is nothing to score. Give a PATH, --caption or --from-list.")
    settings: dict[str, Any] = {
        "caption": caption,
        "captions": captions,
        "lag": lag,
        "frames": frames,
        "model": model,
        "device": device,
        "weights": weights,
        "jobs": jobs,
        "timeout_s": timeout_s,
        "shard": shard,
        "client": scheduler,
        "encoding": encoding,
    }
    paths = paths or []
    path_list = PathList(from_list, encoding) if from_list else None
    selected_shard = Shard.parse(shard)
    is_sharded = selected_shard.total > 1
    is_job = output is not None and _is_results_directory(output, format)
    is_table = len(paths) == 1 and not from_list and Path(paths[0]).suffix.lower() in TABLE_SUFFIXES
    if (prune or prune_empty_directories) and not is_job:
        raise UsageError("--prune needs a results directory: -o DIR/.")
    if is_table and (is_sharded or is_job):
        raise UsageError("A table is scored whole, into one file. For a job, use --from-list.")
    if keep_columns and not is_table:
        raise UsageError("--keep-columns needs one table as the PATH, such as stimuli.csv.")
    if is_job and format not in (None, "parquet"):
        raise UsageError(f"A results directory holds Parquet, not {format}.")

    if output and is_job:
        settings |= {"prune": prune, "prune_empty_directories": prune_empty_directories}
        status_counts = _score_into_directory(output, paths, path_list, settings)
    else:
        format = choose_format(format, output)
        listed_paths = path_list if path_list and path_list.is_rereadable else ()
        input_paths = chain([from_list], paths, listed_paths)
        check_output_file(output, selected_shard, input_paths, settings)
        if is_table:
            status_counts = _score_table(
                paths[0], output, format, settings, keep_columns=keep_columns
            )
        else:
            status_counts = _score_sources(paths, path_list, output, format, settings)

    if not (status_counts or is_sharded or prune_empty_directories):
        raise MemorabilityError("No videos or images were found.")
    raise Exit(1 if "error" in status_counts else 0)


def _is_results_directory(output: str, format: Format | None) -> bool:
    if os.path.exists(output) or is_stream(output):
        return os.path.isdir(output)
    has_format = bool(format or Path(output).suffix)
    return bool(output) and (output.endswith(("/", os.sep)) or not has_format)


def _score_into_directory(
    directory: str, paths: list[str], path_list: PathList | None, settings: Mapping[str, Any]
) -> Mapping[str, int]:
    sources = chain(paths, path_list or ()) if paths or path_list else None
    summary = memorability.score_into(directory, sources, **settings)

    counts_text = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    progress_text = f"{summary.scored:,} scored now, {summary.kept:,} kept"
    logger.info("%s: %s (%s).", redact_path(directory), counts_text or "no rows", progress_text)
    return summary.statuses


def _score_table(
    path: str,
    output: str | None,
    format: Format,
    settings: Mapping[str, Any],
    *,
    keep_columns: bool,
) -> Mapping[str, int]:
    from memorability.scoring.score_table import score_table_for_output  # NumPy: 100 ms

    local_output = None if output is None or is_url(output) else output
    rows = score_table_for_output(path, local_output, keep_columns=keep_columns, **settings)
    row_statuses = [row[rows.get_column_name("status")] for row in rows]
    if "error" in row_statuses:
        first_index = row_statuses.index("error")
        first_message = rows[first_index][rows.get_column_name("message")]
        logger.warning(
            "%s could not be scored. The first is number %d: %s",
            format_count(row_statuses.count("error"), "row"),
            first_index + 1,
            escape_control_characters(first_message),
        )
    rows.write(output, format)
    return Counter(row_statuses)


def _score_sources(
    paths: list[str],
    path_list: PathList | None,
    output: str | None,
    format: Format,
    settings: Mapping[str, Any],
) -> Mapping[str, int]:
    shard = Shard.parse(settings["shard"])
    listed_paths: Iterable[str] = path_list or ()
    if path_list and not path_list.is_rereadable:
        listed_paths = check_streamed_sources(path_list, output)
    sources = chain(paths, listed_paths) if paths or path_list else None
    total = None if path_list or shard.total > 1 else _count_inputs(paths)
    is_table_on_stdout = output is None and format == "table"
    streams_to_terminal = output is None and format != "table" and sys.stdout.isatty()

    with lock_shard_output(output, shard):
        scores: Iterable[Score] = memorability.score_many(sources, **settings)
        if not streams_to_terminal:  # a progress bar would overwrite the rows
            scores = track_progress(scores, "Scoring", total)
        if not is_table_on_stdout:  # the table shows the errors itself
            scores = _log_errors(scores)
        return write_scores(_defer_interrupts(scores), output, format, format_scores).statuses


def _count_inputs(paths: list[str]) -> int | None:
    """Return the total for the progress bar, or None if counting would be slow."""
    if not sys.stderr.isatty() or any(map(is_url, paths)):
        return None
    input_count = sum(1 for _ in islice(find_local_media(paths), _MAX_COUNTED_INPUTS))
    return input_count if 0 < input_count < _MAX_COUNTED_INPUTS else None


def _log_errors(scores: Iterable[Score]) -> Iterator[Score]:
    for row in scores:
        if row.status == "error":
            log_error_row(row)
        yield row


def _defer_interrupts(scores: Iterable[Score]) -> Iterator[Score]:
    """Delay Ctrl-C while the consumer writes a row, so that no row is truncated."""
    for row in scores:
        with defer_interrupt():
            yield row
