"""The help text and shell completion."""

import re

import pytest
import typer
from typer.testing import CliRunner

from memorability.cli.app import app
from memorability.features.extractor import EXTRACTORS
from memorability.training.shipped_recipes import list_shipped_recipes

COMMAND_NAMES = typer.main.get_command(app).list_commands(ctx=None)


def get_help(*command):
    result = CliRunner().invoke(app, [*command, "--help"], prog_name="memorability")
    assert result.exit_code == 0
    return result.output


def test_commands_are_grouped_with_whole_summaries():
    text = get_help()

    assert "\nEdit:\n  select " in text
    for name in COMMAND_NAMES:
        assert re.search(rf"^  {name} +[A-Z].*[^.]\.$", text, re.MULTILINE), name


def test_misspelt_command_gets_suggestion():
    assert "'score'" in CliRunner().invoke(app, ["scor"]).output


@pytest.mark.parametrize("command", [*COMMAND_NAMES, "study create", "study serve", "study status"])
def test_help_has_no_type_notation(command):
    assert not re.search(r"<[a-z]|\{[A-Z]|[<>]=|None", get_help(*command.split()))


@pytest.mark.parametrize(
    ("command", "choices"),
    [
        ("train", list_shipped_recipes()),
        ("evaluate", ["papers", *list_shipped_recipes()]),
        ("train", ["corrected", "d-prime"]),
        ("features", EXTRACTORS),
        ("score", ["parquet", "cuda"]),
    ],
)
def test_help_lists_choices(command, choices):
    assert set(choices) <= set(re.findall(r"[\w-]+", get_help(command)))


@pytest.mark.parametrize(
    ("words", "expected_completions"),
    [
        ("tim", ["timeline"]),
        ("train --recipe bernoulli-r", ["bernoulli-r2", "bernoulli-rt"]),
        ("features --extractor mp", ["mpnet"]),
        ("score --format p", ["parquet"]),
    ],
)
def test_shell_completion(words, expected_completions):
    environment = {
        "_MEMORABILITY_COMPLETE": "complete_bash",
        "COMP_WORDS": f"memorability {words}",
        "COMP_CWORD": str(len(words.split())),
    }

    result = CliRunner().invoke(app, prog_name="memorability", env=environment)

    assert result.output.split() == expected_completions
