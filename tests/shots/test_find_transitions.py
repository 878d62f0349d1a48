"""Detecting cuts, flashes, fades and gradual transitions in frames with known boundaries."""

from itertools import pairwise, product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from memorability.media.conversion.images import PROXY_SIZE
from memorability.shots.find_transitions import find_transitions
from memorability.shots.proxy_sequence import ProxySequence
from tests.support.clips import PHOTO_NAMES, make_dissolve_frames, make_flat_frames, make_pan_frames

UNMIXED_FRAME_COUNT = 30  # on each side of a generated transition


def find_boundaries(frames, frame_rate=25, frame_numbers=None):
    """Return the index in `frames` at which each shot after the first starts."""
    if frame_numbers is None:
        frame_numbers = np.arange(len(frames))
    proxies = [Image.fromarray(frame).resize(PROXY_SIZE, Image.Resampling.BOX) for frame in frames]
    sequence = ProxySequence(frame_numbers / frame_rate, np.array(proxies))
    transitions = find_transitions(sequence).transitions
    return [transition.find_boundary_index(sequence) for transition in transitions]


def mix_frames(outgoing, incoming, kind):
    """Return the frames of a "dissolve", a "wipe" or a "fade" through black."""
    progress = np.linspace(0, 1, len(outgoing) + 2)[1:-1].reshape(-1, 1, 1, 1)
    if kind == "dissolve":
        return outgoing * (1 - progress) + incoming * progress
    if kind == "wipe":
        _, _, width, _ = outgoing.shape
        columns = np.arange(width)[:, np.newaxis]
        return np.where(columns < width * progress, incoming, outgoing)
    return outgoing * (1 - 2 * progress).clip(0) + incoming * (2 * progress - 1).clip(0)


def make_transition_frames(outgoing_name, incoming_name, mixed_count, kind):
    outgoing = make_pan_frames(outgoing_name, UNMIXED_FRAME_COUNT + mixed_count)
    incoming = make_pan_frames(incoming_name, UNMIXED_FRAME_COUNT + mixed_count)
    mixed = mix_frames(np.array(outgoing[-mixed_count:]), np.array(incoming[:mixed_count]), kind)
    return [*outgoing[:-mixed_count], *mixed.astype(np.uint8), *incoming[mixed_count:]]


@given(
    names=st.permutations(PHOTO_NAMES),
    shots=st.lists(st.tuples(st.integers(4, 25), st.integers(0, 5)), min_size=1, max_size=6),
)
def test_cuts_are_frame_exact(names, shots):
    frames = []
    shot_starts = []
    for name, (frame_count, speed) in zip(names, shots, strict=False):
        shot_starts.append(len(frames))
        frames += make_pan_frames(name, frame_count, speed)

    assert find_boundaries(frames) == shot_starts[1:]


@given(
    frame_rate=st.sampled_from([12, 25, 60, 120]),
    flash_length_s=st.floats(0.01, 0.8),
    is_white=st.booleans(),
)
def test_flash_is_not_a_boundary(frame_rate, flash_length_s, is_white):
    frames = make_pan_frames("coffee", 2 * frame_rate, speed=0)
    if is_white:
        [flash_frame] = make_flat_frames(255, 1)
    else:
        flash_frame = (frames[0] + 90.0).clip(0, 255).astype(np.uint8)
    start_index = frame_rate // 2
    flash_count = max(1, round(flash_length_s * frame_rate))
    frames[start_index : start_index + flash_count] = [flash_frame] * flash_count

    assert find_boundaries(frames, frame_rate) == []


def test_fast_pan_has_no_boundary():
    assert find_boundaries(make_pan_frames("astronaut", 30, speed=25)) == []


def test_fast_pan_with_repeated_frames_has_no_boundary():
    frames = np.repeat(make_pan_frames("astronaut", 12, speed=20), 5, axis=0)

    assert find_boundaries(frames) == []


def test_cut_in_fast_motion_is_found_between_skipped_frames():
    frames = make_pan_frames("astronaut", 12, speed=14) + make_pan_frames("coffee", 12, speed=14)
    decoded_numbers = np.array([*range(1, 12, 2), *range(12, 24, 2)])
    decoded_frames = [frames[number] for number in decoded_numbers]

    boundaries = find_boundaries(decoded_frames, frame_numbers=decoded_numbers)

    assert list(decoded_numbers[boundaries]) == [12]


def test_most_gradual_transitions_give_one_boundary():
    cases = product(pairwise(PHOTO_NAMES[:4]), [1, 5, 12, 25, 40], ["dissolve", "wipe", "fade"])
    outcomes = []
    for photo_names, mixed_count, kind in cases:
        boundaries = find_boundaries(make_transition_frames(*photo_names, mixed_count, kind))
        earliest_index = UNMIXED_FRAME_COUNT - 1
        latest_index = UNMIXED_FRAME_COUNT + mixed_count + 1
        outcomes.append(len(boundaries) == 1 and earliest_index <= boundaries[0] <= latest_index)

    assert fmean(outcomes) >= 0.9


def test_fade_to_black_under_a_logo_gives_a_blank_shot():
    outgoing = make_pan_frames("coffee", 30)
    incoming = make_pan_frames("chelsea", 30)
    fade_out = make_dissolve_frames(outgoing[15:], make_flat_frames(0, 15))
    fade_in = make_dissolve_frames(make_flat_frames(0, 15), incoming[:15])
    frames = np.array(outgoing[:15] + fade_out + make_flat_frames(0, 10) + fade_in + incoming[15:])
    frames[:, 10:18, 286:308] = 128  # the logo

    assert find_boundaries(frames) == pytest.approx([30, 40], abs=1)


def test_search_signals_progress(monkeypatch):
    signals = []
    monkeypatch.setattr("memorability.progress.progress_listeners", [lambda: signals.append(1)])

    find_boundaries(make_pan_frames("coffee", 30, speed=9))

    assert signals
