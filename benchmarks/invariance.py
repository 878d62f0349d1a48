"""Measure how much overlays and compression change a score.

Usage: invariance.py CLIP_DIRECTORY

FFmpeg draws the overlays on real video frames, in fonts and styles that training did not use.
"""

import io
import subprocess
import sys
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from harness import print_table
from media_files import FFMPEG, read_middle_frame

import memorability

MODELS = ("default", "large")
FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts", "ttf")

SUBTITLE_FONTS = ["DejaVuSerif", "DejaVuSans-Bold"]
SUBTITLE_TEXTS = [
    "We should have left before the storm.",
    "Und dann kam alles anders",
    "Where did you put the keys?",
    "The figures speak for themselves",
]
SUBTITLE_STYLES = ["borderw=2", "shadowx=2:shadowy=2", "box=1:boxcolor=black@0.7:boxborderw=4"]
TIMECODE_Y_FRACTIONS = [0.06, 0.85]
LOGO_TEXTS = ["★ ONE", "◉ arte", "▲ PLUS"]


def apply_ffmpeg_filter(image, video_filter, output_options="-f image2pipe -c:v bmp"):
    buffer = io.BytesIO()
    image.save(buffer, "BMP")
    command = [FFMPEG, "-v", "error", "-i", "-", "-vf", video_filter, *output_options.split(), "-"]
    output = subprocess.check_output(command, input=buffer.getvalue())
    return read_middle_frame(io.BytesIO(output))


def draw_text(image, *, font, text, style):
    font_path = FONT_DIRECTORY / f"{font}.ttf"
    video_filter = f"drawtext=fontfile={font_path}:text='{text}':fontcolor=white:{style}"
    return apply_ffmpeg_filter(image, video_filter)


def get_cyclic_item(items, index):
    return items[index % len(items)]


def add_subtitle(image, frame_index):
    edge_style = get_cyclic_item(SUBTITLE_STYLES, frame_index)
    return draw_text(
        image,
        font=get_cyclic_item(SUBTITLE_FONTS, frame_index),
        text=get_cyclic_item(SUBTITLE_TEXTS, frame_index // len(SUBTITLE_FONTS)),
        style=f"fontsize=w/28:x=(w-tw)/2:y=h*0.88:{edge_style}",
    )


def add_timecode(image, frame_index):
    y_fraction = get_cyclic_item(TIMECODE_Y_FRACTIONS, frame_index)
    return draw_text(
        image,
        font="DejaVuSansMono",
        text=rf"01\:02\:{frame_index % 60:02}\:14",
        style=f"fontsize=h/16:box=1:boxcolor=black:boxborderw=4:x=(w-tw)/2:y=h*{y_fraction}",
    )


def add_logo(image, frame_index):
    box_flag = frame_index % 2
    return draw_text(
        image,
        font="DejaVuSans-Bold",
        text=get_cyclic_item(LOGO_TEXTS, frame_index),
        style=f"fontsize=h/14:box={box_flag}:boxcolor=red:boxborderw=4:x=16:y=16",
    )


def compress_as_h264(image, _frame_index, *, crf):
    output_options = f"-preset veryfast -crf {crf} -pix_fmt yuv420p -f h264"
    return apply_ffmpeg_filter(image, "scale=-2:720", output_options)


# Each takes an image and its index, which selects the variant.
PERTURBATIONS = {
    "Subtitle": add_subtitle,
    "Timecode": add_timecode,
    "Channel logo": add_logo,
    "720p at CRF 35": partial(compress_as_h264, crf=35),
    "720p at CRF 45": partial(compress_as_h264, crf=45),
}


def read_sample_frames(clip_directory):
    """Return the middle frame of every third clip."""
    clip_paths = sorted(Path(clip_directory).glob("*.mp4"))[1::3]
    return [read_middle_frame(path) for path in clip_paths]


def iter_perturbed_images(images):
    """Yield each perturbation's name, and a perturbed copy of `images`."""
    for name, perturb_image in PERTURBATIONS.items():
        yield name, [perturb_image(image, index) for index, image in enumerate(images)]


def score_images(images, model):
    rows = memorability.score_many(images, model=model)
    return np.array([row.short_term for row in rows], dtype=float)


def measure_score_changes(images):
    """Yield a row for each perturbation, with each model's mean and mean absolute change."""
    baseline_scores = {model: score_images(images, model) for model in MODELS}
    for name, perturbed_images in iter_perturbed_images(images):
        row = [name]
        for model in MODELS:
            changes = score_images(perturbed_images, model) - baseline_scores[model]
            row.append(f"{np.nanmean(changes):.4f}")
            row.append(f"{np.nanmean(np.abs(changes)):.4f}")
        yield row


def main():
    images = read_sample_frames(sys.argv[1])
    print(len(images), "frames")
    header = ["change", "default: mean", "mean size", "large: mean", "mean size"]
    print_table(header, measure_score_changes(images))


if __name__ == "__main__":
    main()
