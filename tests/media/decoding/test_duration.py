"""Finding the first frame and the duration of a stream that does not start at a keyframe."""

from functools import cache

import av
import pytest

from memorability.media.source import open_media
from tests.support.clips import encode_video, make_numbered_frames, read_frame_number, run_ffmpeg

FRAME_RATE = 25
SEEKABLE_FRAME_COUNT = 500  # long enough that the demuxer seeks, instead of scanning
TS_HEADER_BYTES = 3 * 188  # the transport packets with the stream's tables
X265_PARAMETERS = (
    "log-level=0:keyint=25:min-keyint=25:scenecut=0:bframes=6:b-adapt=0:repeat-headers=1"
)


@pytest.fixture(scope="module")
def numbered_clip_factory(tmp_path_factory):
    """A function that encodes numbered frames, once for each set of arguments."""

    @cache
    def encode_clip(suffix, frame_count, *options):
        path = tmp_path_factory.mktemp("numbered") / f"clip{suffix}"
        return encode_video(path, make_numbered_frames(frame_count), *options)

    return encode_clip


def remove_first_gop(path):
    """Return the bytes of a transport stream from its second keyframe on, with its tables."""
    with av.open(path) as container:
        keyframe_positions = [packet.pos for packet in container.demux() if packet.is_keyframe]
    data = path.read_bytes()
    return data[:TS_HEADER_BYTES] + data[keyframe_positions[1] :]


def read_frame_numbers(media, times_s):
    return [read_frame_number(frame.image) for frame in media.get_frames_at(times_s)]


@pytest.mark.parametrize(
    ("suffix", "frame_count"), [(".ts", 75), (".mkv", 75), (".mkv", SEEKABLE_FRAME_COUNT)]
)
@pytest.mark.parametrize(
    ("gop_parameters", "first_index"),
    [
        pytest.param("open-gop=0:radl=4", 21, id="decodable"),
        pytest.param("open-gop=1", 25, id="undecodable"),
    ],
)
def test_leading_frames_count_only_if_decodable(
    tmp_path, numbered_clip_factory, suffix, frame_count, gop_parameters, first_index
):
    options = ("-c:v", "libx265", "-x265-params", f"{X265_PARAMETERS}:{gop_parameters}")
    trimmed_path = tmp_path / "trimmed.ts"
    trimmed_path.write_bytes(remove_first_gop(numbered_clip_factory(".ts", frame_count, *options)))
    path = tmp_path / f"clip{suffix}"
    run_ffmpeg("-i", trimmed_path, "-c", "copy", "-output_ts_offset", 1, path)
    expected_numbers = [first_index, first_index + 1, first_index + FRAME_RATE]

    with open_media(path) as media:
        assert media.duration_s == pytest.approx((frame_count - first_index) / FRAME_RATE)
        assert read_frame_numbers(media, [0, 1 / FRAME_RATE, 1]) == expected_numbers


@pytest.mark.parametrize("frame_count", [100, SEEKABLE_FRAME_COUNT])
@pytest.mark.parametrize("first_index", [5, 6, 7, 28])
def test_edit_list_starts_at_any_frame(tmp_path, numbered_clip_factory, frame_count, first_index):
    options = ("-x264-params", "open-gop=1:keyint=30:scenecut=0:b-adapt=0")
    source_path = numbered_clip_factory(".mp4", frame_count, *options)
    path = tmp_path / "trimmed.mp4"
    run_ffmpeg("-ss", first_index / FRAME_RATE, "-i", source_path, "-c", "copy", path)

    with open_media(path) as media:
        assert media.duration_s == pytest.approx((frame_count - first_index) / FRAME_RATE)
        assert read_frame_numbers(media, [0, 1 / FRAME_RATE]) == [first_index, first_index + 1]
