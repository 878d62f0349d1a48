"""Credentials are redacted from URLs, and appear in no output."""

import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.storage.urls import redact_path, redact_text
from tests.support.cli import run_cli
from tests.support.threaded_server import serve_in_thread
from tests.support.video_server import DUMMY_SECRET, VideoServer


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        (
            "s3://key:secret@media/a b.mp4?versionId=3HL4kqtJlcpXroD",
            "s3://media/a b.mp4?versionId=3HL4kqtJlcpXroD",
        ),
        ("https://h/a.mp4?sv=2024&se=2030&sp=r&sig=abc%3D", "https://h/a.mp4"),
        ("https://h/get?id=17&access_token=abc&w=640", "https://h/get?id=17&w=640"),
        (
            "At ftp://me:p@ss@h/a?pwd=1: lost, as is http://u:p@h/b.",
            "At ftp://h/a: lost, as is http://h/b.",
        ),
        ("https://h/a.mp4?hdnts=exp=1~hmac=ab&apiKey=abc&v=2#t=5", "https://h/a.mp4?v=2#t=5"),
        ("https://h/7?Expires=1&Signature=a&Key-Pair-Id=b&src=c", "https://h/7?src=c"),
        ("zip://a.jpg::https://me:pw@h/b.zip?password=1", "zip://a.jpg::https://h/b.zip"),
    ],
)
def test_credentials_are_redacted(text, expected_text):
    assert redact_text(text) == expected_text


@pytest.mark.parametrize(
    "url",
    [
        "clips/a?b@c.mp4",
        "s3://media/who?passenger1.jpg",
        "s3://media/Ready? Go#1.jpg",
        "abfs://container@account.dfs.core.windows.net/a.mp4",
        "https://h/search?q=golden+retriever&photo=52837461928&compass=north&author=someone-long",
        "https://h/get?key=2020/holiday/beach.jpg&pass=3&hash=9f86d081884c7d65&t=1699999999999",
        "https://h/watch?v=dQw4w9WgXcQ&utm_campaign=spring_sale_2026&code=FR&expires=never",
    ],
)
def test_url_without_credentials_is_unchanged(url):
    assert redact_text(url) == url


@given(
    query_prefix=st.sampled_from(["key=", "token=", "pass=", "t=", ""]),
    tokens=st.lists(st.text("ABCxyz-_", min_size=12), min_size=2, max_size=2, unique=True),
)
def test_redacted_tokens_still_distinguish_files(query_prefix, tokens):
    token, other_token = tokens

    redacted_url = redact_path(f"https://h/get?{query_prefix}{token}")
    other_redacted_url = redact_path(f"https://h/get?{query_prefix}{other_token}")

    assert redacted_url != other_redacted_url
    assert token not in redacted_url
    assert redact_path(redacted_url) == redacted_url


def test_credentials_appear_in_no_output(tmp_path):
    export_options = [f"--export=t.{suffix}" for suffix in ("xml", "fcpxml", "edl", "otio")]
    options_by_command = {
        "score": ["-o", "results/"],
        "timeline": ["-o", "t.csv", *export_options],
        "pick": ["--thumbnails", 1],
        "report": [],
    }

    with serve_in_thread(VideoServer()) as server:
        for command, options in options_by_command.items():
            process = run_cli(command, server.signed_url, *options, cwd=tmp_path)
            assert DUMMY_SECRET not in process.stdout + process.stderr

    assert list(pd.read_parquet(tmp_path / "results")["path"]) == [server.url]
    for path in filter(os.path.isfile, tmp_path.rglob("*")):
        assert DUMMY_SECRET not in str(path)
        assert DUMMY_SECRET.encode() not in path.read_bytes()
