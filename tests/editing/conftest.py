"""Fixtures for the tests of timelines, comparisons, thumbnails and teasers."""

import pytest

from tests.support.edits import encode_advert


@pytest.fixture(scope="package")
def advert_path(tmp_path_factory):
    """A countdown, five shots of 1.6 s from 1.6 s on, and an end card."""
    return encode_advert(tmp_path_factory.mktemp("advert") / "original.mp4")
