"""The Matplotlib plots of a timeline and of a comparison."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from memorability.editing.analysis.comparison_rows import Cut
from memorability.evaluation.figures import BLUE, GREY, VERMILION, open_axes, wrap_label
from memorability.reporting.axis import Axis
from memorability.reporting.window_labels import WINDOW_LABELS, get_exclusion_flag
from memorability.scoring.display_names import create_display_names
from memorability.scoring.records import Score, Window

_WIDTH_INCHES = 6.5
_TIMELINE_HEIGHT_INCHES = 2.5
_COMPARISON_MARGIN_INCHES = 1.2  # for the title, the axis and the legend
_ROW_HEIGHT_INCHES = 0.3
_MAX_PLOTTED_CUTS = 30
_SCORE_LABEL = "Predicted score"
_HATCH_STYLES = {"graphic": ("||", GREY), "blank": ("xx", GREY), "damaged": ("//", VERMILION)}


def plot_timeline(windows: Sequence[Window], score: Score, axes: Axes | None) -> Axes:
    """Draw a line at the score of each window that counts, and hatch the other windows."""
    footage_windows = [window for window in windows if window.counts]
    scores = [window.require_value() for window in footage_windows]

    with open_axes(axes, (_WIDTH_INCHES, _TIMELINE_HEIGHT_INCHES)) as axes:
        if footage_windows:
            starts_s = [window.start_s for window in footage_windows]
            ends_s = [window.end_s for window in footage_windows]
            axes.hlines(scores, starts_s, ends_s, color=BLUE, linewidth=3, label="Footage")
            axes.axhline(
                score.require_value(), color=GREY, linestyle="--", label="The video's score"
            )
        else:
            axes.set_yticks([])
        for flag in _HATCH_STYLES:
            _hatch_windows(axes, windows, flag)

        [name] = create_display_names([score.path or "Timeline"])
        axes.set_title(wrap_label(name, column_count=2), parse_math=False)
        axes.set(xlabel="Time (s)", ylabel=_SCORE_LABEL, xlim=(0, windows[-1].end_s))
        if all(0 <= value <= 1 for value in scores):  # a trained model may have another scale
            axes.set_ylim(*Axis.from_scores(scores))
    return axes


def plot_comparison(cuts: Sequence[Cut], axes: Axes | None) -> Axes:
    """Draw each scored edit's interval, the first at the top. Graphics are grey."""
    names = create_display_names([cut.path for cut in cuts])
    rows = [
        (name, cut.kind, cut.headline)
        for name, cut in zip(names, cuts, strict=True)
        if cut.headline
    ]
    plotted_rows = rows[:_MAX_PLOTTED_CUTS]
    height_inches = _COMPARISON_MARGIN_INCHES + _ROW_HEIGHT_INCHES * len(plotted_rows)

    with open_axes(axes, (_WIDTH_INCHES, height_inches)) as axes:
        used_labels = set()
        for index, (_, kind, (value, low, high)) in enumerate(plotted_rows):
            is_graphic = kind == "graphic"
            colour = GREY if is_graphic else BLUE
            label = WINDOW_LABELS["graphic"] if is_graphic else "Score, with its 80% interval"
            axes.hlines(index, low, high, color=colour)
            axes.plot(
                value,
                index,
                "x" if is_graphic else "o",
                color=colour,
                label=None if label in used_labels else label,
            )
            used_labels.add(label)

        labels = [wrap_label(name) for name, _, _ in plotted_rows]
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set(xlabel=_SCORE_LABEL, ylim=(max(len(labels), 1) - 0.5, -0.5))
        if len(plotted_rows) < len(cuts):
            unscored_count = len(cuts) - len(rows)
            axes.set_title(
                f"{len(plotted_rows)} of {len(cuts):,} inputs; {unscored_count:,} not scored"
            )
    return axes


def _hatch_windows(axes: Axes, windows: Sequence[Window], flag: str) -> None:
    """Hatch the full height of `axes` over the windows that `flag` excludes from the score."""
    ranges = [
        (window.start_s, window.length_s)
        for window in windows
        if get_exclusion_flag(window) == flag
    ]
    if not ranges:
        return
    hatch, colour = _HATCH_STYLES[flag]
    axes.broken_barh(
        ranges,
        (0, 1),
        transform=axes.get_xaxis_transform(),
        facecolor="none",
        edgecolor=colour,
        linewidth=0.5,
        hatch=hatch,
        alpha=0.5,
        label=WINDOW_LABELS[flag],
    )
