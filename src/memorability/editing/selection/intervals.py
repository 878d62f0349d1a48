"""Set operations on time ranges. Empty ranges are dropped from the results."""

from collections.abc import Iterable

from memorability.timecode import TimeRange


def subtract_intervals(
    intervals: Iterable[TimeRange], exclusions: Iterable[TimeRange]
) -> list[TimeRange]:
    """Return the parts of `intervals` that are outside all of `exclusions`."""
    remaining = list(intervals)
    for excluded_start, excluded_end in exclusions:
        fragments = []
        for start, end in remaining:
            fragments.append((start, min(end, excluded_start)))
            fragments.append((max(start, excluded_end), end))
        remaining = _drop_empty_intervals(fragments)
    return remaining


def intersect_intervals(interval: TimeRange, others: Iterable[TimeRange]) -> list[TimeRange]:
    """Return the overlap of `interval` with each of `others`."""
    start, end = interval
    overlaps = [(max(start, other_start), min(end, other_end)) for other_start, other_end in others]
    return _drop_empty_intervals(overlaps)


def _drop_empty_intervals(intervals: Iterable[TimeRange]) -> list[TimeRange]:
    return [(start, end) for start, end in intervals if start < end]
