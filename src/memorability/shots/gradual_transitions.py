"""Detecting dissolves, wipes and single mixed frames.

Each pixel of a mixed frame lies between its values in the two shots, which is not so in motion.
A logistic regression tests that on candidate pairs of frames.
"""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from memorability.progress import signal_progress
from memorability.shots.proxy_sequence import ProxySequence
from memorability.shots.structure import compute_structure_correlation, is_same_view
from memorability.shots.transition import Transition


class FastFeatures(NamedTuple):
    """The features that are cheap to compute. "Distance" is that between the candidate's ends."""

    detour: float  # the path through a frame in between, over the distance: 1 in an ideal mix
    drift: float  # the change just outside the ends, over the distance
    log_distance: float
    log_length: float
    log_edge_ratio: float  # the middle frame's edge energy over the ends'; a dissolve halves it


class SlowFeatures(NamedTuple):
    """The features that are computed only for candidates that may still pass."""

    edge_correlation: float  # of the two ends
    residual_ratio: float  # the fraction of the distance that motion does not explain


# Fitted by scripts/fit_gradual_transitions.py.
_FAST_WEIGHTS = FastFeatures(
    detour=-26.2, drift=-3.8, log_distance=2.9, log_length=-0.3, log_edge_ratio=-2.6
)
_SLOW_WEIGHTS = SlowFeatures(edge_correlation=-5.9, residual_ratio=14.9)
_INTERCEPT = 14.2

# Candidates.
_HALF_LENGTHS_S = (0.07, 0.13, 0.22, 0.36, 0.55, 0.85, 1.3)
_CANDIDATES_PER_HALF_LENGTH = 2.5
_MIN_DISTANCE = 14  # between the two shots, in levels
_MIN_MIXED_FRAME_STEP = _MIN_DISTANCE / 4
_MAX_MIDDLE_DETOUR = 1.45
_MIN_HALF_DISTANCE_RATIO = 0.28

# Features.
_DETOUR_SEGMENT_COUNT = 6
_MIN_DRIFT_SPAN_S = 0.15
_MAX_DRIFT_SPAN_S = 0.6
_LOG_LENGTH_OFFSET_S = 0.3

# Classification.
_MIN_CHANGED_FRACTION = 0.6  # a smaller change is local, such as a person or title appearing
_MAX_DRIFT = 0.7  # a higher drift indicates camera motion
_MIN_LOGIT = 1.2
_UNPENALISED_LENGTH_S = 1  # longer transitions are rare
_LOGIT_PENALTY_PER_S = 2
# Camera motion preserves the histogram, so a smaller change in it than this is penalised.
_UNPENALISED_HISTOGRAM_RATIO = 0.6  # of the distance
_HISTOGRAM_PENALTY_WEIGHT = 5
_MIN_SAME_VIEW_CORRELATION = 0.35  # low, since objects move during a slow change of exposure
_TYPICAL_MAX_RESIDUAL_RATIO = 0.95
_FIT_OFFSET = 1.72  # the fit is positive if `detour + drift / 2` is below this

# Camera shake has neither a steady end, nor a middle frame with the structure of both ends.
_MAX_STEADY_DRIFT = 0.3
_MIN_SHARED_STRUCTURE = 0.27  # the middle frame's mean correlation with the ends, above their own
_MAX_PAN_SHIFT_PX = 4


def find_gradual_transitions(sequence: ProxySequence) -> list[Transition]:
    """Return the gradual transitions, the best fit first. They may overlap."""
    fits = {}
    for candidate in find_candidates(sequence):
        signal_progress()  # a minute of fast motion has a second's worth of candidates
        start_index = candidate.before_index
        end_index = candidate.after_index
        if sequence.compute_changed_fraction(start_index, end_index) < _MIN_CHANGED_FRACTION:
            continue
        features = compute_fast_features(sequence, candidate)
        if _is_gradual_transition(sequence, candidate, features):
            # The best fit contains all of the change, and little motion besides.
            distance = float(sequence.compute_distance(start_index, end_index))
            fits[candidate] = distance * (_FIT_OFFSET - features.detour - features.drift / 2)

    # The best fit may omit a transition's faint ends, so any overlapping fit may confirm it.
    confirmed_fits = [candidate for candidate in fits if not _may_be_shake(sequence, candidate)]
    transitions = [candidate for candidate in fits if any(map(candidate.overlaps, confirmed_fits))]
    return sorted(transitions, key=lambda transition: (fits[transition], transition), reverse=True)


def find_candidates(sequence: ProxySequence) -> list[Transition]:
    """Return the pairs of distant frames whose middle frame lies roughly halfway between them."""
    times_s = sequence.times_s
    interior_indices = np.arange(1, len(times_s) - 1)
    single_indices = interior_indices[sequence.steps[interior_indices] > _MIN_MIXED_FRAME_STEP]

    # Each column is the start, middle and end frame of one candidate.
    index_blocks = [np.array([single_indices - 1, single_indices, single_indices + 1])]
    for half_length_s in _HALF_LENGTHS_S:
        middles_s = np.arange(times_s[0], times_s[-1], half_length_s / _CANDIDATES_PER_HALF_LENGTH)
        offsets_s = np.array([[-half_length_s], [0], [half_length_s]])
        index_blocks.append(sequence.find_nearest_indices(middles_s + offsets_s))
    index_triples = np.unique(np.hstack(index_blocks), axis=1)

    starts, _, ends = index_triples
    distances = sequence.compute_distance(starts, ends)
    is_distant = distances > _MIN_DISTANCE
    starts, middles, ends = index_triples[:, is_distant]
    distances = distances[is_distant]

    first_halves = sequence.compute_distance(starts, middles)
    second_halves = sequence.compute_distance(middles, ends)
    is_direct = first_halves + second_halves < _MAX_MIDDLE_DETOUR * distances
    is_balanced = np.minimum(first_halves, second_halves) > _MIN_HALF_DISTANCE_RATIO * distances
    is_candidate = is_direct & is_balanced
    index_pairs = zip(starts[is_candidate].tolist(), ends[is_candidate].tolist(), strict=True)
    return sorted({Transition(start_index, end_index) for start_index, end_index in index_pairs})


def compute_fast_features(sequence: ProxySequence, candidate: Transition) -> FastFeatures:
    start_index = candidate.before_index
    end_index = candidate.after_index
    distance = float(sequence.compute_distance(start_index, end_index))
    start_energy, middle_energy, end_energy = sequence.edge_energies[
        [start_index, (start_index + end_index) // 2, end_index]
    ]
    return FastFeatures(
        detour=_compute_path_length(sequence, start_index, end_index) / distance,
        drift=fmean(_compute_end_drifts(sequence, candidate)),
        log_distance=math.log(distance),
        log_length=math.log(_get_length_s(sequence, candidate) + _LOG_LENGTH_OFFSET_S),
        log_edge_ratio=math.log(2 * middle_energy / (start_energy + end_energy)),
    )


def compute_slow_features(sequence: ProxySequence, candidate: Transition) -> SlowFeatures:
    end_indices = (candidate.before_index, candidate.after_index)
    distance = float(sequence.compute_distance(*end_indices))
    return SlowFeatures(
        edge_correlation=sequence.compute_edge_correlation(*end_indices),
        residual_ratio=sequence.compute_motion_residual(*end_indices) / distance,
    )


def _is_gradual_transition(
    sequence: ProxySequence, candidate: Transition, fast_features: FastFeatures
) -> bool:
    """Apply the regression. The slow features are skipped where they are unlikely to matter."""
    if fast_features.drift >= _MAX_DRIFT:
        return False

    logit = np.matmul(_FAST_WEIGHTS, fast_features) + _INTERCEPT
    excess_length_s = max(0, _get_length_s(sequence, candidate) - _UNPENALISED_LENGTH_S)
    logit -= _LOGIT_PENALTY_PER_S * excess_length_s
    if logit + _SLOW_WEIGHTS.residual_ratio * _TYPICAL_MAX_RESIDUAL_RATIO <= _MIN_LOGIT:
        return False

    histogram_deficit = _UNPENALISED_HISTOGRAM_RATIO - _compute_histogram_ratio(sequence, candidate)
    logit -= _HISTOGRAM_PENALTY_WEIGHT * max(0, histogram_deficit)
    logit += np.matmul(_SLOW_WEIGHTS, compute_slow_features(sequence, candidate))
    if logit <= _MIN_LOGIT:
        return False

    end_proxies = sequence.proxies[[candidate.before_index, candidate.after_index]]
    return not is_same_view(end_proxies, _MIN_SAME_VIEW_CORRELATION)


def _may_be_shake(sequence: ProxySequence, candidate: Transition) -> bool:
    if min(_compute_end_drifts(sequence, candidate)) < _MAX_STEADY_DRIFT:
        return False

    start_index = candidate.before_index
    end_index = candidate.after_index
    middle_index = (start_index + end_index) // 2
    index_pairs = [[start_index, end_index], [start_index, middle_index], [middle_index, end_index]]
    end_correlation, *middle_correlations = (
        compute_structure_correlation(proxy_pair, _MAX_PAN_SHIFT_PX)
        for proxy_pair in sequence.proxies[index_pairs]
    )
    return fmean(middle_correlations) - end_correlation < _MIN_SHARED_STRUCTURE


def _compute_histogram_ratio(sequence: ProxySequence, candidate: Transition) -> float:
    """Return the earth mover's distance between the ends' histograms, over their distance."""
    end_indices = [candidate.before_index, candidate.after_index]
    start_levels, end_levels = np.sort(sequence.downscaled[end_indices].reshape(2, -1, 3), axis=1)
    return float(np.abs(start_levels - end_levels).mean() / sequence.compute_distance(*end_indices))


def _get_length_s(sequence: ProxySequence, candidate: Transition) -> float:
    return float(sequence.times_s[candidate.after_index] - sequence.times_s[candidate.before_index])


def _compute_path_length(sequence: ProxySequence, start_index: int, end_index: int) -> float:
    """Return the mean distance from start to end by way of one evenly sampled frame in between."""
    sample_indices = {
        start_index + round((end_index - start_index) * segment / _DETOUR_SEGMENT_COUNT)
        for segment in range(_DETOUR_SEGMENT_COUNT + 1)
    }
    interior_indices = np.array(sorted(sample_indices)[1:-1])
    start_distances = sequence.compute_distance(interior_indices, start_index)
    end_distances = sequence.compute_distance(interior_indices, end_index)
    return float((start_distances + end_distances).mean())


def _compute_end_drifts(sequence: ProxySequence, candidate: Transition) -> list[float]:
    """Return the change just before and just after `candidate`, over the distance between its ends.

    An end that is also an end of `sequence` has no drift. If both are, the result is `[1.0]`.
    """
    span_s = min(max(_get_length_s(sequence, candidate), _MIN_DRIFT_SPAN_S), _MAX_DRIFT_SPAN_S)
    end_indices = [candidate.before_index, candidate.after_index]
    distance = float(sequence.compute_distance(*end_indices))
    outer_indices = sequence.find_nearest_indices(sequence.times_s[end_indices] + [-span_s, span_s])
    drifts = [
        float(sequence.compute_distance(end_index, outer_index)) / distance
        for end_index, outer_index in zip(end_indices, outer_indices, strict=True)
        if end_index != outer_index
    ]
    return drifts or [1.0]
