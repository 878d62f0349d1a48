"""The limits on a request's origin, size, rate and concurrency."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http import HTTPStatus
from itertools import cycle, islice

import pytest

import memorability
from tests.support.servers import MULTIPART_CONTENT_TYPE, MULTIPART_FILE_HEADER, start_server

QUEUE_SIZE = 6
MAX_UPLOAD_MB = 2
OVERSIZED_CONTENT = bytes((MAX_UPLOAD_MB + 1) * 2**20)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    arguments = ["--queue", QUEUE_SIZE, "--max-upload", MAX_UPLOAD_MB, "--stall", 2]
    with start_server(tmp_path_factory.mktemp("store"), *arguments) as running_server:
        yield running_server


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.test"},
        {"origin": "null"},
        {"host": "other.test"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_origins_are_refused(server, headers):
    assert server.post_score(headers=headers).status_code == HTTPStatus.FORBIDDEN
    assert server.client.get("/health", headers=headers).status_code == HTTPStatus.FORBIDDEN


def test_oversized_upload_is_refused(server):
    response = server.post_score(content=OVERSIZED_CONTENT)

    assert response.status_code == HTTPStatus.CONTENT_TOO_LARGE


def test_oversized_chunked_upload_is_refused(server):
    chunks = iter([MULTIPART_FILE_HEADER, OVERSIZED_CONTENT])

    response = server.client.post(
        "/v1/score", content=chunks, headers={"content-type": MULTIPART_CONTENT_TYPE}
    )

    assert response.status_code == HTTPStatus.CONTENT_TOO_LARGE


def test_concurrent_clients_get_their_own_score_or_503(server, photo_directory):
    client_count = 20
    photo_paths = sorted(photo_directory.iterdir())
    expected_scores = {path: memorability.score(path).short_term for path in photo_paths}
    request_paths = list(islice(cycle(photo_paths), client_count))

    def post_photo(path):
        return server.post_score(path.name, path.read_bytes())

    with ThreadPoolExecutor(client_count) as executor:
        responses = list(executor.map(post_photo, request_paths))

    status_codes = [response.status_code for response in responses]
    assert status_codes.count(HTTPStatus.OK) >= QUEUE_SIZE
    for path, response in zip(request_paths, responses, strict=True):
        if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
            assert "busy" in response.json()["detail"]
        else:
            assert response.json()["short_term"] == expected_scores[path]


def test_stalled_uploads_time_out_and_free_the_queue(server):
    request_head = (
        "POST /v1/score HTTP/1.1\r\n"
        "Host: localhost\r\n"
        "Content-Length: 999\r\n"
        f"Content-Type: {MULTIPART_CONTENT_TYPE}\r\n\r\n"
    )
    with ExitStack() as stack:
        connections = [
            stack.enter_context(server.open_socket(timeout_s=30)) for _ in range(QUEUE_SIZE)
        ]
        for connection in connections:
            connection.sendall(request_head.encode())
        for connection in connections:
            assert b" 408 " in connection.recv(99)

    assert server.post_score().status_code == HTTPStatus.OK
