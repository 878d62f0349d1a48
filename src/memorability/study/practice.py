"""Drawing the items of the practice round, which resemble none of a user's."""

from fractions import Fraction
from pathlib import Path

from PIL import Image, ImageDraw

from memorability.editing.selection.clip_encoder import open_clip_encoder
from memorability.study.manifest import PRACTICE_DIRECTORY_NAME

_SIZE = (480, 270)
_FRAME_RATE = Fraction(25)
_RADIUS_PX = 85
_DRIFT_PX = 80
_CIRCLE_SIDE_COUNT = 96
# They differ in shape as well as colour: the number of sides, the fill and the background.
_SHAPES = (
    (_CIRCLE_SIDE_COUNT, "#ff8c42", "#4b2e83"),
    (3, "#ffd23f", "#14213d"),
    (4, "#1b6ca8", "#e8f6ef"),
    (6, "#ffffff", "#2a7f62"),
)


def write_practice_items(directory: Path, clip_seconds: float | None) -> list[str]:
    """Write clips, or pictures if `clip_seconds` is None. Return their paths in `directory`."""
    (directory / PRACTICE_DIRECTORY_NAME).mkdir()
    paths = []
    for index, shape in enumerate(_SHAPES):
        path = f"{PRACTICE_DIRECTORY_NAME}/{index}.{'mp4' if clip_seconds else 'jpg'}"
        paths.append(path)
        if not clip_seconds:
            _draw_shape(*shape, offset_px=0).save(directory / path, quality=90)
            continue

        frame_count = max(1, int(clip_seconds * _FRAME_RATE))
        with open_clip_encoder(directory / path, _FRAME_RATE, _SIZE, has_audio=False) as encoder:
            for frame_index in range(frame_count):
                offset_px = _DRIFT_PX * (frame_index / frame_count - 0.5)
                encoder.write_image(_draw_shape(*shape, offset_px=offset_px))
    return paths


def _draw_shape(side_count: int, fill: str, background: str, *, offset_px: float) -> Image.Image:
    """Draw at twice the size and reduce, because Pillow does not smooth a polygon's edges."""
    width, height = _SIZE
    image = Image.new("RGB", (2 * width, 2 * height), background)
    circle = (width + 2 * offset_px, height, 2 * _RADIUS_PX)
    ImageDraw.Draw(image).regular_polygon(circle, side_count, fill=fill)
    return image.reduce(2)
