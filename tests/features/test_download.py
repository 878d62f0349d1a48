"""Downloading weights from a hub on the loopback address that serves the real files."""

import hashlib
import math
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memorability.features.pretrained_weights import SIGLIP
from tests.support.cli import run_cli, run_cli_json
from tests.support.paths import SAMPLE_VIDEO
from tests.support.threaded_server import serve_in_thread

UNLIMITED_BYTES = 2**40
SMALL_FILE_NAME = "tokenizer.model"
SMALL_RANGE = range(100_000, 3_000_000)


class HubServer(ThreadingHTTPServer):
    """Serves byte ranges of SigLIP's files. Its attributes inject failures and count requests."""

    def __init__(self, data_directory):
        super().__init__(("127.0.0.1", 0), HubRequestHandler)
        self.environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(data_directory / "downloads"),
            "MEMORABILITY_CACHE": str(data_directory / "cache"),
        }
        self.remaining_bytes = UNLIMITED_BYTES
        self.max_response_bytes = UNLIMITED_BYTES
        self.corrupts_data = False
        self.ignores_ranges = False
        self.unavailable_count = 0
        self.rate_limit_s = 0  # from the first request

        self.first_request_time_s = None
        self.rate_limited_count = 0
        self.served_bytes = 0


class HubRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        now_s = time.monotonic()
        hub.first_request_time_s = hub.first_request_time_s or now_s
        reset_s = math.ceil(hub.rate_limit_s - (now_s - hub.first_request_time_s))

        if reset_s > 0:
            hub.rate_limited_count += 1
            self.send_response(HTTPStatus.TOO_MANY_REQUESTS)
            self.send_header("RateLimit", f'"resolvers";r=0;t={reset_s}')
            self.send_header("Content-Length", 0)
            self.end_headers()
        elif hub.unavailable_count:
            hub.unavailable_count -= 1
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        else:
            self.send_file()

    def send_file(self):
        hub = self.server
        path = SIGLIP.fetch_file(os.path.basename(self.path))
        if hub.ignores_ranges:
            self.send_response(HTTPStatus.OK)
            byte_range = range(path.stat().st_size)
        else:
            self.send_response(HTTPStatus.PARTIAL_CONTENT)
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            byte_range = range(first, last + 1)
        self.send_header("Content-Length", len(byte_range))
        self.end_headers()

        with path.open("rb") as file:
            file.seek(byte_range.start)
            data = file.read(min(len(byte_range), hub.remaining_bytes, hub.max_response_bytes))
        hub.served_bytes += len(data)
        hub.remaining_bytes -= len(data)
        with suppress(ConnectionError):  # the client disconnects at the end of its range
            self.wfile.write(bytes(len(data)) if hub.corrupts_data else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    SIGLIP.fetch_file("model.safetensors")  # now, so that no request waits for its download
    with serve_in_thread(HubServer(tmp_path)) as server:
        yield server
    shutil.rmtree(tmp_path)


def overwrite_bytes_keeping_timestamps(path, offset):
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(8))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def assert_small_range_downloads(hub):
    """Download in a subprocess, because the hub reads its environment variables on import."""
    file_data = SIGLIP.fetch_file(SMALL_FILE_NAME).read_bytes()
    expected_data = file_data[SMALL_RANGE.start : SMALL_RANGE.stop]
    sha256 = hashlib.sha256(expected_data).hexdigest()
    script = f"""
import sys
from memorability.features.download import HubFile, download_range
hub_file = HubFile({SIGLIP.repository!r}, {SMALL_FILE_NAME!r}, {SIGLIP.revision!r})
sys.stdout.buffer.write(download_range(hub_file, {SMALL_RANGE!r}, {sha256!r}).read_bytes())"""

    data = subprocess.check_output([sys.executable, "-c", script], env=hub.environment)
    assert data == expected_data


def test_image_tower_is_one_resumable_download_under_400_mb(hub, tmp_path):
    hub.remaining_bytes = 200_000_000
    interrupted_run = run_cli("prepare", env=hub.environment, expected_exit_code=1)
    assert "Cannot download" in interrupted_run.stderr

    hub.remaining_bytes = UNLIMITED_BYTES
    assert "ready for video" in run_cli("prepare", env=hub.environment).stderr
    assert hub.served_bytes < 380_000_000

    # Scoring and reporting download nothing more.
    hub.remaining_bytes = 0
    expected_rows = run_cli_json("score", SAMPLE_VIDEO)
    assert run_cli_json("score", SAMPLE_VIDEO, env=hub.environment) == expected_rows
    run_cli("report", SAMPLE_VIDEO, "-o", tmp_path / "report.html", env=hub.environment)

    # Rebuilding a damaged encoder downloads nothing either.
    [weights_path] = tmp_path.glob("cache/encoders/*/weights.bin")
    overwrite_bytes_keeping_timestamps(weights_path, offset=50_000_000)
    assert "damaged" in run_cli("timeline", SAMPLE_VIDEO, env=hub.environment).stderr
    assert run_cli_json("score", SAMPLE_VIDEO, env=hub.environment) == expected_rows


def test_download_waits_for_rate_limit_reset(hub):
    hub.rate_limit_s = 4  # plain backoff would send three requests in this time

    assert "ready for video" in run_cli("prepare", env=hub.environment).stderr
    assert 1 <= hub.rate_limited_count <= 2


def test_download_with_wrong_checksum_is_deleted(hub, tmp_path):
    hub.corrupts_data = True

    process = run_cli("score", SAMPLE_VIDEO, env=hub.environment, expected_exit_code=1)

    assert "checksum" in process.stderr
    file_paths = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(path.stat().st_size < 1000 for path in file_paths)


def test_download_resumes_after_each_dropped_connection(hub):
    hub.max_response_bytes = 400_000

    assert_small_range_downloads(hub)
    assert hub.served_bytes == len(SMALL_RANGE)


def test_download_retries_server_error(hub):
    hub.unavailable_count = 1

    assert_small_range_downloads(hub)


def test_download_from_mirror_that_ignores_ranges(hub):
    hub.ignores_ranges = True

    assert_small_range_downloads(hub)
