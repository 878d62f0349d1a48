"""The record of one input to score."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from memorability.media.source import Source


class ScoringItem(NamedTuple):
    """One input, as it is sent to a worker.

    Attributes:
        path: The name that its row shows, without any URL credentials.
        source: The media to open. None scores the captions alone.
        captions: Its captions, with normalised whitespace.
        is_missing_from_caption_table: Whether a table of captions was given, with no row for it.
        version: The file's version, if the directory listing gave one.
        identity: Its key in a results directory.
        is_listed: Whether it was found in a directory, rather than named by the user.
    """

    path: str | None
    source: Source | None
    captions: tuple[str, ...] = ()
    is_missing_from_caption_table: bool = False
    version: str | None = None
    identity: str = ""
    is_listed: bool = False
