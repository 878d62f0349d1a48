"""Formatting the times, scores and effects in a sentence as HTML."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import override

from markupsafe import Markup

from memorability.reporting.text_formatter import EFFECT_DECIMALS, SCORE_DECIMALS, TextFormatter

_SEEK_LINK = Markup('<a href="#cuts" data-video="{video_number}" data-seek="{time_s}">{label}</a>')


@dataclass(frozen=True)
class HtmlFormatter(TextFormatter):
    """Writes times as seek links, scores as percentages and effects as percentage points.

    All other text is escaped, because it includes file names. Values are first rounded as in plain
    text, so that the two forms agree.

    Attributes:
        video_number: The input that time links seek in.
        other_video_number: The input that it is compared with, if any.
    """

    video_number: int
    other_video_number: int | None = None

    @override
    def join(self, parts: Iterable[str], separator: str = "") -> Markup:
        return Markup.escape(separator).join(parts)

    @override
    def format_score(self, score: float) -> str:
        return f"{round(score, SCORE_DECIMALS):.0%}"

    @override
    def format_effect(self, effect: float) -> str:
        return f"{100 * round(effect, EFFECT_DECIMALS):+.1f} points"

    @override
    def link_time(self, label: str, time_s: float, *, in_other_video: bool = False) -> Markup:
        video_number = self.other_video_number if in_other_video else self.video_number
        return _SEEK_LINK.format(video_number=video_number, time_s=time_s, label=label)
