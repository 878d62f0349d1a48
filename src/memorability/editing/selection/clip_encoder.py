"""Encoding ranges of open media, one after another, as an MP4 file with H.264 and AAC."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange
from PIL import Image, ImageOps

from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.selection.audio_track import AudioTrack, create_audio_decoder
from memorability.editing.selection.layout import Layout
from memorability.errors import MediaError
from memorability.media.base import Media
from memorability.media.conversion.colour import BT709
from memorability.media.conversion.frame_converter import convert_image_to_bt709, crop_frame
from memorability.media.video import Video
from memorability.storage.atomic import write_atomically

_X264_PRESET = "veryfast"
_DELIVERY_CRF = 18
_X264_MAX_SIDE_PX = 16_384


class ClipEncoder:
    """Appends clips to the streams of an open container."""

    def __init__(
        self,
        container: OutputContainer,
        frame_rate: Fraction,
        size: tuple[int, int],
        *,
        has_audio: bool,
        crf: int,
    ) -> None:
        self._container = container
        self._frame_rate = frame_rate
        self._size = size
        self._video_stream = _add_video_stream(container, frame_rate, size, crf)
        self._audio_track = AudioTrack(container) if has_audio else None
        self._frame_count = 0

    def write_clips(
        self,
        media: Media,
        metadata: SourceMetadata,
        frame_ranges: Sequence[range],
        layouts: Sequence[Layout] = (),
    ) -> None:
        """Append `frame_ranges`. `layouts` is empty, or has one for each range.

        Video and audio are cut from the same frame ranges, so they cannot drift apart.
        """
        audio_decoder = create_audio_decoder(media, metadata)
        for index, frames in enumerate(frame_ranges):
            times_s = _compute_frame_times(frames, metadata.frame_rate, self._frame_rate)
            if not times_s:
                continue
            if self._audio_track:
                self._audio_track.queue_clip(
                    audio_decoder,
                    source_start_s=times_s[0],
                    output_end_s=(self._frame_count + len(times_s)) / self._frame_rate,
                    fades_in=_has_cut_before(frame_ranges, index),
                    fades_out=_has_cut_before(frame_ranges, index + 1),
                )

            if layouts:
                video_frames = _decode_reframed_frames(
                    media, metadata, times_s, layouts[index], self._size
                )
            else:
                video_frames = _decode_frames(media, times_s, self._size)
            for frame in media.prefetch_items(video_frames):
                self._write_frame(frame)

    def write_image(self, image: Image.Image) -> None:
        """Append one frame."""
        self._write_frame(convert_image_to_bt709(image, self._size))

    def flush(self) -> None:
        self._container.mux(self._video_stream.encode(None))
        if self._audio_track:
            self._audio_track.flush()

    def _write_frame(self, frame: av.VideoFrame) -> None:
        frame.pts = self._frame_count
        frame.time_base = 1 / self._frame_rate
        self._container.mux(self._video_stream.encode(frame))
        self._frame_count += 1
        if self._audio_track:
            self._audio_track.write_until(self._frame_count / self._frame_rate)


@contextmanager
def open_clip_encoder(
    output_path: Path,
    frame_rate: Fraction,
    size: tuple[int, int],
    *,
    has_audio: bool,
    crf: int = _DELIVERY_CRF,
) -> Iterator[ClipEncoder]:
    """Yield an encoder. `output_path` is written only if the block succeeds."""
    if max(size) > _X264_MAX_SIDE_PX:
        raise MediaError(
            f"A rendered video is at most {_X264_MAX_SIDE_PX} pixels on a side. "
            "Scale the source down.",
            code="too_large",
        )
    with (
        write_atomically(output_path) as temporary_path,
        temporary_path.open("wb") as file,
        av.open(file, "w", format="mp4") as container,
    ):
        encoder = ClipEncoder(container, frame_rate, size, has_audio=has_audio, crf=crf)
        yield encoder
        encoder.flush()


def _add_video_stream(
    container: OutputContainer, frame_rate: Fraction, size: tuple[int, int], crf: int
) -> av.VideoStream:
    stream = container.add_stream("libx264", frame_rate, {"preset": _X264_PRESET, "crf": str(crf)})
    codec = stream.codec_context
    codec.width, codec.height = (max(2, side // 2 * 2) for side in size)  # even, for 4:2:0
    codec.pix_fmt = "yuv420p"
    codec.thread_type = "AUTO"
    codec.colorspace = BT709
    codec.color_primaries = BT709
    codec.color_trc = BT709
    codec.color_range = ColorRange.MPEG
    return stream


def _compute_frame_times(
    frames: range, source_rate: Fraction, output_rate: Fraction
) -> list[float]:
    """Return the source time of each output frame. Frames are dropped or repeated, not blended."""
    step = source_rate / output_rate
    output_count = round(len(frames) / step)
    return [float(frames[int(index * step)] / source_rate) for index in range(output_count)]


def _has_cut_before(frame_ranges: Sequence[range], index: int) -> bool:
    """Return whether the source is discontinuous there. Both ends of the ranges count as cuts."""
    if index in (0, len(frame_ranges)):
        return True
    return frame_ranges[index - 1].stop != frame_ranges[index].start


def _decode_frames(
    media: Media, times_s: Sequence[float], size: tuple[int, int]
) -> Iterator[av.VideoFrame]:
    """Yield the frames at `times_s` in BT.709, fitted inside `size`."""
    if isinstance(media, Video):
        return media.get_bt709_frames_at(times_s, size)
    return (
        convert_image_to_bt709(frame.image, size)
        for frame in media.get_frames_at(times_s, full_size=True)
    )


def _decode_reframed_frames(
    media: Media,
    metadata: SourceMetadata,
    times_s: Sequence[float],
    layout: Layout,
    size: tuple[int, int],
) -> Iterator[av.VideoFrame]:
    if layout.is_plain_crop(size):  # needs no conversion to RGB. The encoder scales it to `size`
        left, top, right, bottom = layout.picture
        for frame in _decode_frames(media, times_s, metadata.size):
            yield crop_frame(frame, left, top, frame.width - right, frame.height - bottom)
        return

    for source_frame in media.get_frames_at(times_s, full_size=True):
        image = ImageOps.pad(source_frame.image, metadata.size)
        yield convert_image_to_bt709(layout.draw_image(image, size), size)
