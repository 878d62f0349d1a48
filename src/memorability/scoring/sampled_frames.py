"""Scoring a still image, or estimating a video's score from a fixed number of frames."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from memorability.features.extract import extract_media_features, get_sampling_policies
from memorability.features.extractor import Features, Vectors, ensure_siglip
from memorability.features.graphics import is_graphic
from memorability.media.base import Media
from memorability.scoring.records import Score
from memorability.scoring.row_builder import RowBuilder, add_media_fields
from memorability.shots.darkness import create_grayscale_proxies, is_nearly_black
from memorability.shots.sampling_policy import SamplingPolicy
from memorability.shots.windows import WINDOW_S

# A few frames may agree by chance, so their variance is shrunk towards a prior.
_PRIOR_SD = 0.08  # of the scores of an edited video's frames
_PRIOR_FRAME_COUNT = 2


class SampledScore(NamedTuple):
    row: Score
    middle_image: Image.Image | None  # None if the media is blank
    embedding: Vectors | None = None  # the mean SigLIP vector of the scored frames
    is_nearly_black: bool = False


def score_sampled_frames(
    media: Media, policy: SamplingPolicy | None, row_builder: RowBuilder
) -> SampledScore:
    """Score the frames of `policy`, or of each extractor's default policy if it is None.

    Graphics are excluded, unless every frame is a graphic.
    """
    duration_s = media.duration_s or 0
    extractor_names, siglip_name = ensure_siglip(row_builder.model.manifest.extractors)
    extraction = extract_media_features(media, extractor_names, row_builder.runtime, policy)
    if extraction.is_blank:
        row = row_builder.build_row([], kind="blank", frame_count=extraction.frame_count)
        row = add_media_fields(row, media, blank_s=duration_s, graphic_s=0)
        return SampledScore(row, middle_image=None)

    images = [frame.image for frame in extraction.frames_by_extractor[siglip_name]]
    embeddings = extraction.features[siglip_name]
    graphic_mask = np.array(list(map(is_graphic, embeddings, images, strict=True)))
    is_all_graphics = graphic_mask.all()
    scored_mask = graphic_mask if is_all_graphics else ~graphic_mask

    # The mask applies only to the extractors that sampled the same frames as SigLIP.
    policies = get_sampling_policies(extractor_names, policy)
    frame_features = {
        name: vectors[scored_mask]
        for name, vectors in extraction.features.items()
        if policies[name] == policies[siglip_name]
    }
    features = {**extraction.features, **frame_features}
    standard_error = 0.0
    if duration_s:
        standard_error = _estimate_standard_error(row_builder, features, frame_features, duration_s)

    row = row_builder.build_row(
        [features],
        kind="graphic" if is_all_graphics else "footage",
        frame_count=extraction.frame_count - int((~scored_mask).sum()),
        standard_error=standard_error,
    )
    blank_s = extraction.blank_fraction * duration_s
    graphic_s = float(graphic_mask.mean()) * (duration_s - blank_s)
    is_dark = is_nearly_black(create_grayscale_proxies(images)[scored_mask])
    return SampledScore(
        add_media_fields(row, media, blank_s=blank_s, graphic_s=graphic_s, is_nearly_black=is_dark),
        middle_image=images[len(images) // 2],
        embedding=embeddings[scored_mask].mean(axis=0),
        is_nearly_black=is_dark,
    )


def _estimate_standard_error(
    row_builder: RowBuilder, features: Features, frame_features: Features, duration_s: float
) -> float:
    """Return the standard error of the mean score of the frames in `frame_features`."""
    frame_count = len(next(iter(frame_features.values())))
    parts = [{**features, **_select_frame(frame_features, index)} for index in range(frame_count)]
    squared_deviations = np.var(row_builder.predict_rates(parts)) * frame_count
    prior_squared_deviations = _PRIOR_FRAME_COUNT * _PRIOR_SD**2
    degrees_of_freedom = frame_count - 1 + _PRIOR_FRAME_COUNT
    variance = (squared_deviations + prior_squared_deviations) / degrees_of_freedom

    # The finite population correction, with each frame representing one window.
    unsampled_fraction = max(0, 1 - frame_count * WINDOW_S / duration_s)
    return float(np.sqrt(variance * unsampled_fraction / frame_count))


def _select_frame(features: Features, frame_index: int) -> Features:
    return {name: vectors[frame_index, np.newaxis] for name, vectors in features.items()}
