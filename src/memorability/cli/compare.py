"""The `compare` command."""

from typing import Annotated

from typer import Argument, Exit, Option

import memorability
from memorability.cli import options
from memorability.cli.error_rows import log_error_row
from memorability.cli.output_checks import check_command_outputs
from memorability.cli.terminal_tables import format_comparison, format_pairs
from memorability.progress import logger
from memorability.storage.discovery import find_local_media
from memorability.tables.formats import choose_format
from memorability.tables.write import write_rows


def compare(
    videos: Annotated[
        list[str], Argument(metavar="VIDEO", help="Two or more videos, or a directory of them.")
    ],
    pairs: Annotated[
        bool, Option("--pairs", help="Write a row for every two edits, instead of the ranking.")
    ] = False,
    lag: options.Lag = None,
    model: options.ModelOption = None,
    format: options.FormatOption = None,
    output: options.Output = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Rank edits by how recognisable their shots are.

    \b
    Example:
      memorability compare cut-a.mp4 cut-b.mp4 cut-c.mp4
    """
    format = choose_format(format, output)
    check_command_outputs(
        [output], inputs=find_local_media(videos), models=[model], weights=weights
    )

    comparison = memorability.compare(
        videos, lag=lag, model=model, device=device, weights=weights, jobs=jobs, cache=not no_cache
    )

    failed_rows = [row for row in comparison if row.error]
    if output or pairs:
        for row in failed_rows:
            log_error_row(row)
    if pairs:
        rows = comparison.pairs
        write_rows(rows, rows.columns, format, output, lambda _: format_pairs(comparison))
    else:
        write_rows(comparison, comparison.columns, format, output, format_comparison)
    if output or format != "table":
        logger.info("%s", comparison.verdict)
    raise Exit(1 if failed_rows else 0)
