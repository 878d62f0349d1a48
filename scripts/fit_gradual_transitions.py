"""Fit the logistic regression of shots/gradual_transitions.py, and print its weights.

    python scripts/fit_gradual_transitions.py HANDHELD_CLIP_DIRECTORY

The negative examples come from real clips of one shot. The positive examples come from dissolves
and wipes generated between pairs of those clips.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from memorability.media.conversion.images import PROXY_SIZE
from memorability.media.source import open_media
from memorability.shots.find_transitions import find_transitions
from memorability.shots.gradual_transitions import (
    FastFeatures,
    SlowFeatures,
    compute_fast_features,
    compute_slow_features,
    find_candidates,
)
from memorability.shots.proxy_sequence import ProxySequence

FRAME_RATE = 30
MIN_CLIP_FRAMES = 61
PLAYBACK_SPEEDS = (1, 1, 2)  # each gives negative examples at another random contrast

TRANSITION_COUNT = 300
WIPE_INTERVAL = 3  # every third generated transition is a wipe
MIXED_FRAME_COUNTS = (6, 12, 18, 30, 42)
UNMIXED_FRAME_COUNT = 25  # on each side of a generated transition

CONTRAST_RANGE = (0.3, 1)
CONTRAST_PIVOT_LEVEL = 100.0

L2_PENALTY = 1 / 30


def load_proxies(path):
    with open_media(path) as media:
        times_s = np.arange(0, media.duration_s, 1 / FRAME_RATE)
        return np.array([frame.proxy for frame in media.get_proxies_at(times_s)])


def create_sequence(proxies):
    return ProxySequence(np.arange(len(proxies)) / FRAME_RATE, proxies.astype(np.uint8))


def has_cut(proxies):
    transitions = find_transitions(create_sequence(proxies)).transitions
    return not all(transition.is_gradual for transition in transitions)


def load_clips(directory):
    """Return the proxies of every other clip, except those that are short or have a cut."""
    paths = sorted(Path(directory).glob("*.mp4"))[::2]
    clips = map(load_proxies, paths)
    return [clip for clip in clips if len(clip) >= MIN_CLIP_FRAMES and not has_cut(clip)]


def reduce_contrast(proxies, generator):
    """Scale the contrast down at random, to simulate scenes that are more alike."""
    contrast = generator.uniform(*CONTRAST_RANGE)
    return CONTRAST_PIVOT_LEVEL + (proxies - CONTRAST_PIVOT_LEVEL) * contrast


def compute_features(sequence, candidate):
    return [
        *compute_fast_features(sequence, candidate),
        *compute_slow_features(sequence, candidate),
    ]


def create_negative_examples(clip, generator):
    sequence = create_sequence(reduce_contrast(clip, generator))
    return [compute_features(sequence, candidate) for candidate in find_candidates(sequence)]


def mix_proxies(outgoing, incoming, *, is_wipe):
    weights = np.linspace(0, 1, len(outgoing) + 2)[1:-1].reshape(-1, 1, 1, 1)
    if is_wipe:
        width, _ = PROXY_SIZE
        column_centres = (np.arange(width)[:, np.newaxis] + 0.5) / width
        weights = column_centres < weights
    return outgoing * (1.0 - weights) + incoming * weights


def create_positive_examples(clips, generator, *, is_wipe):
    """Join two random clips, and return the features of the candidates that fit the transition."""
    mixed_count = int(generator.choice(MIXED_FRAME_COUNTS))
    outgoing_index, incoming_index = generator.choice(len(clips), 2, replace=False)
    outgoing = clips[outgoing_index][-(mixed_count + UNMIXED_FRAME_COUNT) :]
    incoming = clips[incoming_index][: mixed_count + UNMIXED_FRAME_COUNT]
    start_index = len(outgoing) - mixed_count
    end_index = len(outgoing)

    mixed = mix_proxies(outgoing[start_index:], incoming[:mixed_count], is_wipe=is_wipe)
    proxies = np.concatenate([outgoing[:start_index], mixed, incoming[mixed_count:]])
    sequence = create_sequence(reduce_contrast(proxies, generator))

    tolerance_frames = mixed_count / 4 + 1
    return [
        compute_features(sequence, candidate)
        for candidate in find_candidates(sequence)
        if abs(candidate.before_index - start_index) <= tolerance_frames
        and abs(candidate.after_index - end_index) <= tolerance_frames
    ]


def main(clip_directory):
    clips = load_clips(clip_directory)
    generator = np.random.default_rng(0)

    negatives = []
    for clip in clips:
        for speed in PLAYBACK_SPEEDS:
            negatives += create_negative_examples(clip[::speed], generator)
    positives = []
    for index in range(TRANSITION_COUNT):
        positives += create_positive_examples(clips, generator, is_wipe=index % WIPE_INTERVAL == 0)

    labels = np.repeat([0, 1], [len(negatives), len(positives)])
    regression = LogisticRegression(alpha=L2_PENALTY, max_iter=2000).fit(
        negatives + positives, labels
    )

    names = [*FastFeatures._fields, *SlowFeatures._fields, "intercept"]
    weights = np.append(regression.coef_, regression.intercept_).round(1)
    for name, weight in zip(names, weights, strict=True):
        print(f"{name}={weight}")


if __name__ == "__main__":
    main(sys.argv[1])
