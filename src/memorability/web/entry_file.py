"""The MessagePack file that stores the analysis of one upload.

The structs here define the format, so renaming a field of an internal record cannot change it. The
stored names and the field order of the array-like structs must stay. `Score`, `Window`, `Segment`
and `Effect` are stored directly, because their fields are documented columns.
"""

from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from memorability.editing.analysis.attribution import Effect
from memorability.editing.analysis.segments import Segment
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.reporting.entry import ReportEntry
from memorability.reporting.highlights import Highlight
from memorability.scoring.analysis import Analysis
from memorability.scoring.msgpack_hooks import decode_value, encode_value
from memorability.scoring.records import Kind, Score, Window
from memorability.scoring.video_features import VideoFeatures
from memorability.scoring.window_features import WindowFeatures
from memorability.shots.shot_detector import GrayscaleFrameBatch
from memorability.shots.windows import WindowSpan
from memorability.storage.atomic import write_atomically

_READ_ERRORS = (OSError, EOFError, msgspec.DecodeError, UnicodeError, RecursionError)


def write_entry(entry: ReportEntry, path: Path) -> None:
    """Write `entry` atomically, without its feature vectors."""
    stored_entry = _StoredEntry.from_record(entry)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(msgspec.msgpack.encode(stored_entry, enc_hook=encode_value))


def read_entry(path: Path) -> ReportEntry | None:
    """Return the entry, or None if the file is missing or unreadable by this release."""
    try:
        stored_entry = msgspec.msgpack.decode(
            path.read_bytes(), type=_StoredEntry, dec_hook=decode_value
        )
    except _READ_ERRORS:
        return None
    return stored_entry.to_record()


class _StoredSpan(Struct, array_like=True):
    shot: int
    start_s: float
    end_s: float
    transition_free_range: tuple[float, float]
    sample_times_s: tuple[float, ...]

    @classmethod
    def from_record(cls, span: WindowSpan) -> Self:
        return cls(
            shot=span.shot,
            start_s=span.start_s,
            end_s=span.end_s,
            transition_free_range=span.transition_free_range,
            sample_times_s=span.sample_times_s,
        )

    def to_record(self) -> WindowSpan:
        return WindowSpan(
            shot=self.shot,
            start_s=self.start_s,
            end_s=self.end_s,
            transition_free_range=self.transition_free_range,
            sample_times_s=self.sample_times_s,
        )


class _StoredWindowFeatures(Struct, array_like=True):
    kind: Kind
    features: dict[str, Any]
    frame_count: int
    time_s: float
    preview: bytes

    @classmethod
    def from_record(cls, window: WindowFeatures) -> Self:
        return cls(
            kind=window.kind,
            features={},  # nothing reads the vectors after scoring
            frame_count=window.frame_count,
            time_s=window.time_s,
            preview=window.preview,
        )

    def to_record(self) -> WindowFeatures:
        return WindowFeatures(
            kind=self.kind,
            features=self.features,
            frame_count=self.frame_count,
            time_s=self.time_s,
            preview=self.preview,
        )


class _StoredFrameBatch(Struct, array_like=True):
    times_s: NDArray[np.float64]
    frames: NDArray[np.uint8]

    @classmethod
    def from_record(cls, batch: GrayscaleFrameBatch) -> Self:
        return cls(times_s=batch.times_s, frames=batch.frames)

    def to_record(self) -> GrayscaleFrameBatch:
        return GrayscaleFrameBatch(times_s=self.times_s, frames=self.frames)


class _StoredVideoFeatures(Struct, array_like=True):
    spans: list[_StoredSpan]
    windows: list[_StoredWindowFeatures]
    damage_flags: list[bool]
    grayscale_frames: _StoredFrameBatch
    aspect_ratio: float

    @classmethod
    def from_record(cls, features: VideoFeatures) -> Self:
        return cls(
            spans=[_StoredSpan.from_record(span) for span in features.spans],
            windows=[_StoredWindowFeatures.from_record(window) for window in features.windows],
            damage_flags=features.damage_flags,
            grayscale_frames=_StoredFrameBatch.from_record(features.grayscale_frames),
            aspect_ratio=features.aspect_ratio,
        )

    def to_record(self) -> VideoFeatures:
        return VideoFeatures(
            spans=[span.to_record() for span in self.spans],
            windows=[window.to_record() for window in self.windows],
            damage_flags=self.damage_flags,
            grayscale_frames=self.grayscale_frames.to_record(),
            aspect_ratio=self.aspect_ratio,
        )


class _StoredAnalysis(Struct):
    row: Score
    poster: bytes = b""
    video_features: _StoredVideoFeatures | None = field(default=None, name="scanned")
    unflagged_windows: list[Window] = field(default_factory=list, name="unmarked")
    embeddings: NDArray[np.float16] | None = None
    is_nearly_black: bool = False

    @classmethod
    def from_record(cls, analysis: Analysis) -> Self:
        features = analysis.video_features
        return cls(
            row=analysis.row,
            poster=analysis.poster,
            video_features=_StoredVideoFeatures.from_record(features) if features else None,
            unflagged_windows=list(analysis.unflagged_windows),
            embeddings=analysis.embeddings,
            is_nearly_black=analysis.is_nearly_black,
        )

    def to_record(self) -> Analysis:
        return Analysis(
            row=self.row,
            poster=self.poster,
            video_features=self.video_features.to_record() if self.video_features else None,
            unflagged_windows=self.unflagged_windows,
            embeddings=self.embeddings,
            is_nearly_black=self.is_nearly_black,
        )


class _StoredHighlight(Struct, array_like=True):
    title: str
    segment: Segment | None
    frame_jpeg: bytes
    heat_map_jpeg: bytes
    effects: list[Effect]

    @classmethod
    def from_record(cls, highlight: Highlight) -> Self:
        return cls(
            title=highlight.title,
            segment=highlight.segment,
            frame_jpeg=highlight.frame_jpeg,
            heat_map_jpeg=highlight.heat_map_jpeg,
            effects=highlight.effects,
        )

    def to_record(self, *, with_reasons: bool) -> Highlight:
        return Highlight(
            title=self.title,
            segment=self.segment,
            frame_jpeg=self.frame_jpeg,
            heat_map_jpeg=self.heat_map_jpeg,
            effects=[effect for effect in self.effects if with_reasons or effect.kind != "reason"],
        )


class _StoredMetadata(Struct):
    path: str
    name: str
    duration_s: float
    size: tuple[int, int]
    frame_rate: Fraction = field(default=Fraction(30), name="rate")
    start_frame: int = field(default=0, name="start")
    is_drop_frame: bool = field(default=False, name="drop_frame")
    channel_count: int = field(default=0, name="channels")
    sample_rate: int = 48_000
    first_channel_index: int = 0

    @classmethod
    def from_record(cls, metadata: SourceMetadata) -> Self:
        return cls(
            path=metadata.path,
            name=metadata.name,
            duration_s=metadata.duration_s,
            size=metadata.size,
            frame_rate=metadata.frame_rate,
            start_frame=metadata.start_frame,
            is_drop_frame=metadata.is_drop_frame,
            channel_count=metadata.channel_count,
            sample_rate=metadata.sample_rate,
            first_channel_index=metadata.first_channel_index,
        )

    def to_record(self) -> SourceMetadata:
        return SourceMetadata(
            path=self.path,
            name=self.name,
            duration_s=self.duration_s,
            size=self.size,
            frame_rate=self.frame_rate,
            start_frame=self.start_frame,
            is_drop_frame=self.is_drop_frame,
            channel_count=self.channel_count,
            sample_rate=self.sample_rate,
            first_channel_index=self.first_channel_index,
        )


class _StoredEntry(Struct):
    analysis: _StoredAnalysis
    highlights: list[_StoredHighlight] = field(default_factory=list)
    caption_effects: list[list[Effect]] = field(default_factory=list, name="words")
    metadata: _StoredMetadata | None = field(default=None, name="footage")
    # False in an entry of an earlier release, whose reasons were not measured on their frames.
    has_measured_reasons: bool = False

    @classmethod
    def from_record(cls, entry: ReportEntry) -> Self:
        return cls(
            analysis=_StoredAnalysis.from_record(entry.analysis),
            highlights=[_StoredHighlight.from_record(highlight) for highlight in entry.highlights],
            caption_effects=entry.caption_effects,
            metadata=_StoredMetadata.from_record(entry.metadata) if entry.metadata else None,
            has_measured_reasons=True,
        )

    def to_record(self) -> ReportEntry:
        return ReportEntry(
            analysis=self.analysis.to_record(),
            highlights=[
                highlight.to_record(with_reasons=self.has_measured_reasons)
                for highlight in self.highlights
            ],
            caption_effects=self.caption_effects,
            metadata=self.metadata.to_record() if self.metadata else None,
        )
