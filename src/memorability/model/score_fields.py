"""Computing the score fields of a row: scores, intervals, decay and percentile."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from memorability.errors import DataError, Parameter
from memorability.features.extractor import EXTRACTORS, Features
from memorability.model.interval import Scores
from memorability.model.manifest import Manifest, Target
from memorability.model.model import Model
from memorability.model.predict import Predictions

_SCORE_DECIMALS = 4
_DECAY_DECIMALS = 7
_PERCENTILE_DECIMALS = 1
_REFERENCE_SCORE_DECIMALS = 5
_RATE_BOUNDS = (0, 1)
_NO_BOUNDS = (-math.inf, math.inf)


def compute_score_fields(
    model: Model,
    parts: Sequence[Features],
    lag: float | None = None,
    weights: Sequence[float] = (1,),
    sampling_sd: float = 0,
) -> dict[str, Any]:
    """Return the score fields of one row.

    Args:
        model: The model that predicts.
        parts: The features of each part of the input, such as the windows of a video.
        lag: The lag of the short-term score. None is the model's reference lag.
        weights: The weight of each part in the mean.
        sampling_sd: The standard error from sampling the parts, which widens the intervals.

    Raises:
        DataError: The parts lack the features that the model requires.
    """
    manifest = model.manifest
    short_term = model.predict(parts, "short_term").compute_mean(weights, sampling_sd)
    long_term = model.predict(parts, "long_term").compute_mean(weights, sampling_sd)
    if not short_term and not long_term:
        raise create_missing_input_error(model, parts[0])

    if manifest.scale:
        fields = _compute_scaled_fields(short_term, long_term)
    else:
        fields = _compute_rate_fields(short_term, long_term, manifest, lag)

    [primary_score] = (short_term or long_term).scores
    fields["percentile"] = _compute_percentile_rank(primary_score, manifest.human_scores)
    return fields


def compute_percentiles(scores: np.ndarray) -> list[float]:
    """Return percentiles 0 to 100 of `scores`, for `Manifest.human_scores`."""
    percentiles = np.nanpercentile(scores, range(101))
    return list(percentiles.round(_REFERENCE_SCORE_DECIMALS).tolist())


def create_missing_input_error(model: Model, features: Features) -> DataError:
    """Return an error that names the input that `model` requires in addition to `features`."""
    manifest = model.manifest
    missing_names_by_head = [
        manifest.get_head_features(head) - features.keys() for head in manifest.heads
    ]
    missing_names = min(missing_names_by_head, key=len)

    precomputed_names = missing_names - EXTRACTORS.keys()
    if precomputed_names:
        return DataError(
            f"Model {model.label} needs {min(precomputed_names)} feature files, so it works on "
            "data sets only."
        )
    if any(EXTRACTORS[name].modality == "captions" for name in missing_names):
        return DataError(
            t"Model {model.label} needs a caption. "
            t"Give {Parameter('caption')} or {Parameter('captions')}."
        )
    return DataError(f"Model {model.label} needs a video or image. Give a path.")


def _compute_rate_fields(
    short_term: Predictions, long_term: Predictions, manifest: Manifest, lag: float | None
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if short_term:
        fields |= _compute_short_term_fields(short_term, manifest, lag)
    fields |= _create_interval_fields(
        "long_term", long_term or short_term.derive_long_term(manifest)
    )
    fields["long_term_basis"] = "trained" if long_term else "derived"
    return fields


def _compute_scaled_fields(short_term: Predictions, long_term: Predictions) -> dict[str, Any]:
    """Return the fields of a target that is not a rate. No decay is known in its units."""
    fields: dict[str, Any] = {}
    if short_term:
        fields |= _create_interval_fields("short_term", short_term, bounds=_NO_BOUNDS)
    if long_term:
        fields |= _create_interval_fields("long_term", long_term, bounds=_NO_BOUNDS)
    fields["long_term_basis"] = "trained" if long_term else None
    return fields


def _compute_short_term_fields(
    prediction: Predictions, manifest: Manifest, lag: float | None
) -> dict[str, float]:
    decay = float(prediction.get_decays(manifest).item())
    if math.isnan(decay) or not manifest.lags:
        return _create_interval_fields("short_term", prediction)

    offset = 0 if lag is None else manifest.lags.compute_score_change(decay, lag)
    fields = _create_interval_fields("short_term", prediction, offset=offset)
    fields["decay"] = round(decay, _DECAY_DECIMALS)
    return fields


def _create_interval_fields(
    target: Target,
    prediction: Predictions,
    *,
    offset: float = 0,
    bounds: tuple[float, float] = _RATE_BOUNDS,
) -> dict[str, float]:
    """Return one prediction's score and interval, shifted by `offset` and clipped to `bounds`."""

    def convert_score(values: Scores) -> float:
        [value] = values
        return round(float(np.clip(value + offset, *bounds)), _SCORE_DECIMALS)

    return {
        target: convert_score(prediction.scores),
        f"{target}_low": convert_score(prediction.low),
        f"{target}_high": convert_score(prediction.high),
    }


def _compute_percentile_rank(score: float, reference_scores: list[float]) -> float:
    ranks = np.linspace(0, 100, len(reference_scores))
    return round(float(np.interp(score, reference_scores, ranks)), _PERCENTILE_DECIMALS)
