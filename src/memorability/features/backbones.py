"""Frame features from pretrained torch networks."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file

from memorability.features.extractor import Vectors
from memorability.features.pretrained_weights import EFFICIENTNET, RESNET, XCLIP
from memorability.features.weights import Weights
from memorability.inference.runtime import Runtime

# Takes the weights directory, if any.
type _NetworkLoader = Callable[[str | None], Any]
# Takes the network, the images and the torch device.
type _ForwardPass = Callable[[Any, Sequence[Image.Image], str], torch.Tensor]

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
_RESNET_SIZE_PX = 224
_EFFICIENTNET_SIZE_PX = 288
_XCLIP_SIZE_PX = 224
_XCLIP_FRAME_COUNT = 8
_XCLIP_EMBEDDING_SIZE = 512


def embed_with_resnet50(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    """Return the pooled features of each image."""
    forward = partial(_forward_backbone, size_px=_RESNET_SIZE_PX)
    return _run_network(_load_resnet50, forward, images, runtime)


def embed_with_efficientnet(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    """Return the pooled features of each image."""
    forward = partial(_forward_backbone, size_px=_EFFICIENTNET_SIZE_PX)
    return _run_network(_load_efficientnet, forward, images, runtime)


def embed_with_xclip(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    """Return one unit vector for all the frames, or zeros for a still image."""
    return _run_network(_load_xclip, _forward_xclip, images, runtime)


def _run_network(
    load_network: _NetworkLoader,
    forward: _ForwardPass,
    images: Sequence[Image.Image],
    runtime: Runtime,
) -> Vectors:
    device = "cuda" if runtime.uses_gpu and torch.backends.cuda.is_built() else "cpu"
    network = _load_on_device(load_network, device, runtime.weights_directory)
    if not images:
        return np.empty(0)

    # The thread count is global, so restore the calling program's value.
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(runtime.thread_count)
    try:
        with torch.inference_mode():
            return forward(network, images, device).cpu().numpy()
    finally:
        torch.set_num_threads(previous_thread_count)


@cache
def _load_on_device(
    load_network: _NetworkLoader, device: str, weights_directory: str | None
) -> Any:
    return load_network(weights_directory).eval().to(device)


def _load_resnet50(weights_directory: str | None) -> Any:
    return _load_timm_backbone("resnet50", RESNET, weights_directory)


def _load_efficientnet(weights_directory: str | None) -> Any:
    return _load_timm_backbone("efficientnet_b3", EFFICIENTNET, weights_directory)


def _load_timm_backbone(architecture: str, weights: Weights, weights_directory: str | None) -> Any:
    import timm  # takes seconds to import

    network: Any = timm.create_model(architecture)
    network.load_state_dict(load_file(weights.fetch_tensors(weights_directory)))
    network.reset_classifier(num_classes=0)
    return network.to(memory_format=torch.channels_last)


def _load_xclip(weights_directory: str | None) -> Any:
    import transformers  # takes seconds to import

    # Its progress bar also creates a semaphore, which a worker that is stopped would leak.
    transformers.logging.disable_progress_bar()
    return transformers.AutoModel.from_pretrained(XCLIP.fetch_snapshot(weights_directory))


def _forward_backbone(
    network: Any, images: Sequence[Image.Image], device: str, *, size_px: int
) -> torch.Tensor:
    features: torch.Tensor = network(_preprocess_images(images, size_px, device))
    return features


def _forward_xclip(network: Any, images: Sequence[Image.Image], device: str) -> torch.Tensor:
    if len(images) == 1:  # a still image has no motion
        return torch.zeros(1, _XCLIP_EMBEDDING_SIZE)

    frames = [
        images[index * len(images) // _XCLIP_FRAME_COUNT] for index in range(_XCLIP_FRAME_COUNT)
    ]
    pixels = _preprocess_images(frames, _XCLIP_SIZE_PX, device)
    frame_embeddings = network.visual_projection(network.vision_model(pixels).pooler_output)
    # `mit` is the multi-frame integration transformer.
    video_embedding = network.mit(frame_embeddings[None]).pooler_output
    return torch.nn.functional.normalize(video_embedding)


def _preprocess_images(images: Sequence[Image.Image], size_px: int, device: str) -> torch.Tensor:
    """Resize to a square and normalise. A crop would omit part of what the viewers saw."""
    size = (size_px, size_px)
    pixels = np.array([image.resize(size, Image.Resampling.BICUBIC) for image in images])
    normalised = (pixels / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_STD
    return torch.from_numpy(normalised).permute(0, 3, 1, 2).to(device)
