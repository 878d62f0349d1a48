"""Cropping letterbox and pillarbox bars.

The helpers find horizontal bars. Vertical bars are found in the transposed image.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Grey levels of a black row. Ringing artefacts beside an edge can leave dim pixels in a bar.
_MAX_BAR_MEAN_LEVEL = 6
_MAX_BAR_PEAK_LEVEL = 48

_MIN_CONTENT_ROWS = 8
_MAX_HEIGHT_RATIO = 4  # of the image to its content

# A bar has a straight edge if most pixels of a content row near it are brighter than black.
_EDGE_ROW_INDEX = 2  # counted from the bar
_MAX_EDGE_BLACK_LEVEL = 10
_MIN_EDGE_BRIGHT_FRACTION = 0.6

# Scaling can leave a row that is part bar and part content, and so darker than the next row.
_BLENDED_ROW_BRIGHTNESS_RATIO = 0.8

type _GreyPixels = NDArray[np.uint8]


def crop_letterbox(image: Image.Image) -> Image.Image:
    """Crop letterbox and pillarbox bars, but not a night sky or a dark slide's background."""
    grey = np.asarray(image.convert("L"))
    content_rows = _find_content_rows(grey)
    content_columns = _find_content_rows(grey.T)

    top, bottom = _measure_bars(grey[:, content_columns], content_rows)
    left, right = _measure_bars(grey[content_rows].T, content_columns)
    if not (top or bottom or left or right):
        return image
    return image.crop((left, top, image.width - right, image.height - bottom))


def _find_content_rows(grey: _GreyPixels) -> slice:
    """Return the rows between the black ones at each end, or all rows if all are black."""
    all_rows = slice(0, len(grey))
    if _flag_content_rows(grey[[0, -1]]).all():
        return all_rows

    row_indices = np.flatnonzero(_flag_content_rows(grey))
    if not row_indices.size:
        return all_rows
    return slice(int(row_indices[0]), int(row_indices[-1]) + 1)


def _flag_content_rows(rows: _GreyPixels) -> NDArray[np.bool_]:
    has_bright_mean = rows.mean(axis=1) > _MAX_BAR_MEAN_LEVEL
    has_bright_pixel = rows.max(axis=1) > _MAX_BAR_PEAK_LEVEL
    return np.asarray(has_bright_mean | has_bright_pixel)


def _measure_bars(grey: _GreyPixels, content_rows: slice) -> tuple[int, int]:
    """Return the heights of the top and bottom bars.

    Black rows count as bars only if both ends have some, and at least one has a straight edge.
    """
    content = grey[content_rows]
    top_height = content_rows.start
    bottom_height = len(grey) - content_rows.stop
    min_content_rows = max(_MIN_CONTENT_ROWS, len(grey) // _MAX_HEIGHT_RATIO)
    if not (top_height and bottom_height) or len(content) < min_content_rows:
        return 0, 0

    flipped_content = content[::-1]
    if _is_first_row_blended(content):
        top_height += 1
    if _is_first_row_blended(flipped_content):
        bottom_height += 1

    is_top_straight = _has_straight_top_edge(content)
    is_bottom_straight = _has_straight_top_edge(flipped_content)
    if is_top_straight and is_bottom_straight:
        return top_height, bottom_height
    if is_top_straight or is_bottom_straight:
        bar_height = min(top_height, bottom_height)
        return bar_height, bar_height
    return 0, 0


def _has_straight_top_edge(content: _GreyPixels) -> bool:
    bright_fraction = (content[_EDGE_ROW_INDEX] > _MAX_EDGE_BLACK_LEVEL).mean()
    return bool(bright_fraction > _MIN_EDGE_BRIGHT_FRACTION)


def _is_first_row_blended(content: _GreyPixels) -> bool:
    first_row, second_row = content[:2]
    return bool(first_row.mean() < _BLENDED_ROW_BRIGHTNESS_RATIO * second_row.mean())
