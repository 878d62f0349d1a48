"""Time each interface on one input and on ten times as much.

Each measurement starts with an empty analysis cache, and no two of its videos or photos have the
same bytes, except in `score`, which caches nothing.
"""

import argparse
import os
import struct
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import pillow_heif
from harness import (
    BENCHMARK_DIRECTORY,
    CLI_COMMAND,
    WORK_DIRECTORY,
    describe_machine,
    measure_command,
    print_table,
)
from media_files import (
    download_source_clips,
    get_or_encode_file,
    make_advert,
    make_clips,
    make_link_directory,
    make_looped_video,
    make_photos,
)
from PIL import Image
from scaling_clients import LATENCY_PREFIX
from tables import write_cached_table, write_score_table, write_trial_log

from memorability.storage.atomic import write_atomically
from memorability.storage.paths import get_cache_directory

DEFAULT_SCALES = (1, 10)

# FFmpeg options.
SOURCE = "-i bigbuckbunny.mp4 -an"
PORTRAIT_HEVC = f"{SOURCE} -vf scale=1920:1080,transpose -c:v libx265 -preset ultrafast -b:v 8M -g 30 -x265-params log-level=0"
HLG_TAGS = (
    "-pix_fmt yuv420p10le -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
)
UHD_H264 = f"{SOURCE} -vf scale=3840:2160 -preset veryfast -b:v 30M"
VP9 = f"{SOURCE} -deadline realtime -cpu-used 8 -b:v 2M"
LARGE_JPEG = f"{SOURCE} -frames:v 1 -vf scale=8000:6000,noise=alls=6 -q:v 3"


def make_distinct_copies(source_directory):
    """Copy each MP4 or JPEG file with a unique `free` box at its end, which decoders ignore."""
    directory = source_directory.with_name(f"{source_directory.name}-distinct")
    directory.mkdir(exist_ok=True)
    for index, source in enumerate(sorted(source_directory.iterdir())):
        path = directory / source.name
        if not path.exists():
            with write_atomically(path) as temporary_path:
                box = struct.pack(">I4sQ", 16, b"free", index)
                temporary_path.write_bytes(source.read_bytes() + box)
    return directory


def make_distinct_photos(scale):
    return make_distinct_copies(make_photos(100 * scale))


def make_distinct_clips(scale):
    return make_distinct_copies(make_clips(4 * scale))


def make_heic_photos(scale):
    path = WORK_DIRECTORY / "12mp.heic"
    if not path.exists():
        options = f"{SOURCE} -frames:v 1 -vf scale=4032:3024,noise=alls=6"
        image = Image.open(get_or_encode_file("12mp.png", options))
        pillow_heif.from_pillow(image).save(path, quality=55, enc_params={"preset": "ultrafast"})
    return make_link_directory(f"heic-{scale}", [path], scale)


def make_one_keyframe_video(scale):
    encoding = "-preset ultrafast -bf 3 -g 99999 -sc_threshold 0"
    options = f"-stream_loop -1 -i bikes.mp4 -t {12 * scale} {encoding}"
    return get_or_encode_file(f"one-keyframe-{scale}.mp4", options)


def make_screen_recording(scale):
    """A frame that changes every 6 s, at 10 frames a second."""
    options = "-i bikes.mp4 -vf setpts=3*PTS,fps=1/6,scale=1920:1080,fps=10 -t 30 -preset ultrafast"
    source = get_or_encode_file("screen.mp4", options)
    return make_looped_video(f"screen-{scale}.mp4", source, scale)


def make_hdr_video(scale):
    """Portrait HLG at 1080p, as phones record it."""
    source = get_or_encode_file("hdr.mov", f"{PORTRAIT_HEVC} {HLG_TAGS}")
    return make_looped_video(f"hdr-{scale}.mov", source, scale)


def make_adverts(count):
    edits = [make_advert(edit_index) for edit_index in range(3)]
    return make_link_directory(f"adverts-{count}", edits, count)


def make_advert_triples(scale):
    return make_distinct_copies(make_adverts(3 * scale))


def make_table(scale):
    return write_score_table(10_000 * scale, distinct_count=200)


def make_encoded_table(scale):
    """Return the table of `make_table`, with its captions in the feature cache."""
    options = ["--extractor", "siglip-text", "-o", "f.npy"]
    measure_command(*CLI_COMMAND, "features", make_table(1), *options)
    return make_table(scale)


def make_distinct_table(scale):
    return write_cached_table(10_000 * scale)


def define_job(subcommand, make_input, options=""):
    """Return a function from a scale to a command."""
    return lambda scale: [*CLI_COMMAND, subcommand, make_input(scale), *options.split()]


def define_file_job(name, ffmpeg_options):
    def make_files(scale):
        source = get_or_encode_file(name, ffmpeg_options)
        return make_link_directory(f"{name}-{scale}", [source], scale)

    return define_job("score", make_files)


def define_client_job(client_name, make_input):
    script_path = BENCHMARK_DIRECTORY.resolve() / "scaling_clients.py"
    return lambda scale: [sys.executable, script_path, client_name, make_input(scale)]


def make_ten_photos(scale):
    return make_photos(10 * scale)


def make_looped_clip(scale):
    source = min(make_clips(1).iterdir()).resolve()
    return make_looped_video(f"clip-looped-{scale}.mp4", source, scale)


def get_captions_command(scale):
    return [*CLI_COMMAND, "score", make_photos(1), "--captions", make_table(scale)]


def get_match_command(scale):
    return [*CLI_COMMAND, "match", make_table(scale), "--size", 50 * scale, "--on", "brightness"]


def get_submit_command(scale):
    training_options = "--recipe linear --inputs captions -o scaling-model"
    measure_command(*CLI_COMMAND, "train", make_encoded_table(1), *training_options.split())
    options = f"--model scaling-model --inputs captions --team a -o runs --run {scale}"
    return [*CLI_COMMAND, "submit", make_table(scale), *options.split()]


def define_jobs():
    return {
        "score: portrait HEVC, 1 clip": define_file_job("portrait.mp4", PORTRAIT_HEVC),
        "score: 4K, 1 clip": define_file_job("4k.mp4", UHD_H264),
        "score: VP9 720p, 1 clip": define_file_job("vp9.webm", VP9),
        "score: 48-megapixel JPEG, 1": define_file_job("48mp.jpg", LARGE_JPEG),
        "score: 12-megapixel HEIC, 1": define_job("score", make_heic_photos),
        "score: one keyframe in 12 s": define_job("score", make_one_keyframe_video),
        "score: screen recording, 30 s": define_job("score", make_screen_recording),
        "score: a photo, 10,000 captions": get_captions_command,
        "score: a table of 10,000 captions": define_job("score", make_table, "-o s.csv"),
        "score --model large: 10 photos": define_job(
            "score", lambda scale: make_photos(10 * scale), "--model large"
        ),
        "score: a 30 s advert of 20 shots": define_job("score", make_adverts),
        "compare: three edits of that advert": define_job("compare", make_advert_triples),
        "report: those three edits": define_job("report", make_advert_triples),
        "select: 4 clips": define_job("select", make_distinct_clips, "--count 4"),
        "select --to: 4 clips": define_job(
            "select", make_distinct_clips, "--duration 6 --to s.mp4"
        ),
        "timeline: screen recording, 30 s": define_job(
            "timeline", make_screen_recording, "--export t.xml"
        ),
        "pick --thumbnails 3: the same": define_job(
            "pick", make_screen_recording, "--thumbnails 3"
        ),
        "pick --teaser 10: the same": define_job("pick", make_screen_recording, "--teaser 10"),
        "explain: the same": define_job("explain", make_screen_recording),
        "report: the same": define_job("report", make_screen_recording),
        "timeline: portrait HDR, 5 s": define_job("timeline", make_hdr_video),
        "pick --teaser 3: the same": define_job("pick", make_hdr_video, "--teaser 3"),
        "report: 100 photos": define_job("report", make_distinct_photos),
        "trials: 100,000 trials": define_job(
            "trials", lambda scale: write_trial_log(100_000 * scale), "-o t.csv"
        ),
        "describe: 10,000 rows": define_job("describe", make_table, "-o figures"),
        "match: 10,000 rows": get_match_command,
        "features: 10,000 rows": define_job(
            "features", make_encoded_table, "--extractor siglip-text -o f.npz"
        ),
        "train linear: 10,000 rows": define_job(
            "train", make_encoded_table, "--recipe linear --inputs captions -o scaling-model"
        ),
        "train --from default: 10,000 rows": define_job(
            "train", make_encoded_table, "--from default --inputs captions -o adapted"
        ),
        "features: 10,000 distinct videos": define_job(
            "features", make_distinct_table, "--extractor siglip -o f.npz"
        ),
        "train linear: 10,000 distinct videos and captions": define_job(
            "train", make_distinct_table, "--recipe linear -o linear"
        ),
        "train --from default: 10,000 distinct videos and captions": define_job(
            "train", make_distinct_table, "--from default -o adapted"
        ),
        "evaluate --model: 10,000 rows": define_job(
            "evaluate", make_encoded_table, "--inputs captions"
        ),
        "submit: 10,000 rows": get_submit_command,
        "Python, score(): 10 photos": define_client_job("score", make_ten_photos),
        "Python, decoded frames: 7 s of 720p": define_client_job("frames", make_looped_clip),
        "HTTP, /v1/score: 10 photos": define_client_job("post-score", make_ten_photos),
        "HTTP, /v1/timeline: 4 clips": define_client_job("post-timeline", make_distinct_clips),
        "HTTP, /v1/reports: 4 clips": define_client_job("comparison", make_distinct_clips),
        "HTTP, /v1/reports: 100 photos": define_client_job("comparison", make_distinct_photos),
    }


@contextmanager
def use_temporary_cache():
    """Set MEMORABILITY_CACHE to a new directory that has only the encoders and table features.

    Some of those features are synthetic, so they are stored in the work directory.
    """
    encoder_directory = get_cache_directory().resolve() / "encoders"
    encoder_directory.mkdir(parents=True, exist_ok=True)
    features_path = WORK_DIRECTORY / "features.sqlite"
    features_path.touch()

    with tempfile.TemporaryDirectory(dir=WORK_DIRECTORY) as directory:
        for target in (encoder_directory, features_path):
            Path(directory, target.name).symlink_to(target)
        with patch.dict(os.environ, MEMORABILITY_CACHE=directory):
            yield


def read_latencies():
    """Return the name and seconds of each request that the last command timed."""
    lines = (WORK_DIRECTORY / "last.log").read_text().splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith(LATENCY_PREFIX)]


def measure_job(name, get_command, scales):
    """Yield the job's row, then a row for each request that it timed."""
    results = []
    latencies_by_request = defaultdict(list)
    for scale in scales:
        with use_temporary_cache():
            results.append(measure_command(*get_command(scale)))
        for request_name, seconds in read_latencies():
            latencies_by_request[request_name].append(seconds)

    times = [f"{result.seconds:.1f}" for result in results]
    yield [name, *times, *(result.megabytes for result in results)]
    for request_name, latencies in latencies_by_request.items():
        yield [f"GET {request_name}", *latencies, *[None] * len(scales)]


def main():
    jobs = define_jobs()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="Run only the jobs whose name has one of these.")
    parser.add_argument("--scale", type=int, action="append", help="By default, 1 and 10.")
    parser.add_argument("--list", action="store_true", help="Print the names instead of running.")
    arguments = parser.parse_args()

    parts = arguments.parts or [""]
    for part in parts:
        if not any(part in name for name in jobs):
            parser.error(f"No job's name has {part!r}. See --list.")
    names = [name for name in jobs if any(part in name for part in parts)]
    if arguments.list:
        print(*names, sep="\n")
        return

    print(describe_machine(), end="\n\n")
    download_source_clips()
    scales = arguments.scale or DEFAULT_SCALES
    header = ["job", *(f"{scale}x, {unit}" for unit in ("s", "MB") for scale in scales)]
    rows = chain.from_iterable(measure_job(name, jobs[name], scales) for name in names)
    print_table(header, rows)


if __name__ == "__main__":
    main()
