"""The outputs of `trials`, and the options that other commands share with it."""

import pandas as pd
import pytest
from typer.main import get_command

from memorability.cli.app import app
from tests.support.cli import run_cli
from tests.support.figures import read_svg_text
from tests.support.memory_game import IMAGE_NAMES, SESSIONS, build_plain_rows

SHARED_OPTIONS = {
    "--column",
    "--where",
    "--value",
    "--measure",
    "--correction",
    "--lag",
    "--max-false-alarms",
    "--min-vigilance",
    "--media",
    "--encoding",
}


@pytest.fixture
def log_directory(tmp_path):
    """A log for each participant, whose ids are negative numbers."""
    directory = tmp_path / "logs"
    directory.mkdir()
    for index, session in enumerate(SESSIONS.values(), start=1):
        rows = build_plain_rows(-index, session)
        pd.DataFrame(rows).to_csv(directory / f"{index}.csv", index=False)
    return directory


@pytest.mark.parametrize("name", ["trials", "describe", "evaluate", "train"])
def test_command_has_the_shared_options(name):
    parameters = get_command(app).get_command(None, name).params
    assert {option for parameter in parameters for option in parameter.opts} >= SHARED_OPTIONS


def test_audit_participants_and_figures_count_the_same_trials(log_directory, tmp_path):
    arguments = [*sorted(log_directory.iterdir()), "--max-false-alarms", 0.2]
    outputs = ["--audit", tmp_path / "audit.csv", "--participants", tmp_path / "people.json"]
    run_cli("trials", *arguments, *outputs)
    run_cli("describe", *arguments, "--figure-format", "svg", "-o", tmp_path)

    audit = pd.read_csv(tmp_path / "audit.csv")
    participants = pd.read_json(tmp_path / "people.json")
    assert len(audit) == 2 * len(IMAGE_NAMES) * len(SESSIONS)
    assert audit["participant"].min() == -len(SESSIONS)  # a number, without an apostrophe

    excluded_ids = set(participants[participants["excluded"]]["participant"])
    assert excluded_ids
    assert excluded_ids == set(audit[audit["excluded"].notna()]["participant"])

    repeat_count = audit[audit["excluded"].isna()]["lag"].count()
    assert f"n = {repeat_count} repeats" in read_svg_text(tmp_path / "forgetting.svg")


@pytest.mark.parametrize(
    ("audit_name", "expected_message"),
    [("logs/1.csv", "is an input"), ("people.csv", "Two outputs"), ("audit.doc", ".doc")],
)
def test_invalid_audit_path_is_rejected_before_any_work(
    log_directory, tmp_path, audit_name, expected_message
):
    outputs = ["--audit", tmp_path / audit_name, "--participants", tmp_path / "people.csv"]
    result = run_cli("trials", log_directory, *outputs, expected_exit_code=2)

    assert expected_message in result.stderr
    assert "Read as" not in result.stderr
    assert not (tmp_path / "people.csv").exists()
