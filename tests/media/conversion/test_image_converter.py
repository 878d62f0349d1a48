"""Colour management, tone mapping and orientation of still images."""

import io
import struct
from typing import NamedTuple

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, TiffTags

from tests.support.clips import FRAME_SIZE, compute_image_difference, load_photo, run_ffmpeg
from tests.support.media_files import (
    PNG_IHDR_END,
    encode_image,
    pack_png_chunk,
    read_first_image,
    read_sampled_images,
)

# ITU-T H.273 code points.
BT2020 = 9
TRANSFER_CODES = {"smpte2084": 16, "arib-std-b67": 18}


class HdrPhoto(NamedTuple):
    transfer_code: int
    rgb48_data: bytes
    image: Image.Image  # the top 8 bits of the same signal


@pytest.fixture(scope="module", params=TRANSFER_CODES)
def hdr_photo(request, tmp_path_factory):
    """The "chelsea" photo, converted to BT.2020 with an HDR transfer function."""
    path = tmp_path_factory.mktemp("hdr") / "photo.png"
    load_photo("chelsea").save(path)
    video_filter = (
        f"format=gbrp,zscale=pin=709:tin=709:p=2020:t={request.param}:npl=203,format=gbrp16le"
    )
    data = run_ffmpeg("-i", path, "-vf", video_filter, *"-pix_fmt rgb48le -f rawvideo -".split())

    width, height = FRAME_SIZE
    levels = np.frombuffer(data, "<u2").reshape(height, width, 3)
    image = Image.fromarray((levels >> 8).astype(np.uint8))
    return HdrPhoto(TRANSFER_CODES[request.param], data, image)


def encode_hdr_heic(photo):
    file = io.BytesIO()
    pillow_heif.from_bytes("RGB;16", FRAME_SIZE, photo.rgb48_data).save(
        file,
        quality=95,
        save_nclx_profile=True,
        color_primaries=BT2020,
        transfer_characteristics=photo.transfer_code,
        matrix_coefficients=BT2020,
    )
    return file.getvalue()


def encode_hdr_avif(photo):
    data = bytearray(encode_image(photo.image, "AVIF", quality=100))
    tags_offset = data.index(b"colrnclx") + len(b"colrnclx")
    struct.pack_into(">HH", data, tags_offset, BT2020, photo.transfer_code)
    return bytes(data)


def encode_hdr_png(photo):
    data = encode_image(photo.image, "PNG")
    # Primaries, transfer, the RGB matrix and the full-range flag.
    cicp_chunk = pack_png_chunk(b"cICP", bytes([BT2020, photo.transfer_code, 0, 1]))
    return data[:PNG_IHDR_END] + cicp_chunk + data[PNG_IHDR_END:]


@pytest.mark.parametrize("encode_photo", [encode_hdr_heic, encode_hdr_avif, encode_hdr_png])
def test_hdr_photo_is_tone_mapped(hdr_photo, encode_photo):
    expected_image = load_photo("chelsea")
    assert compute_image_difference(hdr_photo.image, expected_image) > 12

    image = read_first_image(encode_photo(hdr_photo))

    assert compute_image_difference(image, expected_image) < 6


def create_bgr_profile():
    """Return the sRGB ICC profile with its red and blue primaries swapped, under another name."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red_tag_offset = profile.index(b"rXYZ")
    blue_tag_offset = profile.index(b"bXYZ")
    profile[red_tag_offset] = ord("b")
    profile[blue_tag_offset] = ord("r")
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))


def test_icc_profile_is_applied(tmp_path):
    photo = load_photo("coffee")
    red, green, blue = photo.split()
    path = tmp_path / "bgr.png"
    Image.merge("RGB", (blue, green, red)).save(path, icc_profile=create_bgr_profile())

    assert compute_image_difference(read_sampled_images(path)[0], photo) < 1


def test_lab_tiff_is_converted_to_srgb():
    photo = load_photo("coffee")
    srgb_profile = ImageCms.createProfile("sRGB")
    lab_profile = ImageCms.createProfile("LAB")
    lab_image = ImageCms.buildTransform(srgb_profile, lab_profile, "RGB", "LAB").apply(photo)

    image = read_first_image(encode_image(lab_image, "TIFF"))

    assert compute_image_difference(image, photo) < 2


def test_orientation_is_applied_despite_malformed_tag():
    # Each entry is a tag, a type, a count and a value. XResolution should be a rational.
    orientation_entry = struct.pack(">HHIHxx", ExifTags.Base.Orientation, TiffTags.SHORT, 1, 6)
    malformed_entry = struct.pack(">HHI4s", ExifTags.Base.XResolution, TiffTags.ASCII, 2, b"x")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + orientation_entry + malformed_entry + bytes(4)

    image = read_first_image(encode_image(load_photo("coffee"), "JPEG", exif=exif))

    assert image.size == (180, 320)
