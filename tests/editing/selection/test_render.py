"""The video and audio that `render_segments` writes, from unusual and changing sources."""

import numpy as np
import pytest

from memorability.editing.analysis.segments import Segment
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.selection.render import render_segments
from memorability.errors import MediaError
from memorability.media.decoding.audio_decoder import AudioDecoder
from memorability.media.source import open_media
from tests.support.audio import decode_audio
from tests.support.clips import (
    compute_image_difference,
    decode_video,
    encode_video,
    make_flat_frames,
    make_numbered_frames,
    make_pan_frames,
    run_ffmpeg,
)

SAMPLE_RATE = 48_000
FFT_SIZE = 4800


def render_time_range(video_path, start_s=0, end_s=2):
    output_path = video_path.with_name("teaser.mp4")
    segment = Segment(shot=1, start_s=start_s, end_s=end_s, short_term=0.8)
    with open_media(video_path) as media:
        render_segments(media, probe_metadata(media, str(video_path)), [segment], output_path)
    return output_path


def read_first_frame(path):
    with open_media(path) as media:
        return next(media.get_frames_at([0], full_size=True)).image


def find_peak_frequencies(path, times_s):
    """Return the loudest frequencies of the left and right channels, as a pair for each time."""
    samples = decode_audio(path)

    frequencies = []
    for time_s in times_s:
        start = round(time_s * SAMPLE_RATE)
        spectra = np.abs(np.fft.rfft(samples[:, start : start + FFT_SIZE]))
        frequencies.append(tuple(spectra.argmax(axis=1) * SAMPLE_RATE // FFT_SIZE))
    return frequencies


def get_tone_options(frequency, duration_s=2):
    """Return the FFmpeg options of a sine wave input."""
    return f"-f lavfi -i sine={frequency}:r={SAMPLE_RATE}:d={duration_s}".split()


def encode_with_two_audio_tracks(path, frames, options):
    """Encode a video with one track at 400 Hz and another at 2,000 Hz."""
    input_options = [*get_tone_options(400), *get_tone_options(2000)]
    return encode_video(path, frames, *input_options, *f"-map 0 -map 1 -map 2 {options}".split())


def concatenate_files(output_path, input_paths):
    output_path.write_bytes(b"".join(path.read_bytes() for path in input_paths))
    return output_path


@pytest.mark.parametrize(
    ("file_name", "options"),
    [
        ("plain.mp4", "-vf scale=out_color_matrix=bt709 -colorspace bt709"),
        ("untagged-hd.mp4", "-vf scale=1280:720"),
        ("untagged-sd.mp4", ""),
        ("full-range.mp4", "-vf scale=out_range=pc -color_range pc -colorspace bt709"),
        ("anamorphic.mp4", "-vf setsar=4/3 -colorspace bt709"),
        ("hdr.mp4", "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"),
        ("odd.webm", "-vf scale=321:181 -colorspace bt709 -deadline realtime"),
        ("animation.gif", ""),
    ],
)
def test_size_and_colours_match_the_source(tmp_path, file_name, options):
    frames = make_pan_frames("astronaut", 13)
    video_path = encode_video(tmp_path / file_name, frames, *options.split())

    rendered_frame = read_first_frame(render_time_range(video_path, end_s=0.5))

    source_frame = read_first_frame(video_path)
    assert rendered_frame.size == pytest.approx(source_frame.size, abs=1)
    # The wrong colour matrix gives a difference of 2.6.
    assert compute_image_difference(rendered_frame, source_frame.resize((32, 18))) < 1.5


@pytest.mark.parametrize("stored_size", ["180x320", "90x320"])
def test_aspect_ratio_change_is_pillarboxed(tmp_path, stored_size):
    white_frames = make_flat_frames(255, 25)
    options = "-c:v libx264 -colorspace bt709".split()
    portrait_options = [*options, "-s", stored_size, "-aspect", "9/16"]
    landscape_path = encode_video(tmp_path / "landscape.ts", white_frames, *options)
    portrait_path = encode_video(tmp_path / "portrait.ts", white_frames, *portrait_options)
    video_path = concatenate_files(tmp_path / "both.ts", [landscape_path, portrait_path])

    frames = decode_video(render_time_range(video_path))

    middle_rows = [np.asarray(frame)[90, :, 0] for frame in frames]
    white_widths = [(row > 128).sum() for row in middle_rows]
    assert white_widths == pytest.approx([320] * 25 + [101] * 25, abs=1)


def test_frame_too_wide_to_encode_is_rejected(tmp_path):
    video_path = encode_video(tmp_path / "a.gif", make_numbered_frames(2), "-s", "16400x2")
    with pytest.raises(MediaError, match="16384 pixels"):
        render_time_range(video_path)


@pytest.mark.parametrize("second_format", ["-ac 6", "-ac 1", "-ac 2 -ar 32000"])
def test_audio_survives_a_change_of_layout_or_sample_rate(tmp_path, second_format):
    first_path = tmp_path / "first.ac3"
    second_path = tmp_path / "second.ac3"
    run_ffmpeg(*get_tone_options(400, duration_s=1), "-ac", 2, first_path)
    run_ffmpeg(*get_tone_options(2000, duration_s=1), *second_format.split(), second_path)
    audio_path = concatenate_files(tmp_path / "both.ac3", [first_path, second_path])
    frames = make_numbered_frames(50)
    video_path = encode_video(tmp_path / "a.ts", frames, "-i", audio_path, "-c:a", "copy")

    output_path = render_time_range(video_path)

    assert find_peak_frequencies(output_path, [0.5, 1.3]) == [(400, 400), (2000, 2000)]


def test_undecodable_audio_track_is_skipped(tmp_path):
    options = "-c:a:0 alac -ac:a:0 4 -c:a:1 aac"
    video_path = encode_with_two_audio_tracks(tmp_path / "a.mov", make_numbered_frames(50), options)
    video_path.write_bytes(video_path.read_bytes().replace(b"alac", b"apac"))

    output_path = render_time_range(video_path)

    assert find_peak_frequencies(output_path, [1]) == [(2000, 2000)]


@pytest.mark.parametrize(
    ("suffix", "options", "expected_frequencies", "expected_channel_count"),
    [
        (".mxf", "", (400, 2000), 2),
        (".mov", "-c:a pcm_s16le", (400, 2000), 2),
        (
            ".mkv",
            "-c:a aac -metadata:s:a:0 language=eng -metadata:s:a:1 language=fra",
            (400, 400),
            1,
        ),
    ],
)
def test_two_mono_tracks_become_stereo_unless_languages_differ(
    tmp_path, suffix, options, expected_frequencies, expected_channel_count
):
    frames = make_pan_frames("coffee", 50)
    video_path = encode_with_two_audio_tracks(tmp_path / f"a{suffix}", frames, options)

    output_path = render_time_range(video_path)

    assert find_peak_frequencies(output_path, [1]) == [expected_frequencies]
    with open_media(video_path) as media:
        assert probe_metadata(media, str(video_path)).channel_count == expected_channel_count


@pytest.mark.parametrize("channel_count", [1, 2, 6, 8, 10, 16])
def test_downmix_is_neither_clipped_nor_silent(tmp_path, channel_count):
    channel_expressions = "|".join(["0.9*sin(2*PI*400*t)"] * channel_count)
    options = f"-f lavfi -i aevalsrc={channel_expressions}:s={SAMPLE_RATE}:d=1 -c:a pcm_f32le"
    video_path = encode_video(tmp_path / "a.mkv", make_numbered_frames(25), *options.split())

    with open_media(video_path) as media:
        samples = AudioDecoder(media.demuxer).read_stereo(0, SAMPLE_RATE // 2)

    assert 0.6 < samples.max() < 0.91


@pytest.mark.parametrize("suffix", [".ts", ".mpg"])
@pytest.mark.parametrize("timestamp_offsets_s", [(0, 0, 0), (500, 0, 9000)])
def test_audio_stays_in_sync_across_splices(tmp_path, suffix, timestamp_offsets_s):
    frames = make_pan_frames("coffee", 75)
    part_paths = []
    for number, offset_s in enumerate(timestamp_offsets_s, 1):
        options = [*get_tone_options(400 * number, duration_s=3), "-output_ts_offset", offset_s]
        part_paths.append(encode_video(tmp_path / f"{number}{suffix}", frames, *options))
    video_path = concatenate_files(tmp_path / f"all{suffix}", part_paths)

    output_path = render_time_range(video_path, start_s=2, end_s=9)

    frequencies = find_peak_frequencies(output_path, [0.8, 1.1, 3.8, 4.1, 6.5])
    assert [left for left, _ in frequencies] == [400, 800, 800, 1200, 1200]
