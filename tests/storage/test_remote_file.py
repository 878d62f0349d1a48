"""Reading a video over HTTP, from servers that fail in various ways."""

import json

import pandas as pd
import pytest

import memorability
from tests.support.cli import run_cli
from tests.support.clips import run_ffmpeg
from tests.support.paths import SAMPLE_VIDEO
from tests.support.threaded_server import serve_in_thread
from tests.support.video_server import DUMMY_SECRET, VideoServer


@pytest.fixture
def server():
    with serve_in_thread(VideoServer()) as server:
        yield server


@pytest.mark.parametrize(
    ("status", "expected_code"), [(403, "denied"), (404, "not_found"), (503, "storage")]
)
def test_http_status_determines_error_code(server, status, expected_code):
    server.error_status = status

    process = run_cli("score", server.signed_url, "--format", "jsonl", expected_exit_code=1)

    assert json.loads(process.stdout)["error"] == expected_code
    assert DUMMY_SECRET not in process.stdout + process.stderr


@pytest.mark.parametrize("accept_ranges", [None, "none"])
def test_file_is_downloaded_whole_without_range_support(server, tmp_path, accept_ranges):
    path = tmp_path / "long.mp4"
    run_ffmpeg("-stream_loop", 12, "-i", SAMPLE_VIDEO, "-c", "copy", path)
    server.data = path.read_bytes()
    server.accept_ranges = accept_ranges
    assert len(server.data) > 2**20

    row = memorability.score(server.signed_url, frames=2)

    assert row.short_term == memorability.score(path, frames=2).short_term
    assert len(server.request_paths) < 9


def test_truncated_response_is_storage_error(server):
    server.range_limit = len(server.data) // 2

    process = run_cli("score", server.signed_url, "--format", "jsonl", expected_exit_code=1)

    assert json.loads(process.stdout)["error"] == "storage"
    assert "Traceback" not in process.stderr


def test_query_is_sent_without_reencoding(server):
    query = "key=a%2Fb%3D&n=c+d"

    row = memorability.score(f"{server.url}?{query}")

    assert row.status == "ok"
    assert set(server.request_paths) == {f"/clip.mp4?{query}"}


def test_job_stops_early_when_every_input_is_denied(server, tmp_path):
    server.error_status = 403
    urls = [f"{server.url}?id={index}" for index in range(300)]

    process = run_cli("score", *urls, "-o", f"{tmp_path}/results/", expected_exit_code=1)

    assert "20 inputs in a row" in process.stderr
    assert "403" in process.stderr
    assert len(pd.read_parquet(tmp_path / "results")) == 20
