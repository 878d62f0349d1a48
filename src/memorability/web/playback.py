"""Deciding whether a browser can play an upload as it was analysed, and listing its frame times."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.errors import Failure
from memorability.execution.failures import classify_error
from memorability.media.base import Media
from memorability.media.source import open_media
from memorability.media.video import Video
from memorability.storage.atomic import write_atomically
from memorability.web.store import PLAYBACK_FILE_NAME, UPLOAD_FILE_NAME

_BROWSER_FORMATS = ("mov", "matroska")
# A browser fails on a video codec that it lacks, but plays any other audio codec as silence.
_BROWSER_AUDIO_CODECS = ("aac", "mp3", "opus", "vorbis", "flac")
_MAX_ORIGIN_S = (
    0.1  # an encoder's delay; browsers disagree on the times of a file that starts later
)
_TIME_DECIMALS = 4


class Playback(msgspec.Struct):
    """How to play an upload.

    Attributes:
        needs_preview: Whether a browser would play the original silently, or at other times.
        origin_s: The original's timestamp of time 0.
        frame_times_s: The time of each frame of the file to play.
    """

    needs_preview: bool
    origin_s: float
    frame_times_s: list[float]


@dataclass(frozen=True)
class PlaybackTask(ScoringTaskWrapper):
    """Writes the `Playback` of the upload in a directory, as JSON."""

    def run(self, item: Path, thread_count: int) -> Failure | None:
        try:
            with open_media(item / UPLOAD_FILE_NAME, thread_count) as media:
                playback = _probe_playback(media)
            with write_atomically(item / PLAYBACK_FILE_NAME) as temporary_path:
                temporary_path.write_bytes(msgspec.json.encode(playback))
        except Exception as error:
            return classify_error(error)
        return None

    def create_error_result(self, item: Path, failure: Failure) -> Failure:
        return failure


def _probe_playback(media: Media) -> Playback:
    metadata = probe_metadata(media, path=None)
    if isinstance(media, Video) and not metadata.first_channel_index and _is_playable(media):
        times_s = np.unique([packet.pts_s for packet in media.demuxer.read_packets()])
        times_s = times_s.round(_TIME_DECIMALS)
        return Playback(False, media.demuxer.origin_s, times_s[times_s >= 0].tolist())

    times_s = np.arange(metadata.frame_count) / float(metadata.frame_rate)
    return Playback(True, 0, times_s.round(_TIME_DECIMALS).tolist())


def _is_playable(video: Video) -> bool:
    container = video.demuxer.container
    audio_codecs = [
        stream.codec_context and stream.codec_context.codec.canonical_name
        for stream in container.streams.audio
    ]
    return (
        container.format.name.startswith(_BROWSER_FORMATS)
        and abs(video.demuxer.origin_s) <= _MAX_ORIGIN_S
        and len(container.streams.video) == 1
        and all(codec in _BROWSER_AUDIO_CODECS for codec in audio_codecs[:1])
    )
