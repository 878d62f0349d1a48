"""Fixtures for the export tests."""

import json
import subprocess

import pytest
from uv import find_uv_bin

from tests.support.paths import REPOSITORY_ROOT

OTIO_SERVER = REPOSITORY_ROOT / "tests" / "support" / "otio_server.py"
OTIO_PYTHON = ">=3.11,<3.14"  # overrides .python-version


@pytest.fixture(scope="package")
def call_otio():
    """Call a function of otio_server.py. If uv cannot set up its environment, the test fails."""
    command = [find_uv_bin(), "run", "--quiet", "--python", OTIO_PYTHON, "--script", OTIO_SERVER]
    with subprocess.Popen(
        command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def call_function(name, *arguments):
            print(json.dumps([name, *arguments]), file=server.stdin, flush=True)
            response = server.stdout.readline()
            assert response, f"{OTIO_SERVER.name} exited: see the captured stderr."
            result, error = json.loads(response)
            assert error is None, error
            return result

        yield call_function
