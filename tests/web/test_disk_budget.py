"""Uploads that exceed the disk budget or the disk."""

from http import HTTPStatus

import pytest

from tests.support.paths import SAMPLE_VIDEO
from tests.support.servers import MULTIPART_CONTENT_TYPE, MULTIPART_FILE_HEADER, start_server

DECLARED_BYTES = 50_000_000
# The start of one chunk of that size. It exceeds the budget of 1 MB plus the uncounted 1 MB.
PARTIAL_CHUNK = f"{DECLARED_BYTES:x}\r\n".encode() + MULTIPART_FILE_HEADER + bytes(2_200_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("store"), "--disk", 0.001) as running_server:
        yield running_server


@pytest.mark.parametrize(
    ("length_header", "partial_body"),
    [
        pytest.param(f"Content-Length: {DECLARED_BYTES}", b"", id="declared"),
        pytest.param("Transfer-Encoding: chunked", PARTIAL_CHUNK, id="chunked"),
    ],
)
def test_upload_past_the_budget_is_refused_before_it_ends(server, length_header, partial_body):
    request_head = (
        "POST /v1/reports HTTP/1.1\r\n"
        "Host: localhost\r\n"
        f"{length_header}\r\n"
        f"Content-Type: {MULTIPART_CONTENT_TYPE}\r\n\r\n"
    )
    with server.open_socket(timeout_s=10) as connection:
        connection.sendall(request_head.encode() + partial_body)

        assert b" 507 " in connection.recv(99)


def test_exhausted_budget_and_full_disk_give_507(tmp_path, photo_path):
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")
    expected_status = HTTPStatus.INSUFFICIENT_STORAGE

    with start_server(tmp_path, "--disk", 1e-4) as server:
        photo_url = server.start_comparison(photo_path)
        assert server.post_comparison(SAMPLE_VIDEO).status_code == expected_status
        assert server.wait_for_statuses(photo_url) == ["ok"]

        # A file size limit simulates a full disk. The larger upload fails in the form parser.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (9999, 9999))
        assert server.post_score().status_code == expected_status
        assert server.post_score(content=bytes(2**21)).status_code == expected_status
