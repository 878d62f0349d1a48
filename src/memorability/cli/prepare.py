"""The `prepare` command."""

from typing import Annotated

from typer import Option

import memorability
from memorability.cli import options
from memorability.progress import logger


def prepare(
    model_names: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="NAME|DIR",
            help="default, large, or a directory that `train` wrote. Repeatable.",
        ),
    ] = None,
    captions: Annotated[
        bool,
        Option("--captions", help="Include the caption encoders: 1.1 GB for the default model."),
    ] = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Download and build the encoders, for offline use.

    \b
    Example:
      memorability prepare --captions
    """
    for model_name in model_names or ["default"]:
        model = memorability.load_model(model_name)
        modalities = memorability.prepare(model, captions=captions, device=device, weights=weights)

        logger.info("%s is ready for %s.", model.label, " and ".join(modalities))
        if "captions" not in modalities and model.manifest.list_extractors("captions"):
            logger.info("To score captions offline too, add --captions.")
