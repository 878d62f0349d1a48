"""Measuring how alike two frames or clips look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.features.extractor import Vectors

# A similarity is the cosine of two SigLIP vectors, plus up to _LAYOUT_BONUS if the pixels match.
# Different shots of one advert reach 0.88, and nine in ten pairs of frames of one shot exceed 0.89.
SIMILAR_TAKE = 0.89
NEAR_DUPLICATE = 0.95
_LAYOUT_BONUS = 0.08  # at a correlation of 1, as in two takes from one camera position
_MIN_LAYOUT_CORRELATION = 0.5
_EPSILON = 1e-6


class Appearance(NamedTuple):
    """What frames are compared by: two unit vectors."""

    embedding: Vectors
    layout: Vectors

    @classmethod
    def from_frame(cls, embedding: Vectors, grayscale_proxy: NDArray[np.uint8]) -> Appearance:
        pixels = grayscale_proxy[::2, ::2].ravel().astype(np.float32)
        return cls(_normalize(embedding.astype(np.float32)), _normalize(pixels - pixels.mean()))


def stack_appearances(appearances: Sequence[Appearance]) -> Appearance:
    return Appearance(
        embedding=np.array([appearance.embedding for appearance in appearances]),
        layout=np.array([appearance.layout for appearance in appearances]),
    )


def compare_appearances(appearances: Appearance, index: int) -> tuple[Vectors, Vectors]:
    """Return the cosine and the similarity of each of the stacked `appearances` to one of them."""
    cosines = appearances.embedding @ appearances.embedding[index]
    correlations = appearances.layout @ appearances.layout[index]
    bonuses = np.interp(correlations, (_MIN_LAYOUT_CORRELATION, 1), (0, _LAYOUT_BONUS))
    return cosines, cosines + bonuses


def _normalize(vector: Vectors) -> Vectors:
    return np.asarray(vector / (np.linalg.norm(vector) + _EPSILON))
