"""Reading a study directory with `trials`, `study status`, `evaluate`, `train` and `report`."""

import json
import shutil

import pytest

import memorability
from tests.support.cli import run_cli
from tests.support.paths import STORED_DIRECTORY
from tests.support.simulated_player import SimulatedPlayer, create_client
from tests.support.studies import advance_hours, edit_manifest, query_study, write_numbered_study

# Simulated participants wrote it: "guesser" failed, and the others passed both visits.
RELEASED_STUDY = STORED_DIRECTORY / "study-v1"


@pytest.fixture
def study_directory(tmp_path):
    return shutil.copytree(RELEASED_STUDY, tmp_path / "study")


def set_false_alarms(directory, name, visit, count):
    """Make one visit press for exactly `count` new items, and return the number of those."""
    rows = query_study(
        directory,
        "SELECT participant, position FROM log WHERE name = ? AND visit = ? AND role IN ('first', 'filler')",
        *(name, visit),
    )
    for index, (participant, position) in enumerate(rows):
        query_study(
            directory,
            "UPDATE responses SET response_time_ms = ? WHERE (participant, visit, position) = (?, ?, ?)",
            *(900 if index < count else None, participant, visit, position),
        )
    return len(rows)


def list_excluded(directory, **options):
    return [row["participant"] for row in memorability.trials(directory, **options).excluded]


def test_released_study_opens_whole(study_directory):
    scores = memorability.trials(study_directory)

    assert [row["id"] for row in scores] == [f"secret-name-{index}" for index in range(12)]
    assert {(row["trials"], row["long_term_trials"]) for row in scores} == {(4, 4)}
    assert (
        scores[0]["exclusions"]
        == "1 of 9 participants: false-alarm rate 0.4 or more or vigilance below 0.6"
    )
    assert len(scores.audit) == 9 * 24 + 8 * 22
    with memorability.serve_study(study_directory, port=0, block=False) as server:
        assert SimulatedPlayer(create_client(server.url)).play()["status"] == "finished"


def test_manifest_limit_is_inclusive_and_arguments_replace_it(study_directory):
    assert set_false_alarms(study_directory, "p1", visit=1, count=6) == 15

    assert list_excluded(study_directory) == ["guesser", "p1"]
    assert list_excluded(study_directory, max_false_alarms=0.4) == ["guesser"]
    assert list_excluded(study_directory, max_false_alarms=1, min_vigilance=0) == []
    edit_manifest(study_directory, exclusions={"false_alarm_limit": 0.5})
    assert list_excluded(study_directory) == ["guesser"]


def test_failed_long_term_visit_keeps_the_first(study_directory):
    set_false_alarms(study_directory, "p1", visit=2, count=8)

    scores = memorability.trials(study_directory)
    status = memorability.get_study_status(study_directory)

    reasons = {
        (row["visit"], row["excluded"]) for row in scores.audit if row["participant"] == "p1"
    }
    assert reasons == {(1, ""), (2, "failed long term visit")}
    assert (status.needed_count, status.long_term_needed_count) == (0, 1)


@pytest.mark.parametrize(
    ("change", "expected_reason"),
    [("playback = 'hidden'", "first showing not seen"), ("shown_at = shown_at - 3600", "delayed")],
)
def test_repeat_without_a_valid_first_showing_is_not_scored(
    study_directory, change, expected_reason
):
    [[participant, position, lag]] = query_study(
        study_directory,
        "SELECT participant, position, lag FROM log WHERE name = 'p1' AND role = 'repeat' AND visit = 1 LIMIT 1",
    )
    statement = f"UPDATE responses SET {change} WHERE (participant, visit, position) = (?, 1, ?)"
    query_study(study_directory, statement, participant, position - lag - 1)

    scores = memorability.trials(study_directory, where={"participant": "p1"})

    assert scores.audit[position]["excluded"] == expected_reason
    assert sum(row["trials"] for row in scores) == 5


def test_status_command_reports_progress(study_directory, tmp_path):
    set_false_alarms(study_directory, "p1", visit=1, count=15)
    with memorability.serve_study(study_directory, port=0, block=False) as server:
        SimulatedPlayer(create_client(server.url), "participant=left").play(5)
        advance_hours(study_directory, 1)
        SimulatedPlayer(create_client(server.url), "participant=new").start_visit()

        text = run_cli("study", "status", study_directory, "--items", tmp_path / "items.csv").stdout
        status = json.loads(run_cli("study", "status", study_directory, "--format", "json").stdout)

    assert "7 finished and passed, 2 failed the checks, 1 playing, 1 abandoned." in text
    assert "false-alarm rate 1.00 is 0.4 or more" in text
    assert "Responses for each item: 3 to 4, of 4 planned." in text
    assert "Needed: 1 more participant, of 8 planned." in text
    assert (tmp_path / "items.csv").read_text().startswith("id,responses,long_term_responses")
    assert [row["completion_code"] for row in status["participants"][-2:]] == [None, None]


def test_study_without_responses_has_a_status_and_no_scores(tmp_path):
    directory = write_numbered_study(tmp_path, 20, lags=(2, 9))

    status = memorability.get_study_status(directory)

    assert status.needed_count == status.planned_count > 0
    with pytest.raises(memorability.DataError, match="no responses to repeats yet"):
        memorability.load_dataset(directory)


@pytest.mark.parametrize("name", ["study.json", "study.sqlite", "items/0.jpg"])
def test_output_cannot_replace_a_file_of_the_study(study_directory, name):
    scores = memorability.trials(study_directory)
    status = memorability.get_study_status(study_directory)

    for rows in (scores, scores.audit, status.items):
        with pytest.raises(memorability.UsageError, match="is an input"):
            rows.save(study_directory / name, "csv")


def test_newer_damaged_or_joined_study_is_refused(study_directory, tmp_path):
    (tmp_path / "log.csv").write_text("item,response\na,1\n")
    with pytest.raises(memorability.DataError, match="Pass it alone"):
        memorability.trials(tmp_path)

    (study_directory / "study.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(memorability.DataError, match=r"study\.sqlite: file is not a database"):
        memorability.trials(study_directory)

    edit_manifest(study_directory, exclusions={"max_false_alarms": 0.3})
    with pytest.raises(memorability.DataError, match="unknown field `max_false_alarms`"):
        memorability.trials(study_directory)

    edit_manifest(study_directory, format_version=2)
    with pytest.raises(memorability.DataError, match="Upgrade memorability"):
        memorability.get_study_status(study_directory)
