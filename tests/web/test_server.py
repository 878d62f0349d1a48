"""Reporting a model that fails to load."""

from concurrent.futures import Future

import pytest

from memorability.errors import MemorabilityError, ModelError
from memorability.scoring.records import Score
from memorability.web.server import _check_warm_up


def test_load_failure_of_any_worker_is_raised():
    loaded_future = Future()
    loaded_future.set_result(Score())
    failed_future = Future()
    failed_future.set_exception(ModelError("The encoder is damaged."))

    with pytest.raises(MemorabilityError, match="encoder is damaged"):
        _check_warm_up([loaded_future, failed_future])
