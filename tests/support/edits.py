"""Two edited test videos, an advert and a talk, built from photos and cards."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support import cards
from tests.support.clips import (
    FRAME_SIZE,
    encode_video,
    make_dissolve_frames,
    make_flat_frames,
    make_pan_frames,
)

ADVERT_SHOTS = ("astronaut", "grass", "coffee", "rocket", "chelsea")
# An ffmpeg audio source of a given duration: a tone that is silent from 0.6 s in each 0.9 s.
TONE_WITH_PAUSES = "aevalsrc='sin(2*PI*220*t)*lt(mod(t,0.9),0.6)/2':d={}"

_ADVERT_FRAME_RATE = 25
_SHOT_FRAME_COUNT = 40
_END_CARD_FRAME_COUNT = 50
_DISSOLVE_FRAME_COUNT = 12


def make_card_frames(draw_card, frame_count, seed=3):
    """Return identical frames of a card, drawn by one of `cards.CARD_GENERATORS`."""
    card = draw_card(np.random.default_rng(seed))
    return [np.asarray(card.resize(FRAME_SIZE))] * frame_count


def add_subtitle(frame):
    image = Image.fromarray(frame)
    ImageDraw.Draw(image).text(
        (160, 165),
        "Made for every day",
        fill="white",
        font=ImageFont.load_default(13),
        anchor="mm",
        stroke_width=1,
        stroke_fill="black",
    )
    return np.asarray(image)


def encode_advert(path, shots=ADVERT_SHOTS, subtitles=False, *options):
    """Encode a countdown to 1.6 s, a pan of 1.6 s for each shot, and a dissolve to an end card.

    With the default five shots, the dissolve starts at 9.6 s.
    """
    shot_frames = []
    for photo_name in shots:
        shot_frames += make_pan_frames(photo_name, _SHOT_FRAME_COUNT)
    if subtitles:
        shot_frames = [add_subtitle(frame) for frame in shot_frames]

    countdown_frames = make_card_frames(cards.draw_countdown, _SHOT_FRAME_COUNT)
    end_card_frames = make_card_frames(cards.draw_end_card, _END_CARD_FRAME_COUNT)
    dissolve_frames = make_dissolve_frames(
        shot_frames[-1:] * _DISSOLVE_FRAME_COUNT, end_card_frames[:_DISSOLVE_FRAME_COUNT]
    )
    frames = [
        *countdown_frames,
        *shot_frames,
        *dissolve_frames,
        *end_card_frames[_DISSOLVE_FRAME_COUNT:],
    ]

    audio_source = TONE_WITH_PAUSES.format(len(frames) / _ADVERT_FRAME_RATE)
    return encode_video(
        path, frames, "-f", "lavfi", "-i", audio_source, *options, rate=_ADVERT_FRAME_RATE
    )


def encode_talk(path):
    """Encode a speaker, a slide from 3 s, a chart from 7 to 22 s, black, and the speaker again."""
    speaker_frames = make_pan_frames("astronaut", 30)
    frames = [
        *speaker_frames,
        *make_card_frames(cards.draw_slide, 40),
        *make_card_frames(cards.draw_chart, 150),
        *make_flat_frames(0, 30),
        *speaker_frames,
    ]
    return encode_video(path, frames, "-timecode", "10:00:00:00", rate="10")
