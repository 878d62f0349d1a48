"""Measure the error of `score` against `timeline` on long videos, and the coverage of `--frames`.

    python benchmarks/long_videos.py CLIP_DIRECTORY [VIDEO_COUNT]

The videos are seeded edits of the directory's clips, from 10 to 40 minutes long.
"""

import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from harness import WORK_DIRECTORY, describe_machine
from media_files import FFMPEG, get_or_encode_file

import memorability
from memorability.media.source import open_media
from memorability.storage.atomic import write_atomically
from memorability.storage.discovery import find_local_media

ENCODER_OPTIONS = "-an -vf scale=320:180,setsar=1,fps=12 -pix_fmt yuv420p -preset veryfast -g 60"
EDIT_KINDS = ("montage", "loop", "scenes", "talk", "gaps")
DURATION_RANGE_S = (600, 2400)
MIN_SCENE_S = 20
MAX_PLAYLIST_LENGTH = 2000
FRAME_COUNTS = (3, 8, 48)
SCORE_TOLERANCE = 0.01


def encode_clips(directory):
    """Encode every clip with the same options, and return each one's duration by its path."""
    durations_s = {}
    for index, source in enumerate(find_local_media([directory])):
        path = WORK_DIRECTORY / "segments" / f"{index}.mp4"
        if not path.exists():
            with write_atomically(path) as temporary_path:
                arguments = ["-v", "error", "-i", source, *ENCODER_OPTIONS.split(), temporary_path]
                subprocess.run([FFMPEG, *arguments], check=True)
        with open_media(path) as media:
            durations_s[path] = media.duration_s
    return durations_s


def choose_playlist(edit_kind, durations_s, generator):
    """Return the clip paths of one cycle of the edit."""
    clips = list(durations_s)
    short_clips = [path for path in clips if durations_s[path] < MIN_SCENE_S]
    scenes = [path for path in clips if durations_s[path] >= MIN_SCENE_S]
    if edit_kind == "montage":
        return generator.choices(short_clips, k=1000)
    if edit_kind == "loop":
        return generator.sample(short_clips, generator.randint(2, 5))
    if edit_kind == "scenes":
        return generator.choices(scenes, k=100)
    if edit_kind == "talk":  # one scene, with rare inserts
        scene = generator.choice(scenes)
        playlist = []
        for insert in generator.choices(short_clips, k=100):
            playlist += [scene, insert]
        return playlist

    black_clip = get_or_encode_file("black.mp4", f"-f lavfi -i color=black:d=20 {ENCODER_OPTIONS}")
    return generator.choices([*generator.sample(clips, 8), black_clip, black_clip], k=1000)


def build_video(edit_kind, durations_s, seed):
    generator = random.Random(seed)
    cycle = choose_playlist(edit_kind, durations_s, generator)
    playlist = cycle * (MAX_PLAYLIST_LENGTH // len(cycle))
    playlist_path = WORK_DIRECTORY / "playlist.txt"
    playlist_path.write_text("".join(f"file '{path}'\n" for path in playlist))

    duration_s = generator.randint(*DURATION_RANGE_S)
    options = f"-f concat -safe 0 -i {playlist_path.name} -t {duration_s} -c copy"
    return get_or_encode_file(f"edit-{seed}.mp4", options)


def time_call(function, *arguments):
    """Return the function's result, and the seconds that it took."""
    start_s = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start_s


def is_covered(path, frame_count, expected_score):
    """Whether the interval from `frame_count` sampled frames contains `expected_score`."""
    row = memorability.score(path, frames=frame_count)
    return row.short_term_low <= expected_score <= row.short_term_high


def print_summary(errors, speedups, covered_counts, video_count):
    within_count = sum(error <= SCORE_TOLERANCE for error in errors)
    print(
        f"Sampled: {len(errors)}, of which {within_count} within {SCORE_TOLERANCE};",
        f"worst {max(errors):.4f}",
    )
    print(f"Median speed-up when sampled: {statistics.median(speedups):.1f}")
    for frame_count in FRAME_COUNTS:
        print(f"--frames {frame_count} covers {covered_counts[frame_count]} of {video_count}")


def main(clip_directory, video_count="20"):
    print(describe_machine(), flush=True)
    durations_s = encode_clips(clip_directory)
    errors = []
    speedups = []
    covered_counts = Counter()

    for seed in range(int(video_count)):
        edit_kind = EDIT_KINDS[seed % len(EDIT_KINDS)]
        path = build_video(edit_kind, durations_s, seed)
        row, score_elapsed_s = time_call(memorability.score, path)
        timeline, timeline_elapsed_s = time_call(memorability.timeline, path)
        expected_row = timeline.score
        difference = row.short_term - expected_row.short_term

        is_sampled = row.frames != expected_row.frames
        if is_sampled:
            errors.append(abs(difference))
            speedups.append(timeline_elapsed_s / score_elapsed_s)
        for frame_count in FRAME_COUNTS:
            if is_covered(path, frame_count, expected_row.short_term):
                covered_counts[frame_count] += 1

        print(
            f"{edit_kind:8} {row.duration_s:5.0f} s,",
            f"{row.frames:4} of {expected_row.frames:4} frames, difference {difference:+.4f},",
            f"{score_elapsed_s:.1f} s beside {timeline_elapsed_s:.1f} s",
            flush=True,
        )
        Path(path).unlink()
    print_summary(errors, speedups, covered_counts, video_count)


if __name__ == "__main__":
    main(*sys.argv[1:])
