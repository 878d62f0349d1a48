"""The limits of edit decision lists."""

from fractions import Fraction

import pytest

from memorability.editing.export.edit import Clip, Edit, Marker
from memorability.editing.export.edl import format_edl
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.export.writers import write_exports
from memorability.errors import UsageError


def make_edit(*, clip_count=1, frames_per_clip=1, frame_rate=25):
    metadata = SourceMetadata(
        path="a.mp4", name="a.mp4", duration_s=1, size=(2, 2), frame_rate=Fraction(frame_rate)
    )
    marker = Marker(range(1), name="0.8", comment="")
    clip = Clip(range(frames_per_clip), "Shot", [marker])
    return Edit("Title", metadata, [clip] * clip_count)


@pytest.mark.parametrize("suffix", [".edl", ".markers.edl"])
@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (make_edit(clip_count=1000), "999 events"),
        (make_edit(frame_rate=120), "60 frames"),
        (make_edit(frames_per_clip=23 * 3600 * 25), "23 hours"),
    ],
)
def test_edit_over_a_limit_is_rejected(tmp_path, suffix, edit, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        write_exports(edit, tmp_path / f"edit{suffix}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("clip_count", [0, 1, 999])
def test_event_count_within_the_limit_is_accepted(clip_count):
    assert format_edl(make_edit(clip_count=clip_count, frame_rate=30))


def test_error_omits_the_directory(tmp_path):
    """The server sends this message to its clients."""
    with pytest.raises(UsageError, match=r"^edit\.edl was not written"):
        write_exports(make_edit(frame_rate=120), tmp_path / "edit.edl")
