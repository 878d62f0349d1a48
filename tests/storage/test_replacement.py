"""An existing file is replaced only if the user named it, and only by a run with a result."""

import shutil
import subprocess
import sys

import pytest

import memorability
from tests.support.cli import CLI_COMMAND, run_cli
from tests.support.clips import encode_video, make_pan_frames
from tests.support.files import read_files
from tests.support.paths import SAMPLE_VIDEO

EXISTING_CONTENT = b"earlier work\n"


@pytest.fixture
def directory(tmp_path):
    shutil.copy(SAMPLE_VIDEO, tmp_path / "cut.mp4")
    (tmp_path / "empty").mkdir()
    (tmp_path / "typos.csv").write_text("path,status\ntypo.jpg,ok\n")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "score empty/ -o out.csv",
        "score typo/ -o out.parquet",
        "score typos.csv --keep-columns -o out.csv",
        "compare typo.mp4 typo-2.mp4 -o out.txt",
        "report typo.mp4 -o out.html",
    ],
)
def test_run_without_result_keeps_existing_file(directory, command):
    (directory / command.split()[-1]).write_bytes(EXISTING_CONTENT)
    files_before = read_files(directory)

    stderr = run_cli(*command.split(), cwd=directory, expected_exit_code=1).stderr

    assert read_files(directory) == files_before
    assert "as it was" in stderr
    assert "No such file" in stderr or "No videos" in stderr


def test_one_result_among_errors_replaces_file(directory):
    (directory / "out.csv").write_bytes(EXISTING_CONTENT)
    run_cli("score", "typo.mp4", "cut.mp4", "-o", "out.csv", cwd=directory, expected_exit_code=1)
    assert len((directory / "out.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("command", "taken_name", "expected_name"),
    [
        ("pick cut.mp4 --teaser 2", "cut-teaser.mp4", "cut-teaser-2.mp4"),
        ("pick cut.mp4 --teaser 2 --to empty", "empty/cut-teaser.mp4", "empty/cut-teaser-2.mp4"),
        ("explain cut.mp4", "cut-why.png", "cut-why-2.png"),
        ("report cut.mp4", "report.html", "report-2.html"),
    ],
)
def test_taken_default_name_gets_number(directory, command, taken_name, expected_name):
    (directory / taken_name).write_bytes(EXISTING_CONTENT)
    files_before = read_files(directory)

    stderr = run_cli(*command.split(), cwd=directory).stderr

    files_after = read_files(directory)
    assert len(files_after.pop(expected_name)) > 1000
    assert files_after == files_before
    assert expected_name in stderr.replace("\\", "/")


def test_named_file_is_replaced(directory):
    (directory / "cut-why.png").write_bytes(EXISTING_CONTENT)
    explanation = memorability.explain(SAMPLE_VIDEO, to=directory / "cut-why.png")
    assert explanation.path.read_bytes().startswith(b"\x89PNG")
    assert len(list(directory.glob("*.png"))) == 1


def test_concurrent_runs_take_different_default_names(directory):
    command = [*CLI_COMMAND, "pick", "cut.mp4", "--teaser"]
    processes = [subprocess.Popen([*command, seconds], cwd=directory) for seconds in ("2", "3")]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(set(map(memorability.score, directory.glob("cut-teaser*.mp4")))) == 2


@pytest.mark.parametrize(
    ("to", "prefix"), [(None, "cut-thumbnails-2/cut"), ("picks", "picks/cut-set2")]
)
def test_second_thumbnail_set_is_numbered_as_set(directory, monkeypatch, to, prefix):
    monkeypatch.chdir(directory)
    first_directory = directory / (to or "cut-thumbnails")
    first_directory.mkdir()
    (first_directory / "cut-4.jpg").write_bytes(EXISTING_CONTENT)  # no name of the new set is taken
    files_before = read_files(directory)

    memorability.thumbnails("cut.mp4", 1, to, start=9)

    files_after = read_files(directory)
    expected_names = {f"{prefix}-{name}.jpg" for name in (1, "contact-sheet")}
    assert files_after.keys() - files_before.keys() == expected_names
    assert files_before.items() <= files_after.items()


def test_describe_outputs_are_numbered_as_set(synthetic_dataset_path, tmp_path):
    (tmp_path / "summary.csv").write_bytes(EXISTING_CONTENT)
    memorability.describe(synthetic_dataset_path, tmp_path)
    assert (tmp_path / "summary.csv").read_bytes() == EXISTING_CONTENT
    assert {"summary-2.csv", "scores-2.png", "words-2.csv"} <= read_files(tmp_path).keys()


def test_submission_file_without_owner_is_kept(directory):
    (directory / "cuts.csv").write_text("path\ncut.mp4\n")
    run_path = directory / "me19mem_us_shortterm_run1.csv"
    run_path.write_bytes(EXISTING_CONTENT)
    with pytest.raises(memorability.UsageError, match="holds another run"):
        memorability.submit(directory / "cuts.csv", "default", directory, team="us", run=1)
    assert run_path.read_bytes() == EXISTING_CONTENT


def test_edl_event_limit_does_not_block_other_outputs(directory):
    # A lower limit avoids a video of a thousand shots.
    script = """
import memorability.editing.export.edl as edl, memorability.cli.main as cli
edl.MAX_EVENTS = 3
cli.main()"""
    arguments = "timeline cut.mp4 -o shots.csv --export shots.edl --export shots.xml".split()
    command = [sys.executable, "-c", script, *arguments]

    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)

    assert process.returncode == 2
    assert "3 events" in process.stderr
    assert sorted(path.name for path in directory.glob("shots.*")) == ["shots.csv", "shots.xml"]


@pytest.mark.parametrize("command", ["timeline fast.mp4 -o rows.csv", "pick fast.mp4 --teaser 1"])
def test_edl_frame_rate_is_refused_before_analysis(directory, command):
    encode_video(directory / "fast.mp4", make_pan_frames("coffee", 150), rate="120")
    files_before = read_files(directory)

    process = run_cli(*command.split(), "--export", "cut.edl", cwd=directory, expected_exit_code=2)

    assert "60 frames a second" in process.stderr
    assert read_files(directory) == files_before
