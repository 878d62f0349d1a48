"""Rescaling a target that is not a rate, such as d', to the range that members predict."""

from dataclasses import replace

import numpy as np

from memorability.model.manifest import LinearFunction, Target
from memorability.training.training_data import TrainingData
from memorability.trials.statistics import FloatArray


def scale_primary_target(data: TrainingData) -> TrainingData:
    """Map the primary target linearly to the range 0.25 to 0.75, unless it is already a rate."""
    if data.dataset.holds_rates(data.primary_column):
        return data

    values = data.dataset.column(data.primary_column)
    minimum = np.nanmin(values)
    value_range = float(np.nanmax(values) - minimum) or 1
    scale = LinearFunction(intercept=float(minimum) - value_range / 2, slope=2 * value_range)

    scaled_values = (values - scale.intercept) / scale.slope
    dataset = data.dataset.with_column(data.primary_column, scaled_values)
    return replace(data, dataset=dataset, scale=scale)


def restore_original_units(data: TrainingData, target: Target, values: FloatArray) -> FloatArray:
    """Invert `scale_primary_target` for `values` of `target`."""
    if isinstance(data.scale, LinearFunction) and target == data.primary_target:
        return np.asarray(data.scale(values))
    return values
