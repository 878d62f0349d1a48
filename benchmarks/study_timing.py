"""Compare the game's recorded response times with those that a scripted player in Chromium aims for.

The script presses through the browser's input pipeline, at a set time after it sees an item appear.
Chromium's screencast gives a second, independent time for each item's first frame.

Usage: python benchmarks/study_timing.py [--games 2]
"""

import argparse
import base64
import io
import random
import shutil
import sys
from contextlib import suppress

import numpy as np
from harness import BENCHMARK_DIRECTORY, WORK_DIRECTORY, describe_machine, print_table
from PIL import Image
from playwright.sync_api import Error as PlaywrightError

sys.path.append(str(BENCHMARK_DIRECTORY.parent))
from tests.support.browser import launch_browser, open_page
from tests.support.scripted_player import PHONE, ScriptedPlayer
from tests.support.studies import query_study, start_study_process, write_numbered_study

HEADER = [
    "Items",
    "Device",
    "Games",
    "Trials not seen",
    "Presses",
    "Error against the script (ms)",
    "Against the screencast (ms)",
]
DESIGN = {"item_seconds": 0.6, "gap_seconds": 0.3, "duration_minutes": 1, "lags": (5, 30)}
DELAY_RANGE_MS = (200, 800)  # into the gap
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
MIN_ITEM_LEVEL = 150  # of the barcode's bright bars; the empty stage is dark
ONSET_SEARCH_MS = 250


def start_screencast(page):
    """Return a list that receives each displayed frame's time, and its JPEG in Base64."""
    frames = []
    session = page.context.new_cdp_session(page)

    def record_frame(event):
        frames.append((1000 * event["metadata"]["timestamp"], event["data"]))
        with suppress(PlaywrightError):  # the page has been closed
            session.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]})

    session.on("Page.screencastFrame", record_frame)
    session.send("Page.startScreencast", {"format": "jpeg", "maxWidth": 160, "maxHeight": 160})
    return frames


def find_screencast_onset(frames, approximate_ms):
    """Return the time of the first frame near `approximate_ms` whose middle rows show an item."""
    for time_ms, data in frames:
        if abs(time_ms - approximate_ms) < ONSET_SEARCH_MS:
            pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("L"))
            if (pixels[len(pixels) // 2 - 8] > MIN_ITEM_LEVEL).sum() > 4:
                return time_ms
    return np.nan


def play_game(browser, server, directory, device, seed):
    """Return the errors of one game's presses: against the script, and against the screencast."""
    rng = random.Random(seed)
    name = f"scripted-{seed}"
    with open_page(browser, **device) as page:
        player = ScriptedPlayer(
            page, uses_touch=device is PHONE, get_delay_ms=lambda _: rng.uniform(*DELAY_RANGE_MS)
        )
        page.goto(f"{server.url}?participant={name}")
        frames = start_screencast(page)
        assert player.play() == "finished"

    recorded_ms = dict(
        query_study(directory, "SELECT position, response_time_ms FROM log WHERE name = ?", name)
    )
    errors = []
    for press in player.presses:
        screencast_ms = (
            press.onset_ms + press.scripted_ms - find_screencast_onset(frames, press.onset_ms)
        )
        response_time_ms = recorded_ms[press.position]
        errors.append((response_time_ms - press.scripted_ms, response_time_ms - screencast_ms))
    return errors


def format_errors(errors_ms):
    low, median, high = np.nanquantile(errors_ms, [0, 0.5, 1])
    return f"{median:+.0f} ({low:+.0f} to {high:+.0f}), n = {np.isfinite(errors_ms).sum()}"


def measure_case(browser, game_count, *, has_clips, device):
    directory = WORK_DIRECTORY / "timed-study"
    shutil.rmtree(directory, ignore_errors=True)
    write_numbered_study(directory, 60, has_clips=has_clips, **DESIGN)
    errors = []
    with start_study_process(directory) as server:
        for seed in range(game_count):
            errors += play_game(browser, server, directory, device, seed)

    [counts] = query_study(directory, "SELECT sum(playback != 'ok'), count(*) FROM log")
    return [
        "Clips" if has_clips else "Pictures",
        "Phone, taps" if device is PHONE else "Desktop, keys",
        game_count,
        "{} of {}".format(*counts),
        len(errors),
        *map(format_errors, np.transpose(errors)),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2)
    game_count = parser.parse_args().games

    print(describe_machine())
    with launch_browser() as browser:
        rows = (
            measure_case(browser, game_count, has_clips=has_clips, device=device)
            for has_clips in (True, False)
            for device in (DESKTOP, PHONE)
        )
        print_table(HEADER, rows)


if __name__ == "__main__":
    main()
