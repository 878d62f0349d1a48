"""Drawing random title cards, slates, slides, charts and screenshots.

Each generator takes a NumPy `rng`. Its image depends on the order of the random draws.
"""

import io
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

_WIDTH = 640
_HEIGHT = 360
_CENTRE_X = _WIDTH // 2
_CENTRE_Y = _HEIGHT // 2
_BLACK = (0, 0, 0)
_WHITE = (255, 255, 255)
_MAX_DARK_BACKGROUND_LEVEL = 150

# Pillow's text anchors, all vertically centred.
_ALIGN_LEFT = "lm"
_ALIGN_CENTRE = "mm"
_ALIGN_RIGHT = "rm"

_FONT_PATHS = sorted(
    path
    for path in Path(matplotlib.get_data_path(), "fonts", "ttf").glob("*.ttf")
    if path.name.startswith(("DejaV", "STIXG")) and "Display" not in path.name
)
_WORDS = """
    TRAILCO Summit Harvest Northwind Coffee Garden Puppy Ocean Pizza Revenue Growth Roadmap
    Chapter Episode Sale Results Method Agenda Motors Bank Studio Tiger Mountain Family Summer
""".split()
_PHRASES = [
    "Go further",
    "Thank you",
    "Coming soon",
    "Visit example.org",
    "Terms and conditions apply",
    "Questions?",
    "Part two",
    "The end",
    "Buy one, get one free",
    "Three years later",
    "Subscribe now",
    "Made for every day",
]


class _Card:
    """A canvas with a random font, and a background that is flat or has a vertical gradient."""

    def __init__(self, rng, background=None):
        self._font_path = _FONT_PATHS[rng.integers(len(_FONT_PATHS))]
        background = np.array(background or _choose_background(rng))
        bottom_brightness = rng.choice([1, 1, 0.5])
        gradient = np.linspace(1, bottom_brightness, _HEIGHT)[:, None, None]
        pixels = np.ones((_HEIGHT, _WIDTH, 1)) * background * gradient

        self.image = Image.fromarray(pixels.astype(np.uint8))
        self.draw = ImageDraw.Draw(self.image)
        self.text_colour = "black" if background.mean() > _MAX_DARK_BACKGROUND_LEVEL else "white"

    def draw_text(self, position, text, font_size, anchor=_ALIGN_CENTRE):
        font = ImageFont.truetype(self._font_path, font_size)
        self.draw.text(position, text, fill=self.text_colour, font=font, anchor=anchor)


def _choose_background(rng):
    random_colour = rng.integers(0, 256, 3)
    backgrounds = [_BLACK, _WHITE, random_colour, random_colour]
    return backgrounds[rng.integers(len(backgrounds))]


def _choose_colour(rng):
    return tuple(rng.integers(30, 230, 3).tolist())


def _choose_words(rng, count):
    return " ".join(rng.choice(_WORDS, count))


def _choose_phrase(rng):
    return str(rng.choice(_PHRASES))


def draw_title(rng):
    card = _Card(rng)
    title = _choose_words(rng, count=rng.integers(1, 3))
    card.draw_text((_CENTRE_X, 165), title, font_size=rng.integers(28, 64))
    subtitle = _choose_phrase(rng)
    if rng.random() < 0.6:
        card.draw_text((_CENTRE_X, 230), subtitle, font_size=22)
    return card.image


def draw_end_card(rng):
    card = _Card(rng)
    logo_side_count = int(rng.choice([3, 4, 6, 40]))
    card.draw.regular_polygon((_CENTRE_X, 110, 60), logo_side_count, fill=_choose_colour(rng))
    card.draw_text((_CENTRE_X, 215), _choose_words(rng, count=1).upper(), font_size=48)
    card.draw_text((_CENTRE_X, 275), _choose_phrase(rng), font_size=20)
    return card.image


def draw_slide(rng, photo=None):
    card = _Card(rng)
    if rng.random() < 0.5:
        card.draw.rectangle((0, 0, _WIDTH, 70), fill=_choose_colour(rng))
    card.draw_text((35, 38), _choose_words(rng, count=2), font_size=32, anchor=_ALIGN_LEFT)
    for line_index in range(rng.integers(2, 6)):
        bullet = f"• {_choose_phrase(rng)}"
        card.draw_text((50, 115 + 44 * line_index), bullet, font_size=20, anchor=_ALIGN_LEFT)
    if photo:
        card.image.paste(photo.resize((230, 170)), (385, 110))
    return card.image


def draw_countdown(rng):
    grey_level = int(rng.integers(20, 200))
    card = _Card(rng, background=(grey_level, grey_level, grey_level))
    centre = (_CENTRE_X, _CENTRE_Y)
    crosshair = [(0, _CENTRE_Y), (_WIDTH, _CENTRE_Y), centre, (_CENTRE_X, 0), (_CENTRE_X, _HEIGHT)]

    ring_count = rng.integers(3)
    for radius in (130, 150)[:ring_count]:
        card.draw.circle(centre, radius, outline=card.text_colour, width=4)
        card.draw.line(crosshair, fill=card.text_colour, width=2)
    card.draw_text(centre, str(rng.integers(1, 10)), font_size=180)
    return card.image


def draw_slate(rng):
    card = _Card(rng)
    for line_index, label in enumerate(["CLIENT", "TITLE", "AGENCY", "DURATION", "DATE"]):
        text = f"{label}:  {_choose_words(rng, count=1)} {rng.integers(99)}"
        card.draw_text((90, 80 + 48 * line_index), text, font_size=24, anchor=_ALIGN_LEFT)
    return card.image


def draw_credits(rng):
    card = _Card(rng, background=_BLACK)
    for line_index in range(rng.integers(4, 12)):
        y = 40 + 27 * line_index
        role = _choose_words(rng, count=1)
        name = _choose_words(rng, count=2).upper()
        card.draw_text((300, y), role, font_size=14, anchor=_ALIGN_RIGHT)
        card.draw_text((330, y), name, font_size=15, anchor=_ALIGN_LEFT)
    return card.image


def draw_offline_card(rng):
    red_level = int(rng.integers(120, 230))
    card = _Card(rng, background=(red_level, 10, 20))
    line_count = rng.integers(1, 4)
    lines = ["Media Offline", "Média hors ligne", "Offline-Medien"][:line_count]
    for line_index, line in enumerate(lines):
        card.draw_text((_CENTRE_X, 150 + 50 * line_index), line, font_size=36)
    return card.image


def draw_chart(rng):
    dpi = 100
    figure = Figure(figsize=(_WIDTH / dpi, _HEIGHT / dpi))
    axes = figure.subplots()
    values = rng.random(rng.integers(4, 12))
    match rng.integers(4):
        case 0:
            axes.plot(values)
        case 1:
            axes.pie(values)
        case 2:
            axes.bar(range(len(values)), values)
        case 3:
            axes.scatter(values, values[::-1])

    _Card(rng)  # advances `rng`, on which the titles of the existing seeds depend
    axes.set_title(_choose_words(rng, count=2))

    file = io.BytesIO()
    figure.savefig(file, dpi=dpi)
    return Image.open(file).convert("RGB")


def draw_screen(rng):
    """Draw a code editor with a menu bar and a sidebar."""
    theme_backgrounds = [(30, 30, 36), (248, 248, 248)]
    card = _Card(rng, background=theme_backgrounds[rng.integers(2)])
    card.draw.rectangle((0, 0, _WIDTH, 22), fill=_choose_colour(rng))
    sidebar_width = rng.integers(60, 160)
    card.draw.rectangle((0, 22, sidebar_width, _HEIGHT), fill=(110, 115, 125))
    card.draw_text((8, 11), "File   Edit   View   Window   Help", font_size=11, anchor=_ALIGN_LEFT)

    for line_index in range(rng.integers(8, 22)):
        indent_level = rng.integers(4)
        words = _choose_words(rng, count=rng.integers(1, 5))
        position = (170 + 14 * indent_level, 38 + 15 * line_index)
        card.draw_text(position, f"{words.lower()}({line_index})", font_size=10, anchor=_ALIGN_LEFT)
    return card.image


CARD_GENERATORS = (
    draw_title,
    draw_end_card,
    draw_slide,
    draw_countdown,
    draw_slate,
    draw_credits,
    draw_offline_card,
    draw_chart,
    draw_screen,
)
