"""Validation and pickling of `Config`."""

import pickle
import threading

import pytest

from memorability.config import Config
from memorability.errors import UsageError


@pytest.mark.parametrize(
    ("name", "value"),
    [("frames", 0), ("frames", 257), ("jobs", 0), ("timeout_s", 0), ("weights", "missing")],
)
def test_invalid_value_error_names_parameter(name, value):
    with pytest.raises(UsageError, match=f"`{name}` must be .*{value}"):
        Config(**{name: value})


def test_weights_directory_is_made_absolute(tmp_path, monkeypatch):
    (tmp_path / "weights").mkdir()
    monkeypatch.chdir(tmp_path)
    assert Config(weights="weights").weights == str(tmp_path / "weights")


def test_pickling_omits_client():
    config = Config(lag=40, client=threading.Lock())  # a lock cannot be pickled either

    restored_config = pickle.loads(pickle.dumps(config))

    assert restored_config.client is None
    assert restored_config == config
