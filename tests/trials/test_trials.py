"""The measures, exclusions and output of `trials`."""

from statistics import NormalDist

import pandas as pd
import polars as pl
import pytest

from memorability import load_dataset, trials
from tests.support.cli import run_cli, run_cli_json
from tests.support.memory_game import SESSIONS, build_plain_rows

# Participants 0 to 2 have invalid lags, 3 has a false alarm, and 4 misses the vigilance repeat.
LOG_WITH_VIGILANCE = """\
Worker;Clip;Repeat;Pressed;lag;vigilance
0;a;0;0;;0
0;a;1;1;0;0
0;v;1;1;2;1
1;a;0;0;;0
1;a;1;1;-4;0
1;v;1;1;2;1
2;a;0;0;;0
2;a;1;0;;0
2;v;1;1;2;1
3;a;0;1;;0
3;a;1;1;80;0
3;v;1;1;2;1
4;a;0;0;;0
4;a;1;0;80;0
4;v;1;0;2;1
"""


@pytest.fixture
def vigilance_log_path(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(LOG_WITH_VIGILANCE)
    return path


@pytest.fixture
def game_log():
    """The simulated game, with a `group` column that describes participants."""
    rows = []
    for index, (participant, session) in enumerate(SESSIONS.items()):
        rows += [row | {"group": index % 2} for row in build_plain_rows(participant, session)]
    return pd.DataFrame(rows)


def count_false_alarms(session):
    return sum(trial.answered_seen for trial in session if not trial.is_repeat)


def test_corrected_measure_subtracts_false_alarms(game_log):
    for row in trials(game_log, measure="corrected", correction="none"):
        assert row["score"] == pytest.approx(row["hit_rate"] - row["false_alarm_rate"])


def test_d_prime_measure_is_the_score(game_log):
    polars_log = pl.DataFrame(game_log.to_dict("list"))
    for row in trials(polars_log, measure="d-prime", correction="none"):
        assert row["score"] == row["d_prime"]


def test_participant_group_is_not_an_output_column(game_log):
    assert all("group" not in row for row in trials(game_log))


def test_participants_above_max_false_alarms_are_excluded(game_log):
    expected_participants = [
        participant for participant, session in SESSIONS.items() if count_false_alarms(session) > 1
    ]
    assert expected_participants

    excluded = trials(game_log, max_false_alarms=0.2).excluded

    assert [row["participant"] for row in excluded] == expected_participants
    assert "false-alarm rate" in excluded[0]["reason"]


def test_repeats_with_invalid_lags_are_counted(vigilance_log_path):
    columns = {"participant": "Worker", "id": "Clip", "response": "Pressed"}
    row = trials(vigilance_log_path, columns=columns)[0]

    assert row["trials"] == 5
    assert row["hits"] == 3
    assert row["score"] == 0.6
    assert row["false_alarm_rate"] == 0.2
    assert row["d_prime"] == pytest.approx(NormalDist().inv_cdf(0.6) - NormalDist().inv_cdf(0.2))


def test_command_applies_both_exclusion_limits(vigilance_log_path, tmp_path):
    reliability_path = tmp_path / "reliability.csv"
    mappings = "--column participant=Worker --column id=Clip --column response=Pressed".split()
    limits = "--max-false-alarms 0.5 --min-vigilance 0.5".split()

    rows = run_cli_json(
        "trials", vigilance_log_path, *mappings, *limits, "--reliability", reliability_path
    )

    assert rows[0]["trials"] == 3
    assert pl.read_csv(reliability_path)["excluded"].to_list() == [2]


def test_output_in_another_directory_loads_as_dataset(tmp_path, photo_directory):
    photo_paths = sorted(photo_directory.iterdir())
    lines = ["subject,path,correct"]
    for subject in range(4):
        lines += [f"{subject},{path},{subject % 2}" for path in photo_paths]
    log_path = tmp_path / "log.csv"
    log_path.write_text("\n".join(lines))
    output_path = tmp_path / "output" / "scores.csv"

    run_cli("trials", log_path, "-o", output_path)

    dataset = load_dataset(output_path)
    assert [record.path.resolve() for record in dataset.records] == photo_paths
    assert set(dataset.column("score")) == {0.5}


def test_cneuromod_delays_are_scored_separately(shared_data_directory):
    scores = trials(shared_data_directory / "cneuromod-things" / "trials.csv")
    assert [round(row["hit_rate"], 2) for row in scores.reliability] == [0.93, 0.43]
    assert scores[1]["caption"] == "coffee pot"


def test_unanswered_trials_do_not_discard_group_and_split(tmp_path):
    lines = ["participant,id,group,split,correct"]
    for participant in ("p1", "p2"):
        lines += [f"{participant},a,animals,train,1", f"{participant},b,food,dev,0"]
    lines += ["p3,a,animals,train,", "p3,b,food,dev,"]
    log_path = tmp_path / "log.csv"
    log_path.write_text("\n".join(lines))

    rows = trials(log_path)

    assert [row["group"] for row in rows] == ["animals", "food"]
    assert [row["split"] for row in rows] == ["train", "dev"]
