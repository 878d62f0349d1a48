"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import memorability
from memorability.cli import options
from memorability.cli.error_rows import log_error_row
from memorability.progress import logger


def report(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Videos, images or directories.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            dir_okay=False,
            help="The HTML file to write; by default, a new report.html.",
        ),
    ] = None,
    study: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="A study, to show its measured scores beside the predicted ones."
        ),
    ] = None,
    caption: Annotated[
        str | None, Option(metavar="TEXT", help="A caption that applies to every input.")
    ] = None,
    captions: options.Captions = None,
    encoding: options.Encoding = None,
    model: options.ModelOption = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Write a report on one video, or a comparison of several.

    \b
    Examples:
      memorability report cut-a.mp4 cut-b.mp4 cut-c.mp4 -o report.html
      memorability report --study my-study
    """
    rows = memorability.report(
        paths or None,
        output,
        study=study,
        caption=caption,
        captions=captions,
        encoding=encoding,
        model=model,
        device=device,
        weights=weights,
        jobs=jobs,
        cache=not no_cache,
    )

    failed_rows = [row for row in rows if row.status == "error"]
    for row in failed_rows:
        log_error_row(row)
    if rows.path:
        logger.info("Wrote %s.", rows.path)
    raise Exit(1 if failed_rows else 0)
