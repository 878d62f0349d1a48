"""A catalogue of unusual and damaged media files, all generated from one photo."""

from pathlib import Path
from shutil import copyfile
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from PIL.Image import Transpose

from tests.support.media_writers import (
    AV1,
    BT709_TAGS,
    H264,
    HEVC,
    PRORES,
    VP8,
    VP9,
    Writer,
    convert_to_16_bit_grey,
    create_constant_writer,
    create_cutout_writer,
    create_exif_writer,
    create_ffmpeg_writer,
    create_hdr_writer,
    create_pillow_writer,
    create_rotated_writer,
    remove_moov_box,
    replace_with_latin_1,
    transcode_media,
    truncate_data,
    write_heic,
    write_live_recording,
    write_resolution_change,
    write_rotated_tiff,
    write_spliced_recordings,
    write_with_edit_list,
    zero_data,
)

_WIDTH = 320
_HEIGHT = 180
_FRAME_RATE = 25
_FRAME_COUNT = 75
_PAN_PX_PER_FRAME = 2
_COVER_INPUT = "-f lavfi -i smptebars=s=200x200:d=0.04"

# The file names of the references.
_CLIP = "reference.mp4"
_STILL = "reference.png"
_GREY_STILL = "reference_grey.png"
_CUTOUT_STILL = "reference_cutout.png"


class EdgeCase(NamedTuple):
    """One generated file.

    Attributes:
        file_name: The name of the file.
        writer: Creates it from the reference clip or still.
        reference: The file name of the plainly stored equivalent.
        bug_report: A public report of this kind of failure, where one is known.
    """

    file_name: str
    writer: Writer
    reference: str = _CLIP
    bug_report: str | None = None


# Files that a viewer displays the same as their reference.
EQUIVALENT_CASES = {
    # Orientation and geometry
    "rotate_90": EdgeCase(
        "r90.mp4",
        create_rotated_writer("transpose=cclock", (0, 1, -1, 0)),
        bug_report="PyAV-Org/PyAV#570",
    ),
    "rotate_180": EdgeCase(
        "r180.mp4",
        create_rotated_writer("hflip,vflip", (-1, 0, 0, -1)),
        bug_report="dmlc/decord#24",
    ),
    "rotate_270": EdgeCase("r270.mp4", create_rotated_writer("transpose=clock", (0, -1, 1, 0))),
    "mirrored": EdgeCase("mirror.mp4", create_rotated_writer("hflip", (-1, 0, 0, 1))),
    "transposed": EdgeCase(
        "transposed.mp4", create_rotated_writer("transpose=cclock_flip", (0, 1, 1, 0))
    ),
    "anamorphic": EdgeCase(
        "sar.mp4",
        create_ffmpeg_writer(f"-vf scale=240:180 {H264}"),
        bug_report="Breakthrough/PySceneDetect#195",
    ),
    "odd_size": EdgeCase("odd.webm", create_ffmpeg_writer(f"-vf scale=321:181,setsar=1 {VP9}")),
    "resolution_change": EdgeCase(
        "resized.ts", write_resolution_change, bug_report="pytorch/torchcodec#354"
    ),
    "interlaced": EdgeCase(
        "interlaced.mp4",
        create_ffmpeg_writer(
            f"-vf framerate={2 * _FRAME_RATE},interlace=lowpass=0 {H264} -flags +ildct"
        ),
    ),
    "letterbox": EdgeCase(
        "letterbox.mp4",
        create_ffmpeg_writer(f"-vf pad=320:240:0:30 {H264}"),
        bug_report="akamhy/videohash#47",
    ),
    "pillarbox": EdgeCase("pillarbox.mp4", create_ffmpeg_writer(f"-vf pad=480:180:80:0 {H264}")),
    "windowbox": EdgeCase("windowbox.mp4", create_ffmpeg_writer(f"-vf pad=400:260:40:40 {H264}")),
    # Timing
    "variable_rate": EdgeCase(
        "variable_rate.mp4",
        create_ffmpeg_writer(
            f"-vf fps=125,select='lt(t,1)+not(mod(n,5))' -fps_mode vfr {H264} -bf 0"
        ),
        bug_report="Breakthrough/PySceneDetect#168",
    ),
    "recorder_webm": EdgeCase("live.webm", write_live_recording, bug_report="PyAV-Org/PyAV#1131"),
    "overstated_frames": EdgeCase(
        "trimmed.mp4", write_with_edit_list, bug_report="dmlc/decord#373"
    ),
    "longer_audio": EdgeCase(
        "long_audio.mkv", create_ffmpeg_writer("-f lavfi -i sine=d=20 -c:v copy -c:a aac")
    ),
    "late_start": EdgeCase("late.mkv", create_ffmpeg_writer("-c copy -output_ts_offset 100")),
    "spliced": EdgeCase("spliced.ts", write_spliced_recordings),
    # Colour
    "hdr_hlg": EdgeCase(
        "hlg.mov", create_hdr_writer("arib-std-b67"), bug_report="pytorch/torchcodec#939"
    ),
    "hdr_pq": EdgeCase("pq.mov", create_hdr_writer("smpte2084")),
    "full_range": EdgeCase(
        "full.mp4",
        create_ffmpeg_writer(f"-vf zscale=r=full {H264}"),
        bug_report="pytorch/torchcodec#1262",
    ),
    "wide_gamut": EdgeCase("p3.mp4", create_ffmpeg_writer(f"-vf zscale=p=smpte432 {H264}")),
    "ten_bit": EdgeCase("ten.mp4", create_ffmpeg_writer(f"-pix_fmt yuv420p10le {HEVC}")),
    # Codecs and containers
    "vp8": EdgeCase(
        "vp8.webm", create_ffmpeg_writer(f"-vf zscale=m=170m {VP8}"), bug_report="dmlc/decord#91"
    ),
    "av1": EdgeCase("av1.mp4", create_ffmpeg_writer(AV1), bug_report="dmlc/decord#319"),
    "raw_h264": EdgeCase(
        "raw.h264", create_ffmpeg_writer("-c copy"), bug_report="pytorch/torchcodec#1363"
    ),
    "prores_opaque": EdgeCase("opaque.mov", create_ffmpeg_writer(PRORES)),
    "mpeg_2": EdgeCase("dvd.mpg", create_ffmpeg_writer("-c:v mpeg2video -q:v 2 -bf 2")),
    "motion_jpeg": EdgeCase(
        "mjpeg.avi", create_ffmpeg_writer("-vf zscale=m=170m:r=full -c:v mjpeg -q:v 2")
    ),
    "avi_b_frames": EdgeCase("b_frames.avi", create_ffmpeg_writer(H264)),
    "flv": EdgeCase("clip.flv", create_ffmpeg_writer("-c copy")),
    "fragmented": EdgeCase(
        "fragments.mp4", create_ffmpeg_writer("-c copy -movflags frag_keyframe+empty_moov")
    ),
    "with_cover": EdgeCase(
        "cover.mp4",
        create_ffmpeg_writer(
            f"{_COVER_INPUT} -map 1 -map 0 -c:v:0 png -c:v:1 copy -disposition:v:0 attached_pic"
        ),
    ),
    "latin_1_tags": EdgeCase(
        "tags.mp4",
        create_ffmpeg_writer("-c copy -metadata title=Caf~~", replace_with_latin_1),
        bug_report="PyAV-Org/PyAV#629",
    ),
    "animated_gif": EdgeCase(
        "animated.gif",
        create_ffmpeg_writer("-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"),
    ),
    "animated_png": EdgeCase(
        "animated.png", create_ffmpeg_writer("-pix_fmt rgb24 -compression_level 1 -f apng")
    ),
    # File names
    "name_spaces": EdgeCase(
        "my holiday (1).mp4", copyfile, bug_report="v-iashin/video_features#78"
    ),
    "name_percent": EdgeCase("100%done.mp4", copyfile, bug_report="v-iashin/video_features#78"),
    "name_dash": EdgeCase("-clip.mp4", copyfile, bug_report="v-iashin/video_features#78"),
    "name_non_ascii": EdgeCase("été_夏.mp4", copyfile, bug_report="v-iashin/video_features#78"),
    "wrong_extension": EdgeCase("really_png.jpg", copyfile, reference=_STILL),
    # Still images
    "exif_90": EdgeCase(
        "e6.jpg",
        create_exif_writer(Transpose.ROTATE_90, orientation=6),
        reference=_STILL,
        bug_report="python-pillow/Pillow#4703",
    ),
    "exif_mirrored": EdgeCase(
        "e5.jpg", create_exif_writer(Transpose.TRANSPOSE, orientation=5), reference=_STILL
    ),
    "tiff_rotated": EdgeCase("e8.tiff", write_rotated_tiff, reference=_STILL),
    "rgba": EdgeCase(
        "rgba.png",
        create_cutout_writer("#00ff00"),
        reference=_CUTOUT_STILL,
        bug_report="kohya-ss/sd-scripts#1269",
    ),
    "grey_16": EdgeCase(
        "grey16.png",
        create_pillow_writer(convert_to_16_bit_grey),
        reference=_GREY_STILL,
        bug_report="python-pillow/Pillow#3011",
    ),
    "cmyk": EdgeCase(
        "cmyk.jpg",
        create_pillow_writer(lambda image: image.convert("CMYK"), quality=95),
        reference=_STILL,
    ),
    "palette": EdgeCase(
        "palette.png", create_pillow_writer(Image.Image.quantize), reference=_STILL
    ),
    "webp": EdgeCase("still.webp", create_pillow_writer(quality=95), reference=_STILL),
    "heic": EdgeCase("photo.heic", write_heic, reference=_STILL),
    "avif": EdgeCase("photo.avif", create_pillow_writer(quality=95), reference=_STILL),
}

# Files that can be scored, but have no equivalent reference.
SCORABLE_CASES = {
    "one_frame": EdgeCase(
        "one.mp4",
        create_ffmpeg_writer(f"-frames:v 1 {H264}"),
        bug_report="v-iashin/video_features#17",
    ),
    "truncated": EdgeCase(
        "truncated.mp4",
        create_ffmpeg_writer("-c copy -movflags +faststart", truncate_data),
        bug_report="dmlc/decord#373",
    ),
    "truncated_mkv": EdgeCase("truncated.mkv", create_ffmpeg_writer("-c copy", truncate_data)),
    "damaged_frame": EdgeCase(
        "damaged.mp4",
        create_ffmpeg_writer("-c copy", lambda data: zero_data(data, 0.38, 0.42)),
        bug_report="pytorch/torchcodec#165",
    ),
}

# Files with no usable frame.
UNREADABLE_CASES = {
    "empty": EdgeCase("empty.mp4", create_constant_writer(b"")),
    "text": EdgeCase("text.mp4", create_constant_writer(b"Not found\n")),
    "no_moov": EdgeCase("no_moov.mp4", create_ffmpeg_writer("-c copy", remove_moov_box)),
    "truncated_jpeg": EdgeCase("truncated.jpg", create_ffmpeg_writer("-frames:v 1", truncate_data)),
    "cover_only": EdgeCase(
        "song.mp3",
        create_ffmpeg_writer(
            f"-f lavfi -i sine=d=3 {_COVER_INPUT} -map 1 -map 2 -c:v png -disposition:v attached_pic"
        ),
        bug_report="opencast/opencast#3694",
    ),
}


def write_references(photo: Image.Image, directory: Path) -> None:
    """Write a pan across `photo`, and three versions of its middle frame as stills."""
    max_offset = _PAN_PX_PER_FRAME * (_FRAME_COUNT - 1)
    panorama = np.asarray(ImageOps.fit(photo, (_WIDTH + max_offset, _HEIGHT)))
    offsets = range(0, max_offset + 1, _PAN_PX_PER_FRAME)
    frames = np.stack([panorama[:, offset : offset + _WIDTH] for offset in offsets])

    input_options = f"-f rawvideo -pix_fmt rgb24 -s {_WIDTH}x{_HEIGHT} -framerate {_FRAME_RATE}"
    options = f"-vf scale=out_color_matrix=bt709,format=yuv420p,setsar=1,{BT709_TAGS} {H264}"
    transcode_media(frames.tobytes(), options, directory / _CLIP, input_options)

    still = Image.fromarray(frames[_FRAME_COUNT // 2])
    still.save(directory / _STILL)
    ImageOps.grayscale(still).save(directory / _GREY_STILL)
    # The "rgba" case differs from this only under transparent pixels, so any background passes.
    write_cutout = create_cutout_writer("#ffffff")
    write_cutout(directory / _STILL, directory / _CUTOUT_STILL)


def write_case(case: EdgeCase, directory: Path) -> Path:
    """Write `case` into a `directory` that has the references, and return its path."""
    source_name = _CLIP if case.reference == _CLIP else _STILL
    path = directory / case.file_name
    case.writer(directory / source_name, path)
    return path
