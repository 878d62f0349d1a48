"""Detecting damage that FFmpeg does not report."""

from fractions import Fraction
from typing import Any

import av

from memorability.media.decoding.limits import MAX_DURATION_S
from memorability.media.decoding.video_clock import VideoPacket

_ZERO_ESCAPING_CODECS = ("h264", "hevc")
_ZERO_RUN = bytes(512)
_MIN_GAP_FRAMES = 4
_MAX_UNREAD_BYTES = 512  # between consecutive packets of an intact Matroska file
_FORMATS_WITH_DURATION = ("matroska", "flv", "mxf")
_DURATION_TOLERANCE_S = 0.5


def has_unwritten_bytes(packet: av.Packet[Any], codec_name: str) -> bool:
    """Return whether `packet` has a run of zeros that its codec would have escaped."""
    if codec_name not in _ZERO_ESCAPING_CODECS:
        return False
    payload = bytes(packet)
    return _ZERO_RUN in (payload.rstrip(b"\0") or payload)


def has_matroska_gap(
    previous: VideoPacket, current: VideoPacket, other_stream_bytes: int, frame_rate: Fraction
) -> bool:
    """Return whether the Matroska demuxer silently skipped damage between two video packets.

    `other_stream_bytes` is the size of the other streams' packets between them.
    """
    if current.pts_s - previous.pts_s < _MIN_GAP_FRAMES / frame_rate:
        return False
    distance_bytes = (current.data.pos or 0) - (previous.data.pos or 0)
    unread_bytes = distance_bytes - previous.data.size - other_stream_bytes
    if unread_bytes <= _MAX_UNREAD_BYTES:
        return False
    return not previous.data.has_sidedata("matroska_block_additional")


def is_truncated(
    stream: av.VideoStream,
    *,
    format_name: str,
    file_size: int,
    header_duration_s: float,
    video_duration_s: float,
    last_packet_end_s: float,
) -> bool:
    """Return whether the index or header describes more data than the file has.

    `video_duration_s` is the measured duration of `stream`, and `last_packet_end_s` is the
    latest end time of a packet in any stream.
    """
    if format_name == "mov":
        index_entries = stream.index_entries
        if len(index_entries):
            last_entry = index_entries[-1]
            return bool(last_entry.pos + last_entry.size > file_size)

    if format_name == "avi":
        stream_duration_s = stream.frames * float(stream.time_base or 1)
        return stream_duration_s > video_duration_s + _DURATION_TOLERANCE_S

    if format_name not in _FORMATS_WITH_DURATION or not header_duration_s:
        return False
    end_s = max(last_packet_end_s, video_duration_s)
    return end_s + _DURATION_TOLERANCE_S < header_duration_s < MAX_DURATION_S
