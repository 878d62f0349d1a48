"""Zero-shot features: the SigLIP similarity of a frame or caption to fixed phrases."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from memorability.features.extractor import Vectors
from memorability.features.phrases import load_phrases
from memorability.features.siglip import embed_captions, embed_images
from memorability.inference.runtime import Runtime


def score_aesthetics(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    """Return, for each quality, the similarity to its "good" phrase minus that to its "bad" one."""
    directions = load_phrases("good").vectors - load_phrases("bad").vectors
    return np.asarray(embed_images(images, runtime) @ directions.T)


def score_locations_and_emotions(captions: Sequence[str], runtime: Runtime) -> Vectors:
    """Return the similarity to each location and then each emotion, centred within each group."""
    caption_vectors = embed_captions(captions, runtime)
    column_blocks = []
    for group in ("locations", "emotions"):
        similarities = caption_vectors @ load_phrases(group).vectors.T
        column_blocks.append(similarities - similarities.mean(axis=1, keepdims=True))
    return np.hstack(column_blocks)
