"""Keeping audio timestamps in sync with the video across splices."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from memorability.media.decoding.splices import Splice, is_discontinuity

_SPLICE_TOLERANCE_S = 1  # between the audio and video timestamps after the same splice


class AudioClock:
    """Converts the timestamps of one audio stream to video time, where the first frame is at 0."""

    def __init__(self, origin_s: float, splices: Sequence[Splice]) -> None:
        self._origin_s = origin_s
        self._pending_splices = deque(splices)
        self._offset_s = 0.0
        self._previous_pts_s: float | None = None

    def adjust_timestamp(self, packet: Any) -> None:
        """Convert `packet.pts` in place. Packets must be passed in file order."""
        if packet.pts is None:
            return
        pts_s = float(packet.pts * packet.time_base)
        has_jumped = self._previous_pts_s is not None and is_discontinuity(
            pts_s - self._previous_pts_s
        )

        while self._pending_splices:
            splice = self._pending_splices[0]
            is_past_splice = (packet.pos or 0) >= splice.byte_position
            # A recording's first audio packet can be stored before its first video packet.
            starts_recording = has_jumped and abs(pts_s - splice.dts_s) < _SPLICE_TOLERANCE_S
            if not (is_past_splice or starts_recording):
                break
            self._pending_splices.popleft()
            self._offset_s = splice.offset_s
            has_jumped = False

        self._previous_pts_s = pts_s
        packet.pts += round((self._offset_s - self._origin_s) / packet.time_base)
