"""The `select` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import memorability
from memorability.cli import options
from memorability.cli.output_checks import check_command_outputs
from memorability.cli.output_routing import route_export_output, route_media_output
from memorability.editing.output_paths import get_selection_path
from memorability.progress import logger
from memorability.storage.discovery import find_local_media
from memorability.tables.formats import choose_format


def select(
    videos: Annotated[list[str], Argument(metavar="MEDIA", help="Videos, directories or URLs.")],
    count: Annotated[
        int | None, Option(metavar="N", min=1, help="The number of shots; 10 by default.")
    ] = None,
    duration: Annotated[
        float | None,
        Option(metavar="SECONDS", min=0.5, max=3600, help="The total length, instead of a count."),
    ] = None,
    destination: Annotated[
        Path | None, Option("--to", metavar="FILE", help="Join the shots in this MP4 file.")
    ] = None,
    aspect: options.Aspect = None,
    graphics: options.Graphics = False,
    exports: options.Exports = None,
    model: options.ModelOption = None,
    format: options.FormatOption = None,
    output: options.RoutedOutput = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Select the best distinct shots from many videos.

    \b
    Examples:
      memorability select rushes/ --count 20 --export selects.xml
      memorability select rushes/ --duration 15 --to promo.mp4
    """
    output, exports = route_export_output(output, exports)
    output, destination = route_media_output(output, destination, format)
    format = choose_format(format, output)
    check_command_outputs(
        [output, destination and get_selection_path(destination)],
        inputs=find_local_media(videos),
        models=[model],
        weights=weights,
        exports=exports,
    )

    selection = memorability.select_shots(
        videos,
        count,
        duration=duration,
        to=destination,
        aspect=aspect,
        graphics=graphics,
        model=model,
        device=device,
        weights=weights,
        jobs=jobs,
        cache=not no_cache,
    )

    if selection.path:
        logger.info("Wrote %.1f s to %s.", selection.duration_s, selection.path)
    selection.save(output, format)
    selection.export(*exports)
    raise Exit(1 if selection.errors else 0)
