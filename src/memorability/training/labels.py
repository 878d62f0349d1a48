"""The labels that a network's loss reads, as tensors."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from memorability.training.examples import Examples
from memorability.trials.statistics import FloatArray, compute_group_means, compute_group_sums

_LAG_BIN_COUNT = 16


class Labels(NamedTuple):
    """The labels of each item. The `bin_` fields are (item, lag bin) tensors, for the decay loss.

    Attributes:
        scores: The score, after the recipe's transform.
        trial_counts: The number of trials from which the score was computed.
        response_times: The response time of hits, or NaN if it is unknown.
        bin_lag_offsets: The mean lag of the bin's trials, minus the reference lag.
        bin_hit_rates: The fraction of the bin's trials that are hits.
        bin_trial_counts: The number of trials in the bin.
    """

    scores: Tensor
    trial_counts: Tensor
    response_times: Tensor
    bin_lag_offsets: Tensor
    bin_hit_rates: Tensor
    bin_trial_counts: Tensor

    @classmethod
    def from_examples(cls, examples: Examples, *, with_lag_bins: bool) -> Labels:
        if with_lag_bins:
            lag_offsets, hit_rates, trial_counts = _bin_trials_by_lag(examples)
        else:
            lag_offsets = hit_rates = trial_counts = np.zeros(len(examples.dataset))
        return cls(
            scores=_to_tensor(examples.labels),
            trial_counts=_to_tensor(examples.trial_counts),
            response_times=_to_tensor(examples.dataset.column("response_time")),
            bin_lag_offsets=_to_tensor(lag_offsets),
            bin_hit_rates=_to_tensor(hit_rates),
            bin_trial_counts=_to_tensor(trial_counts),
        )

    def select_rows(self, row_indices: Tensor) -> Labels:
        return Labels(*(tensor[row_indices] for tensor in self))


def _to_tensor(values: FloatArray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _bin_trials_by_lag(examples: Examples) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the lag offset, hit rate and trial count of each item in each lag bin.

    Logged trials are binned by quantiles of lag. An item without a log gets the hit rates that
    its score and decay imply, at evenly spaced lags.
    """
    records = examples.dataset.records
    lag_range = examples.dataset.lags
    scores = examples.labels
    item_trial_counts = examples.trial_counts

    logged_lags = [record.repeats.lags for record in records if record.repeats]
    all_lags = np.nan_to_num(np.concatenate(logged_lags or [np.zeros(1)]), nan=lag_range.reference)
    bin_edges = np.quantile(all_lags, np.arange(1, _LAG_BIN_COUNT) / _LAG_BIN_COUNT)
    even_offsets = np.linspace(lag_range.low, lag_range.high, _LAG_BIN_COUNT) - lag_range.reference

    lag_offsets, hit_rates, trial_counts = np.zeros((3, len(records), _LAG_BIN_COUNT))
    for index, record in enumerate(records):
        if record.repeats:
            lags = np.nan_to_num(record.repeats.lags, nan=lag_range.reference)
            bins = np.searchsorted(bin_edges, lags)
            offsets = lags - lag_range.reference
            lag_offsets[index] = compute_group_means(bins, _LAG_BIN_COUNT, offsets)
            hit_rates[index] = compute_group_means(bins, _LAG_BIN_COUNT, record.repeats.hits)
            trial_counts[index] = compute_group_sums(bins, _LAG_BIN_COUNT)
        else:
            if "decay" in record.values:
                lag_offsets[index] = even_offsets
            decay = record.values.get("decay", 0)
            hit_rates[index] = (scores[index] + decay * lag_offsets[index]).clip(0, 1)
            trial_counts[index] = item_trial_counts[index] / _LAG_BIN_COUNT
    return np.nan_to_num(lag_offsets), np.nan_to_num(hit_rates), np.nan_to_num(trial_counts)
