"""Locating the subject of a frame."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from memorability.editing.analysis.heat_map import create_region_weights
from memorability.features import siglip
from memorability.features.extractor import Vectors
from memorability.features.phrases import load_phrases
from memorability.inference.runtime import Runtime
from memorability.model.interval import Scores

_EPSILON = 1e-12  # gives uniform weights if no region has a subject


class SubjectMap(NamedTuple):
    weights: Scores  # a square grid over the frame, which sums to 1
    frame_embedding: Vectors


def compute_subject_map(image: Image.Image, runtime: Runtime) -> SubjectMap:
    """Estimate the fraction of the subject that is in each region of `image`.

    A region contains the subject if attending to it moves the frame's embedding towards a phrase
    for a subject, and away from the phrases for backgrounds.
    """
    embeddings = siglip.embed_regions(image, create_region_weights(image), runtime)
    frame_embedding = embeddings[0]
    region_shifts = embeddings[1:] - frame_embedding

    _, subject_embeddings = load_phrases("subjects")
    _, background_embeddings = load_phrases("backgrounds")
    subject_directions = subject_embeddings - background_embeddings.mean(axis=0)
    similarity_gains = region_shifts @ subject_directions.T

    saliency = np.linalg.norm(region_shifts, axis=1) * similarity_gains.max(axis=1).clip(0)
    weights = saliency**2 + _EPSILON
    weights = weights / weights.sum()
    return SubjectMap(weights.reshape(siglip.FULL_GRID_SIZE, -1), frame_embedding)
