"""Drawing thumbnails in a grid, each labelled with its rank, time and score."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from PIL import Image, ImageDraw, ImageFont, ImageOps

from memorability.timecode import format_time

_MAX_TILE_SIZE = (400, 400)
_MIN_COLUMN_COUNT = 3
_MARGIN_PX = 12
_LABEL_HEIGHT_PX = 32
_LABEL_OFFSET_PX = 6  # below its tile
_FONT_SIZE_PX = 17


class Tile(NamedTuple):
    image: Image.Image
    time_s: float
    score: float

    @classmethod
    def from_full_size_image(cls, image: Image.Image, time_s: float, score: float) -> Self:
        return cls(ImageOps.contain(image, _MAX_TILE_SIZE), time_s, score)


def draw_contact_sheet(tiles: Sequence[Tile]) -> Image.Image:
    """Draw `tiles`, which are in rank order, row by row."""
    square_column_count = math.ceil(math.sqrt(len(tiles)))
    column_count = min(len(tiles), max(_MIN_COLUMN_COUNT, square_column_count))
    row_count = math.ceil(len(tiles) / column_count)
    cell_width = max(tile.image.width for tile in tiles) + _MARGIN_PX
    cell_height = max(tile.image.height for tile in tiles) + _LABEL_HEIGHT_PX + _MARGIN_PX

    sheet_size = (column_count * cell_width + _MARGIN_PX, row_count * cell_height + _MARGIN_PX)
    sheet = Image.new("RGB", sheet_size, "white")
    draw = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(_FONT_SIZE_PX)

    for index, tile in enumerate(tiles):
        row, column = divmod(index, column_count)
        x = _MARGIN_PX + column * cell_width
        y = _MARGIN_PX + row * cell_height
        sheet.paste(tile.image, (x, y))
        label = f"{index + 1}.  {format_time(tile.time_s)}   score {tile.score:.2f}"
        draw.text((x, y + tile.image.height + _LABEL_OFFSET_PX), label, fill="black", font=font)
    return sheet
