"""A message names a parameter in Python, and the equivalent option on the command line."""

import logging
import pickle

import pytest

import memorability
from memorability.cli.messages import StderrHandler, format_option
from memorability.errors import MediaError, Parameter, UsageError
from tests.support.cli import run_cli


@pytest.fixture
def command_logger():
    """A logger that prints as the command does."""
    logger = logging.Logger("command")
    logger.addHandler(StderrHandler())
    return logger


@pytest.mark.parametrize(
    ("parameter", "expected_option"),
    [
        (Parameter("encoding"), "--encoding"),
        (Parameter("skip_missing"), "--skip-missing"),
        (Parameter("timeout_s"), "--timeout"),
        (Parameter("graphics", True), "--graphics"),
        (Parameter("inputs", "captions"), "--inputs captions"),
        (Parameter("splits", ["train", "dev"]), "--split train --split dev"),
        (Parameter("columns", {"path": "File name"}), "--column 'path=File name'"),
        (Parameter("values", {"response": {"j": 1}}), "--value response:j=1"),
    ],
)
def test_parameter_is_formatted_as_its_option(parameter, expected_option):
    assert format_option(parameter) == expected_option


def test_library_error_names_the_parameter():
    with pytest.raises(UsageError, match="`frames` must be from 1 to"):
        memorability.score(caption="a dog", frames=0)


def test_command_error_names_the_option():
    process = run_cli("score", "--caption", "a dog", "--frames", 0, expected_exit_code=2)

    assert "--frames must be from 1 to" in process.stderr


def test_log_message_names_the_option(command_logger, capsys):
    command_logger.warning("Pass %s.", Parameter("encoding", "cp1252"))

    assert capsys.readouterr().err == "Pass --encoding cp1252.\n"


def test_wrapped_error_keeps_its_parameters(command_logger, capsys):
    cause = UsageError(t"Pass {Parameter('encoding')}.")

    command_logger.error("%s", UsageError(t"scores.csv: {cause}"))

    assert capsys.readouterr().err == "scores.csv: Pass --encoding.\n"


def test_pickled_error_keeps_its_parameters(command_logger, capsys):
    error = MediaError(t"a.mp4: Raise {Parameter('timeout_s')}.", code="timeout")

    restored_error = pickle.loads(pickle.dumps(error))
    command_logger.error("%s", restored_error)

    assert str(restored_error) == "a.mp4: Raise `timeout_s`."
    assert restored_error.code == "timeout"
    assert capsys.readouterr().err == "a.mp4: Raise --timeout.\n"
