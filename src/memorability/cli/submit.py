"""The `submit` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import memorability
from memorability.cli import options
from memorability.progress import logger


def submit(
    data: options.Data,
    model: Annotated[Path, Option(metavar="DIR", help="default, large, or a model directory.")],
    team: Annotated[str, Option(metavar="NAME", help="The name of your team.")],
    run: Annotated[int, Option(metavar="N", min=0, help="The number of this run.")],
    output_directory: options.OutputDirectory,
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="The split to predict. By default test, or else every row."),
    ] = None,
    inputs: options.Inputs = None,
    file_name_pattern: Annotated[
        str, Option("--name", metavar="PATTERN", help="The name of each run file.")
    ] = "me19mem_{team}_{task}_run{run}.csv",
    output_columns: Annotated[
        str, Option("--columns", metavar="A,B", help="The columns of each run file.")
    ] = "video,score,confidence",
    header: Annotated[bool, Option("--header", help="Write a header row.")] = False,
    column_mappings: options.Columns = None,
    encoding: options.Encoding = None,
    media: options.Media = None,
    captions: options.Captions = None,
    skip_missing: options.SkipMissing = False,
    jobs: options.Jobs = None,
    device: options.DeviceOption = "auto",
    scheduler: options.Scheduler = None,
    weights: options.Weights = None,
) -> None:
    """Write MediaEval runs for the test split.

    \b
    Example:
      memorability submit videomem/ --model my-model --team AREA66 --run 1 -o runs/
    """
    dataset = memorability.load_dataset(
        data,
        columns=options.parse_column_mapping(column_mappings),
        media=media,
        captions=captions,
        encoding=encoding,
    )
    run_paths = memorability.submit(
        dataset,
        model,
        output_directory,
        team=team,
        run=run,
        split=split,
        inputs=inputs,
        name=file_name_pattern,
        columns=[column.strip() for column in output_columns.split(",")],
        header=header,
        skip_missing=skip_missing,
        jobs=jobs,
        device=device,
        weights=weights,
        client=scheduler,
    )

    for run_path in run_paths:
        logger.info("Wrote %s.", run_path)
