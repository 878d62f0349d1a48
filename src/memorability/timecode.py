"""Formatting and parsing times and SMPTE timecodes."""

import re
import time
from fractions import Fraction
from typing import NamedTuple

TimeRange = tuple[float, float]  # the start and end, in seconds

_TIMECODE_PATTERN = re.compile(r"(\d+):(\d+):(\d+)([:;.])(\d+)")
# Drop-frame timecode skips 2 labels a minute at 30 fps and 4 at 60, except in every tenth minute.
_FRAMES_PER_DROPPED_LABEL = 15


class Timecode(NamedTuple):
    frame_index: int
    is_drop_frame: bool


def format_time(time_s: float) -> str:
    """Format a time as M:SS.S, or as H:MM:SS.S from one hour."""
    total_minutes, seconds = divmod(round(time_s, 1), 60)
    hours, minutes = divmod(int(total_minutes), 60)
    if hours:
        return f"{hours}:{minutes:02}:{seconds:04.1f}"
    return f"{minutes}:{seconds:04.1f}"


def parse_time(text: str) -> float:
    """Convert S, M:S or H:M:S to seconds."""
    fields = reversed(text.split(":"))
    return sum(float(field) * 60.0**exponent for exponent, field in enumerate(fields))


def format_whole_seconds(seconds: int) -> str:
    """Format a time as HH:MM:SS, wrapping at 24 hours."""
    return time.strftime("%H:%M:%S", time.gmtime(seconds))


def parse_timecode(text: str, frame_rate: Fraction) -> Timecode:
    """Parse HH:MM:SS:FF, where ";" or "." before FF means drop-frame. Other text gives frame 0."""
    match = _TIMECODE_PATTERN.fullmatch(text.strip())
    if not match:
        return Timecode(frame_index=0, is_drop_frame=False)

    hours, minutes, seconds, separator, frames = match.groups()
    nominal_rate = round(frame_rate)
    total_minutes = 60 * int(hours) + int(minutes)
    frame_index = (60 * total_minutes + int(seconds)) * nominal_rate + int(frames)

    is_drop_frame = separator != ":" and nominal_rate % 30 == 0
    if is_drop_frame:
        dropping_minutes = total_minutes - total_minutes // 10
        frame_index -= nominal_rate // _FRAMES_PER_DROPPED_LABEL * dropping_minutes
    return Timecode(frame_index, is_drop_frame)
