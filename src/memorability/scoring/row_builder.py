"""Building `Score` and `Window` rows from extracted features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memorability.errors import BLANK_MESSAGE
from memorability.features.extract import extract_caption_features
from memorability.features.extractor import Features
from memorability.inference.runtime import Runtime
from memorability.media.base import Media
from memorability.model.model import Model
from memorability.model.score_fields import compute_score_fields, create_missing_input_error
from memorability.scoring.records import Kind, Score, Window
from memorability.scoring.row_messages import DAMAGED_WINDOW_MESSAGE, format_media_message
from memorability.scoring.window_features import WindowFeatures
from memorability.shots.windows import WindowSpan

_DURATION_DECIMALS = 3
_TIME_DECIMALS = 4


@dataclass(frozen=True)
class RowBuilder:
    """Applies a model to the parts of one input, such as its windows, with its captions."""

    model: Model
    runtime: Runtime
    lag: float | None
    captions: Sequence[str]

    def predict_rates(self, parts: Sequence[Features]) -> NDArray[np.float64]:
        """Return the score of each part as a recognition rate, whatever the model's units."""
        features = self._add_caption_features(parts)
        predictions = self.model.predict(features, self.model.manifest.primary_target)
        if not predictions:
            raise create_missing_input_error(self.model, features[0])
        return np.asarray(predictions.scores / self._units_per_rate, np.float64)

    def build_row(
        self,
        parts: Sequence[Features],
        *,
        kind: Kind | None,
        frame_count: int,
        weights: Sequence[float] | None = None,
        standard_error: float = 0,
    ) -> Score:
        """Return the row for the weighted mean score of `parts`.

        Args:
            parts: The features of each part. They are ignored if `kind` is "blank".
            kind: What the parts show. None if no frame was read.
            frame_count: The number of frames that the features were extracted from.
            weights: The weight of each part. By default they are equal.
            standard_error: The sampling error of the mean, as a rate. It widens the intervals.
        """
        label = self.model.label
        if kind == "blank":
            return Score(
                status="blank", message=BLANK_MESSAGE, model=label, kind=kind, frames=frame_count
            )
        score_fields = compute_score_fields(
            self.model,
            self._add_caption_features(parts),
            self.lag,
            [1] * len(parts) if weights is None else weights,
            standard_error * self._units_per_rate,
        )
        return Score(model=label, kind=kind, frames=frame_count, **score_fields)

    def build_window(
        self, span: WindowSpan, content: WindowFeatures, *, is_damaged: bool
    ) -> Window:
        length_s = round(span.length_s, _DURATION_DECIMALS)
        row = replace(
            self.build_row([content.features], kind=content.kind, frame_count=content.frame_count),
            duration_s=length_s,
            blank_s=length_s if content.kind == "blank" else 0.0,
            graphic_s=length_s if content.kind == "graphic" else 0.0,
        )
        window = Window(
            **row.to_dict(),
            start_s=round(span.start_s, _TIME_DECIMALS),
            end_s=round(span.end_s, _TIME_DECIMALS),
            shot=span.shot,
        )
        if is_damaged:
            return replace(
                window, status="partial", message=DAMAGED_WINDOW_MESSAGE, finding="damaged"
            )
        return window

    @property
    def _units_per_rate(self) -> float:
        scale = self.model.manifest.scale
        return abs(scale.slope) if scale else 1.0

    @cached_property
    def _caption_features(self) -> Features:
        return extract_caption_features(self.captions, self.model.manifest.extractors, self.runtime)

    def _add_caption_features(self, parts: Sequence[Features]) -> list[Features]:
        return [{**features, **self._caption_features} for features in parts]


def add_media_fields(
    row: Score, media: Media, *, blank_s: float, graphic_s: float, is_nearly_black: bool = False
) -> Score:
    """Return `row` with the status, message and durations that describe `media`."""
    message = format_media_message(
        kind=row.kind,
        damage_messages=media.damage_messages,
        duration_s=media.duration_s,
        blank_s=blank_s,
        graphic_s=graphic_s,
        is_nearly_black=is_nearly_black,
    )
    row = replace(row, message=message)
    if media.damage_messages and row.value is not None:
        row = replace(row, status="partial")
    if media.duration_s is None:
        return row
    return replace(
        row,
        duration_s=round(media.duration_s, _DURATION_DECIMALS),
        blank_s=round(blank_s, _DURATION_DECIMALS),
        graphic_s=round(graphic_s, _DURATION_DECIMALS),
    )
