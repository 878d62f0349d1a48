"""The timecode and the media URL that exports take from `SourceMetadata`."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.editing.export.edit import Clip, Edit
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.export.writers import EXPORT_SUFFIXES, write_exports
from memorability.editing.probe_metadata import probe_metadata
from memorability.media.source import open_media
from memorability.timecode import parse_timecode
from tests.support.clips import encode_video, make_numbered_frames

TIMECODE_FORMATS = [
    (Fraction(24000, 1001), False),
    (Fraction(30000, 1001), False),
    (Fraction(30000, 1001), True),
    (Fraction(60000, 1001), True),
]


@given(frame=st.integers(0, 2_000_000), timecode_format=st.sampled_from(TIMECODE_FORMATS))
def test_timecode_matches_opentimelineio(call_otio, frame, timecode_format):
    frame_rate, is_drop_frame = timecode_format
    metadata = SourceMetadata(
        path="",
        name="",
        duration_s=0,
        size=(2, 2),
        frame_rate=frame_rate,
        is_drop_frame=is_drop_frame,
    )

    timecode = metadata.format_timecode(frame)

    assert timecode == call_otio("format_timecode", frame, float(frame_rate), is_drop_frame)
    assert parse_timecode(timecode, frame_rate) == (frame, is_drop_frame)


@pytest.fixture(scope="module")
def signed_url_metadata(tmp_path_factory):
    """The metadata of a local file, labelled with a URL that has a password and a signature."""
    url = "https://me:hunter2@example.com/a%20b.mp4?X-Amz-Signature=hunter2/hunter2"
    video_path = encode_video(tmp_path_factory.mktemp("url") / "a.mp4", make_numbered_frames(3))
    with open_media(video_path) as media:
        return probe_metadata(media, url)


def test_name_and_url_omit_credentials(signed_url_metadata):
    assert signed_url_metadata.name == "a b.mp4"
    assert signed_url_metadata.url == "https://example.com/a%20b.mp4"


@pytest.mark.parametrize("suffix", EXPORT_SUFFIXES)
def test_export_omits_credentials(signed_url_metadata, tmp_path, suffix):
    clip = Clip(range(3), "Shot", markers=[])
    export_path = tmp_path / f"edit{suffix}"

    write_exports(Edit(signed_url_metadata.name, signed_url_metadata, [clip]), export_path)

    assert "hunter2" not in export_path.read_text("utf-8")


def test_upload_url_has_only_the_file_name():
    metadata = SourceMetadata(
        path="upload-1", name="my clip.mp4", duration_s=1, size=(2, 2), is_upload=True
    )
    assert metadata.url == "file:///my%20clip.mp4"


def test_upload_named_like_the_stored_file_has_no_directory():
    metadata = SourceMetadata("/store/upload", "upload", duration_s=1, size=(2, 2), is_upload=True)
    assert metadata.url == "file:///upload"
