"""Checking a video against the limits of its export formats, before it is analysed."""

from collections.abc import Sequence
from pathlib import Path

from memorability.editing.export.edl import check_edl_limits
from memorability.editing.export.writers import get_export_suffix
from memorability.editing.open_source import open_source
from memorability.editing.probe_metadata import probe_metadata
from memorability.execution.cores import count_usable_cores
from memorability.media.source import Source
from memorability.scoring.inputs import get_display_path


def check_exports(source: Source, paths: Sequence[Path], *, is_whole_video: bool) -> None:
    """Raise `UsageError` if a format of `paths` cannot represent the video's rate or duration.

    Only EDLs have such limits. The duration is checked only if `is_whole_video` is true.
    """
    if not any(get_export_suffix(path).endswith(".edl") for path in paths):
        return
    with open_source(source, count_usable_cores()) as media:
        metadata = probe_metadata(media, get_display_path(source))
    check_edl_limits(metadata, frame_count=metadata.frame_count if is_whole_video else 0)
