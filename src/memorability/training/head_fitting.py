"""Fitting one head to its members' held-out predictions, and measuring it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from memorability.model.interval import ErrorQuantiles, fit_error_quantiles
from memorability.training.base_model import BaseModelPredictor
from memorability.training.ensembles import EnsembleFitter, cross_fit_ensemble
from memorability.training.examples import Examples
from memorability.training.metrics import compute_metrics
from memorability.training.model_parts import FittedMember
from memorability.training.target_scaling import restore_original_units
from memorability.training.training_data import TrainingData
from memorability.trials.statistics import FloatArray

_MIN_COMPARABLE_FRACTION = 0.95  # of a head's validation rows, which the baseline must predict


class FittedHead(NamedTuple):
    """A head's graph, and its predictions for the rows that every member held out."""

    graph: bytes
    row_indices: np.ndarray  # in the training data
    predicted: FloatArray
    actual: FloatArray

    @property
    def error_quantiles(self) -> ErrorQuantiles:
        return fit_error_quantiles(self.predicted, self.actual)


def fit_head(
    fit_ensemble: EnsembleFitter, members: Sequence[FittedMember], examples: Examples
) -> FittedHead:
    """Fit an ensemble to the examples for which all `members` have a held-out prediction."""
    member_scores = np.column_stack(
        [member.held_out_predictions[examples.row_indices] for member in members]
    )
    is_held_out = np.isfinite(member_scores).all(axis=1)
    actual = examples.scores[is_held_out]
    fitted = cross_fit_ensemble(
        fit_ensemble,
        member_scores[is_held_out],
        actual,
        examples.sample_weights[is_held_out],
        examples.groups[is_held_out],
    )
    return FittedHead(fitted.graph, examples.row_indices[is_held_out], fitted.predictions, actual)


def compute_head_metrics(
    head: FittedHead,
    examples: Examples,
    data: TrainingData,
    input_kinds: Sequence[str],
    baseline: BaseModelPredictor | None,
) -> dict[str, Any]:
    """Return the head's row of `Manifest.metrics`, with the baseline's Spearman if there is one."""
    predicted = restore_original_units(data, examples.target, head.predicted)
    actual = restore_original_units(data, examples.target, head.actual)
    metrics = {
        "data": data.dataset.name,
        "inputs": " and ".join(input_kinds),
        "target": examples.column,
        "rows": "validation",
        "n": len(actual),
        **compute_metrics(predicted, actual),
    }
    if baseline is not None:
        scores = baseline.predict_scores(data.features, data.list_feature_names(input_kinds))
        metrics["default_spearman"] = _compute_baseline_spearman(
            scores[head.row_indices], head.actual
        )
    return metrics


def _compute_baseline_spearman(predicted: FloatArray, actual: FloatArray) -> float | None:
    is_predicted = np.isfinite(predicted)
    if is_predicted.mean() > _MIN_COMPARABLE_FRACTION:
        return compute_metrics(predicted[is_predicted], actual[is_predicted])["spearman"]
    return None
