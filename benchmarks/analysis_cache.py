"""Time each command with and without the analysis cache: analysis_cache.py [--video FILE] [JOB...]

Each time is the wall time of a whole process, followed by its CPU time and that of its workers.
"""

import argparse
import os
import resource
import shutil
import tempfile
from pathlib import Path

from harness import CLI_COMMAND, WORK_DIRECTORY, describe_machine, measure_command, print_table
from media_files import get_or_encode_file, make_advert, make_long_video

from memorability.scoring.analysis_cache import BUDGET_VARIABLE, open_store
from memorability.storage.paths import get_cache_directory

VIDEO_LENGTH_S = 84
OUTPUT_DIRECTORY = WORK_DIRECTORY / "analysis-cache-output"
HEADER = [
    "job",
    "--no-cache, s",
    "empty cache, s",
    "repeated, s",
    "speed-up",
    "after timeline, s",
    "speed-up",
    "identical output",
]
# The command, then its arguments after the video. Every output is in OUTPUT_DIRECTORY.
JOBS = {
    "timeline": "timeline -o {output}/rows.json",
    "compare": "compare {other_video} -o {output}/rows.json",
    "select": "select --count 5 -o {output}/rows.json",
    "report": "report -o {output}/report.html",
    "thumbnails": "pick --thumbnails 3 --to {output}/thumbnails -o {output}/rows.json",
    "teaser-export": "pick --teaser 10 --export {output}/teaser.edl -o {output}/rows.json",
    "teaser": "pick --teaser 10 --to {output}/teaser.mp4 -o {output}/rows.json",
}


def make_video():
    """84 s of 1080p H.264 at 5 Mbit/s."""
    options = f"-stream_loop 1 -i {make_long_video(1).name} -t {VIDEO_LENGTH_S} -c copy"
    return get_or_encode_file(f"long-{VIDEO_LENGTH_S}s.mp4", options)


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_job(name, video, *options):
    """Return the wall and CPU seconds of a job, and the content of each file that it writes."""
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    OUTPUT_DIRECTORY.mkdir()
    command, *arguments = [
        argument.format(output=OUTPUT_DIRECTORY, other_video=make_advert())
        for argument in JOBS[name].split()
    ]

    start_cpu_s = get_child_cpu_seconds()
    measurement = measure_command(*CLI_COMMAND, command, video, *arguments, *options)
    times_s = measurement.seconds, get_child_cpu_seconds() - start_cpu_s
    return times_s, {path: path.read_bytes() for path in OUTPUT_DIRECTORY.rglob("*.*")}


def create_timeline_store(video, output_path):
    """Save a store that holds only the timelines of the jobs' videos."""
    for path in (video, make_advert()):
        run_job("timeline", path)
    shutil.move(open_store().path, output_path)


def measure_job(name, video, timeline_store_path):
    store_path = open_store().path
    store_path.unlink(missing_ok=True)
    runs = [run_job(name, video, "--no-cache"), run_job(name, video), run_job(name, video)]
    shutil.copy(timeline_store_path, store_path)
    runs.append(run_job(name, video))

    (uncached_s, first_s, repeated_s, after_timeline_s), outputs = zip(*runs, strict=True)
    return (
        name,
        format_times(uncached_s),
        format_times(first_s),
        format_times(repeated_s),
        format_speed_up(uncached_s, repeated_s),
        format_times(after_timeline_s),
        format_speed_up(uncached_s, after_timeline_s),
        all(output == outputs[0] for output in outputs),
    )


def format_times(times_s):
    return "{:.2f} ({:.2f})".format(*times_s)


def format_speed_up(baseline_times_s, times_s):
    ratios = [
        baseline_s / time_s for baseline_s, time_s in zip(baseline_times_s, times_s, strict=True)
    ]
    return "{:.1f}x ({:.1f}x)".format(*ratios)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path)
    parser.add_argument("jobs", nargs="*", choices=JOBS)
    arguments = parser.parse_args()
    video = arguments.video.resolve() if arguments.video else make_video()

    print(describe_machine(), end="\n\n")
    measure_command(*CLI_COMMAND, "score", make_advert(), "--frames", 1)  # builds the encoder
    with tempfile.TemporaryDirectory(dir=WORK_DIRECTORY) as cache_directory:
        Path(cache_directory, "encoders").symlink_to(get_cache_directory() / "encoders")
        os.environ["MEMORABILITY_CACHE"] = cache_directory
        os.environ.pop(BUDGET_VARIABLE, None)

        timeline_store_path = Path(cache_directory, "timelines.sqlite")
        create_timeline_store(video, timeline_store_path)
        job_names = arguments.jobs or JOBS
        print_table(HEADER, (measure_job(name, video, timeline_store_path) for name in job_names))


if __name__ == "__main__":
    main()
