"""Analysing one input: choosing how to score it, and collecting what every command needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from memorability.config import Config
from memorability.execution.failures import classify_error
from memorability.features.extract import get_sampling_policies, is_framewise
from memorability.features.extractor import ensure_siglip, get_extractor
from memorability.inference.runtime import Runtime
from memorability.media.base import Media
from memorability.media.conversion.images import encode_preview_jpeg
from memorability.model.model import Model
from memorability.scoring.analysis_cache import NO_CACHE, AnalysisCache, open_cached_media
from memorability.scoring.item import ScoringItem
from memorability.scoring.long_video import estimate_long_video
from memorability.scoring.records import Kind, Score, Window, create_error_row
from memorability.scoring.repeats import find_repeat_sources
from memorability.scoring.row_builder import RowBuilder, add_media_fields
from memorability.scoring.row_messages import append_caption_notes
from memorability.scoring.sampled_frames import score_sampled_frames
from memorability.scoring.video_features import (
    ProgressCallback,
    VideoFeatures,
    extract_video_features,
)
from memorability.scoring.window_features import WindowFeatures
from memorability.scoring.window_flags import flag_windows
from memorability.shots.darkness import is_nearly_black
from memorability.shots.sampling_policy import SamplingPolicy
from memorability.shots.windows import WindowSpan

_MAX_TRAINING_CLIP_S = 10
POSTER_SIDE_PX = 160


@dataclass(frozen=True)
class Analysis:
    """The result for one input. The server stores these fields by name.

    Attributes:
        row: The score of the whole input.
        poster: A small JPEG, if previews were requested.
        video_features: The result of the scan, if the video was analysed shot by shot.
        unflagged_windows: The row of each window, if requested. Only damage is flagged.
        embeddings: The mean SigLIP vector of each of those windows, with zeros for a blank one.
            For a still, its one vector. None if no frame was encoded.
        is_nearly_black: Whether most of the scored frames are.
    """

    row: Score
    poster: bytes = b""
    video_features: VideoFeatures | None = None
    unflagged_windows: Sequence[Window] = ()
    embeddings: NDArray[np.float16] | None = None
    is_nearly_black: bool = False

    @cached_property
    def repeat_sources_s(self) -> list[float | None]:
        """For each window, the earlier time that it repeats, or None."""
        if self.video_features is None:
            return []
        return find_repeat_sources(self.unflagged_windows, self.video_features.grayscale_frames)

    @cached_property
    def windows(self) -> list[Window]:
        """The row of each window, with its `finding`."""
        if self.video_features is None:
            return []
        grayscale_frames = self.video_features.grayscale_frames
        return flag_windows(self.unflagged_windows, grayscale_frames, self.repeat_sources_s)


@dataclass(frozen=True)
class MediaAnalyser:
    """Scores open media with one model, lag and set of captions."""

    model: Model
    runtime: Runtime
    lag: float | None = None
    captions: Sequence[str] = ()
    with_previews: bool = False
    progress: ProgressCallback | None = None
    cache: AnalysisCache = NO_CACHE

    def score_media(self, media: Media | None, policy: SamplingPolicy | None = None) -> Analysis:
        """Score `media` as a whole, without rows for its windows.

        A video gets the mean of its timeline, or an estimate of it: from the frames of `policy` if
        there is one, and from random frames if the video is long. If `media` is None, only the
        captions are scored.
        """
        if media is None or not get_sampling_policies(self.model.manifest.extractors):
            return self._score_captions(media)
        if not media.duration_s or self._is_training_clip(media):
            return self._score_sampled_frames(media, policy)

        if policy is not None:
            analysis = self._score_sampled_frames(media, policy)
            if analysis.row.kind == "footage":  # otherwise the samples may have missed the footage
                return analysis
        elif row := estimate_long_video(media, self._row_builder):
            return Analysis(row)
        return self.analyse_shots(media, with_windows=False)

    def analyse_shots(self, media: Media, *, with_windows: bool = True) -> Analysis:
        """Scan a video. Its score is the mean of its footage windows, weighted by their length."""
        scan_video = partial(
            extract_video_features,
            media,
            self.model.manifest.extractors,
            self.runtime,
            with_previews=self.with_previews or self.cache.is_enabled,  # one entry serves both
            progress=self.progress,
        )
        video = self._get_or_scan(scan_video) if with_windows else scan_video()
        selection = _select_scored_windows(video)
        scored_frames = [
            video.grayscale_frames.get_frames_between(span.start_s, span.end_s)
            for span in selection.spans
        ]
        is_dark = is_nearly_black(np.concatenate(scored_frames))

        row = self._row_builder.build_row(
            [window.features for window in selection.windows],
            kind=selection.kind,
            frame_count=sum(window.frame_count for window in selection.windows),
            weights=[span.length_s for span in selection.spans],
        )
        row = add_media_fields(
            row,
            media,
            blank_s=_sum_window_lengths(video, "blank"),
            graphic_s=_sum_window_lengths(video, "graphic"),
            is_nearly_black=is_dark,
        )
        if self._is_training_clip(media):
            row = self._score_sampled_frames(media, policy=None).row

        middle_window = selection.windows[len(selection.windows) // 2]
        return Analysis(
            row,
            poster=middle_window.preview,
            video_features=video,
            unflagged_windows=self._build_window_rows(video) if with_windows else [],
            embeddings=self._collect_embeddings(video) if with_windows else None,
            is_nearly_black=is_dark,
        )

    @cached_property
    def _row_builder(self) -> RowBuilder:
        return RowBuilder(self.model, self.runtime, self.lag, self.captions)

    def _get_or_scan(self, scan_video: Callable[[], VideoFeatures]) -> VideoFeatures:
        """Return the cached scan. The encoders are loaded only if there is none."""
        extractor_names, _ = ensure_siglip(self.model.manifest.list_extractors("video"))

        def load_and_scan() -> VideoFeatures:
            for name in extractor_names:
                get_extractor(name).load(self.runtime)  # in the background, while decoding starts
            return scan_video()

        return self.cache.get_or_compute(
            VideoFeatures, load_and_scan, extractor_names=extractor_names
        )

    def _is_training_clip(self, media: Media) -> bool:
        """Whether `media` is sampled as in training: a short clip, with a custom policy."""
        is_short = (media.duration_s or 0) <= _MAX_TRAINING_CLIP_S
        return is_short and not is_framewise(self.model.manifest.extractors)

    def _score_captions(self, media: Media | None) -> Analysis:
        row = self._row_builder.build_row([{}], kind=None, frame_count=0)
        return Analysis(replace(row, duration_s=None if media is None else media.duration_s))

    def _score_sampled_frames(self, media: Media, policy: SamplingPolicy | None) -> Analysis:
        sampled = score_sampled_frames(media, policy, self._row_builder)
        if sampled.middle_image is None:
            return Analysis(sampled.row)

        poster = b""
        if self.with_previews:
            poster = encode_preview_jpeg(sampled.middle_image, POSTER_SIDE_PX)
        return Analysis(
            sampled.row,
            poster=poster,
            embeddings=np.array([sampled.embedding], np.float16),
            is_nearly_black=sampled.is_nearly_black,
        )

    def _collect_embeddings(self, video: VideoFeatures) -> NDArray[np.float16] | None:
        _, siglip_name = ensure_siglip(self.model.manifest.extractors)
        vectors_by_index = {
            index: window.features[siglip_name].mean(axis=0)
            for index, window in enumerate(video.windows)
            if window.features
        }
        if not vectors_by_index:
            return None
        vectors = np.array(list(vectors_by_index.values()))
        embeddings = np.zeros((len(video.windows), vectors.shape[1]), np.float16)
        embeddings[list(vectors_by_index)] = vectors
        return embeddings

    def _build_window_rows(self, video: VideoFeatures) -> list[Window]:
        windows = zip(video.spans, video.windows, video.damage_flags, strict=True)
        return [
            self._row_builder.build_window(span, window, is_damaged=is_damaged)
            for span, window, is_damaged in windows
        ]


def analyse_item(
    item: ScoringItem,
    model: Model,
    config: Config,
    thread_count: int,
    *,
    policy: SamplingPolicy | None,
    with_previews: bool,
    with_windows: bool,
    progress: ProgressCallback | None,
) -> Analysis:
    """Open and analyse `item`. A failure returns an error row instead of raising."""
    analyser = MediaAnalyser(
        model,
        Runtime.from_config(config, thread_count),
        lag=config.lag,
        captions=item.captions,
        with_previews=with_previews,
        progress=progress,
    )
    try:
        if item.source is None:
            analysis = analyser.score_media(None)
        else:
            media_config = config if with_windows else replace(config, cache=False)
            with open_cached_media(item.source, media_config, thread_count) as (media, cache):
                if with_windows and media.duration_s and model.manifest.list_extractors("video"):
                    analysis = replace(analyser, cache=cache).analyse_shots(media)
                else:
                    analysis = analyser.score_media(media, policy)
    except Exception as error:
        return Analysis(create_error_row(item.path, classify_error(error), model.label))

    message = append_caption_notes(
        analysis.row.message,
        is_missing_from_caption_table=item.is_missing_from_caption_table,
        has_ignored_captions=bool(item.captions) and not model.manifest.list_extractors("captions"),
    )
    return replace(analysis, row=replace(analysis.row, path=item.path, message=message))


class _WindowSelection(NamedTuple):
    kind: Kind
    windows: list[WindowFeatures]
    spans: list[WindowSpan]


def _select_scored_windows(video: VideoFeatures) -> _WindowSelection:
    """Select the footage windows, or else the graphics, or else the blank ones.

    Damaged windows are excluded, unless all of that kind are damaged.
    """
    kinds_present = (kind for kind in get_args(Kind) if _sum_window_lengths(video, kind))
    scored_kind: Kind = next(kinds_present, "blank")
    indices = [index for index, window in enumerate(video.windows) if window.kind == scored_kind]
    indices = [index for index in indices if not video.damage_flags[index]] or indices
    return _WindowSelection(
        scored_kind,
        windows=[video.windows[index] for index in indices],
        spans=[video.spans[index] for index in indices],
    )


def _sum_window_lengths(video: VideoFeatures, kind: Kind) -> float:
    windows = zip(video.spans, video.windows, strict=True)
    return sum(span.length_s for span, window in windows if window.kind == kind)
