"""The times and sizes of a clip's packets, which suggest where its transitions are."""

from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memorability.media.decoding.video_clock import MICROSECONDS_PER_S, VideoPacket

_HISTORY_MINI_GOPS = 4

# The anchor at a cut is mostly intra-coded, so its size approaches a keyframe's.
_CUT_MIN_SPIKE_RATIO = 1.5
_CUT_MIN_NEXT_RATIO = 1.4  # to the next anchor, which stays large if only the motion increased
_CUT_MIN_KEYFRAME_RATIO = 0.45


@dataclass
class MiniGop:
    """An I- or P-frame, called the anchor, and the B-frames that are displayed just before it.

    Attributes:
        times_s: The ascending presentation times. The last is the anchor's.
        anchor_bytes: The size of the anchor's packet.
        is_keyframe: Whether the anchor is a keyframe.
        keyframe_bytes: The size of the latest keyframe.
        recent_bytes: The size of the largest of the last few anchors that are not keyframes.
    """

    times_s: list[float]
    anchor_bytes: int
    is_keyframe: bool
    keyframe_bytes: int
    recent_bytes: int


def index_packets(packets: Iterable[VideoPacket]) -> list[MiniGop]:
    """Group `packets`, which are in decoding order, into mini-GOPs."""
    mini_gops: list[MiniGop] = []
    predicted_sizes: list[int] = []
    keyframe_bytes = 0
    for packet in packets:
        time_s = round(packet.pts_s * MICROSECONDS_PER_S) / MICROSECONDS_PER_S  # as its frame's
        if mini_gops and time_s <= mini_gops[-1].times_s[-1]:
            insort(mini_gops[-1].times_s, time_s)
            continue

        size = packet.data.size
        recent_bytes = max(predicted_sizes[-_HISTORY_MINI_GOPS:], default=0)
        if packet.data.is_keyframe:
            keyframe_bytes = size
        else:
            predicted_sizes.append(size)
        mini_gops.append(
            MiniGop([time_s], size, packet.data.is_keyframe, keyframe_bytes, recent_bytes)
        )
    return mini_gops


def find_size_spikes(mini_gops: Sequence[MiniGop]) -> list[list[float]]:
    """Return the frame times of each mini-GOP whose anchor is large enough to suggest a cut."""
    predicted = [mini_gop for mini_gop in mini_gops if not mini_gop.is_keyframe]
    return [
        mini_gop.times_s
        for mini_gop, next_mini_gop in pairwise(predicted)
        if mini_gop.anchor_bytes > _CUT_MIN_SPIKE_RATIO * mini_gop.recent_bytes > 0
        and mini_gop.anchor_bytes > _CUT_MIN_NEXT_RATIO * next_mini_gop.anchor_bytes
        and mini_gop.anchor_bytes > _CUT_MIN_KEYFRAME_RATIO * mini_gop.keyframe_bytes
    ]
