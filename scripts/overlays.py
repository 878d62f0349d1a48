"""Random overlays and compression, which the shipped models are trained to ignore.

The order of the draws from `rng` determines the pixels, and so the trained models.
"""

import io
import textwrap

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SUBTITLE_WORDS = """I you we they it this that what why how when never always really just maybe know
think want said told going come look wait here there now today tomorrow home people time thing way
new best more is are was have don't can't will would the a of to and in for with about so but yes no
okay please thanks sorry love life world money work right good great first last every
together""".split()
# A repeated entry in these lists is drawn more often.
TEXT_COLOURS = ["white", "white", "white", "white", "yellow", "#eee", "#fd4", "#6ef", "#7f7"]
TIMECODE_PREFIXES = ["", "", "", "TC ", "TCR ", "REC ", "2019-04-27 "]

# Each range is the (low, high) of a uniform draw. Heights are fractions of the image's shorter
# side. Positions run from 0 (left or top) to 1 (right or bottom).
SUBTITLE_WORD_COUNT_RANGE = (2, 15)
SUBTITLE_HEIGHT_RANGE = (0.035, 0.09)
SUBTITLE_BOTTOM_POSITION_RANGE = (0.85, 1)
SUBTITLE_TOP_POSITION_RANGE = (0, 0.1)
SUBTITLE_BOTTOM_PROBABILITY = 0.88
SUBTITLE_UPPERCASE_PROBABILITY = 0.15
SUBTITLE_CHARACTERS_PER_EM = 1.6

TIMECODE_FIELD_LIMITS = [12, 60, 60, 25]
TIMECODE_HEIGHT_RANGE = (0.035, 0.1)
TIMECODE_X_POSITIONS = [0.04, 0.5, 0.96]
TIMECODE_Y_POSITIONS = [0.04, 0.85, 0.96]

LOGO_CANVAS_WIDTH_RANGE_PX = (100, 220)
LOGO_CANVAS_HEIGHT_PX = 100
LOGO_TEXT_HEIGHT_PX = 75
LOGO_CHARACTERS = list("ABCDEFGHKMNRSTVWX12457")
LOGO_CHARACTER_COUNT_RANGE = (1, 5)
LOGO_CHARACTERS_PER_EM = 1.3
LOGO_COLOUR_PROBABILITY = 0.7
LOGO_OPACITY_RANGE = (0.5, 1.3)  # clipped to 1
LOGO_HEIGHT_RANGE = (0.07, 0.17)
LOGO_POSITIONS = [0.04, 0.96]

COMPRESSION_SCALE_RANGE = (0.35, 1.3)
JPEG_PROBABILITY = 0.3
JPEG_QUALITY_RANGE = (5, 25)
H264_QP_RANGE = (38, 52)

LABEL_STYLES = ["boxed", "plain", "outlined", "outlined"]
LABEL_FONT_SIZE_PX = 48
LABEL_PADDING_PX = (24, 20)  # added to the width and the height
LABEL_TEXT_ORIGIN_PX = (12, 4)
LABEL_BOX_ALPHA_RANGE = (130, 256)
LABEL_STROKE_RANGE_PX = (0, 3)
LABEL_OUTLINE_RANGE_PX = (2, 6)
LABEL_STRETCH_RANGE = (0.8, 1.2)


def add_subtitle(image, rng):
    word_count = rng.integers(*SUBTITLE_WORD_COUNT_RANGE)
    words = rng.choice(SUBTITLE_WORDS, word_count)
    text = " ".join(words).capitalize() + rng.choice(list(".?!, "))
    font_size = min(image.size) * rng.uniform(*SUBTITLE_HEIGHT_RANGE)
    if rng.random() < SUBTITLE_UPPERCASE_PROBABILITY:
        text = text.upper()
    line_length = int(SUBTITLE_CHARACTERS_PER_EM * image.width / font_size)

    if rng.random() < SUBTITLE_BOTTOM_PROBABILITY:
        y = rng.uniform(*SUBTITLE_BOTTOM_POSITION_RANGE)
    else:
        y = rng.uniform(*SUBTITLE_TOP_POSITION_RANGE)
    label = _draw_label(textwrap.fill(text, line_length), font_size, rng)
    return _paste_overlay(image, label, position=(0.5, y))


def add_timecode(image, rng):
    timecode = ":".join(f"{field:02}" for field in rng.integers(0, TIMECODE_FIELD_LIMITS))
    text = rng.choice(TIMECODE_PREFIXES) + timecode
    font_size = min(image.size) * rng.uniform(*TIMECODE_HEIGHT_RANGE)
    label = _draw_label(text, font_size, rng)

    x = rng.choice(TIMECODE_X_POSITIONS)
    y = rng.choice(TIMECODE_Y_POSITIONS)
    return _paste_overlay(image, label, position=(x, y))


def add_logo(image, rng):
    canvas_width = int(rng.integers(*LOGO_CANVAS_WIDTH_RANGE_PX))
    logo = Image.new("RGBA", (canvas_width, LOGO_CANVAS_HEIGHT_PX))
    _draw_logo_shape(logo, rng)
    _draw_logo_text(logo, rng)

    opacity = rng.uniform(*LOGO_OPACITY_RANGE)
    logo.putalpha(logo.getchannel("A").point(lambda alpha: min(alpha * opacity, 255)))
    scale = min(image.size) * rng.uniform(*LOGO_HEIGHT_RANGE) / logo.height
    logo = logo.resize((round(logo.width * scale), round(logo.height * scale)))
    return _paste_overlay(image, logo, position=rng.choice(LOGO_POSITIONS, size=2))


def compress_image(image, rng):
    """Rescale `image`, then encode and decode it as JPEG or H.264 at a low quality."""
    scale = rng.uniform(*COMPRESSION_SCALE_RANGE)
    even_size = [2 * round(side * scale / 2) for side in image.size]
    resized = image.resize(even_size)
    if rng.random() < JPEG_PROBABILITY:
        return _compress_as_jpeg(resized, quality=int(rng.integers(*JPEG_QUALITY_RANGE)))
    return _compress_as_h264(resized, qp=rng.integers(*H264_QP_RANGE))


AUGMENTATIONS = (add_subtitle, add_timecode, add_logo, compress_image)


def _compress_as_jpeg(image, quality):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return Image.open(buffer).convert("RGB")


def _compress_as_h264(image, qp):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = image.size
    encoder.pix_fmt = "yuv420p"
    encoder.options = {"qp": str(qp), "preset": "veryfast", "threads": "1"}
    [packet] = encoder.encode(av.VideoFrame.from_image(image)) + encoder.encode()

    decoder = av.CodecContext.create("h264", "r")
    [frame] = decoder.decode(packet) + decoder.decode()
    return frame.to_image()


def _draw_logo_shape(logo, rng):
    """Draw an ellipse, a rectangle or nothing."""
    draw = ImageDraw.Draw(logo)
    colour = tuple(rng.integers(0, 256, size=3).tolist())
    draw_functions = [draw.ellipse, draw.rectangle, None]
    draw_shape = draw_functions[rng.integers(len(draw_functions))]
    if draw_shape is None:
        return

    shape_width = rng.choice([logo.height, logo.width])
    fill = colour if rng.random() < LOGO_COLOUR_PROBABILITY else "#ccc"
    draw_shape((0, 0, shape_width - 1, logo.height - 1), fill)


def _draw_logo_text(logo, rng):
    character_count = rng.integers(*LOGO_CHARACTER_COUNT_RANGE)
    name = "".join(rng.choice(LOGO_CHARACTERS, character_count))
    text = rng.choice([name, name, name.title(), f"{name}\nTV", f"{name}\nNEWS", f"{name}\nHD"])

    line_count = len(text.splitlines())
    font_size = min(
        LOGO_TEXT_HEIGHT_PX / line_count, LOGO_CHARACTERS_PER_EM * logo.width / len(name)
    )
    ImageDraw.Draw(logo).text(
        (logo.width / 2, logo.height / 2),
        text,
        fill=rng.choice(TEXT_COLOURS),
        font=ImageFont.load_default(font_size),
        anchor="mm",
        align="center",
        stroke_width=1,
    )


def _draw_label(text, font_size, rng):
    """Draw `text` in a random style. It is drawn large and then resized, like text in a video."""
    style = LABEL_STYLES[rng.integers(len(LABEL_STYLES))]
    colour = rng.choice(TEXT_COLOURS)
    text_options = {"font": ImageFont.load_default(LABEL_FONT_SIZE_PX), "align": "center"}

    measuring_draw = ImageDraw.Draw(Image.new("L", (1, 1)))
    _, _, text_width, text_height = measuring_draw.textbbox((0, 0), text, **text_options)
    padding_x, padding_y = LABEL_PADDING_PX
    label_size = (int(text_width) + padding_x, int(text_height) + padding_y)
    box_alpha = int(rng.integers(*LABEL_BOX_ALPHA_RANGE)) if style == "boxed" else 0
    label = Image.new("RGBA", label_size, (0, 0, 0, box_alpha))

    draw = ImageDraw.Draw(label)
    stroke_width = int(rng.integers(*LABEL_STROKE_RANGE_PX))
    if style == "outlined":
        outline_width = stroke_width + int(rng.integers(*LABEL_OUTLINE_RANGE_PX))
        draw.text(LABEL_TEXT_ORIGIN_PX, text, "black", stroke_width=outline_width, **text_options)
    draw.text(LABEL_TEXT_ORIGIN_PX, text, colour, stroke_width=stroke_width, **text_options)

    scale = font_size / LABEL_FONT_SIZE_PX
    stretch = rng.uniform(*LABEL_STRETCH_RANGE)
    return label.resize((round(label.width * scale * stretch), round(label.height * scale)))


def _paste_overlay(image, overlay, position):
    """Return a copy of `image` with `overlay` at the relative (x, y) `position`."""
    free_space = np.subtract(image.size, overlay.size)
    left, top = (free_space * position).astype(int).tolist()
    result = image.copy()
    result.paste(overlay, (left, top), mask=overlay)
    return result
