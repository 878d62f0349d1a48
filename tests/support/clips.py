"""Generating, encoding and comparing test clips with known content."""

import shutil
import subprocess

import av
import imageio_ffmpeg
import numpy as np
import skimage.data
from PIL import Image, ImageOps

FFMPEG = shutil.which("ffmpeg") or imageio_ffmpeg.get_ffmpeg_exe()
PHOTO_NAMES = ("astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field", "camera")
FRAME_SIZE = (320, 180)

# A numbered frame has one vertical bar for each bit of its index, least significant first.
_BIT_COUNT = 10
_BAR_WIDTH_PX = 16
_BAR_HEIGHT_PX = 48
_ZERO_BIT_LEVEL = 25
_ONE_BIT_LEVEL = 225
_BIT_THRESHOLD_LEVEL = 128


def load_photo(name, size=FRAME_SIZE):
    """Return a scikit-image sample photo as RGB, scaled and cropped to `size`."""
    pixels = getattr(skimage.data, name)()
    return ImageOps.fit(Image.fromarray(pixels).convert("RGB"), size)


def make_pan_frames(name, frame_count, speed=1, size=FRAME_SIZE):
    """Return a horizontal pan across a photo, at `speed` pixels per frame."""
    width, height = size
    panorama = np.asarray(load_photo(name, (width + speed * frame_count, height)))
    offsets = [frame_index * speed for frame_index in range(frame_count)]
    return [panorama[:, offset : offset + width] for offset in offsets]


def make_flat_frames(level, frame_count):
    """Return frames of a single grey level."""
    width, height = FRAME_SIZE
    return [np.full((height, width, 3), level, np.uint8)] * frame_count


def make_dissolve_frames(outgoing_frames, incoming_frames):
    """Return a linear cross-fade between two sequences of the same length."""
    weights = np.linspace(0, 1, len(outgoing_frames) + 2)[1:-1]
    return [
        (outgoing * (1 - weight) + incoming * weight).astype(np.uint8)
        for outgoing, incoming, weight in zip(
            outgoing_frames, incoming_frames, weights, strict=True
        )
    ]


def make_numbered_frames(frame_count):
    """Return frames that each show their index as a barcode, for `read_frame_number`."""
    bits = (np.arange(frame_count)[:, None] >> np.arange(_BIT_COUNT)) & 1
    bar_levels = np.where(bits, _ONE_BIT_LEVEL, _ZERO_BIT_LEVEL).astype(np.uint8)
    rows = bar_levels.repeat(_BAR_WIDTH_PX, axis=1)
    return list(np.tile(rows[:, None, :, None], (1, _BAR_HEIGHT_PX, 1, 3)))


def read_frame_number(image):
    """Return the index shown by a frame from `make_numbered_frames`."""
    bars = image.convert("L").resize((_BIT_COUNT, 1), Image.Resampling.BOX)
    bits = np.asarray(bars).ravel() > _BIT_THRESHOLD_LEVEL
    return int(bits @ (1 << np.arange(_BIT_COUNT)))


def run_ffmpeg(*arguments, input=b""):
    """Run the ffmpeg command with `input` on stdin, and return its stdout."""
    command = [FFMPEG, "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout


def encode_video(path, frames, *options, rate="25"):
    """Encode RGB arrays to `path`, with extra ffmpeg `options`, and return `path`."""
    height, width, _ = frames[0].shape
    input_options = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -framerate {rate} -i -".split()
    output_options = "-pix_fmt yuv420p -preset veryfast -crf 18".split()
    run_ffmpeg(*input_options, *options, *output_options, path, input=np.array(frames).tobytes())
    return path


def decode_video(path):
    """Return every frame as a PIL image, decoded by plain PyAV."""
    with av.open(str(path)) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def compute_image_difference(image, reference):
    """Return the mean absolute difference in levels, with `image` resized to match `reference`."""
    pixels = np.asarray(image.resize(reference.size), float)
    return np.abs(pixels - np.asarray(reference)).mean()
