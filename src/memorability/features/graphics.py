"""Distinguishing graphics from footage by their SigLIP vectors."""

import numpy as np
from PIL import Image

from memorability.features.extractor import Vectors
from memorability.features.phrases import load_phrases

# How far the cosine of the best "graphic" phrase must exceed that of the best "footage" phrase.
_MIN_MARGIN = 0.004
_MIN_MARGIN_WITH_PLAIN_BACKGROUND = -0.008

_THUMBNAIL_SIZE = (96, 54)
_MIN_FLAT_FRACTION = 0.7  # of pixels that equal their horizontal neighbour
_MIN_CONTRAST = 80  # grey levels; a dim photo is also flat, but has no contrast


def is_graphic(vector: Vectors, image: Image.Image) -> bool:
    """Return whether a frame is a title card, slate, countdown, slide, screenshot or chart."""
    graphic_similarity = (load_phrases("graphic").vectors @ vector).max()
    footage_similarity = (load_phrases("footage").vectors @ vector).max()
    margin = graphic_similarity - footage_similarity
    if margin > _MIN_MARGIN:
        return True
    return bool(margin > _MIN_MARGIN_WITH_PLAIN_BACKGROUND) and _has_plain_background(image)


def _has_plain_background(image: Image.Image) -> bool:
    """Return whether `image` is mostly one flat colour, with strong contrast elsewhere."""
    thumbnail = image.convert("L").resize(_THUMBNAIL_SIZE, Image.Resampling.BOX)
    grey = np.asarray(thumbnail, np.int16)
    flat_fraction = (np.diff(grey, axis=1) == 0).mean()
    return bool(flat_fraction > _MIN_FLAT_FRACTION and np.ptp(grey) > _MIN_CONTRAST)
