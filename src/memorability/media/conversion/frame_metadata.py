"""Interpreting a decoded video frame's colour tags and side data."""

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace
from PIL import Image

from memorability.errors import MediaError
from memorability.media.conversion.colour import (
    BT709,
    MATRIX_CONSTANT_LUMINANCE,
    MATRIX_ICTCP,
    MATRIX_YCGCO,
    PRIMARIES_BT2020,
    ColourTags,
)

DOLBY_VISION_MESSAGE = (
    "Its colours need a Dolby Vision decoder (profile 5 or its like). "
    "Export it as HDR10, HLG or SDR."
)

# ITU-T H.273 matrix coefficients.
_MATRIX_RGB = 0
_MATRIX_FCC = 4
_MATRIX_BT470BG = 5
_MATRIX_SMPTE170M = 6
_MATRIX_SMPTE240M = 7
_MATRIX_BT2020 = 9
_MATRIX_FROM_PRIMARIES = 12
_MATRIX_IPT = 15
_UNSUPPORTED_MATRICES = (11, 13, 16, 17)

# FFmpeg's scaler converts `SWSCALE_MATRICES` to RGB, and `convert_to_sdr` converts the others.
SWSCALE_MATRICES = (
    BT709,
    _MATRIX_FCC,
    _MATRIX_BT470BG,
    _MATRIX_SMPTE170M,
    _MATRIX_SMPTE240M,
    _MATRIX_BT2020,
)
NON_SWSCALE_MATRICES = (MATRIX_YCGCO, MATRIX_CONSTANT_LUMINANCE, MATRIX_ICTCP)

_MIN_HD_WIDTH_PX = 1280
_MAX_SD_HEIGHT_PX = 576

_RPU_PROFILE_OFFSET = 4  # of vdr_rpu_profile in AVDOVIRpuDataHeader

# The 2 x 2 linear part of a 3 x 3 display matrix, and the transform for each pattern of its signs.
_LINEAR_PART_INDICES = [0, 1, 3, 4]
_TRANSFORMS_BY_SIGNS: dict[tuple[int, ...], Image.Transpose] = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
_NEGLIGIBLE_COEFFICIENT_FRACTION = 0.1  # of the largest coefficient


def get_colour_tags(frame: av.VideoFrame) -> ColourTags:
    return ColourTags(transfer=frame.color_trc, primaries=frame.color_primaries)


def resolve_colour_matrix(frame: av.VideoFrame) -> int:
    """Return the frame's tagged matrix, or else the one that players assume for its size."""
    tagged_matrix = frame.colorspace
    if tagged_matrix in SWSCALE_MATRICES or tagged_matrix in NON_SWSCALE_MATRICES:
        return tagged_matrix
    if tagged_matrix == _MATRIX_RGB and frame.format.is_rgb:
        return tagged_matrix
    if tagged_matrix == _MATRIX_FROM_PRIMARIES:
        return _MATRIX_BT2020 if frame.color_primaries == PRIMARIES_BT2020 else BT709

    is_high_definition = frame.width >= _MIN_HD_WIDTH_PX or frame.height > _MAX_SD_HEIGHT_PX
    return Colorspace.ITU709 if is_high_definition else Colorspace.ITU601


def check_colour_support(frame: av.VideoFrame) -> None:
    """Raise `MediaError` if the frame's colours cannot be converted to RGB."""
    if frame.colorspace == _MATRIX_IPT or _has_dolby_vision_profile_5(frame):
        raise MediaError(DOLBY_VISION_MESSAGE)
    if frame.colorspace in _UNSUPPORTED_MATRICES:
        raise MediaError(
            f"Its colour matrix (H.273 code {frame.colorspace}) is not supported. "
            "Convert it to BT.709 or BT.2020."
        )


def get_display_transform(frame: av.VideoFrame) -> Image.Transpose | None:
    """Return the rotation or flip that makes the frame upright, if it needs one."""
    display_matrix = _read_side_data(frame, "DISPLAYMATRIX")
    if not display_matrix:
        return None

    coefficients = np.frombuffer(display_matrix, np.int32)[_LINEAR_PART_INDICES].astype(float)
    magnitudes = abs(coefficients)
    is_significant = magnitudes > _NEGLIGIBLE_COEFFICIENT_FRACTION * magnitudes.max()
    signs = np.where(is_significant, np.sign(coefficients), 0).astype(int)
    return _TRANSFORMS_BY_SIGNS.get(tuple(signs.tolist()))


def _has_dolby_vision_profile_5(frame: av.VideoFrame) -> bool:
    """Return whether vdr_rpu_profile is 0, which is the only sign of profile 5 in a raw stream."""
    metadata = _read_side_data(frame, "DOVI_METADATA")
    if not metadata:
        return False
    header_offset = int(np.frombuffer(metadata, np.uintp, count=1)[0])
    return metadata[header_offset + _RPU_PROFILE_OFFSET] == 0


def _read_side_data(frame: av.VideoFrame, name: str) -> bytes:
    # Not frame.side_data, whose reference cycle keeps the pixels until the next garbage collection.
    return bytes(SideDataContainer(frame).get(name) or b"")  # type: ignore[call-arg]
