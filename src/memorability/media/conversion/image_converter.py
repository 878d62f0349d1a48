"""Converting a PIL image to what a colour-managed viewer displays."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from memorability.errors import MediaError
from memorability.media.conversion.colour import ColourTags, convert_to_sdr
from memorability.media.conversion.images import WORKING_SIDE_PX, flatten_alpha
from memorability.media.conversion.letterbox import crop_letterbox
from memorability.media.decoding.pillow_errors import convert_pillow_errors

_UPRIGHT_ORIENTATION = 1  # in EXIF
_UINT8_TO_UINT16 = np.uint16(257)  # maps 255 to 65535


def convert_image_to_srgb(image: Image.Image, *, full_size: bool) -> Image.Image:
    """Return `image` as upright, opaque sRGB.

    Unless `full_size` is set, it is also reduced towards the working size, and any letterbox bars
    are cropped.
    """
    image.load()  # before the orientation is read, since a TIFF applies its orientation on load
    orientation = _read_orientation(image)
    icc_profile = image.info.get("icc_profile")
    colour_tags = _get_tags_to_convert(image)

    image = _convert_grey_to_8_bit(image)
    if colour_tags:
        image = _downscale_image(image.convert("RGBA"), full_size=full_size)
        image = _convert_rgba_to_sdr(image, colour_tags)
        icc_profile = None
    if image.mode == "LAB":
        image = _convert_lab_to_srgb(image)
        icc_profile = None
    if image.has_transparency_data or image.mode not in ("RGB", "L", "CMYK"):
        image = flatten_alpha(image)

    image = _downscale_image(image, full_size=full_size)
    if isinstance(icc_profile, bytes):
        transform = _build_srgb_transform(icc_profile, image.mode)
        if transform is not None:
            image = transform.apply(image)

    image = flatten_alpha(_apply_orientation(image, orientation))
    return image if full_size else crop_letterbox(image)


def _read_orientation(image: Image.Image) -> object:
    with suppress(MediaError), convert_pillow_errors():  # viewers ignore malformed EXIF
        return image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT_ORIENTATION)
    return _UPRIGHT_ORIENTATION


def _apply_orientation(image: Image.Image, orientation: object) -> Image.Image:
    if orientation == _UPRIGHT_ORIENTATION:
        return image
    image = image.copy()
    image.info = {}  # Pillow would rewrite the other tags, and fail on malformed ones
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _get_tags_to_convert(image: Image.Image) -> ColourTags | None:
    """Return the image's colour tags if it is HDR, or is wide-gamut without an ICC profile."""
    cicp = image.info.get("cicp")
    if not cicp:
        return None
    tags = ColourTags(*cicp)
    if tags.is_hdr or (tags.is_hdr_or_wide_gamut and not image.info.get("icc_profile")):
        return tags
    return None


def _downscale_image(image: Image.Image, *, full_size: bool) -> Image.Image:
    """Reduce by the largest integer factor that keeps the working size, unless `full_size`."""
    factor = 1 if full_size else min(image.size) // WORKING_SIDE_PX
    return image.reduce(factor) if factor > 1 else image


def _convert_grey_to_8_bit(image: Image.Image) -> Image.Image:
    """Rescale 16-bit, 32-bit and float greyscale, which Pillow's conversion clips to white."""
    if not image.mode.startswith(("I", "F")):
        return image

    levels = np.nan_to_num(np.asarray(image, np.float32))
    peak_level = levels.max()
    if image.mode.startswith("I;16") or peak_level > 255:
        white_level = 65535
    elif peak_level > 1:
        white_level = 255
    else:
        white_level = 1
    return Image.fromarray((levels * (255 / white_level)).clip(0, 255).round().astype(np.uint8))


def _convert_rgba_to_sdr(image: Image.Image, tags: ColourTags) -> Image.Image:
    pixels = np.array(image)
    rgb = pixels[..., :3]
    rgb[:] = convert_to_sdr(rgb.astype(np.uint16) * _UINT8_TO_UINT16, tags)
    return Image.fromarray(pixels)


def _convert_lab_to_srgb(image: Image.Image) -> Image.Image:
    lab_profile = ImageCms.createProfile("LAB")
    srgb_profile = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(lab_profile, srgb_profile, "LAB", "RGB").apply(image)


@lru_cache(maxsize=16)
def _build_srgb_transform(icc_profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return None if the profile is already sRGB, or is invalid, which viewers ignore."""
    with suppress(ImageCms.PyCMSError, OSError, ValueError):
        source_profile = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        if not ImageCms.getProfileDescription(source_profile).startswith("sRGB"):
            srgb_profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
            return ImageCms.ImageCmsTransform(source_profile, srgb_profile, mode, "RGB")
    return None
