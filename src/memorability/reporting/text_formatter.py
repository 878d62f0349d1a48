"""Formatting the times, scores and effects in a sentence as plain text."""

from collections.abc import Iterable
from string.templatelib import Template

from memorability.timecode import TimeRange, format_time

EFFECT_DECIMALS = 3
SCORE_DECIMALS = 2


class TextFormatter:
    """Formats the values in a sentence. `HtmlFormatter` overrides it to add links and escaping."""

    def render(self, sentence: Template) -> str:
        """Join the literal text of `sentence` with its interpolations, which must be strings."""
        return self.join(part if isinstance(part, str) else part.value for part in sentence)

    def join(self, parts: Iterable[str], separator: str = "") -> str:
        return separator.join(parts)

    def format_score(self, score: float) -> str:
        return f"{score:.{SCORE_DECIMALS}f}"

    def format_effect(self, effect: float) -> str:
        return f"{effect:+.{EFFECT_DECIMALS}f}"

    def format_time(self, time_s: float, *, in_other_video: bool = False) -> str:
        """Format `time_s` in tenths of a second. A link keeps the exact time."""
        return self.link_time(format_time(time_s), time_s, in_other_video=in_other_video)

    def format_time_range(self, time_range: TimeRange, *, in_other_video: bool = False) -> str:
        """Format `time_range` as "0:03.2 to 0:04.8".

        `in_other_video` is true for a range in the second video of a comparison.
        """
        start, end = (
            self.format_time(time_s, in_other_video=in_other_video) for time_s in time_range
        )
        return self.render(t"{start} to {end}")

    def link_time(self, label: str, time_s: float, *, in_other_video: bool = False) -> str:
        """Return `label` as a link to `time_s`. Plain text has no links."""
        return label


PLAIN_TEXT = TextFormatter()
