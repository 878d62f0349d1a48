"""Time whole processes against resmem, on the same files: speed.py [JOB...]"""

import sys
from itertools import chain

from harness import (
    BENCHMARK_DIRECTORY,
    CLI_COMMAND,
    describe_machine,
    get_resmem_command,
    measure_command,
    measure_interleaved,
    print_table,
)
from media_files import (
    get_or_encode_file,
    make_advert,
    make_clips,
    make_link_directory,
    make_long_video,
    make_photos,
)

RESMEM_BATCH_SIZE = 8
HEADER = ["job", "memorability, s", "resmem, s", "speed-up", "memorability, MB", "resmem, MB"]


def compare_with_resmem(name, path, resmem_mode, repeat_count=1, extra_commands=None):
    """Yield the comparison's row, then a row for each of `extra_commands` on the same files."""
    extra_commands = extra_commands or {}
    subcommand = "timeline" if resmem_mode == "timeline" else "score"
    commands = [
        [*CLI_COMMAND, subcommand, path],
        get_resmem_command(resmem_mode, path, 1),
        get_resmem_command(resmem_mode, path, RESMEM_BATCH_SIZE),
        *extra_commands.values(),
    ]
    result, unbatched, batched, *extra_results = measure_interleaved(commands, repeat_count)
    baseline = min(unbatched, batched, key=lambda measurement: measurement.seconds)

    speed_up = f"{baseline.seconds / result.seconds:.1f}x"
    yield name, result.seconds, baseline.seconds, speed_up, result.megabytes, baseline.megabytes
    yield from map(format_single_row, extra_commands, extra_results, strict=True)


def measure_without_baseline(name, *arguments):
    [result] = measure_interleaved([[*CLI_COMMAND, *arguments]], repeat_count=3)
    yield format_single_row(name, result)


def format_single_row(name, result):
    return name, result.seconds, None, None, result.megabytes, None


def compare_photos():
    directory = make_photos(300)
    extra_commands = {"large": [*CLI_COMMAND, "score", directory, "--model", "large"]}
    return compare_with_resmem("300 photos", directory, "photos", extra_commands=extra_commands)


def compare_clip_batch(name, directory):
    decode_command = [sys.executable, BENCHMARK_DIRECTORY / "decode.py"]
    extra_commands = {
        "Decoding alone, sparse": [*decode_command, "sparse", directory],
        "Decoding alone, every frame": [*decode_command, "all", directory],
        "--frames 3": [*CLI_COMMAND, "score", directory, "--frames", 3],
    }
    return compare_with_resmem(name, directory, "clips", extra_commands=extra_commands)


def compare_cold_start(name, directory):
    return compare_with_resmem(name, directory, "clips", repeat_count=7)


def measure_idle_cores():
    for count in (1, 3, 4):
        directory = make_link_directory(f"adverts-{count}", [make_advert()], count)
        [result] = measure_interleaved([[*CLI_COMMAND, "score", directory]], repeat_count=1)
        yield format_single_row(f"{count} adverts", result)


def make_one_shot_clips(count):
    options = "-i bigbuckbunny.mp4 -an -vf setpts=1.35*PTS -t 7 -r 24 -b:v 3M -g 48 -sc_threshold 0"
    source = get_or_encode_file("one-shot.mp4", options)
    return make_link_directory(f"one-shot-{count}", [source], count)


def make_4k_clip():
    options = "-i bigbuckbunny.mp4 -an -vf scale=3840:2160 -preset veryfast -b:v 30M"
    return get_or_encode_file("4k.mp4", options)


JOBS = {
    "photos": compare_photos,
    "one-shot": lambda: compare_clip_batch("40 clips of one shot", make_one_shot_clips(40)),
    "clips": lambda: compare_clip_batch("40 clips with cuts", make_clips(40)),
    "cold": lambda: compare_cold_start("1 clip of one shot", make_one_shot_clips(1)),
    "cold-cut": lambda: compare_cold_start("1 clip with a cut", make_clips(1)),
    "advert": lambda: compare_with_resmem("An advert", make_advert(), "timeline"),
    "timeline": lambda: compare_with_resmem("10 minutes", make_long_video(10), "timeline"),
    "idle-cores": measure_idle_cores,
    "hour": lambda: measure_without_baseline("1 hour of 1080p", "score", make_long_video(60)),
    "4k": lambda: measure_without_baseline("Two 4K clips", "score", make_4k_clip(), make_4k_clip()),
    "help": lambda: measure_without_baseline("--help", "--help"),
}


def main(job_names):
    print(describe_machine(), end="\n\n")
    measure_command(*CLI_COMMAND, "score", make_clips(1))  # builds the encoder and warms the caches
    print_table(HEADER, chain.from_iterable(JOBS[name]() for name in job_names))


if __name__ == "__main__":
    main(sys.argv[1:] or JOBS)
