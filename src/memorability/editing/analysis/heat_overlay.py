"""Drawing a heat map over its frame."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from memorability.model.interval import Scores

SATURATION_EFFECT = 0.04  # the effect that is drawn in full colour, the same on every heat map
_POSITIVE_RGB = (255, 96, 32)
_NEGATIVE_RGB = (32, 128, 255)
_MAX_OPACITY = 0.75

_LEGEND_HEIGHT_PX = 30
_MIN_LEGEND_WIDTH_PX = 300
_LEGEND_BACKGROUND = "#202020"
_COLOUR_BAR_WIDTH_PX = 100
_COLOUR_BAR_HEIGHT_PX = 10
_COLOUR_BAR_STEPS = 64
_LABEL_GAP_PX = 8
_FONT_SIZE_PX = 13


def draw_heat_overlay(image: Image.Image, heat: Scores) -> Image.Image:
    """Return `image` in grey, tinted orange where `heat` is positive and blue where negative."""
    grid = Image.fromarray((heat / SATURATION_EFFECT).astype(np.float32))
    intensity = np.asarray(grid.resize(image.size, Image.Resampling.BICUBIC))[..., None]
    luma = np.asarray(image.convert("L"))[..., None]

    opacity = _MAX_OPACITY * np.abs(intensity).clip(0, 1)
    tint = np.where(intensity > 0, _POSITIVE_RGB, _NEGATIVE_RGB)
    blended = luma * (1 - opacity) + tint * opacity
    return Image.fromarray(blended.astype(np.uint8))


def add_legend(image: Image.Image) -> Image.Image:
    """Return `image` with a labelled colour bar below it."""
    width = max(image.width, _MIN_LEGEND_WIDTH_PX)
    canvas = Image.new("RGB", (width, image.height + _LEGEND_HEIGHT_PX), _LEGEND_BACKGROUND)
    canvas.paste(image, ((width - image.width) // 2, 0))

    bar_left = width // 2 - _COLOUR_BAR_WIDTH_PX // 2
    bar_right = bar_left + _COLOUR_BAR_WIDTH_PX
    centre_y = image.height + _LEGEND_HEIGHT_PX // 2
    canvas.paste(_draw_colour_bar(), (bar_left, centre_y - _COLOUR_BAR_HEIGHT_PX // 2))

    draw = ImageDraw.Draw(canvas)
    font = ImageFont.load_default(_FONT_SIZE_PX)
    left_label = f"lowers {SATURATION_EFFECT:g}"
    right_label = f"raises {SATURATION_EFFECT:g}"
    draw.text((bar_left - _LABEL_GAP_PX, centre_y), left_label, "white", font, anchor="rm")
    draw.text((bar_right + _LABEL_GAP_PX, centre_y), right_label, "white", font, anchor="lm")
    return canvas


def _draw_colour_bar() -> Image.Image:
    background = Image.new("RGB", (_COLOUR_BAR_WIDTH_PX, _COLOUR_BAR_HEIGHT_PX), "grey")
    effects = np.linspace(-SATURATION_EFFECT, SATURATION_EFFECT, _COLOUR_BAR_STEPS)
    return draw_heat_overlay(background, effects[None])
