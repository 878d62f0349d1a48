"""Writers that store a reference clip or still in an unusual or damaged form.

A writer is called with the reference's path and the output path. The functions named
`create_..._writer` return one, and those named `write_...` are one.
"""

import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image
from PIL.Image import Transpose

from tests.support.clips import run_ffmpeg

type Writer = Callable[[Path, Path], object]

H264 = "-c:v libx264 -preset ultrafast -crf 16 -g 25 -bf 2"
HEVC = "-c:v libx265 -preset ultrafast -crf 6 -tag:v hvc1 -x265-params pools=none:log-level=0"
VP8 = "-c:v libvpx -deadline realtime -cpu-used 8 -qmax 10 -b:v 4M -g 25"
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 12 -b:v 0 -g 25"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 12 -b:v 0 -g 25"
PRORES = "-c:v prores_ks -profile:v 4444 -qscale:v 6 -pix_fmt yuva444p10le"
BT709_TAGS = "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"

_TRACK_MATRIX_OFFSET = 44  # from the type field of an MP4 tkhd box
_DEFAULT_DURATION_ELEMENT = re.compile(rb"\x23\xe3\x83\x84.{4}", re.DOTALL)  # in Matroska
_VOID_ELEMENT = b"\xec\x86" + bytes(6)  # of the same length


def transcode_media(
    source: Path | bytes, options: str, output: Path | str = "-", input_options: str = ""
) -> bytes:
    """Convert a file or bytes with `run_ffmpeg` on one thread, and return stdout."""
    is_piped = isinstance(source, bytes)
    arguments = ["-filter_threads", 1, "-threads", 1, *input_options.split()]
    arguments += ["-i", "-" if is_piped else source]
    arguments += [*options.split(), "-threads", 1, output]
    return run_ffmpeg(*arguments, input=source if is_piped else b"")


def truncate_data(data: bytes) -> bytes:
    """Return the first 60% of `data`."""
    return data[: len(data) * 3 // 5]


def zero_data(data: bytes, start_fraction: float, end_fraction: float) -> bytes:
    """Overwrite the bytes between two fractions of the length with zeros."""
    start = int(len(data) * start_fraction)
    end = int(len(data) * end_fraction)
    return data[:start] + bytes(end - start) + data[end:]


def replace_with_latin_1(data: bytes) -> bytes:
    """Replace the placeholder tag value "Caf~~" with text that is invalid UTF-8."""
    return data.replace(b"Caf~~", "Cafés".encode("latin-1"))


def remove_moov_box(data: bytes) -> bytes:
    """Truncate an MP4 file before its trailing index."""
    return data[: data.rindex(b"moov") - 4]


def convert_to_16_bit_grey(image: Image.Image) -> Image.Image:
    return Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)


def create_ffmpeg_writer(options: str, edit_data: Callable[[bytes], bytes] | None = None) -> Writer:
    """Transcode with `options`, then apply `edit_data` to the file's bytes."""

    def write_file(source: Path, output: Path) -> None:
        transcode_media(source, options, output)
        if edit_data:
            output.write_bytes(edit_data(output.read_bytes()))

    return write_file


def create_pillow_writer(
    edit_image: Callable[[Image.Image], Image.Image] = Image.Image.copy, **save_options: Any
) -> Writer:
    return lambda source, output: edit_image(Image.open(source)).save(output, **save_options)


def create_constant_writer(data: bytes) -> Writer:
    return lambda _, output: output.write_bytes(data)


def create_rotated_writer(video_filter: str, matrix: tuple[int, int, int, int]) -> Writer:
    """Apply `video_filter`, and store the 2 x 2 `matrix` that reverses it in the MP4 track."""
    coefficients = (*matrix[:2], 0, *matrix[2:])  # the first five of a 3 x 3 matrix
    fixed_point_matrix = struct.pack(">5i", *(value << 16 for value in coefficients))

    def set_track_matrix(data: bytes) -> bytes:
        start = data.rindex(b"tkhd") + _TRACK_MATRIX_OFFSET
        return data[:start] + fixed_point_matrix + data[start + len(fixed_point_matrix) :]

    return create_ffmpeg_writer(f"-vf {video_filter} {H264}", set_track_matrix)


def create_hdr_writer(transfer: str) -> Writer:
    """Convert to 10-bit BT.2020, with reference white at 203 nits as in BT.2408."""
    video_filter = f"zscale=p=2020:m=2020_ncl:t={transfer}:npl=203,format=yuv420p10le"
    return create_ffmpeg_writer(f"-vf {video_filter} {HEVC}")


def create_cutout_writer(hidden_colour: str) -> Writer:
    """Make the left third of the still transparent, with `hidden_colour` in its RGB channels."""

    def write_file(source: Path, output: Path) -> None:
        image = Image.open(source).convert("RGBA")
        image.paste(f"{hidden_colour}00", (0, 0, image.width // 3, image.height))
        image.save(output)

    return write_file


def create_exif_writer(transform: Transpose, orientation: int) -> Writer:
    """Apply `transform`, and store the EXIF `orientation` that reverses it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return create_pillow_writer(lambda image: image.transpose(transform), exif=exif, quality=95)


def write_rotated_tiff(source: Path, output: Path) -> None:
    image = Image.open(source).transpose(Transpose.ROTATE_270)
    image.save(output, tiffinfo={ExifTags.Base.Orientation: 8})


def write_heic(source: Path, output: Path) -> None:
    pillow_heif.from_pillow(Image.open(source)).save(output, quality=95)


def write_live_recording(source: Path, output: Path) -> None:
    """Write WebM with no duration, index or frame rate (DefaultDuration)."""
    transcode_media(source, f"{VP9} -live 1 -write_crc32 0", output)
    output.write_bytes(_DEFAULT_DURATION_ELEMENT.sub(_VOID_ELEMENT, output.read_bytes(), count=1))


def write_with_edit_list(source: Path, output: Path) -> None:
    """Add a black lead-in that an edit list hides, and whose frames the header still counts."""
    options = f"-vf tpad=start=25,{BT709_TAGS} {H264} -g 250 -bf 0 -f matroska"
    padded_clip = transcode_media(source, options)
    transcode_media(padded_clip, "-c copy", output, input_options="-itsoffset -1")


def write_resolution_change(source: Path, output: Path) -> None:
    options = f"{H264} -bf 0 -fps_mode passthrough -f mpegts -mpegts_flags initial_discontinuity"
    first_part = transcode_media(source, f"-vf trim=end_frame=25 {options}")
    second_part = transcode_media(source, f"-vf trim=start_frame=25,scale=480:270 {options}")
    output.write_bytes(first_part + second_part)


def write_spliced_recordings(source: Path, output: Path) -> None:
    """Concatenate two recordings whose timestamps start at the same value."""
    options = f"{H264} -f mpegts"
    first_part = transcode_media(source, f"-vf trim=end_frame=25 {options}")
    second_part = transcode_media(source, f"-vf trim=start_frame=25,setpts=PTS-STARTPTS {options}")
    output.write_bytes(first_part + second_part)
