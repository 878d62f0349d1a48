"""A results directory on S3 loses no row to concurrent runs, kills or storage errors."""

import random
import subprocess
import time
from typing import NamedTuple

import polars as pl
import pytest

from tests.support.cli import CLI_COMMAND, run_cli, run_cli_json
from tests.support.s3_server import SPECIAL_KEY_NAMES, start_s3_server

INPUT_URL = "s3://media/mixed/"
JOB_ARGUMENTS = ["score", INPUT_URL, "-o", "s3://media/out/"]
INITIAL_OBJECT_COUNT = 60
MAX_OBJECT_COUNT = 70
UPLOADS_PER_ROUND = 12
SCENARIOS = ["kill", "kill", "reads", "listing", "writes", "overlap", "overlap", "none"]
REJECTED_PREFIXES_BY_SCENARIO = {
    "reads": ("GET /media/mixed",),
    "listing": ("GET", "HEAD"),
    "writes": ("PUT",),
}


class ResultRow(NamedTuple):
    path: str
    short_term: float | None


class RoundResult(NamedTuple):
    exit_codes: list[int]
    stderr: str


@pytest.fixture(scope="module")
def s3():
    with start_s3_server() as server:
        yield server


def read_result_rows(s3, prefix):
    """Return the rows of every part, including any duplicates, sorted by path."""
    rows = []
    for key in s3.list_keys(f"{prefix}/part-"):
        table = pl.read_parquet(s3.read_object(key)).select(ResultRow._fields)
        rows += [ResultRow(*values) for values in table.rows()]
    return sorted(rows, key=lambda row: row.path)


def get_input_key(index):
    suffix, name_index = divmod(index, len(SPECIAL_KEY_NAMES))
    return f"mixed/{index % 2}/{SPECIAL_KEY_NAMES[name_index]}{suffix}.jpg"


def upload_random_images(s3, indices, image_paths, rng):
    for index in indices:
        s3.upload_file(rng.choice(image_paths), get_input_key(index))


def run_shards(s3, scenario, rng):
    """Run all the shards of the job concurrently, with the failure that `scenario` names."""
    shard_count = rng.choice([1, 2, 3])
    shards = [f"{index}/{shard_count}" for index in range(shard_count)]
    if scenario == "overlap":
        shards.append("0/1")
    prune_options = rng.choice([[], ["--prune"]])
    command = [*CLI_COMMAND, *JOB_ARGUMENTS, *prune_options]

    s3.rejected_prefixes = REJECTED_PREFIXES_BY_SCENARIO.get(scenario, ())
    processes = [
        subprocess.Popen([*command, "--shard", shard], stderr=subprocess.PIPE, text=True)
        for shard in shards
    ]
    if scenario == "kill":
        time.sleep(rng.uniform(1.5, 3.5))
        rng.choice(processes).kill()
    outputs = [process.communicate() for process in processes]
    s3.rejected_prefixes = ()

    return RoundResult(
        exit_codes=[process.returncode for process in processes],
        stderr="".join(stderr for _, stderr in outputs),
    )


def test_run_that_overlaps_merge_loses_no_row(s3, photo_directory):
    image_path = photo_directory / "coffee.jpg"
    urls = [s3.upload_file(image_path, f"inputs/{index}/coffee.jpg") for index in range(5)]
    *initial_urls, merging_url, overlapping_url = urls
    arguments = ["score", "-o", "s3://media/overlap/"]
    for url in initial_urls:
        run_cli(*arguments, url)

    # Part names are random. Rename these so that they are listed before the merged part.
    for index, key in enumerate(s3.list_keys("overlap/part-")):
        s3.write_object(f"overlap/part-{index:032}.parquet", s3.read_object(key))
        s3.delete_object(key)

    delete_gate = s3.block_requests("DELETE /media/overlap")
    input_gate = s3.block_requests("HEAD /media/inputs/4/")
    with subprocess.Popen([*CLI_COMMAND, *arguments, merging_url]) as merging_run:
        assert delete_gate.arrived.wait(60)
        with subprocess.Popen([*CLI_COMMAND, *arguments, overlapping_url]) as overlapping_run:
            # By now it has indexed both the original parts and the merged part.
            assert input_gate.arrived.wait(60)
            delete_gate.released.set()
            merging_run.wait()
            input_gate.released.set()

    assert merging_run.returncode == 0
    assert overlapping_run.returncode == 0
    assert {row.path for row in read_result_rows(s3, "overlap")} == set(urls)

    # The next run removes any duplicates.
    run_cli(*arguments, *urls)
    assert [row.path for row in read_result_rows(s3, "overlap")] == urls


def test_random_failures_end_with_rows_of_clean_run(s3, photo_directory):
    rng = random.Random(4)
    image_paths = sorted(photo_directory.iterdir())
    upload_random_images(s3, range(INITIAL_OBJECT_COUNT), image_paths, rng)
    run_cli(*JOB_ARGUMENTS, "--shard", "0/3")

    for scenario in rng.sample(SCENARIOS, len(SCENARIOS)):
        changed_indices = rng.sample(range(MAX_OBJECT_COUNT), UPLOADS_PER_ROUND)
        upload_random_images(s3, changed_indices, image_paths, rng)
        s3.delete_object(get_input_key(rng.randrange(INITIAL_OBJECT_COUNT)))
        previously_scored_rows = {row for row in read_result_rows(s3, "out") if row.short_term}

        result = run_shards(s3, scenario, rng)

        assert "Traceback" not in result.stderr
        if scenario in REJECTED_PREFIXES_BY_SCENARIO:
            assert 1 in result.exit_codes
            assert scenario == "reads" or "expired" in result.stderr
            assert previously_scored_rows <= set(read_result_rows(s3, "out"))
        elif scenario != "kill":
            score_by_url = dict(read_result_rows(s3, "out"))
            assert all(score_by_url[f"s3://media/{key}"] for key in s3.list_keys("mixed/"))

    run_cli(*JOB_ARGUMENTS, "--prune")
    clean_rows = run_cli_json("score", INPUT_URL)
    expected_rows = sorted(ResultRow(row["path"], row["short_term"]) for row in clean_rows)
    assert read_result_rows(s3, "out") == expected_rows
