"""Choosing the fewest packets to decode for the frames at given times."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memorability.media.decoding.limits import TIME_TOLERANCE_S
from memorability.media.decoding.video_clock import VideoPacket
from memorability.media.decoding.video_demuxer import VideoDemuxer

_MAX_BUFFERED_PACKETS = 512
_SENT_HISTORY_PACKETS = 64
_ASSUMED_REORDER_DEPTH = 4  # packets, for a container without presentation timestamps
_MIN_SEEK_DISTANCE_S = 1  # a nearer keyframe is reached by reading sequentially


class RequestFrame(NamedTuple):
    """The next frame to output is the one with this presentation time."""

    pts_s: float


class SendPacket(NamedTuple):
    """Send `packet` to the decoder. If it is not required, only a reference frame is decoded."""

    packet: VideoPacket
    is_required: bool


class FlushDecoder(NamedTuple):
    """Drain the decoder. The next packet is a keyframe."""


type DecodeStep = RequestFrame | SendPacket | FlushDecoder


def plan_decoding(demuxer: VideoDemuxer, times_s: Iterable[float]) -> Iterator[DecodeStep]:
    """Yield the steps that decode the frame displayed at each of the ascending `times_s`."""
    buffer = _PacketBuffer(flush_padding=0 if demuxer.has_pts else _ASSUMED_REORDER_DEPTH)
    packets: Iterator[VideoPacket] | None = None

    for requested_s in times_s:
        time_s = requested_s + TIME_TOLERANCE_S
        if packets is None or _should_seek(demuxer, buffer.get_read_time(), time_s):
            yield from buffer.flush_decoder()
            packets = demuxer.read_packets(time_s)
        yield from buffer.read_until(packets, time_s)
        yield from buffer.request_frame(time_s)
    yield from buffer.flush_decoder()


def _should_seek(demuxer: VideoDemuxer, read_time_s: float, target_s: float) -> bool:
    if not demuxer.is_seekable:
        return False
    return demuxer.find_previous_keyframe(target_s) > read_time_s + _MIN_SEEK_DISTANCE_S


class _PacketBuffer:
    """Delays packets between the demuxer and the decoder, since a keyframe may supersede them.

    Args:
        flush_padding: The number of extra packets to send before a flush, to cover reordering.
    """

    def __init__(self, flush_padding: int) -> None:
        self._flush_padding = flush_padding
        self._unsent: list[VideoPacket] = []
        self._sent_times_s: deque[float] = deque(maxlen=_SENT_HISTORY_PACKETS)

    def get_read_time(self) -> float:
        """Return the presentation time that reading has reached."""
        last_unsent_s = self._unsent[-1].pts_s if self._unsent else 0
        return max(last_unsent_s, *self._sent_times_s, 0)

    def read_until(self, packets: Iterator[VideoPacket], time_s: float) -> Iterator[DecodeStep]:
        """Buffer every packet up to `time_s`, and drop those before its keyframe."""
        unsent = self._unsent
        backlog = deque(unsent)  # may hold a keyframe that was too late for the previous time
        unsent.clear()

        while backlog or not unsent or unsent[-1].pts_lower_bound_s <= time_s:
            packet = backlog.popleft() if backlog else next(packets, None)
            if packet is None:
                break
            if unsent and packet.data.is_keyframe and packet.pts_s <= time_s:
                yield from self.flush_decoder()
            unsent.append(packet)
            if len(unsent) > _MAX_BUFFERED_PACKETS:
                yield from self._send_packets(_MAX_BUFFERED_PACKETS // 2)

    def request_frame(self, time_s: float) -> Iterator[DecodeStep]:
        """Request the frame displayed at `time_s`, and send the packets that it needs."""
        unsent_times_s = [packet.pts_s for packet in self._unsent]
        known_times_s = [*self._sent_times_s, *unsent_times_s]
        frame_pts_s = max((pts_s for pts_s in known_times_s if pts_s <= time_s), default=0.0)
        yield RequestFrame(frame_pts_s)

        packet_count = max(
            (index + 1 for index, pts_s in enumerate(unsent_times_s) if pts_s <= time_s), default=0
        )
        yield from self._send_packets(packet_count, required_from_s=frame_pts_s)

    def flush_decoder(self) -> Iterator[DecodeStep]:
        """Flush the decoder if it has received packets, and drop the unsent ones."""
        if self._sent_times_s:
            yield from self._send_packets(self._flush_padding)
            yield FlushDecoder()
        self._unsent.clear()
        self._sent_times_s.clear()

    def _send_packets(
        self, packet_count: int, required_from_s: float = math.inf
    ) -> Iterator[SendPacket]:
        for packet in self._unsent[:packet_count]:
            self._sent_times_s.append(packet.pts_s)
            yield SendPacket(packet, is_required=packet.pts_s >= required_from_s)
        del self._unsent[:packet_count]
