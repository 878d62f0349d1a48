"""An S3 server (moto) on the loopback address, with failure injection."""

import logging
import threading
from contextlib import contextmanager
from typing import NamedTuple

import boto3
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.support.threaded_server import serve_in_thread

BUCKET = "media"
# Valid in a key, but they resemble queries, fragments, escapes, globs or chained URLs.
SPECIAL_KEY_NAMES = [
    "Ready? Go",
    "Ready Go",
    "who?passenger1",
    "who?passenger2",
    "a?token=1",
    "a#b",
    "a%20b",
    "a b",
    "[1]*",
    "a+b",
    "é",
    "a::b",
]

_GATE_TIMEOUT_S = 60
_EXPIRED_TOKEN_BODY = (
    b"<Error><Code>ExpiredToken</Code><Message>The token has expired</Message></Error>"
)


class RequestGate(NamedTuple):
    """A matching request sets `arrived`, then blocks until the test sets `released`."""

    arrived: threading.Event
    released: threading.Event


class S3Server:
    """A WSGI application that wraps moto. A request prefix is a method and a path: "PUT /out".

    Attributes:
        client: A boto3 client for the server.
        served_bytes: The total size of the response bodies.
        range_failure_count: How many of the next range requests fail.
        rejected_prefixes: The requests that fail with an expired token.
    """

    def __init__(self):
        self.client = None
        self.served_bytes = 0
        self.range_failure_count = 0
        self.rejected_prefixes = ()
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._gates = {}

    def __call__(self, environ, start_response):
        request_line = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        if request_line.startswith(self.rejected_prefixes):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("400 Bad Request", [])
            return [_EXPIRED_TOKEN_BODY]

        for prefix, gate in list(self._gates.items()):
            if request_line.startswith(prefix):
                gate.arrived.set()
                gate.released.wait(_GATE_TIMEOUT_S)

        if "HTTP_RANGE" in environ and self.range_failure_count:
            self.range_failure_count -= 1
            start_response("400 Bad Request", [])
            return [b""]

        body = b"".join(self._moto(environ, start_response))
        self.served_bytes += len(body)
        return [body]

    def block_requests(self, prefix):
        gate = RequestGate(arrived=threading.Event(), released=threading.Event())
        self._gates[prefix] = gate
        return gate

    def write_object(self, key, data):
        """Store `data` at `key`, and return its URL."""
        self.client.put_object(Bucket=BUCKET, Key=key, Body=data)
        return f"s3://{BUCKET}/{key}"

    def upload_file(self, path, key):
        return self.write_object(key, path.read_bytes())

    def read_object(self, key):
        return self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read()

    def delete_object(self, key):
        self.client.delete_object(Bucket=BUCKET, Key=key)

    def list_keys(self, prefix):
        response = self.client.list_objects_v2(Bucket=BUCKET, Prefix=prefix)
        return [entry["Key"] for entry in response["Contents"]]


@contextmanager
def start_s3_server():
    """Yield an `S3Server` that has `BUCKET`, and direct this process and its children to it.

    moto keeps its objects for the life of the process, so each test uses its own key prefix.
    """
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3 = S3Server()
    with (
        serve_in_thread(make_server("127.0.0.1", 0, s3, threaded=True)) as http_server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{http_server.port}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")

        s3.client = boto3.client("s3")
        s3.client.create_bucket(Bucket=BUCKET)
        yield s3
