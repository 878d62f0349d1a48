"""The time and memory of each study command, on some photos and on ten times as many.

Every sequence gets a simulated participant, whose responses are written straight to the database.

Usage: python benchmarks/study_scaling.py PHOTO_DIRECTORY [--items 200]
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path

from harness import (
    BENCHMARK_DIRECTORY,
    CLI_COMMAND,
    WORK_DIRECTORY,
    describe_machine,
    measure_command,
    print_table,
)

from memorability.storage.discovery import find_local_media
from memorability.storage.paths import get_cache_directory

sys.path.append(str(BENCHMARK_DIRECTORY.parent))
from tests.support.simulated_player import SimulatedPlayer, create_client
from tests.support.studies import query_study, start_study_process

ENCODER_DIRECTORY = get_cache_directory() / "encoders"
JOIN_COUNT = 20
FILL_STATEMENTS = (
    "INSERT INTO participants SELECT id, 'simulated-' || id, 'link', id, id FROM sequences",
    "INSERT INTO visits SELECT id, 1, '{}', 'CODE', 0, 0, 0, 1 FROM participants",
    """
    INSERT INTO responses
    SELECT sequence, visit, position, 'ok',
        iif(abs(random() % 100) < iif(first_position NOT NULL, 80 + item % 20, 5), 900, NULL),
        'key', position, 0
    FROM trials
    """,
)


def use_empty_feature_cache():
    cache_directory = WORK_DIRECTORY / "study-cache"
    shutil.rmtree(cache_directory, ignore_errors=True)
    cache_directory.mkdir()
    (cache_directory / "encoders").symlink_to(ENCODER_DIRECTORY)
    os.environ["MEMORABILITY_CACHE"] = str(cache_directory)


def measure_join_ms(directory):
    with start_study_process(directory) as server, create_client(server.url) as client:
        SimulatedPlayer(client).start_visit()
        start_s = time.perf_counter()
        for _ in range(JOIN_COUNT):
            SimulatedPlayer(client).start_visit()
        return round(1000 * (time.perf_counter() - start_s) / JOIN_COUNT)


def measure_study(paths):
    """Return the cell of each row, by its name."""
    use_empty_feature_cache()
    directory = WORK_DIRECTORY / "scaling-study"
    shutil.rmtree(directory, ignore_errors=True)

    def measure(*arguments):
        measurement = measure_command(*CLI_COMMAND, *arguments)
        return f"{measurement.seconds:.1f} s, {measurement.megabytes:,} MB"

    cells = {"study create": measure("study", "create", *paths, "-o", directory)}
    for statement in FILL_STATEMENTS:
        query_study(directory, statement)
    [counts] = query_study(directory, "SELECT count(DISTINCT participant), count(*) FROM responses")
    report_arguments = ("report", "--study", directory, "-o", "study.html")
    return cells | {
        "Participants; responses": "{:,}; {:,}".format(*counts),
        "study status": measure("study", "status", directory),
        "trials": measure("trials", directory),
        "report --study": measure(*report_arguments),
        "report --study, again": measure(*report_arguments),
        "One more participant joins": f"{measure_join_ms(directory)} ms",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--items", type=int, default=200)
    arguments = parser.parse_args()

    paths = list(find_local_media([str(arguments.directory.resolve())]))
    item_counts = (arguments.items, 10 * arguments.items)
    small, large = (measure_study(paths[:item_count]) for item_count in item_counts)
    print(describe_machine())
    header = ["", *(f"{item_count:,} photos" for item_count in item_counts)]
    print_table(header, ([name, small[name], large[name]] for name in small))


if __name__ == "__main__":
    main()
