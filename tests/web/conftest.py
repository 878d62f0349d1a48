"""Fixtures for the tests of the server and its pages."""

import pytest

from tests.support.browser import launch_browser, open_page
from tests.support.clips import encode_video, make_pan_frames
from tests.support.servers import start_server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("store")) as running_server:
        yield running_server


@pytest.fixture
def server(shared_server):
    """The shared server, with default options and an empty store."""
    yield shared_server
    shared_server.delete_comparisons()


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with open_page(browser) as new_page:
        yield new_page


@pytest.fixture
def photo_path(photo_directory):
    return photo_directory / "coffee.jpg"


@pytest.fixture(scope="session")
def page_server(tmp_path_factory):
    """A server whose comparisons outlive each test, so that a file is analysed only once."""
    with start_server(tmp_path_factory.mktemp("store"), "--max-upload", 5) as running_server:
        yield running_server


@pytest.fixture(scope="session")
def clip_paths(tmp_path_factory):
    """Three one-shot clips of different photos."""
    directory = tmp_path_factory.mktemp("clips")
    return [
        encode_video(directory / f"{name}.mp4", make_pan_frames(name, 40))
        for name in ("grass", "astronaut", "rocket")
    ]
