"""The low-level image features of the AREA66 paper. Each extractor returns one row per image."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from memorability.features.extractor import Vectors
from memorability.inference.runtime import Runtime
from memorability.media.conversion.images import scale_size

# Images are resized to the area of this square, so that no feature depends on the resolution.
_STANDARD_SIZE_PX = 320
_HSV_BIN_COUNTS = (8, 4, 4)
_COLOURFULNESS_MEAN_WEIGHT = 0.3  # from Hasler and Süsstrunk
_MIN_FACE_SIZE_PX = 24
_FACE_SCALE_FACTOR = 1.2  # between successive sizes of the search window
_SALIENCY_SIZE_PX = 64
_SALIENCY_BIN_COUNT = 32
_SPECTRUM_FILTER_SIZE = 3
_SALIENCY_BLUR_SIGMA_PX = 2.5


def extract_colour_histograms(images: Sequence[Image.Image], _: Runtime) -> Vectors:
    return _measure_images(images, _compute_hsv_histogram)


def extract_colourfulness(images: Sequence[Image.Image], _: Runtime) -> Vectors:
    return _measure_images(images, _compute_colourfulness)


def extract_sharpness(images: Sequence[Image.Image], _: Runtime) -> Vectors:
    return _measure_images(images, compute_sharpness)


def extract_face_counts(images: Sequence[Image.Image], _: Runtime) -> Vectors:
    return _measure_images(images, _count_frontal_faces)


def extract_saliency_histograms(images: Sequence[Image.Image], _: Runtime) -> Vectors:
    return _measure_images(images, _compute_saliency_histogram)


def compute_sharpness(image: Image.Image) -> float:
    """Return the variance of the Laplacian (Pech-Pacheco), which is low for a blurred image."""
    grey = np.pad(np.asarray(image.convert("L"), np.float32), 1, "edge")
    neighbour_sum = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]
    laplacian = neighbour_sum - 4 * grey[1:-1, 1:-1]
    return float(laplacian.var())


def compute_saliency_map(image: Image.Image) -> np.ndarray:
    """Return Hou and Zhang's spectral residual saliency, scaled to a maximum of 1."""
    from scipy.ndimage import gaussian_filter, uniform_filter  # requires the train extra

    grey = image.convert("L").resize((_SALIENCY_SIZE_PX, _SALIENCY_SIZE_PX))
    spectrum = np.fft.fft2(np.asarray(grey))
    log_amplitude = np.log1p(np.abs(spectrum))
    residual = log_amplitude - uniform_filter(log_amplitude, _SPECTRUM_FILTER_SIZE, mode="wrap")

    reconstruction = np.fft.ifft2(np.exp(residual + 1j * np.angle(spectrum)))
    saliency = gaussian_filter(np.abs(reconstruction) ** 2, _SALIENCY_BLUR_SIGMA_PX)
    return np.asarray(saliency / saliency.max())


def _measure_images(
    images: Sequence[Image.Image], measure_image: Callable[[Image.Image], ArrayLike]
) -> Vectors:
    rows = [np.atleast_1d(measure_image(_resize_to_standard_area(image))) for image in images]
    return np.array(rows, np.float32)


def _resize_to_standard_area(image: Image.Image) -> Image.Image:
    scale = _STANDARD_SIZE_PX / (image.width * image.height) ** 0.5
    return image.resize(scale_size(image.width, image.height, scale))


def _compute_hsv_histogram(image: Image.Image) -> np.ndarray:
    """Return the fraction of pixels in each joint bin of hue, saturation and value."""
    pixels = np.asarray(image.convert("HSV")).reshape(-1, 3)
    bin_widths = 256 // np.array(_HSV_BIN_COUNTS)
    channel_bins = pixels // bin_widths
    joint_bins = np.ravel_multi_index(tuple(channel_bins.T), _HSV_BIN_COUNTS)
    return np.bincount(joint_bins, minlength=math.prod(_HSV_BIN_COUNTS)) / len(joint_bins)


def _compute_colourfulness(image: Image.Image) -> float:
    """Return Hasler and Süsstrunk's measure."""
    red, green, blue = np.asarray(image, np.float32).transpose(2, 0, 1)
    red_green = red - green
    yellow_blue = (red + green) / 2 - blue

    chroma_sd = np.hypot(red_green.std(), yellow_blue.std())
    chroma_mean = np.hypot(red_green.mean(), yellow_blue.mean())
    return float(chroma_sd + _COLOURFULNESS_MEAN_WEIGHT * chroma_mean)


def _count_frontal_faces(image: Image.Image) -> int:
    max_size_px = min(image.size)
    faces = _load_face_cascade().detect_multi_scale(
        np.asarray(image.convert("L")),
        scale_factor=_FACE_SCALE_FACTOR,
        step_ratio=1,
        min_size=(_MIN_FACE_SIZE_PX, _MIN_FACE_SIZE_PX),
        max_size=(max_size_px, max_size_px),
    )
    return len(faces)


@cache
def _load_face_cascade() -> Any:
    from skimage import data, feature  # requires the train extra

    return feature.Cascade(data.lbp_frontal_face_cascade_filename())


def _compute_saliency_histogram(image: Image.Image) -> np.ndarray:
    """Return the fraction of pixels at each level of saliency."""
    saliency = compute_saliency_map(image)
    counts, _ = np.histogram(saliency, bins=_SALIENCY_BIN_COUNT, range=(0, 1))
    return np.asarray(counts / saliency.size)
