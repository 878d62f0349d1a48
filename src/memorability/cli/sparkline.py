"""Drawing scores as block characters."""

from bisect import bisect, bisect_left
from itertools import pairwise
from statistics import fmean

_BLOCKS = "▁▂▃▄▅▆▇█"
_MIN_SCORE_RANGE = 0.1  # so that nearly constant scores look flat


def draw_bars(values: list[float | None]) -> list[str]:
    """Return a block for each value, scaled to the range of `values`, and a space for None."""
    scores = [value for value in values if value is not None]
    highest = max(scores, default=0)
    lowest = min(scores, default=0)
    score_range = max(highest - lowest, _MIN_SCORE_RANGE)
    baseline = (highest + lowest - score_range) / 2

    max_level = len(_BLOCKS) - 1
    return [
        " " if value is None else _BLOCKS[round(max_level * (value - baseline) / score_range)]
        for value in values
    ]


def draw_sparkline(values: list[float | None], end_times_s: list[float], width: int) -> str:
    """Draw consecutive windows in `width` cells, each the mean of the windows that it overlaps."""
    duration_s = end_times_s[-1]
    cell_edges_s = [index / width * duration_s for index in range(width + 1)]

    cell_means = []
    for start_s, end_s in pairwise(cell_edges_s):
        first_index = bisect(end_times_s, start_s)
        last_index = bisect_left(end_times_s, end_s)
        scores = [value for value in values[first_index : last_index + 1] if value is not None]
        cell_means.append(fmean(scores) if scores else None)
    return "".join(draw_bars(cell_means))
