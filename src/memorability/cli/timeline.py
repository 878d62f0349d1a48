"""The `timeline` command."""

import memorability
from memorability.cli import options
from memorability.cli.output_checks import check_command_outputs, check_export_limits
from memorability.cli.output_routing import route_export_output
from memorability.cli.terminal_tables import format_timeline
from memorability.progress import logger
from memorability.tables.formats import choose_format
from memorability.tables.write import write_rows


def timeline(
    video: options.Video,
    exports: options.Exports = None,
    lag: options.Lag = None,
    model: options.ModelOption = None,
    format: options.FormatOption = None,
    output: options.Output = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Score each shot of a video, to find its weak sections.

    \b
    Example:
      memorability timeline talk.mp4 --export talk.fcpxml
    """
    output, exports = route_export_output(output, exports)
    format = choose_format(format, output)
    check_command_outputs(
        [output], inputs=[video], models=[model], weights=weights, exports=exports
    )
    check_export_limits(video, exports, is_whole_video=True)

    windows = memorability.timeline(
        video, lag=lag, model=model, device=device, weights=weights, jobs=jobs, cache=not no_cache
    )

    write_rows(windows, windows.columns, format, output, format_timeline)
    if output or format != "table":
        logger.info("%s", windows.verdict)
    windows.export(*exports)  # last, because an EDL can be refused for having too many shots
