"""Resuming a results directory after changes, interruptions and storage errors."""

import os
import shutil
import signal
import subprocess
import time

import duckdb
import pandas as pd
import psutil
import pytest

import memorability
from tests.support.cli import CLI_COMMAND, run_cli, run_cli_json

PHOTO_COUNT = 6
LARGE_LIBRARY_COPY_COUNT = 16


@pytest.fixture
def library(photo_directory, tmp_path):
    return shutil.copytree(photo_directory, tmp_path / "library")


@pytest.fixture
def large_library(photo_directory, tmp_path):
    for index in range(LARGE_LIBRARY_COPY_COUNT):
        shutil.copytree(photo_directory, tmp_path / "library" / str(index))
    return tmp_path / "library"


@pytest.fixture
def results_directory(tmp_path):
    return tmp_path / "results"


def read_stored_scores(directory):
    """Return the score of each path, after checking that pandas and DuckDB see one row for each."""
    table = pd.read_parquet(directory)
    [(duckdb_row_count,)] = duckdb.sql(f"SELECT count(*) FROM '{directory}/*.parquet'").fetchall()
    assert table["path"].is_unique
    assert duckdb_row_count == len(table)
    return table.set_index("path")["short_term"].dropna().to_dict()


def compute_expected_scores(directory):
    rows = memorability.score_many(directory)
    return {row.path: row.short_term for row in rows if row.short_term}


def wait_for_first_part(process, directory, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while process.poll() is None and not any(directory.glob("*.parquet")):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


def is_running(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_resume_scores_only_new_and_changed_files(library, results_directory):
    arguments = ["score", library, library / "rocket.jpg", "-o", results_directory]
    (library / "broken.jpg").write_text("no")
    assert "7 scored now, 0 kept" in run_cli(*arguments, expected_exit_code=1).stderr
    assert "0 scored now, 7 kept" in run_cli(*arguments, expected_exit_code=1).stderr

    for name in ("broken.jpg", "coffee.jpg", "new.jpg"):
        shutil.copy(library / "camera.jpg", library / name)
    assert "3 scored now, 5 kept" in run_cli(*arguments).stderr
    assert read_stored_scores(results_directory) == compute_expected_scores(library)

    assert "never mixed" in run_cli(*arguments, "--lag", 20, expected_exit_code=2).stderr


@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_stopped_job_resumes(large_library, photo_directory, results_directory, signal_name):
    arguments = ["score", large_library, "-o", results_directory, "--jobs", "2"]
    with subprocess.Popen([*CLI_COMMAND, *arguments]) as process:
        wait_for_first_part(process, results_directory)
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.Signals[signal_name])
    time.sleep(1)
    assert not any(map(is_running, workers))

    input_count = LARGE_LIBRARY_COPY_COUNT * PHOTO_COUNT
    saved_count = len(read_stored_scores(results_directory))
    assert 0 < saved_count < input_count
    assert f"{input_count - saved_count} scored now" in run_cli(*arguments).stderr

    photo_scores = compute_expected_scores(photo_directory)
    scores_by_name = {os.path.basename(path): score for path, score in photo_scores.items()}
    expected_scores = {str(path): scores_by_name[path.name] for path in large_library.glob("*/*")}
    assert read_stored_scores(results_directory) == expected_scores


def test_full_disk_loses_no_row(library, results_directory):
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    arguments = ["score", library, "-o", results_directory]
    run_cli("score", library / "coffee.jpg", "-o", results_directory)

    stderr = run_cli(*arguments, expected_exit_code=1, preexec_fn=limit_file_size).stderr
    assert "too large" in stderr
    assert len(read_stored_scores(results_directory)) == 1

    run_cli(*arguments)
    assert read_stored_scores(results_directory) == compute_expected_scores(library)


def test_concurrent_shards_share_directory(library, results_directory):
    arguments = ["score", library, "-o", f"{results_directory}/"]
    processes = [
        subprocess.Popen([*CLI_COMMAND, *arguments, "--shard", f"{index}/3"]) for index in range(3)
    ]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert read_stored_scores(results_directory) == compute_expected_scores(library)
    assert "0 scored now, 6 kept" in run_cli(*arguments).stderr


def test_retryable_error_is_scored_again(library, results_directory):
    arguments = ["score", library / "coffee.jpg", "-o", results_directory]
    run_cli(*arguments, "--timeout", 0.001, expected_exit_code=1)
    assert "longer than the limit" in pd.read_parquet(results_directory)["message"][0]

    run_cli(*arguments)
    assert len(read_stored_scores(results_directory)) == 1


def test_path_list_tolerates_bom_quotes_and_blank_lines(library, tmp_path):
    text = f'\ufeff{library}/rocket.jpg\r\n\r\n"{library}/coffee.jpg" \r\n'
    (tmp_path / "list.txt").write_text(text, newline="")
    expected_rows = run_cli_json("score", library / "rocket.jpg", library / "coffee.jpg")

    assert run_cli_json("score", "--from-list", tmp_path / "list.txt") == expected_rows
    assert run_cli_json("score", "--from-list", "-", input=text) == expected_rows


def test_directory_with_other_files_is_refused(library):
    stderr = run_cli("score", "a.mp4", "-o", library, expected_exit_code=2).stderr
    assert "holds other files" in stderr


def test_path_spellings_share_one_row(library, results_directory, tmp_path):
    other_library = shutil.copytree(library, tmp_path / "other")
    shutil.copy(library / "coffee.jpg", library / "caf\udce9.jpg")

    run_cli("score", ".", "-o", results_directory, "--shard", "0/2", cwd=library)
    run_cli("score", "./library/", "-o", results_directory, "--shard", "1/2", cwd=tmp_path)
    run_cli("score", "../library", "-o", results_directory, "--shard", "0/2", cwd=other_library)
    run_cli("score", ".", "-o", results_directory, cwd=other_library)

    table = pd.read_parquet(results_directory)
    assert len(table) == 2 * PHOTO_COUNT + 1
    assert table["source"].is_unique


def test_rows_survive_unmounted_disk_until_pruned(library, results_directory, tmp_path):
    paths = sorted(library.iterdir())
    moved_library = tmp_path / "moved"

    # The error row of a missing directory is dropped once its files have rows.
    library.rename(moved_library)
    assert memorability.score_into(results_directory, library).statuses == {"error": 1}
    moved_library.rename(library)
    memorability.score_into(results_directory, library)
    all_scores = read_stored_scores(results_directory)
    assert len(pd.read_parquet(results_directory)) == PHOTO_COUNT

    # An empty directory may be a mount point.
    library.rename(moved_library)
    library.mkdir()
    summary = memorability.score_into(results_directory, paths, prune=True)
    assert summary.statuses == {"error": PHOTO_COUNT}
    memorability.score_into(results_directory, library, prune=True)
    assert read_stored_scores(results_directory) == all_scores

    # A deleted file loses its row only with --prune.
    moved_library.replace(library)
    paths[0].unlink()
    memorability.score_into(results_directory, library)
    assert read_stored_scores(results_directory) == all_scores
    run_cli("score", library, "-o", results_directory, "--prune")
    remaining_scores = read_stored_scores(results_directory)
    assert remaining_scores == compute_expected_scores(library)
    assert remaining_scores != all_scores


def test_rows_are_saved_while_stdin_is_idle(library, results_directory):
    command = [*CLI_COMMAND, "score", "--from-list", "-", "-o", results_directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        print(library / "coffee.jpg", file=process.stdin, flush=True)
        wait_for_first_part(process, results_directory)
        process.kill()
    assert len(read_stored_scores(results_directory)) == 1


def test_small_parts_are_merged(library, results_directory):
    for path in library.iterdir():
        memorability.score_into(results_directory, path)
    assert len(list(results_directory.glob("*.parquet"))) <= 3
    assert read_stored_scores(results_directory) == compute_expected_scores(library)
