"""An HTTP server on the loopback address that serves one video at every path."""

from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.paths import SAMPLE_VIDEO

DUMMY_SECRET = "HUSH"


class VideoServer(ThreadingHTTPServer):
    """Tests set its attributes to inject failures.

    Attributes:
        data: The file to serve.
        accept_ranges: The Accept-Ranges header. Only "bytes" enables range requests.
        range_limit: The offset at which range responses are truncated, if any.
        error_status: The status of every response, if set.
        request_paths: The path and query of each request so far.
        url: The video's URL.
        signed_url: The same URL, with `DUMMY_SECRET` as its password and signature.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _VideoRequestHandler)
        self.data = SAMPLE_VIDEO.read_bytes()
        self.accept_ranges = "bytes"
        self.range_limit = None
        self.error_status = None
        self.request_paths = []

        location = f"127.0.0.1:{self.server_port}/clip.mp4"
        query = f"X-Amz-Signature={DUMMY_SECRET}&X-Amz-Credential={DUMMY_SECRET}"
        self.url = f"http://{location}"
        self.signed_url = f"http://me:{DUMMY_SECRET}@{location}?{query}"


class _VideoRequestHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._send_headers()

    def do_GET(self):
        body = self._send_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass

    def _send_headers(self):
        """Send the status and headers, and return the body that they describe."""
        server = self.server
        server.request_paths.append(self.path)

        status = HTTPStatus.OK
        body = server.data
        if "Range" in self.headers and server.accept_ranges == "bytes":
            first, _, last = self.headers["Range"].removeprefix("bytes=").partition("-")
            stop = int(last) + 1 if last else None
            status = HTTPStatus.PARTIAL_CONTENT
            body = server.data[: server.range_limit][int(first) : stop]

        self.send_response(server.error_status or status)
        if server.accept_ranges:
            self.send_header("Accept-Ranges", server.accept_ranges)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body
