"""The pixel aspect ratio and crop of a video, from its bitstream and its container."""

import struct

import pytest

from memorability.media.source import open_media
from tests.support.clips import (
    compute_image_difference,
    encode_video,
    load_photo,
    make_pan_frames,
    run_ffmpeg,
)
from tests.support.media_files import (
    X265_OPTIONS,
    add_sample_entry_box,
    read_first_image,
    remux_video,
)


@pytest.mark.parametrize(
    ("file_name", "codec_options"),
    [
        ("clip.ts", ("-c:v", "libx264")),
        ("clip.m2ts", X265_OPTIONS),
        ("clip.h264", ()),
        ("clip.hevc", X265_OPTIONS),
    ],
)
def test_pixel_aspect_is_read_from_bitstream(tmp_path, file_name, codec_options):
    frames = make_pan_frames("coffee", 5)
    anamorphic_options = "-vf scale=240:180 -aspect 16/9".split()
    path = encode_video(tmp_path / file_name, frames, *anamorphic_options, *codec_options)

    assert read_first_image(path).size == (320, 180)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_container_pixel_aspect_overrides_bitstream(tmp_path, suffix):
    frames = make_pan_frames("coffee", 5)
    square_path = encode_video(tmp_path / "square.mp4", frames, "-vf", "setsar=1")
    wide_path = tmp_path / f"wide{suffix}"
    run_ffmpeg("-i", square_path, "-c", "copy", "-aspect", "8/3", wide_path)

    assert read_first_image(wide_path).size == (480, 180)


@pytest.fixture(scope="module", params=[".ts", ".mp4"])
def changing_aspect_path(request, tmp_path_factory):
    """Ten frames at 16:9, then ten at 8:3 with the same coded size."""
    directory = tmp_path_factory.mktemp("changing_aspect")
    frames = make_pan_frames("coffee", 10)
    stream_data = b""
    for aspect_ratio in ("16/9", "8/3"):
        options = ("-c:v", "libx264", "-aspect", aspect_ratio)
        stream_data += encode_video(directory / "part.ts", frames, *options).read_bytes()

    concatenated_path = directory / "concatenated.ts"
    concatenated_path.write_bytes(stream_data)
    path = directory / f"clip{request.param}"
    run_ffmpeg("-i", concatenated_path, "-c", "copy", path)
    return path


@pytest.mark.parametrize("thread_count", [1, 2])
def test_pixel_aspect_changes_at_exact_frame(changing_aspect_path, thread_count):
    dense_times_s = [index / 100 for index in range(200)]

    with open_media(changing_aspect_path, thread_count) as media:
        scanned_widths = [proxy.load_image().width for proxy in media.scan_proxies(dense_times_s)]
        sampled_widths = [frame.image.width for frame in media.get_frames_at([0.37, 0.45])]

    assert scanned_widths == [320] * 10 + [480] * 10
    assert sampled_widths == [320, 480]


@pytest.mark.parametrize("suffix", [".mov", ".mkv"])
@pytest.mark.parametrize(("codec", "entry_type"), [("libx264", b"avc1"), ("mjpeg", b"jpeg")])
def test_container_crop_is_applied(tmp_path, suffix, codec, entry_type):
    photo_path = tmp_path / "photo.png"
    load_photo("coffee").save(photo_path)
    path = tmp_path / "clip.mov"
    run_ffmpeg("-i", photo_path, "-c:v", codec, path)
    expected_image = read_first_image(path).crop((60, 10, 300, 150))
    # Four fractions: the width, the height, and the centre's horizontal and vertical offsets.
    clean_aperture = struct.pack(">8i", 240, 1, 140, 1, 20, 1, -10, 1)
    add_sample_entry_box(path, entry_type, b"clap", clean_aperture)

    image = read_first_image(remux_video(path, suffix))

    assert image.size == (240, 140)
    assert compute_image_difference(image, expected_image) < 1
