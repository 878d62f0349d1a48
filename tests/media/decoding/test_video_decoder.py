"""Frame-accurate decoding across codecs, containers and keyframe intervals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.media.source import open_media
from tests.support.clips import encode_video, make_numbered_frames, read_frame_number

FRAME_COUNT = 700
FRAME_RATE = 25
OPTIONS_BY_FILE_NAME = {
    "b-frames.mp4": "-g 40 -bf 3",
    "open-gop.mp4": "-x264-params open-gop=1:keyint=30:scenecut=0 -bf 3",
    "one-keyframe.mkv": "-g 9999 -sc_threshold 0",
    "hevc.mkv": "-c:v libx265 -x265-params log-level=0:keyint=50",
    "stream.ts": "-g 50",
    "raw.h264": "-g 50 -bf 3",
}


@pytest.fixture(scope="module", params=OPTIONS_BY_FILE_NAME)
def numbered_clip_path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("numbered") / request.param
    options = OPTIONS_BY_FILE_NAME[request.param].split()
    return encode_video(path, make_numbered_frames(FRAME_COUNT), *options)


@given(frame_indices=st.lists(st.integers(0, FRAME_COUNT - 1), min_size=1, max_size=12).map(sorted))
def test_get_frames_at_returns_displayed_frames(numbered_clip_path, frame_indices):
    mid_frame_times_s = [(index + 0.3) / FRAME_RATE for index in frame_indices]
    expected_times_s = [index / FRAME_RATE for index in frame_indices]

    with open_media(numbered_clip_path) as media:
        frames = list(media.get_frames_at(mid_frame_times_s))
        assert media.duration_s == pytest.approx(FRAME_COUNT / FRAME_RATE)
        assert not media.damage_messages

    assert [read_frame_number(frame.image) for frame in frames] == frame_indices
    assert [frame.time_s for frame in frames] == pytest.approx(expected_times_s)
