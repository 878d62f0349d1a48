"""The `study` commands: `create`, `serve` and `status`."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

import memorability
from memorability.cli import options
from memorability.cli.help_format import PlainCommand
from memorability.cli.study_text import format_new_study, format_study_status
from memorability.tables.formats import choose_format

_LAGS_PATTERN = re.compile(r"\s*(?P<min>\d{1,9})\s*(?:(?:[-–,:]|to|\.\.)\s*(?P<max>\d{1,9})\s*)?")  # noqa: RUF001

_StudyDirectory = Annotated[
    Path, Argument(metavar="DIR", help="A directory that `study create` wrote.")
]

study = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    help="""Run the memory game with people, on your own clips.

    \b
    Example:
      memorability study create clips/ -o my-study
      memorability study serve my-study
      memorability study status my-study
      memorability report --study my-study
    """,
)


@study.command("create", cls=PlainCommand)
def create_study(
    paths: Annotated[list[str], Argument(metavar="MEDIA", help="Videos, images or directories.")],
    output: options.OutputDirectory,
    fillers: Annotated[
        list[str] | None,
        Option(metavar="MEDIA", help="Media to show between the items, unscored. Repeatable."),
    ] = None,
    shots: Annotated[
        bool, Option("--shots", help="Make an item of each footage shot of each video.")
    ] = False,
    responses_per_item: Annotated[
        int, Option(metavar="N", help="How many people see each item repeated.")
    ] = 80,
    duration_minutes: Annotated[float, Option(metavar="N", help="The longest playing time.")] = 10,
    item_seconds: Annotated[float, Option(metavar="N", help="How long an item is shown.")] = 3,
    gap_seconds: Annotated[
        float, Option(metavar="N", help="The blank time between two items.")
    ] = 0.5,
    lags: Annotated[
        str, Option(metavar="MIN-MAX", help="The number of items between two showings.")
    ] = "9-200",
    long_term: Annotated[
        bool, Option("--long-term", help="Add a second visit, 24 to 72 hours later.")
    ] = False,
    allow_look_alikes: Annotated[
        bool, Option("--allow-look-alikes", help="Let one person see several similar items.")
    ] = False,
    consent: Annotated[
        Path | None, Option(metavar="FILE", help="Your consent text, as .txt or .md.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding of that file. Detected by default.")
    ] = None,
    completion_url: Annotated[
        str | None,
        Option(
            metavar="URL", help="Where participants go at the end. {participant} becomes their id."
        ),
    ] = None,
    long_term_completion_url: Annotated[
        str | None, Option(metavar="URL", help="The same for the second visit, if it differs.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Encode the items, and plan every participant's sequence.

    \b
    Examples:
      memorability study create clips/ -o my-study --consent consent.md
      memorability study create cut-a.mp4 cut-b.mp4 --shots --fillers stock/ -o my-study
    """
    new_study = memorability.create_study(
        paths,
        output,
        fillers=fillers or (),
        shots=shots,
        responses_per_item=responses_per_item,
        duration_minutes=duration_minutes,
        item_seconds=item_seconds,
        gap_seconds=gap_seconds,
        lags=_parse_lags(lags),
        long_term=long_term,
        allow_look_alikes=allow_look_alikes,
        consent=consent,
        encoding=encoding,
        completion_url=completion_url,
        long_term_completion_url=long_term_completion_url,
        seed=seed,
        jobs=jobs,
        cache=not no_cache,
        device=device,
        weights=weights,
    )
    print(format_new_study(new_study, responses_per_item))


@study.command("serve", cls=PlainCommand)
def serve_study(
    directory: _StudyDirectory,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: options.Port = 8000,
) -> None:
    """Run the game, and print the participants' link.

    It stores every response in the study directory, until Ctrl-C stops it.
    """
    memorability.serve_study(directory, host=host, port=port)


@study.command("status", cls=PlainCommand)
def show_study_status(
    directory: _StudyDirectory,
    participants_output: Annotated[
        Path | None,
        Option(
            "--participants",
            metavar="FILE",
            help="Save each visit, with its recruiter's ids, instead of printing it.",
        ),
    ] = None,
    items_output: Annotated[
        Path | None,
        Option(
            "--items", metavar="FILE", help="Save each item's responses, instead of printing them."
        ),
    ] = None,
    format: Annotated[
        Literal["table", "json"], Option("--format", metavar="FORMAT", help="The output format.")
    ] = "table",
) -> None:
    """Show who has finished, and how many more are needed."""
    outputs = [participants_output, items_output]
    for output in outputs:
        choose_format(None, output)
    status = memorability.get_study_status(directory)
    status.participants.check_outputs(*outputs)
    if participants_output:
        status.participants.save(participants_output)
    if items_output:
        status.items.save(items_output)

    if format == "json":
        print(json.dumps(status.to_dict(), ensure_ascii=False, indent=2))
    else:
        print(
            format_study_status(
                status, with_participants=not participants_output, with_items=not items_output
            )
        )


def _parse_lags(text: str) -> tuple[int, int]:
    match = _LAGS_PATTERN.fullmatch(text)
    if not match:
        raise BadParameter(f"--lags takes MIN-MAX, such as 9-200, not {text!r}.")
    return int(match["min"]), int(match["max"] or match["min"])
