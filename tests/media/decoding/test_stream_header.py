"""Reading the Dolby Vision configuration record."""

import pytest

from memorability.errors import MediaError
from tests.support.clips import compute_image_difference, encode_video, load_photo, make_pan_frames
from tests.support.media_files import (
    X265_OPTIONS,
    add_sample_entry_box,
    read_first_image,
    remux_video,
)

pytestmark = pytest.mark.parametrize("suffix", [".mp4", ".mkv"])


def encode_dolby_vision_clip(path, *, profile, compatibility_id):
    """Encode plain HEVC, and add a record that declares it a Dolby Vision base layer."""
    mp4_path = path.with_suffix(".mp4")
    encode_video(mp4_path, make_pan_frames("coffee", 3), *X265_OPTIONS, "-tag:v", "hvc1")
    record = bytes([1, 0, profile << 1, 0b1101, compatibility_id << 4]) + bytes(19)
    add_sample_entry_box(mp4_path, b"hvc1", b"dvcC" if profile == 5 else b"dvvC", record)
    return remux_video(mp4_path, path.suffix)


@pytest.mark.parametrize("compatibility_id", [1, 4])
def test_compatible_base_layer_is_decoded(tmp_path, suffix, compatibility_id):
    path = encode_dolby_vision_clip(
        tmp_path / f"clip{suffix}", profile=8, compatibility_id=compatibility_id
    )

    assert compute_image_difference(read_first_image(path), load_photo("coffee")) < 10


def test_profile_5_is_rejected(tmp_path, suffix):
    path = encode_dolby_vision_clip(tmp_path / f"clip{suffix}", profile=5, compatibility_id=0)

    with pytest.raises(MediaError, match="Dolby Vision"):
        read_first_image(path)
