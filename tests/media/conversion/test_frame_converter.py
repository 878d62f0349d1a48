"""Converting video frames with unusual, invalid or missing colour tags."""

import numpy as np
import pytest

from memorability.errors import MediaError
from memorability.media.source import open_media
from tests.support.clips import (
    compute_image_difference,
    encode_video,
    load_photo,
    make_pan_frames,
    run_ffmpeg,
)
from tests.support.media_files import read_first_image, read_sampled_images
from tests.support.media_writers import HEVC

CONSTANT_LUMINANCE = "m=2020_cl:p=2020:t=2020_10"
H273_CODES = range(23)
UNSUPPORTED_MATRIX_CODES = (11, 13, 15, 16, 17)


def invert_camera_curve(image):
    """Cancel zscale's conversion from display light to the BT.709 camera curve."""
    signal = np.arange(256) / 255
    linear = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    lookup_table = [round(255 * value ** (1 / 2.4)) for value in linear]
    return image.point(lookup_table * 3)


@pytest.mark.parametrize(
    ("zscale_options", "max_difference"),
    [
        ("m=ycgco", 4),
        ("m=ycgco:r=full", 4),
        ("m=ictcp:p=2020:t=smpte2084:npl=203", 4),
        ("m=chroma-derived-nc", 4),
        (CONSTANT_LUMINANCE, 8),
    ],
)
def test_rare_colour_matrix_is_converted(tmp_path, zscale_options, max_difference):
    photo = load_photo("coffee")
    source_image = invert_camera_curve(photo) if zscale_options == CONSTANT_LUMINANCE else photo
    source_path = tmp_path / "photo.png"
    source_image.save(source_path)
    video_filter = (
        "format=gbrp,zscale=pin=709:tin=709:p=709:t=709:r=limited,"
        f"zscale={zscale_options},format=yuv444p10le"
    )
    path = tmp_path / "clip.mp4"
    run_ffmpeg("-i", source_path, "-vf", video_filter, *HEVC.split(), path)

    assert compute_image_difference(read_first_image(path), photo) < max_difference
    with open_media(path) as media:
        assert len(list(media.scan_proxies([0]))) == 1


@pytest.mark.parametrize(
    "tag", ["matrix_coefficients", "transfer_characteristics", "colour_primaries"]
)
def test_every_colour_code_is_converted_or_rejected(tmp_path, tag):
    source_path = encode_video(tmp_path / "source.h264", make_pan_frames("coffee", 1))
    paths_by_code = {code: tmp_path / f"{code}.h264" for code in H273_CODES}
    output_options = []
    for code, path in paths_by_code.items():
        output_options += ["-c", "copy", "-bsf:v", f"h264_metadata={tag}={code}", path]
    run_ffmpeg("-i", source_path, *output_options)

    for code, path in paths_by_code.items():
        if tag == "matrix_coefficients" and code in UNSUPPORTED_MATRIX_CODES:
            with pytest.raises(MediaError, match="colour"):
                read_first_image(path)
        else:
            with open_media(path) as media:
                assert next(media.scan_proxies([0])).load_image().size == (320, 180)


def test_untagged_high_definition_is_read_as_bt709(tmp_path):
    photo = load_photo("astronaut", (1280, 720))
    video_filter = "scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown"
    path = encode_video(tmp_path / "hd.mp4", [np.asarray(photo)] * 2, "-vf", video_filter)

    assert compute_image_difference(photo, read_sampled_images(path)[0]) < 2.2
