"""Migrating the stored directories of format version 1 (commit 25ddb9c) and 2 (commit 4efa54d)."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import polars as pl
import pytest

import memorability
from tests.support.cli import run_cli
from tests.support.clips import run_ffmpeg
from tests.support.paths import SAMPLE_VIDEO, STORED_DIRECTORY
from tests.support.threaded_server import serve_in_thread

VERSION_1_MODEL = STORED_DIRECTORY / "model-v1"
STORED_MODIFICATION_TIME_S = 1_700_000_000  # of the inputs, as the stored rows record it


def set_stored_modification_time(path):
    os.utime(path, (STORED_MODIFICATION_TIME_S, STORED_MODIFICATION_TIME_S))


def copy_sample_video(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLE_VIDEO, path)
    set_stored_modification_time(path)
    return path


def relocate_version_2_sources(results_directory, library, server_url):
    """Replace the directory and port in the stored sources with those of this test."""
    sources = pl.col("source").str.replace("^/library", str(library))
    sources = sources.str.replace("http://127.0.0.1:8099", server_url, literal=True)
    for part in results_directory.glob("*.parquet"):
        pl.read_parquet(part.read_bytes()).with_columns(sources).write_parquet(part)


def test_version_1_model_keeps_label_and_scores():
    row = memorability.score(SAMPLE_VIDEO, caption="a cat", model=VERSION_1_MODEL)

    assert row.model == "default@6f86498c1930"
    assert row.short_term == pytest.approx(0.797, abs=0.02)
    assert row.decay == pytest.approx(-0.002, abs=2e-4)


def test_version_1_results_resume_with_their_model(photo_directory, tmp_path):
    results_directory = shutil.copytree(STORED_DIRECTORY / "results-v1", tmp_path / "results")
    rows_before = pd.read_parquet(results_directory).set_index("path")
    copy_sample_video(tmp_path / "sample.mp4")
    shutil.copy(photo_directory / "coffee.jpg", tmp_path)
    options = ["--model", VERSION_1_MODEL, "-o", "results/"]

    stderr = run_cli("score", "sample.mp4", "coffee.jpg", *options, cwd=tmp_path).stderr

    assert "1 scored now, 1 kept" in stderr

    rows_after = pd.read_parquet(results_directory).set_index("path")
    assert sorted(rows_after.index) == [
        "broken.mp4",
        "coffee.jpg",
        "http://127.0.0.1:1/a.mp4",
        "sample.mp4",
    ]
    assert rows_after.loc["sample.mp4", rows_before.columns].equals(rows_before.loc["sample.mp4"])
    assert rows_after.loc["broken.mp4", "message"] == rows_before.loc["broken.mp4", "message"]
    assert rows_after.loc["broken.mp4", "retryable"]
    assert "HUSH" not in rows_after.to_csv()  # the credential in the stored URL


@pytest.mark.parametrize("frames", [None, 3])
def test_version_1_results_keep_uniform_sampling(tmp_path, monkeypatch, frames):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED_DIRECTORY / "results-v1", "results")
    paths = [copy_sample_video(tmp_path / name) for name in ("sample.mp4", "copy.mp4")]

    memorability.score_into("results", paths, model=VERSION_1_MODEL, frames=frames)

    table = pd.read_parquet("results").query("status == 'ok'")
    assert table["frames"].tolist() == [3, 3]
    assert table["short_term"].tolist() == pytest.approx([0.7969] * 2, abs=0.01)


@pytest.mark.parametrize("results_name", ["project/results", "elsewhere/results"])
def test_version_1_results_migrate_from_another_directory(tmp_path, monkeypatch, results_name):
    results_directory = shutil.copytree(STORED_DIRECTORY / "results-v1", tmp_path / results_name)
    path = copy_sample_video(tmp_path / "project/sample.mp4")
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")

    memorability.score_into(results_directory, path, model=VERSION_1_MODEL)

    table = pd.read_parquet(results_directory)
    assert len(table) == 3
    assert table.query("status == 'ok'")["source"].tolist() == [str(path.resolve())]
    absolute_sources = filter(os.path.isabs, table["source"])
    assert all(map(os.path.exists, absolute_sources))


def test_version_2_results_migrate_without_loss(tmp_path, photo_directory):
    library = tmp_path.resolve() / "library"
    copy_sample_video(library / "sample.mp4")
    run_ffmpeg("-stream_loop", 18, "-i", SAMPLE_VIDEO, "-an", "-c", "copy", library / "long.mp4")
    set_stored_modification_time(library / "long.mp4")
    shutil.copy(photo_directory / "coffee.jpg", library / "frame.jpg")
    results_directory = shutil.copytree(STORED_DIRECTORY / "results-v2", tmp_path / "results")
    handler = partial(SimpleHTTPRequestHandler, directory=library)

    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        server_url = f"http://127.0.0.1:{server.server_port}"
        relocate_version_2_sources(results_directory, library, server_url)
        rows_before = pd.read_parquet(results_directory).drop(columns=["source", "source_version"])

        # The migration changes no value.
        summary = memorability.score_into(
            results_directory, library / "sample.mp4", model=VERSION_1_MODEL
        )
        assert summary.kept == 1
        rows_after = pd.read_parquet(results_directory)[rows_before.columns]
        assert len(rows_after) == len(rows_before) - 1  # two tokens had given one file two rows
        assert len(rows_after.merge(rows_before)) == len(rows_after)

        # Version 2 sampled the long video, and hashed the query of the URL.
        long_video = library / "long.mp4"
        image_url = f"{server_url}/frame.jpg?q=golden+retriever"
        summary = memorability.score_into(
            results_directory, [long_video, image_url], model=VERSION_1_MODEL
        )
        assert summary.scored == 2

    table = pd.read_parquet(results_directory).set_index("source")
    assert len(table) == len(rows_after)
    assert image_url in table.index
    assert table.loc[str(long_video), "frames"] > 48
