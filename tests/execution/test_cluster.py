"""Scoring on a real Dask cluster on the loopback address, while its workers are killed."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pandas as pd
import polars as pl
import pytest
from distributed import Client

import memorability
from memorability.config import Config
from memorability.datasets.feature_loader import FeatureLoader
from tests.support.cli import CLI_COMMAND, run_cli
from tests.support.paths import SAMPLE_VIDEO
from tests.support.s3_server import start_s3_server

LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WORKER_COUNT = 2
LIBRARY_COPY_COUNT = 15


class Cluster(NamedTuple):
    client: Client
    workers: list[subprocess.Popen]


@contextmanager
def start_dask_process(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK_OPTIONS]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def s3():
    with start_s3_server() as server:
        yield server


@pytest.fixture
def cluster(s3, tmp_path):
    """A scheduler and its workers. They start after `s3`, to inherit its endpoint."""
    scheduler_file = tmp_path / "scheduler.json"
    worker_options = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
    with ExitStack() as stack:
        stack.enter_context(
            start_dask_process("scheduler", "--port", 0, "--scheduler-file", scheduler_file)
        )
        client = Client(scheduler_file=str(scheduler_file), set_as_default=False)
        stack.enter_context(client)

        workers = []
        for _ in range(WORKER_COUNT):
            worker = start_dask_process("worker", client.scheduler.address, *worker_options)
            workers.append(stack.enter_context(worker))
        client.wait_for_workers(WORKER_COUNT, timeout=60)
        yield Cluster(client, workers)


def upload_library(s3, paths):
    """Upload copies of `paths`, and objects that a job must skip. Return the copies' URLs."""
    for key in ("library/notes.txt", "library/.hidden/a.jpg", "library-2/a.jpg"):
        s3.write_object(key, b"not media")

    urls = []
    for copy_index in range(LIBRARY_COPY_COUNT):
        urls += [s3.upload_file(path, f"library/{copy_index}/{path.name}") for path in paths]
    return urls


def wait_for_part_count(results_directory, part_count, process):
    while len(list(results_directory.glob("*.parquet"))) < part_count:
        assert process.poll() is None
        time.sleep(0.02)


def test_killed_job_on_s3_resumes_with_correct_rows(cluster, s3, photo_directory, tmp_path):
    local_paths = [*photo_directory.iterdir(), SAMPLE_VIDEO]
    urls = upload_library(s3, local_paths)
    results_directory = tmp_path / "results"
    arguments = ["score", "s3://media/library", "-o", f"{results_directory}/"]
    arguments += ["--scheduler", cluster.client.scheduler.address]

    with subprocess.Popen([*CLI_COMMAND, *arguments]) as coordinator:
        wait_for_part_count(results_directory, 2, coordinator)
        cluster.workers[0].kill()
        wait_for_part_count(results_directory, 3, coordinator)
        coordinator.kill()

    saved_count = len(pd.read_parquet(results_directory))
    resumed_run = run_cli(*arguments)
    assert f"{len(urls) - saved_count} scored now, {saved_count} kept" in resumed_run.stderr

    local_rows = memorability.score_many(local_paths)
    expected_row_by_name = {os.path.basename(row.path): row.to_dict() for row in local_rows}
    table = pl.read_parquet(results_directory / "*.parquet").drop("source", "source_version")
    assert sorted(table["path"]) == sorted(urls)
    for row in table.to_dicts():
        expected_row = expected_row_by_name[os.path.basename(row["path"])]
        assert row == expected_row | {"path": row["path"]}


def test_client_scores_and_extracts_in_order(cluster, photo_directory, synthetic_dataset_path):
    repeat_count = 6
    expected_rows = list(memorability.score_many([photo_directory])) * repeat_count

    rows = memorability.score_many([photo_directory] * repeat_count, client=cluster.client)
    first_row = next(rows)
    cluster.workers[1].kill()
    assert [first_row, *rows] == expected_rows

    dataset = memorability.load_dataset(synthetic_dataset_path)
    _, features = FeatureLoader(Config(client=cluster.client)).load(dataset, ["words"])
    assert features[7]["words"][-1] == "take 7"
