"""`prepare`: downloading and building a model's encoders ahead of use."""

from typing import Any

from PIL import Image

from memorability.config import Config, Device
from memorability.execution.cores import count_usable_cores
from memorability.features.extractor import Modality, get_extractor
from memorability.model.persistence import ModelLike
from memorability.scoring.task import ScoringTask
from memorability.storage.paths import StrPath


def prepare(
    model: ModelLike = None,
    *,
    captions: bool = False,
    device: Device = "auto",
    weights: StrPath | None = None,
) -> list[str]:
    """Download, build and verify a model's encoders, so that later calls work offline.

    Args:
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        captions: Also prepare the caption encoders: 1.1 GB more for the shipped models.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.

    Returns:
        The inputs that are now ready: "video", "captions" or both.

    Raises:
        ModelError: The weights cannot be downloaded, or the cache cannot be written.

    Example:
        >>> memorability.prepare()
        ['video']
    """
    config = Config(device=device, weights=weights)
    task = ScoringTask.from_model(model, config)
    manifest = task.model.manifest

    sample_inputs: dict[Modality, Any] = {"video": Image.radial_gradient("L").convert("RGB")}
    if captions or not manifest.list_extractors("video"):
        sample_inputs["captions"] = "a dog on a beach"

    for modality, sample_input in sample_inputs.items():
        for name in task.list_extractors(modality):
            extractor = get_extractor(name)
            extractor([sample_input], task.create_runtime(count_usable_cores()))
    return [modality for modality in sample_inputs if manifest.list_extractors(modality)]
