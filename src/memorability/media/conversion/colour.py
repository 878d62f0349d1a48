"""Converting HDR and wide-gamut pixels to 8-bit SDR with BT.709 primaries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# ITU-T H.273 code points that are the same for primaries, transfer and matrix.
BT709 = 1
UNSPECIFIED = 2
# H.273 colour primaries.
PRIMARIES_BT2020 = 9
_PRIMARIES_P3 = 12
# H.273 transfer characteristics.
_TRANSFER_PQ = 16
_TRANSFER_HLG = 18
# H.273 matrix coefficients.
MATRIX_YCGCO = 8
MATRIX_CONSTANT_LUMINANCE = 10
MATRIX_ICTCP = 14

_PRIMARIES_TO_BT709 = {
    PRIMARIES_BT2020: [
        [1.6605, -0.5876, -0.0728],
        [-0.1246, 1.1329, -0.0083],
        [-0.0182, -0.1006, 1.1187],
    ],
    _PRIMARIES_P3: [
        [1.2249, -0.2249, 0.0],
        [-0.0421, 1.0421, 0.0],
        [-0.0196, -0.0786, 1.0983],
    ],
}
_YCGCO_TO_RGB = [[1, -1, 1], [1, 1, 0], [1, -1, -1]]
_BT2020_LUMINANCE_WEIGHTS = (0.2627, 0.6780, 0.0593)

# The chroma scales of BT.2020's constant-luminance equations.
_POSITIVE_RED_CHROMA_SCALE = 0.9936
_NEGATIVE_RED_CHROMA_SCALE = 1.7184
_POSITIVE_BLUE_CHROMA_SCALE = 1.5816
_NEGATIVE_BLUE_CHROMA_SCALE = 1.9404

# BT.2100 gives these matrices as integers over a common denominator.
_BT2100_DENOMINATOR = 4096
_RGB_TO_LMS = [[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]
_PQ_LMS_TO_ICTCP = [[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]
_HLG_LMS_TO_ICTCP = [[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]

# The constants of SMPTE ST 2084 (PQ).
_PQ_M1 = 0.1593017578125
_PQ_M2 = 78.84375
_PQ_C1 = 0.8359375
_PQ_C2 = 18.8515625
_PQ_C3 = 18.6875
_PQ_PEAK_NITS = 10_000

# The constants of BT.2100 hybrid log-gamma (HLG), for a 1,000-nit display.
_HLG_A = 0.17883277
_HLG_B = 0.28466892
_HLG_C = 0.55991073
_HLG_LUMINANCE_EXPONENT = 0.2  # the system gamma minus 1
_HLG_PEAK_NITS = 1000

_REFERENCE_WHITE_NITS = 203  # BT.2408
_SDR_GAMMA = 2.4  # BT.1886
_KNEE = 0.85  # tone mapping compresses linear values above this towards 1
_MIN_LINEAR_VALUE = 1e-9  # raising 0 to a power is slow
_UINT16_MAX = 65535
_PIXELS_PER_CHUNK = 2**14  # small enough to stay in the CPU cache

type _Planes = NDArray[np.floating]  # shape (3, pixel count), one row for each channel


class ColourTags(NamedTuple):
    """The H.273 code points of an image or frame."""

    transfer: int
    primaries: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_TRANSFER_PQ, _TRANSFER_HLG)

    @property
    def is_hdr_or_wide_gamut(self) -> bool:
        return self.is_hdr or self.primaries in _PRIMARIES_TO_BT709


def convert_to_sdr(
    pixels: NDArray[np.uint16], tags: ColourTags, matrix: int | None = None
) -> NDArray[np.uint8]:
    """Convert `pixels`, whose last axis has three channels, to SDR RGB of the same shape.

    The channels are RGB if `matrix` is None, and otherwise full-range luma and chroma.
    """
    input_pixels = pixels.reshape(-1, 3)
    output_pixels = np.empty_like(input_pixels, np.uint8, order="C")
    for start in range(0, len(input_pixels), _PIXELS_PER_CHUNK):
        chunk = slice(start, start + _PIXELS_PER_CHUNK)
        signal = input_pixels[chunk].T.astype(np.float32, order="C") / _UINT16_MAX
        for channel, levels in enumerate(_compute_sdr_levels(signal, tags, matrix)):
            output_pixels[chunk, channel] = levels
    return output_pixels.reshape(pixels.shape)


def _compute_sdr_levels(signal: _Planes, tags: ColourTags, matrix: int | None) -> _Planes:
    """Return gamma-encoded RGB levels from 0 to 255, plus 0.5 so that truncation rounds them."""
    linear_rgb = _linearize_rgb(signal, tags.transfer, matrix)
    if tags.primaries in _PRIMARIES_TO_BT709:
        linear_rgb = np.array(_PRIMARIES_TO_BT709[tags.primaries], np.float32) @ linear_rgb
    if tags.is_hdr:
        linear_rgb *= _compute_tone_mapping_gain(linear_rgb)
    encoded_rgb = linear_rgb.clip(_MIN_LINEAR_VALUE, 1) ** (1 / _SDR_GAMMA)
    return np.asarray(encoded_rgb * 255 + 0.5)


def _compute_tone_mapping_gain(linear_rgb: _Planes) -> NDArray[np.floating]:
    """Return the factor for each pixel that brings its brightest channel below 1."""
    peak = linear_rgb.max(axis=0).clip(_KNEE)
    excess = peak - _KNEE
    mapped_peak = _KNEE + (1 - _KNEE) * excess / (excess + 1 - _KNEE)
    return np.asarray(mapped_peak / peak)


def _linearize_rgb(signal: _Planes, transfer: int, matrix: int | None) -> _Planes:
    """Return linear RGB with reference white at 1. This may modify `signal`."""
    if matrix is None:
        return _apply_eotf(signal, transfer)

    signal[1:] -= 0.5  # centre the chroma on 0
    if matrix == MATRIX_YCGCO:
        rgb = np.array(_YCGCO_TO_RGB, np.float32) @ signal
        return _apply_eotf(rgb.clip(0, 1), transfer)
    if matrix == MATRIX_ICTCP:
        return _linearize_ictcp(signal, transfer)
    return _linearize_constant_luminance(signal, transfer)


def _linearize_ictcp(signal: _Planes, transfer: int) -> _Planes:
    lms_to_ictcp = _HLG_LMS_TO_ICTCP if transfer == _TRANSFER_HLG else _PQ_LMS_TO_ICTCP
    lms = _invert_bt2100_matrix(lms_to_ictcp) @ signal
    linear_lms = _apply_eotf(lms.clip(0, 1), transfer)
    return np.asarray(_invert_bt2100_matrix(_RGB_TO_LMS) @ linear_lms)


def _invert_bt2100_matrix(matrix: list[list[int]]) -> NDArray[np.floating]:
    return np.linalg.inv(np.array(matrix, np.float32) / _BT2100_DENOMINATOR)


def _linearize_constant_luminance(signal: _Planes, transfer: int) -> _Planes:
    """Invert the constant-luminance equations of BT.2020, whose chroma scales depend on sign."""
    luma, blue_chroma, red_chroma = signal
    red_scale = np.where(red_chroma > 0, _POSITIVE_RED_CHROMA_SCALE, _NEGATIVE_RED_CHROMA_SCALE)
    blue_scale = np.where(blue_chroma > 0, _POSITIVE_BLUE_CHROMA_SCALE, _NEGATIVE_BLUE_CHROMA_SCALE)
    encoded_red = luma + red_chroma * red_scale
    encoded_blue = luma + blue_chroma * blue_scale
    encoded = np.array([encoded_red, luma, encoded_blue]).clip(0, 1)
    red, luminance, blue = _apply_eotf(encoded, transfer)

    red_weight, green_weight, blue_weight = _BT2020_LUMINANCE_WEIGHTS
    green = (luminance - red_weight * red - blue_weight * blue) / green_weight
    return np.array([red, green, blue])


def _apply_eotf(signal: _Planes, transfer: int) -> _Planes:
    """Apply the electro-optical transfer function, with reference white at 1."""
    if transfer == _TRANSFER_PQ:
        return _apply_pq_eotf(signal)
    if transfer == _TRANSFER_HLG:
        return _apply_hlg_eotf(signal)
    return signal**_SDR_GAMMA


def _apply_pq_eotf(signal: _Planes) -> _Planes:
    root = signal ** (1 / _PQ_M2)
    ratio = np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root)
    return np.asarray(ratio ** (1 / _PQ_M1) * (_PQ_PEAK_NITS / _REFERENCE_WHITE_NITS))


def _apply_hlg_eotf(signal: _Planes) -> _Planes:
    highlights = (np.exp((signal - _HLG_C) / _HLG_A) + _HLG_B) / 12
    scene_rgb = np.where(signal <= 0.5, signal**2 / 3, highlights)
    luminance = np.array(_BT2020_LUMINANCE_WEIGHTS, np.float32) @ scene_rgb
    gain = luminance**_HLG_LUMINANCE_EXPONENT * (_HLG_PEAK_NITS / _REFERENCE_WHITE_NITS)
    return np.asarray(scene_rgb * gain)
