"""The names under which a report shows its inputs."""

import pytest

from memorability.scoring.display_names import create_display_names


@pytest.mark.parametrize(
    ("paths", "expected_names"),
    [
        (["edits/first.mp4", "edits/second.mp4"], ["first.mp4", "second.mp4"]),
        (["edits/old/clip.mp4", "edits\\new\\clip.mp4"], ["old/clip.mp4", "new/clip.mp4"]),
        (["clip.mp4", "clip.mp4"], ["clip.mp4", "clip.mp4 (2)"]),
    ],
)
def test_display_names_are_short_and_distinct(paths, expected_names):
    assert create_display_names(paths) == expected_names
