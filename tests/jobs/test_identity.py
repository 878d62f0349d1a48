"""Two inputs never share a row, and one input never gets two."""

import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pandas as pd
import pytest

import memorability
from memorability.execution.pool import WorkerPool
from memorability.storage.filesystems import resolve_filesystem
from tests.support.cli import run_cli_json
from tests.support.paths import SAMPLE_VIDEO
from tests.support.threaded_server import serve_in_thread


class PhotoHandler(BaseHTTPRequestHandler):
    """Serves rocket.jpg if the query contains a 2, and otherwise coffee.jpg."""

    def do_HEAD(self):
        self.server.request_paths.append(self.path)
        name = "rocket" if "2" in urlsplit(self.path).query else "coffee"
        self.body = (self.server.photo_directory / f"{name}.jpg").read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", len(self.body))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(photo_directory):
    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), PhotoHandler)) as server:
        server.photo_directory = photo_directory
        server.request_paths = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server


@pytest.mark.parametrize(
    "url_template",
    [
        "render.jpg?pass={}",
        "get?src={}&sig=SECRET",
        "download?token=SECRET{}",
        "a.jpg?token=SECRET{}",
    ],
)
def test_different_urls_have_separate_rows(server, tmp_path, url_template):
    urls = [f"{server.url}/{url_template.format(number)}" for number in (1, 2)]
    memorability.score_into(tmp_path / "results", urls)
    assert memorability.score_into(tmp_path / "results", urls).kept == 2

    table = pd.read_parquet(tmp_path / "results")
    assert len(table) == 2
    assert table["source"].nunique() == 2
    assert table["short_term"].nunique() == 2
    assert "SECRET" not in table.to_csv()


def test_url_credentials_and_escapes_share_one_row(server, tmp_path):
    names = ["a b.jpg?token=first", "a%20b.jpg?token=second&expires=99", "%61%20b.jpg"]
    summaries = [
        memorability.score_into(tmp_path / "results", f"{server.url}/{name}") for name in names
    ]

    assert [summary.scored for summary in summaries] == [1, 0, 0]


def test_file_url_shares_row_with_path(photo_directory, tmp_path):
    path = photo_directory / "coffee.jpg"
    assert memorability.score_into(tmp_path / "results", [path, f"file://{path}"]).scored == 1


def test_different_captions_have_separate_rows(tmp_path):
    for caption in ("a dog", "a valley", "a dog"):
        memorability.score_into(tmp_path / "results", caption=caption)
    assert len(pd.read_parquet(tmp_path / "results")) == 2


def test_file_object_is_refused(tmp_path):
    with (
        SAMPLE_VIDEO.open("rb") as file,
        pytest.raises(memorability.UsageError, match="by path or URL"),
    ):
        memorability.score_into(tmp_path / "results", [file, file])


def test_retargeted_symlink_is_new_input(photo_directory, tmp_path):
    expected_scores = {}
    for target_name, photo_name in (("v1", "coffee.jpg"), ("v2", "rocket.jpg")):
        (tmp_path / target_name).mkdir()
        path = shutil.copy(photo_directory / photo_name, tmp_path / target_name / "a.jpg")
        (tmp_path / "current").unlink(missing_ok=True)
        (tmp_path / "current").symlink_to(target_name)
        memorability.score_into(tmp_path / "results", tmp_path / "current")
        expected_scores[str(path.resolve())] = memorability.score(path).short_term

    table = pd.read_parquet(tmp_path / "results")
    assert dict(zip(table["source"], table["short_term"], strict=True)) == expected_scores


def test_file_missing_while_queued_is_scored_again(photo_directory, tmp_path, monkeypatch):
    path = shutil.copy(photo_directory / "coffee.jpg", tmp_path / "a.jpg")
    run_in_pool = WorkerPool.run

    def run_while_moved(*arguments, **options):
        path.rename(tmp_path / "moved")
        try:
            return run_in_pool(*arguments, **options)
        finally:
            (tmp_path / "moved").rename(path)

    with monkeypatch.context() as patch:
        patch.setattr(WorkerPool, "run", run_while_moved)
        assert memorability.score_into(tmp_path / "results", path).statuses == {"error": 1}
    assert memorability.score_into(tmp_path / "results", path).statuses == {"ok": 1}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_child_can_use_parquet(photo_directory, tmp_path):
    script = f"""
import memorability, multiprocessing, pathlib

def run_job(name):
    summary = memorability.score_into(name, {str(photo_directory)!r})
    memorability.score_table(next(pathlib.Path(name).glob("*.parquet"))).save(name + ".parquet")
    return summary.kept

run_job("results")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(run_job, ["results", "other"]).get(60))"""

    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)

    assert output == "[6, 0]\n"  # the rows kept in the existing directory and in the new one


def test_http_requests_use_proxy(server):
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    url = f"{server.url}/a.jpg"

    [row] = run_cli_json("score", url, env=environment | {"HTTP_PROXY": server.url})

    assert row["status"] == "ok"
    # Only a request to a proxy has the absolute URL as its path.
    assert set(server.request_paths) == {url}


def test_http_client_has_no_total_timeout(server):
    filesystem, path = resolve_filesystem(f"{server.url}/a.jpg")
    filesystem.info(path)
    assert filesystem._session.timeout.total is None
