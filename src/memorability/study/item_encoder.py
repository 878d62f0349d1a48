"""Encoding one item in a worker, and describing its appearance."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.selection.appearance import Appearance
from memorability.editing.selection.clip_encoder import open_clip_encoder
from memorability.editing.selection.footage import MIN_CLIP_S
from memorability.errors import BLANK_MESSAGE, Failure, MediaError
from memorability.execution.failures import classify_error
from memorability.features.extract import extract_media_features
from memorability.features.extractor import ensure_siglip
from memorability.media.base import Media
from memorability.media.conversion.images import scale_size
from memorability.media.source import open_media
from memorability.scoring.task import ScoringTask
from memorability.shots.darkness import create_grayscale_proxies

_MAX_SIDE_PX = 640
_CLIP_CRF = 26
_JPEG_QUALITY = 88
# The player detects a stall by the time between frames, and a phone must decode them all.
_MIN_FRAME_RATE = 15
_MAX_FRAME_RATE = 30


class Excerpt(NamedTuple):
    """The part of a file that becomes one item.

    Attributes:
        source: The file's absolute path or URL.
        frames: A range of its frames, whose middle is used. None is the whole file.
    """

    source: str
    frames: range | None = None


class EncodedItem(NamedTuple):
    """An encoded item. The times are those in its source, and None for a picture."""

    path: Path
    appearance: Appearance
    start_s: float | None
    end_s: float | None
    is_trimmed: bool


@dataclass(frozen=True)
class ItemEncodingTask:
    """Writes each excerpt to `output_directory`, under its index."""

    scoring: ScoringTask
    output_directory: Path
    item_seconds: float

    def prepare(self, thread_count: int) -> None:
        self.scoring.prepare(thread_count)

    def run(self, item: tuple[int, Excerpt], thread_count: int) -> EncodedItem | Failure:
        try:
            return self._encode_item(*item, thread_count)
        except Exception as error:
            return classify_error(error)

    def create_error_result(self, item: tuple[int, Excerpt], failure: Failure) -> Failure:
        return failure

    def _encode_item(self, index: int, excerpt: Excerpt, thread_count: int) -> EncodedItem:
        with open_media(excerpt.source, thread_count) as media:
            if not media.duration_s:
                path = self.output_directory / f"{index}.jpg"
                _write_picture(media, path)
                start_s = end_s = None
                is_trimmed = False
            else:
                path = self.output_directory / f"{index}.mp4"
                metadata = probe_metadata(media, path=None)
                available_frames = excerpt.frames or range(metadata.frame_count)
                frames = _select_middle_frames(available_frames, metadata, self.item_seconds)
                _write_clip(media, metadata, frames, path)
                start_s = float(frames.start / metadata.frame_rate)
                end_s = float(frames.stop / metadata.frame_rate)
                is_trimmed = len(frames) < len(available_frames)
            if media.damage_messages and excerpt.frames is None:
                raise MediaError(" ".join(media.damage_messages))

        appearance = self._describe_appearance(path, thread_count)
        return EncodedItem(path, appearance, start_s, end_s, is_trimmed)

    def _describe_appearance(self, path: Path, thread_count: int) -> Appearance:
        """Describe what participants will see. Raise `MediaError` if that is blank."""
        _, siglip_name = ensure_siglip(self.scoring.list_extractors("video"))
        runtime = self.scoring.create_runtime(thread_count)
        with open_media(path, thread_count) as media:
            extraction = extract_media_features(media, [siglip_name], runtime, None)
        if extraction.is_blank:
            raise MediaError(BLANK_MESSAGE)

        frames = extraction.frames_by_extractor[siglip_name]
        [proxy] = create_grayscale_proxies([frames[len(frames) // 2].image])
        return Appearance.from_frame(extraction.features[siglip_name].mean(axis=0), proxy)


def _select_middle_frames(frames: range, metadata: SourceMetadata, item_seconds: float) -> range:
    length_s = float(len(frames) / metadata.frame_rate)
    min_length_s = min(MIN_CLIP_S, item_seconds / 2)
    if length_s < min_length_s:
        raise MediaError(f"It lasts only {length_s:.2f} s, which would look like a flash.")

    frame_count = min(len(frames), max(1, round(item_seconds * metadata.frame_rate)))
    start = (len(frames) - frame_count) // 2
    return frames[start : start + frame_count]


def _write_picture(media: Media, path: Path) -> None:
    [frame] = media.get_frames_at([0], full_size=True)
    image = frame.image.resize(_limit_size(frame.image.size), reducing_gap=3)
    image.info.clear()  # Pillow would save a comment, which may name the file or its author
    image.save(path, quality=_JPEG_QUALITY)


def _write_clip(media: Media, metadata: SourceMetadata, frames: range, path: Path) -> None:
    frame_rate = _limit_frame_rate(metadata.frame_rate)
    size = _limit_size(metadata.size)
    with open_clip_encoder(path, frame_rate, size, has_audio=False, crf=_CLIP_CRF) as encoder:
        encoder.write_clips(media, replace(metadata, channel_count=0), [frames])


def _limit_size(size: tuple[int, int]) -> tuple[int, int]:
    return scale_size(*size, min(1, _MAX_SIDE_PX / max(size)))


def _limit_frame_rate(frame_rate: Fraction) -> Fraction:
    """Divide or multiply the rate by an integer, so that motion stays even."""
    if frame_rate > _MAX_FRAME_RATE:
        return frame_rate / math.ceil(frame_rate / _MAX_FRAME_RATE)
    return frame_rate * math.ceil(_MIN_FRAME_RATE / frame_rate)
