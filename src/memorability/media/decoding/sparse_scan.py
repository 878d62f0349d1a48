"""Scanning a whole video while skipping its non-reference frames."""

import math
from bisect import bisect, insort
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from memorability.errors import MediaError
from memorability.media.decoding.container import UNDECODABLE_MESSAGE
from memorability.media.decoding.limits import TIME_TOLERANCE_S
from memorability.media.decoding.video_clock import VideoPacket
from memorability.media.decoding.video_decoder import PTS_EPSILON_S, DecodedFrame, VideoDecoder
from memorability.media.decoding.video_demuxer import VideoDemuxer

_MAX_SKIPPED_FRAME_DURATION_S = 1 / 20  # at lower frame rates, skipping would hide short shots
_MAX_KEYFRAME_DISTANCE_S = 12  # beyond this, decoding a skipped frame later is too slow
_UNSKIPPED_FINAL_FRAMES = 4
_SPIKE_SIZE_RATIO = 1.5  # relative to the largest recent P-frame
_SPIKE_HISTORY_FRAMES = 4


def scan_reference_frames(
    demuxer: VideoDemuxer, required_times_s: Sequence[float], core_count: int
) -> Iterator[tuple[DecodedFrame, list[float]]]:
    """Yield each decoded frame, with the times of the frames skipped just before it.

    The frames at the ascending `required_times_s` are decoded even if they are not references.
    """
    # The sorted times of packets that were sent as skippable, and that no frame has reached yet.
    skippable_times_s: list[float] = []

    def decode_frames() -> Iterator[DecodedFrame]:
        decoder = VideoDecoder(demuxer, core_count)
        for packet, is_spike in _flag_packet_size_spikes(demuxer.read_packets()):
            is_required = (
                is_spike
                or not decoder.can_skip_frames
                or _is_frame_required(demuxer, packet, required_times_s)
            )
            if not is_required:
                insort(skippable_times_s, packet.pts_s)
            yield from decoder.send_packet(packet, is_required=is_required)
        yield from decoder.flush_frames()

    previous_s = -math.inf
    for decoded in decode_frames():
        passed_count = bisect(skippable_times_s, decoded.time_s + PTS_EPSILON_S)
        passed_times_s = skippable_times_s[:passed_count]
        del skippable_times_s[:passed_count]

        if max(previous_s, -TIME_TOLERANCE_S) < decoded.time_s < demuxer.duration_s:
            gap_start_s = max(previous_s, 0) + TIME_TOLERANCE_S
            gap_end_s = decoded.time_s - TIME_TOLERANCE_S
            previous_s = decoded.time_s
            yield decoded, [time_s for time_s in passed_times_s if gap_start_s < time_s < gap_end_s]

    if previous_s < -TIME_TOLERANCE_S:  # no frame was yielded
        raise MediaError(UNDECODABLE_MESSAGE)


def _flag_packet_size_spikes(packets: Iterable[VideoPacket]) -> Iterator[tuple[VideoPacket, bool]]:
    """Flag each unusually large packet, which suggests a cut, and the frames displayed before it.

    Decoding those frames now avoids a second pass from the keyframe to locate the cut.
    """
    recent_sizes: deque[int] = deque(maxlen=_SPIKE_HISTORY_FRAMES)
    max_pts_s = -math.inf
    is_spike = False
    for packet in packets:
        if packet.pts_s > max_pts_s:
            max_pts_s = packet.pts_s
            size = packet.data.size
            is_spike = size > _SPIKE_SIZE_RATIO * max(recent_sizes, default=size)
            if not packet.data.is_keyframe:
                recent_sizes.append(size)
        yield packet, is_spike


def _is_frame_required(
    demuxer: VideoDemuxer, packet: VideoPacket, required_times_s: Sequence[float]
) -> bool:
    start_s = packet.pts_s - TIME_TOLERANCE_S
    frame_duration_s = demuxer.frame_duration_s
    if frame_duration_s > _MAX_SKIPPED_FRAME_DURATION_S:
        return True
    if bisect(required_times_s, start_s) < bisect(required_times_s, start_s + frame_duration_s):
        return True  # it is displayed at a required time
    if start_s + _UNSKIPPED_FINAL_FRAMES * frame_duration_s > demuxer.duration_s:
        return True
    return start_s - demuxer.find_previous_keyframe(start_s) > _MAX_KEYFRAME_DISTANCE_S
