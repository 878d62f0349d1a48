"""The `trials` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import memorability
from memorability.cli import log_options, options
from memorability.cli.output_checks import check_command_outputs
from memorability.cli.secondary_tables import print_table_to_stderr, save_with_secondary_table
from memorability.progress import logger
from memorability.tables.formats import choose_format


def trials(
    logs: Annotated[
        list[Path], Argument(metavar="LOG", help="Files, directories or glob patterns, or a study.")
    ],
    column_mappings: options.Columns = None,
    encoding: options.Encoding = None,
    filters: log_options.Filters = None,
    value_mappings: log_options.ValueMappings = None,
    measure: log_options.MeasureOption = "hit-rate",
    correction: log_options.CorrectionOption = "linear",
    lag: log_options.ReferenceLag = None,
    max_false_alarms: log_options.MaxFalseAlarms = None,
    min_vigilance: log_options.MinVigilance = None,
    media: options.Media = None,
    reliability_output: Annotated[
        Path | None,
        Option("--reliability", metavar="FILE", help="Also save the reliability table."),
    ] = None,
    audit_output: Annotated[
        Path | None,
        Option(
            "--audit",
            metavar="FILE",
            help="Also save every trial as it was interpreted, with the reason for each exclusion.",
        ),
    ] = None,
    participants_output: Annotated[
        Path | None,
        Option(
            "--participants",
            metavar="FILE",
            help="Also save each participant's rates, and whether they were excluded.",
        ),
    ] = None,
    format: options.FormatOption = None,
    output: options.Output = None,
    seed: options.Seed = 0,
) -> None:
    """Compute item scores and their reliability from trial logs.

    \b
    Examples:
      memorability trials logs/ --media stimuli/ --measure corrected -o scores.csv
      memorability trials log.csv --column participant=Worker --media clips/ -o scores.csv
    """
    choose_format(format, output)
    secondary_outputs = [reliability_output, audit_output, participants_output]
    for secondary_output in secondary_outputs:
        choose_format(None, secondary_output)
    check_command_outputs([output, *secondary_outputs], inputs=_iter_log_paths(logs))

    scores = memorability.trials(
        logs,
        where=log_options.parse_filters(filters),
        values=log_options.parse_value_mappings(value_mappings),
        columns=options.parse_column_mapping(column_mappings),
        measure=measure,
        correction=correction,
        lag=lag,
        max_false_alarms=max_false_alarms,
        min_vigilance=min_vigilance,
        media=media,
        seed=seed,
        encoding=encoding,
    )

    scores.check_outputs(output, *secondary_outputs)  # against the media files too
    save_with_secondary_table(
        scores,
        output,
        format,
        secondary_rows=scores.reliability,
        secondary_output=reliability_output,
    )
    if audit_output:
        scores.audit.save(audit_output)
    if participants_output:
        scores.participants.save(participants_output)
    elif scores.excluded:
        logger.info("Excluded:")
        print_table_to_stderr(scores.excluded)


def _iter_log_paths(logs: list[Path]) -> Iterator[Path]:
    """Yield the files that `logs` name, with directories and glob patterns expanded."""
    # Imported here, because NumPy takes 100 ms to import.
    from memorability.trials.log_files import find_log_files, list_input_paths

    yield from list_input_paths(find_log_files(logs))
