"""The formats that a container may have, and the conversion of FFmpeg's errors."""

import errno
import socket

import av
import pytest

import memorability
from memorability.media.decoding.container import convert_ffmpeg_errors
from tests.support.clips import encode_video, make_pan_frames

HLS_PLAYLIST = """\
#EXTM3U
#EXT-X-TARGETDURATION:1
#EXT-X-MEDIA-SEQUENCE:0
#EXTINF:1,
{location}
#EXT-X-ENDLIST
"""
CONCAT_SCRIPT = "ffconcat version 1.0\nfile clip.ts\n"


def test_playlist_opens_no_other_file_or_url(tmp_path):
    clip_path = encode_video(tmp_path / "clip.ts", make_pan_frames("coffee", 10))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        _, port = server.getsockname()
        playlists = [
            HLS_PLAYLIST.format(location=f"http://127.0.0.1:{port}/clip.ts"),
            HLS_PLAYLIST.format(location=clip_path),
            CONCAT_SCRIPT,
        ]

        for playlist in playlists:
            for path in (tmp_path / "list.m3u8", tmp_path / "list.mp4"):
                path.write_text(playlist)
                assert memorability.score(path).status == "error"

        with pytest.raises(BlockingIOError):  # no connection is pending
            server.accept()


def test_ffmpeg_memory_error_is_not_converted():
    with pytest.raises(MemoryError), convert_ffmpeg_errors():
        raise av.error.MemoryError(errno.ENOMEM, "Cannot allocate memory")
