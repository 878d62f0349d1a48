"""The arguments and options that several commands share.

These are plain aliases, because Typer does not resolve `type` statements.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from memorability.config import Device
from memorability.evaluation.figure_format import FigureFormat
from memorability.tables.formats import Format

# Inputs
Video = Annotated[str, Argument(metavar="VIDEO", help="A path or URL.")]
Captions = Annotated[
    Path | None, Option(metavar="FILE", help="A table of path (or id) and caption.")
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The encoding of text tables, such as cp1252. Detected by default."
    ),
]

# Data sets
Data = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="A table of scores, a trial log, a study, or the directory of a published data set.",
    ),
]
DataSources = Annotated[
    list[Path],
    Argument(
        metavar="DATA",
        help="A table of scores, the directory of a published data set, trial logs, or a study.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME=YOURS", help="Map a column, as in score=Rating. Repeatable."),
]
Media = Annotated[
    Path | None, Option(metavar="DIR", help="The directory of the clips, if they are elsewhere.")
]
Inputs = Annotated[
    Literal["video", "captions", "both"] | None,
    Option(
        metavar="KIND",
        help="The modalities to use. By default, all that both the recipe and the data have.",
    ),
]
Target = Annotated[
    str | None, Option(metavar="NAME", help="The column to predict; score by default.")
]
Split = Annotated[str | None, Option(metavar="NAME", help="Use this split, or all.")]
SkipMissing = Annotated[
    bool, Option("--skip-missing", help="Skip rows whose media or captions are missing.")
]
Seed = Annotated[int, Option(metavar="N", min=0, help="The random seed.")]

# The model
ModelOption = Annotated[
    Path | None,
    Option(
        "--model", metavar="NAME|DIR", help="default, large, or a directory that `train` wrote."
    ),
]
Lag = Annotated[
    float | None,
    Option(metavar="N", help="Clips between the two showings: 9 to 200, and 80 by default."),
]

# Selection
Aspect = Annotated[
    str | None,
    Option(metavar="W:H", help="Crop around the subject to this aspect ratio, such as 9:16."),
]
Graphics = Annotated[bool, Option("--graphics", help="Also allow cards, slides and screens.")]

# Outputs
FormatOption = Annotated[
    Format | None,
    Option(
        "--format",
        metavar="FORMAT",
        help="The output format. By default, the extension of -o, or else table.",
    ),
]
Output = Annotated[
    Path | None, Option("-o", "--output", metavar="FILE", help="Write the rows to this file.")
]
RoutedOutput = Annotated[
    Path | None,
    Option(
        "-o",
        "--output",
        metavar="PATH",
        help="A file for the rows. A video or directory acts as --to, and .xml as --export.",
    ),
]
OutputDirectory = Annotated[
    Path, Option("-o", "--output", metavar="DIR", file_okay=False, help="The output directory.")
]
FigureFormatOption = Annotated[
    FigureFormat,
    Option("--figure-format", metavar="FORMAT", help="The file format of the figures."),
]
Exports = Annotated[
    list[Path] | None,
    Option(
        "--export",
        metavar="FILE",
        dir_okay=False,
        help="Export cuts and markers: .xml (Premiere), .fcpxml (Final Cut), .edl and "
        ".markers.edl (Resolve), .otio or .vtt. Repeatable.",
    ),
]

# Execution
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, help="The number of cores to use; all by default.")
]
DeviceOption = Annotated[
    Device, Option("--device", metavar="DEVICE", help="Where the encoder runs.")
]
NoCache = Annotated[
    bool, Option("--no-cache", help="Neither reuse nor store the analysis of a video.")
]
Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="The port; 0 selects any free one.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Weights = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="Load pretrained weights from this directory instead of the Hugging Face hub.",
    ),
]


def create_completer(names: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a shell completion callback for an option that takes one of `names`, or a file."""
    choices = list(names)

    def complete_name(incomplete: str) -> list[str]:
        return [name for name in choices if name.startswith(incomplete)]

    return complete_name


def parse_column_mapping(arguments: list[str] | None) -> dict[str, str]:
    """Parse the `--column` arguments into a map from standard names to the user's columns."""
    arguments = arguments or []
    columns = {}
    for argument in arguments:
        standard_name, _, user_name = map(str.strip, argument.partition("="))
        if not (standard_name and user_name):
            raise BadParameter("--column takes NAME=YOURS, such as score=Rating.")
        columns[standard_name] = user_name

    if len(columns) < len(arguments):
        raise BadParameter("--column maps one NAME more than once.")
    return columns
