"""Converting decoded video frames to the images that a player displays."""

import math
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from PIL import Image, ImageOps

from memorability.media.conversion.colour import BT709, UNSPECIFIED, convert_to_sdr
from memorability.media.conversion.frame_metadata import (
    NON_SWSCALE_MATRICES,
    SWSCALE_MATRICES,
    check_colour_support,
    get_colour_tags,
    get_display_transform,
    resolve_colour_matrix,
)
from memorability.media.conversion.images import PROXY_SIZE, compute_working_size, flatten_alpha
from memorability.media.decoding.container import convert_ffmpeg_errors

_INTERPOLATION = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_FIELD_BLENDING_RATIO = 1.5  # downscaling by this much blends the fields, without deinterlacing
_ASPECT_RATIO_TOLERANCE = 0.01
# Averaging 4 x 4 point samples is nearly as stable as area scaling, at a tenth of the cost.
_PROXY_OVERSAMPLING = 4


class FrameConverter:
    """Converts one stream's frames, reusing FFmpeg's scaler contexts between them."""

    def __init__(self) -> None:
        self._image_reformatter = VideoReformatter()
        self._proxy_reformatter = VideoReformatter()
        self._output_reformatter = VideoReformatter()

    @convert_ffmpeg_errors()
    def convert_to_srgb(
        self, frame: av.VideoFrame, pixel_aspect: float, *, full_size: bool = False
    ) -> Image.Image:
        """Return an upright sRGB image with square pixels, at the working size or full size."""
        width = max(1, round(frame.width * pixel_aspect))
        height = frame.height
        if not full_size:
            width, height = compute_working_size(width, height)
        size = width, height

        check_colour_support(frame)
        transform = get_display_transform(frame)
        matrix = resolve_colour_matrix(frame)
        tags = get_colour_tags(frame)
        if frame.interlaced_frame and frame.height < _FIELD_BLENDING_RATIO * height:
            frame = _apply_filter(frame, "bwdif", "mode=send_frame")

        if matrix in NON_SWSCALE_MATRICES:
            pixels = self._scale_pixels(frame, size, "yuv444p16le", BT709)
            image = Image.fromarray(convert_to_sdr(pixels, tags, matrix))
        elif tags.is_hdr_or_wide_gamut:
            pixels = self._scale_pixels(frame, size, "gbrp16le", matrix)
            image = Image.fromarray(convert_to_sdr(pixels, tags))
        else:
            pixel_format = "rgba" if _may_have_alpha(frame) else "rgb24"
            pixels = self._scale_pixels(frame, size, pixel_format, matrix)
            image = flatten_alpha(Image.fromarray(pixels))
        return image if transform is None else image.transpose(transform)

    @convert_ffmpeg_errors()
    def convert_to_bt709(
        self, frame: av.VideoFrame, pixel_aspect: float, size: tuple[int, int]
    ) -> av.VideoFrame:
        """Return the full-size image as a BT.709 frame of `size`. Most need no trip through RGB."""
        has_same_shape = _has_aspect_ratio(size, frame.width * pixel_aspect / frame.height)
        if not (has_same_shape and _is_plain_bt709(frame)):
            image = self.convert_to_srgb(frame, pixel_aspect, full_size=True)
            return convert_image_to_bt709(image, size)

        if (frame.width, frame.height) != size:
            frame = self._output_reformatter.reformat(
                frame, *size, interpolation=Interpolation.BICUBIC, threads=1
            )
        frame.pict_type = PictureType.NONE  # otherwise an encoder copies the source's type
        return frame

    @convert_ffmpeg_errors()
    def create_proxy(self, frame: av.VideoFrame, pixel_aspect: float) -> tuple[Image.Image, float]:
        """Return an upright image of `PROXY_SIZE`, and the frame's display aspect ratio."""
        proxy_width, proxy_height = PROXY_SIZE
        has_swscale_matrix = frame.colorspace in (UNSPECIFIED, *SWSCALE_MATRICES)
        samples = self._proxy_reformatter.reformat(
            frame,
            _PROXY_OVERSAMPLING * proxy_width,
            _PROXY_OVERSAMPLING * proxy_height,
            "rgb24",
            src_colorspace=None if has_swscale_matrix else Colorspace.ITU709,
            interpolation=Interpolation.POINT,
            threads=1,
        )
        image = Image.fromarray(samples.to_ndarray())
        aspect_ratio = frame.width * pixel_aspect / frame.height

        transform = get_display_transform(frame)
        if transform is None:
            return image.reduce(_PROXY_OVERSAMPLING), aspect_ratio

        upright_image = image.transpose(transform)
        if upright_image.size != image.size:
            aspect_ratio = 1 / aspect_ratio
        return upright_image.resize(PROXY_SIZE, Image.Resampling.BOX), aspect_ratio

    def _scale_pixels(
        self, frame: av.VideoFrame, size: tuple[int, int], pixel_format: str, matrix: int
    ) -> Any:
        """Return an array of `size` in full-range `pixel_format`, reading `frame` with `matrix`."""
        matrix_override = None if matrix == frame.colorspace else matrix
        scaled_frame = self._image_reformatter.reformat(
            frame,
            *size,
            pixel_format,
            src_colorspace=matrix_override,
            dst_colorspace=matrix_override,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.JPEG if pixel_format.startswith("yuv") else None,
            interpolation=_INTERPOLATION,
            threads=1,
        )
        return scaled_frame.to_ndarray()


def convert_image_to_bt709(image: Image.Image, size: tuple[int, int]) -> av.VideoFrame:
    """Return a BT.709 frame of `size`, with black bars if `image` has another aspect ratio."""
    width, height = size
    if not _has_aspect_ratio(size, image.width / image.height):
        image = ImageOps.pad(image, size)
    frame = av.VideoFrame.from_numpy_buffer(np.asarray(image))
    return frame.reformat(width, height, "yuv420p", dst_colorspace=Colorspace.ITU709)


def crop_frame(frame: av.VideoFrame, left: int, top: int, right: int, bottom: int) -> av.VideoFrame:
    """Remove a margin in pixels from each edge, unless nothing would remain."""
    width = frame.width - left - right
    height = frame.height - top - bottom
    if min(width, height) < 1:
        return frame
    return _apply_filter(frame, "crop", f"{width}:{height}:{left}:{top}:exact=1")


def _has_aspect_ratio(size: tuple[int, int], aspect_ratio: float) -> bool:
    width, height = size
    return math.isclose(aspect_ratio, width / height, rel_tol=_ASPECT_RATIO_TOLERANCE)


def _may_have_alpha(frame: av.VideoFrame) -> bool:
    if frame.format.has_palette:
        return True
    return any(component.is_alpha for component in frame.format.components)


def _is_plain_bt709(frame: av.VideoFrame) -> bool:
    """Return whether the frame is upright, progressive, limited-range SDR in 8-bit BT.709 4:2:0."""
    return (
        frame.format.name == "yuv420p"
        and resolve_colour_matrix(frame) == BT709
        and get_display_transform(frame) is None
        and frame.color_range != ColorRange.JPEG
        and not frame.interlaced_frame
        and not get_colour_tags(frame).is_hdr_or_wide_gamut
    )


@convert_ffmpeg_errors()
def _apply_filter(frame: av.VideoFrame, filter_name: str, options: str) -> av.VideoFrame:
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add(filter_name, options), graph.add("buffersink"))
    graph.configure()

    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()
