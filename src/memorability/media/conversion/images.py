"""Standard image sizes, and small operations on PIL images."""

import io

from PIL import Image

WORKING_SIDE_PX = 320  # the short side of the images that extractors receive
PROXY_SIZE = (64, 36)  # for shot detection

_BACKGROUND_COLOUR = (128, 128, 128)  # grey, so that both black and white artwork stay visible
_PREVIEW_JPEG_QUALITY = 72


def compute_working_size(width: float, height: float) -> tuple[int, int]:
    """Scale the size down, if needed, so that its short side is `WORKING_SIDE_PX`."""
    scale = min(1.0, WORKING_SIDE_PX / min(width, height))
    return scale_size(width, height, scale)


def scale_size(width: float, height: float, scale: float) -> tuple[int, int]:
    return max(1, round(width * scale)), max(1, round(height * scale))


def flatten_alpha(image: Image.Image) -> Image.Image:
    """Convert `image` to RGB, compositing any transparency over a grey background."""
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    foreground = image.convert("RGBA")
    background = Image.new("RGB", image.size, _BACKGROUND_COLOUR)
    background.paste(foreground, mask=foreground)
    return background


def encode_preview_jpeg(image: Image.Image, side_px: int) -> bytes:
    """Encode a copy of `image` for a web page, with neither side longer than `side_px`."""
    preview = image.copy()
    preview.thumbnail((side_px, side_px))
    buffer = io.BytesIO()
    preview.save(buffer, "JPEG", quality=_PREVIEW_JPEG_QUALITY)
    return buffer.getvalue()
