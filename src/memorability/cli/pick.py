"""The `pick` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import memorability
from memorability.cli import options
from memorability.cli.output_checks import check_command_outputs, check_export_limits
from memorability.cli.output_routing import route_export_output, route_media_output
from memorability.editing.output_paths import get_teaser_path, get_thumbnail_paths
from memorability.errors import UsageError
from memorability.progress import logger
from memorability.tables.formats import choose_format


def pick(
    video: options.Video,
    thumbnail_count: Annotated[
        int | None,
        Option("--thumbnails", metavar="N", min=1, max=100, help="Write the best frames as JPEGs."),
    ] = None,
    teaser_duration_s: Annotated[
        float | None,
        Option(
            "--teaser",
            metavar="SECONDS",
            min=0.5,
            max=3600,
            help="Write the best segments as an MP4, or with --export and no --to, as cuts only.",
        ),
    ] = None,
    destination: Annotated[
        Path | None,
        Option("--to", metavar="PATH", help="The thumbnails' directory, or the teaser's file."),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="TIME",
            help="Use nothing before this time, such as 75, 1:15.5 or a source timecode.",
        ),
    ] = None,
    end: Annotated[
        str | None, Option("--until", metavar="TIME", help="Use nothing after this time.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="A-B", help="A time range to exclude. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="A-B", help="A time range that must be used. Repeatable.")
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
    """Pick thumbnails, or make a teaser.

    \b
    Examples:
      memorability pick advert.mp4 --thumbnails 3
      memorability pick talk.mp4 --teaser 20 -o teaser.mp4 --export teaser.xml
    """
    if (thumbnail_count is None) == (teaser_duration_s is None):
        raise UsageError("Give either --thumbnails N or --teaser SECONDS.")

    output, exports = route_export_output(output, exports)
    output, destination = route_media_output(output, destination, format)
    format = choose_format(format, output)
    renders_teaser = destination is not None or not exports
    media_paths = []
    if thumbnail_count:
        media_paths = get_thumbnail_paths(video, thumbnail_count, destination)
    elif renders_teaser:
        media_paths = [get_teaser_path(video, destination)]
    check_command_outputs(
        [output, *media_paths], inputs=[video], models=[model], weights=weights, exports=exports
    )
    check_export_limits(video, exports, is_whole_video=bool(thumbnail_count))

    shared_arguments: dict[str, Any] = {
        "start": start,
        "end": end,
        "exclude": exclude or (),
        "keep": keep or (),
        "aspect": aspect,
        "graphics": graphics,
        "model": model,
        "device": device,
        "weights": weights,
        "jobs": jobs,
        "cache": not no_cache,
    }
    picks: memorability.Thumbnails | memorability.Teaser
    if thumbnail_count:
        picks = memorability.thumbnails(video, thumbnail_count, destination, **shared_arguments)
        logger.info("See them all in %s.", picks.contact_sheet)
    else:
        assert teaser_duration_s is not None
        picks = memorability.teaser(
            video, teaser_duration_s, destination, render=renders_teaser, **shared_arguments
        )
        if picks.path:
            logger.info("Wrote %.1f s to %s.", picks.duration_s, picks.path)
        elif aspect:
            logger.warning("An export has no crop. To render --aspect %s, give --to.", aspect)

    picks.save(output, format)
    picks.export(*exports)
