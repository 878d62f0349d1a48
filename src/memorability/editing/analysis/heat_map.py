"""Heat maps: the effect of each region of a frame on its score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memorability.editing.analysis.lettering import (
    add_neighbours,
    create_patch_weights,
    detect_lettering,
)
from memorability.features import siglip
from memorability.features.extract import extract_frame_features
from memorability.features.extractor import SIGLIP_SPACE, Features, Vectors, find_extractor_in_space
from memorability.inference.runtime import Runtime
from memorability.media.base import Frame
from memorability.model.interval import Scores
from memorability.model.model import Model
from memorability.model.score_fields import create_missing_input_error

_ATTENTION_BOOST = 8  # the extra attention weight at the centre of a region
# SigLIP stores global information in these patches, and in flat patches such as sky.
_REGISTER_PATCH_INDICES = [1, 11, 13, 28, 41, 55, 153, 167]
_FLAT_PATCH_SD = 5  # in levels of 255
_CHANNEL_COUNT = 3

_OCCLUSION_GRID_SIZE = 6  # cells on each side of the frame
_OCCLUDER_SIZE = 2  # cells on each side of one occluded region
_OPAQUE = 255


class FrameEncoding(NamedTuple):
    """A frame, and its SigLIP vectors from one pass on the full patch grid."""

    image: Image.Image
    vector: Vectors  # of the whole frame
    region_vectors: Vectors  # of the whole frame, with more attention to each region in turn
    patch_vectors: Vectors  # of each patch alone


def encode_frame(
    image: Image.Image, runtime: Runtime, *, with_regions: bool = True
) -> FrameEncoding:
    """Encode `image`. Only a heat map needs `region_vectors`, which take a fifth of the time."""
    region_weights = create_region_weights(image)
    if not with_regions:
        region_weights = region_weights[:1]
    weights = np.vstack([region_weights, create_patch_weights()])
    vectors = siglip.embed_regions(image, weights, runtime)
    region_vectors, patch_vectors = np.split(vectors[1:], [len(region_weights) - 1])
    return FrameEncoding(image, vectors[0], region_vectors, patch_vectors)


def compute_heat_map(model: Model, frame: FrameEncoding, runtime: Runtime) -> Scores:
    """Measure the change in score when SigLIP's pooling attends more to each region of `frame`.

    SigLIP reads text, so a watermark would be scored by the meaning of its words. Patches with
    overlaid lettering therefore get no extra attention, which takes a second encoder pass.

    For a model without SigLIP features, regions are occluded instead.
    """
    extractor_name = find_extractor_in_space(model.manifest.extractors, SIGLIP_SPACE)
    if not extractor_name:
        return _compute_occlusion_effects(model, frame.image, runtime)

    region_vectors = frame.region_vectors
    has_lettering = detect_lettering(frame.patch_vectors) & ~_find_global_patches(frame.image)
    if has_lettering.any():
        weights = create_region_weights(frame.image)[1:]
        weights[:, add_neighbours(has_lettering)] = 1
        region_vectors = siglip.embed_regions(frame.image, weights, runtime)

    baseline, *region_scores = predict_with_vectors(
        model, frame.image, runtime, extractor_name, [frame.vector, *region_vectors]
    )
    return np.asarray(np.reshape(region_scores, (siglip.FULL_GRID_SIZE, -1)) - baseline)


def create_region_weights(image: Image.Image) -> np.ndarray:
    """Return rows of attention weights: a uniform row, then one that emphasises each patch."""
    patch_count = siglip.FULL_GRID_SIZE**2
    rows, columns = np.divmod(np.arange(patch_count), siglip.FULL_GRID_SIZE)
    squared_distances = (rows[:, None] - rows) ** 2 + (columns[:, None] - columns) ** 2
    gaussians = np.exp(-squared_distances / 2)
    gaussians[:, _find_global_patches(image)] = 0

    emphasis = np.vstack([np.zeros(patch_count), gaussians])
    return np.asarray(1 + _ATTENTION_BOOST * emphasis)


def extract_image_features(
    model: Model, image: Image.Image, runtime: Runtime, skipped_extractor: str | None = None
) -> Features:
    """Run the video extractors of `model` on `image`, except `skipped_extractor`."""
    frames_by_extractor = {
        name: [Frame(0, image)]
        for name in model.manifest.list_extractors("video")
        if name != skipped_extractor
    }
    return extract_frame_features(frames_by_extractor, runtime)


def predict_scores(model: Model, features: Sequence[Features]) -> list[float]:
    """Predict the model's primary target for each item of `features`."""
    prediction = model.predict(features, model.manifest.primary_target)
    if not prediction:
        raise create_missing_input_error(model, features[0])
    return list(prediction.scores.tolist())


def predict_with_vectors(
    model: Model,
    image: Image.Image,
    runtime: Runtime,
    extractor_name: str,
    vectors: Vectors | Sequence[Vectors],
) -> list[float]:
    """Score `image` once for each of `vectors`, which replaces the output of `extractor_name`."""
    other_features = extract_image_features(model, image, runtime, extractor_name)
    variants = [{**other_features, extractor_name: vector[None]} for vector in vectors]
    return predict_scores(model, variants)


def _find_global_patches(image: Image.Image) -> NDArray[np.bool_]:
    """Return whether each patch describes the whole frame, rather than its own pixels."""
    patches = siglip.create_image_inputs(image, siglip.FULL_GRID_SIZE)["patches"]
    channel_sds = patches.reshape(siglip.FULL_GRID_SIZE**2, -1, _CHANNEL_COUNT).std(axis=1)
    is_global = np.asarray(channel_sds.max(axis=1) < _FLAT_PATCH_SD)
    is_global[_REGISTER_PATCH_INDICES] = True
    return is_global


def _compute_occlusion_effects(model: Model, image: Image.Image, runtime: Runtime) -> Scores:
    """Return, for each grid cell, the mean drop in score over the occlusions that cover it."""
    mean_colour_image = image.resize((1, 1), Image.Resampling.BOX).resize(image.size)
    masks = _create_occlusion_masks()

    features = [extract_image_features(model, image, runtime)]
    for mask in masks:
        mask_image = Image.fromarray(mask).resize(image.size)
        occluded_image = Image.composite(mean_colour_image, image, mask_image)
        features.append(extract_image_features(model, occluded_image, runtime))

    baseline, *occluded_scores = predict_scores(model, features)
    score_drops = baseline - np.array(occluded_scores)
    return np.asarray(np.tensordot(score_drops, masks, axes=1) / masks.sum(axis=0))


def _create_occlusion_masks() -> NDArray[np.uint8]:
    """Return one mask for each position of the occluder on the grid."""
    offset_count = _OCCLUSION_GRID_SIZE - _OCCLUDER_SIZE + 1
    masks = np.zeros((offset_count**2, _OCCLUSION_GRID_SIZE, _OCCLUSION_GRID_SIZE), np.uint8)
    for mask, (top, left) in zip(masks, np.ndindex(offset_count, offset_count), strict=True):
        mask[top : top + _OCCLUDER_SIZE, left : left + _OCCLUDER_SIZE] = _OPAQUE
    return masks
