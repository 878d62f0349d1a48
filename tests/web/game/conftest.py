"""Fixtures for the tests of the memory game."""

from contextlib import ExitStack
from typing import NamedTuple

import httpx
import pytest

import memorability
from tests.support.simulated_player import SimulatedPlayer, create_client
from tests.support.studies import write_numbered_study


class ServedStudy(NamedTuple):
    directory: object
    server: memorability.StudyServer
    client: httpx.Client

    def create_player(self, link="", **options):
        return SimulatedPlayer(self.client, link, **options)


@pytest.fixture
def serve_new_study(tmp_path):
    """A function that writes and serves a study. By default, a game has 30 short trials."""
    with ExitStack() as stack:

        def serve_study(item_count=16, filler_count=30, **fields):
            defaults = {
                "item_seconds": 0.2,
                "gap_seconds": 0.1,
                "duration_minutes": 0.15,
                "lags": (5, 12),
                "responses_per_item": 2,
            }
            directory = write_numbered_study(
                tmp_path / "study", item_count, filler_count, **defaults | fields
            )
            server = stack.enter_context(memorability.serve_study(directory, port=0, block=False))
            return ServedStudy(directory, server, stack.enter_context(create_client(server.url)))

        yield serve_study
