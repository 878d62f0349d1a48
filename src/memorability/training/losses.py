"""The losses of the Bernoulli paper.

Each takes a batch of network outputs and its labels. Column 0 of the outputs is the logit of the
score, and column 1, if there is one, is the decay in units of `DECAY_UNIT`.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from memorability.training.labels import Labels
from memorability.training.member_specs import NetworkSpec

DECAY_UNIT = 1e-3
_PROBABILITY_RANGE = (0.005, 0.995)
_MIN_REWARD_ROW_COUNT = 3
_VARIANCE_EPSILON = 1e-6
_CORRELATION_EPSILON = 1e-3


def compute_mse_loss(outputs: Tensor, labels: Labels) -> Tensor:
    return (outputs[:, 0].sigmoid() - labels.scores).square().mean()


def compute_bernoulli_loss(outputs: Tensor, labels: Labels) -> Tensor:
    """Return -(k log p + (n - k) log(1 - p)) per trial, for k = n * score hits in n trials."""
    weights = labels.trial_counts / labels.trial_counts.mean()
    return binary_cross_entropy_with_logits(outputs[:, 0], labels.scores, weights)


def compute_bernoulli_decay_loss(outputs: Tensor, labels: Labels) -> Tensor:
    """Return the Bernoulli loss, with a hit probability that is linear in each trial's lag."""
    scores = outputs[:, :1].sigmoid()
    decays = DECAY_UNIT * outputs[:, 1:]
    probabilities = scores + decays * labels.bin_lag_offsets

    # A straight-through clamp: a probability outside the range still gets a gradient.
    clamped = probabilities + (probabilities.clamp(*_PROBABILITY_RANGE) - probabilities).detach()
    weights = labels.bin_trial_counts / labels.bin_trial_counts.mean()
    return binary_cross_entropy(clamped, labels.bin_hit_rates, weights)


_LOSS_FUNCTIONS: dict[str, Callable[[Tensor, Labels], Tensor]] = {
    "mse": compute_mse_loss,
    "bernoulli": compute_bernoulli_loss,
    "bernoulli-decay": compute_bernoulli_decay_loss,
}


def compute_objective(spec: NetworkSpec, outputs: Tensor, labels: Labels) -> Tensor:
    """Return the member's loss, minus its weighted rewards."""
    loss = _LOSS_FUNCTIONS[spec.loss](outputs, labels)
    predicted = outputs[:, 0].sigmoid()

    if spec.reward_r2 and len(predicted) >= _MIN_REWARD_ROW_COUNT:
        r2 = 1 - compute_mse_loss(outputs, labels) / (labels.scores.var() + _VARIANCE_EPSILON)
        loss = loss - spec.reward_r2 * r2

    if spec.reward_response_time:
        is_timed = labels.response_times.isfinite()
        if is_timed.sum() >= _MIN_REWARD_ROW_COUNT:
            speeds = -labels.response_times[is_timed]  # hits on memorable items are faster
            correlation = _compute_correlation(predicted[is_timed], speeds)
            loss = loss - spec.reward_response_time * correlation
    return loss


def _compute_correlation(first: Tensor, second: Tensor) -> Tensor:
    return torch.cosine_similarity(
        first - first.mean(), second - second.mean(), dim=0, eps=_CORRELATION_EPSILON
    )
