"""Video, decoded with PyAV."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import starmap

import av
from PIL import Image

from memorability.errors import MediaError
from memorability.media.base import Frame, Media, ProxyFrame
from memorability.media.conversion.frame_converter import FrameConverter, crop_frame
from memorability.media.conversion.frame_metadata import DOLBY_VISION_MESSAGE
from memorability.media.conversion.letterbox import crop_letterbox
from memorability.media.decoding.file_reader import FileReader
from memorability.media.decoding.keyframes import find_irregular_keyframes
from memorability.media.decoding.packet_index import find_size_spikes, index_packets
from memorability.media.decoding.sparse_scan import scan_reference_frames
from memorability.media.decoding.stream_header import read_stream_header
from memorability.media.decoding.video_decoder import DecodedFrame, decode_frames_at
from memorability.media.decoding.video_demuxer import VideoDemuxer

_MAX_PIXEL_ASPECT = 8  # a ratio beyond this, or beyond its inverse, comes from damage
_PIXEL_ASPECT_TOLERANCE = 1e-4
_MAX_INDEXED_DURATION_S = 60  # since indexing reads the whole file once more
_INDEXED_CODECS = ("h264", "hevc", "vp9")  # those on which the size rules were measured


class Video(Media):
    """A video file, with the container's crop and pixel aspect ratio applied to its frames."""

    duration_s: float

    def __init__(self, file: FileReader, core_count: int = 1) -> None:
        super().__init__()
        self.demuxer = VideoDemuxer(file, self._damage_log)
        self.duration_s = self.demuxer.duration_s

        header = read_stream_header(self.demuxer.stream)
        if header.requires_dolby_vision:
            raise MediaError(DOLBY_VISION_MESSAGE)
        self._crop_margins = header.crop
        self._container_pixel_aspect = self.demuxer.stream.sample_aspect_ratio
        self._core_count = core_count
        self._converter = FrameConverter()

    def get_frames_at(
        self, times_s: Iterable[float], *, full_size: bool = False
    ) -> Iterator[Frame]:
        def convert_frame(decoded: DecodedFrame) -> Frame:
            frame, pixel_aspect = self._apply_container_geometry(decoded)
            image = self._convert_to_image(frame, pixel_aspect, full_size=full_size)
            return Frame(decoded.time_s, image, is_damaged=decoded.is_damaged)

        # Unlike a generator, map keeps no reference to the last frame, so its memory is released.
        return map(convert_frame, self._decode_frames_at(times_s))

    def get_bt709_frames_at(
        self, times_s: Iterable[float], size: tuple[int, int]
    ) -> Iterator[av.VideoFrame]:
        """Yield the frame at each of `times_s`, ready for a BT.709 encoder of `size`."""

        def convert_frame(decoded: DecodedFrame) -> av.VideoFrame:
            frame, pixel_aspect = self._apply_container_geometry(decoded)
            return self._converter.convert_to_bt709(frame, pixel_aspect, size)

        return map(convert_frame, self._decode_frames_at(times_s))

    def estimate_cut_times(self) -> list[float]:
        return find_irregular_keyframes(self.demuxer)

    def estimate_inexact_cuts(self) -> list[list[float]]:
        demuxer = self.demuxer
        if (
            self.duration_s > _MAX_INDEXED_DURATION_S
            or demuxer.stream.codec_context.name not in _INDEXED_CODECS
            or not demuxer.has_pts
            or demuxer.splices
        ):
            return []
        return find_size_spikes(index_packets(demuxer.read_packets()))

    def scan_proxies(self, required_times_s: Sequence[float]) -> Iterator[ProxyFrame]:
        frames = scan_reference_frames(self.demuxer, required_times_s, self._core_count)
        return starmap(self._create_proxy_frame, frames)

    def get_proxies_at(self, times_s: Iterable[float]) -> Iterator[ProxyFrame]:
        yield from map(self._create_proxy_frame, self._decode_frames_at(times_s))

    def close(self) -> None:
        super().close()
        self.demuxer.close()

    def _decode_frames_at(self, times_s: Iterable[float]) -> Iterator[DecodedFrame]:
        return decode_frames_at(self.demuxer, times_s, self._core_count)

    def _create_proxy_frame(
        self, decoded: DecodedFrame, skipped_times_s: Sequence[float] = ()
    ) -> ProxyFrame:
        frame, pixel_aspect = self._apply_container_geometry(decoded)
        proxy, aspect_ratio = self._converter.create_proxy(frame, pixel_aspect)
        return ProxyFrame(
            time_s=decoded.time_s,
            proxy=proxy,
            load_image=partial(self._convert_to_image, frame, pixel_aspect),
            aspect_ratio=aspect_ratio,
            is_damaged=decoded.is_damaged,
            skipped_times_s=skipped_times_s,
        )

    def _convert_to_image(
        self, frame: av.VideoFrame, pixel_aspect: float, *, full_size: bool = False
    ) -> Image.Image:
        image = self._converter.convert_to_srgb(frame, pixel_aspect, full_size=full_size)
        return image if full_size else crop_letterbox(image)

    def _apply_container_geometry(self, decoded: DecodedFrame) -> tuple[av.VideoFrame, float]:
        """Return the frame with the container's crop applied, and its pixel aspect ratio."""
        frame = decoded.frame
        if any(self._crop_margins) and (frame.width, frame.height) == self.demuxer.size:
            frame = crop_frame(frame, *self._crop_margins)

        pixel_aspect = decoded.pixel_aspect
        if (
            self._container_pixel_aspect
            and self._container_pixel_aspect != pixel_aspect
            and self._has_pixel_aspect_override
        ):
            pixel_aspect = self._container_pixel_aspect

        is_plausible = 1 / _MAX_PIXEL_ASPECT <= pixel_aspect <= _MAX_PIXEL_ASPECT
        return frame, float(pixel_aspect) if is_plausible else 1.0

    @cached_property
    def _has_pixel_aspect_override(self) -> bool:
        """Whether the container's pixel aspect ratio differs from that of the first frame.

        If the container only repeats the bitstream's first value, later frames may change it.
        """
        with closing(self.demuxer.clone()) as demuxer:
            [first_frame] = decode_frames_at(demuxer, [0])
        return not math.isclose(
            first_frame.pixel_aspect,
            self._container_pixel_aspect or 1,
            rel_tol=_PIXEL_ASPECT_TOLERANCE,
        )
