"""The `match` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import memorability
from memorability.cli import options
from memorability.cli.output_checks import check_command_outputs
from memorability.cli.secondary_tables import save_with_secondary_table
from memorability.tables.formats import choose_format


def match(
    scores: Annotated[
        Path, Argument(metavar="SCORES", help="A table with a score or short_term column.")
    ],
    size: Annotated[int, Option(metavar="N", min=1, help="The number of items in each set.")],
    covariates: Annotated[
        list[str] | None,
        Option(
            "--on", metavar="COLUMN", help="A numeric or categorical column to balance. Repeatable."
        ),
    ] = None,
    column_mappings: options.Columns = None,
    encoding: options.Encoding = None,
    balance_output: Annotated[
        Path | None, Option("--balance", metavar="FILE", help="Also save the balance table.")
    ] = None,
    format: options.FormatOption = None,
    output: options.Output = None,
    seed: options.Seed = 0,
) -> None:
    """Pick balanced sets of high- and low-scoring stimuli.

    \b
    Example:
      memorability match scores.csv --size 40 --on category --on duration_s
    """
    choose_format(format, output)
    choose_format(None, balance_output)
    check_command_outputs([output, balance_output], inputs=[scores])

    matched_sets = memorability.match(
        scores,
        size,
        covariates or (),
        columns=options.parse_column_mapping(column_mappings),
        seed=seed,
        encoding=encoding,
    )

    save_with_secondary_table(
        matched_sets,
        output,
        format,
        secondary_rows=matched_sets.balance,
        secondary_output=balance_output,
    )
