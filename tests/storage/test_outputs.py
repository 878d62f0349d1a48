"""No command overwrites an input, or one of its outputs with another."""

import json
import os
import shutil
import subprocess

import pytest

from memorability.model.directory import SHIPPED_MODELS
from tests.support.cli import CLI_COMMAND, run_cli
from tests.support.files import read_files
from tests.support.paths import SAMPLE_VIDEO


@pytest.fixture
def directory(photo_directory, tmp_path):
    shutil.copy(photo_directory / "coffee.jpg", tmp_path / "a.jpg")
    shutil.copy(SAMPLE_VIDEO, tmp_path / "clip.mp4")
    shutil.copytree(SHIPPED_MODELS["default"], tmp_path / "m")
    os.link(tmp_path / "a.jpg", tmp_path / "link.csv")
    shutil.copy(photo_directory / "coffee.jpg", tmp_path / "scores.png")
    (tmp_path / "s.csv").write_text("path,score\na.jpg,0.5\nscores.png,0.6\n")
    (tmp_path / "list.txt").write_text("a.jpg\n")
    (tmp_path / "locked.csv").touch(0o444)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "score a.jpg --model m -o m/model.json",
        "score a.jpg -o link.csv",
        "score --from-list list.txt -o link.csv",
        "score --from-list - -o link.csv",
        "score a.jpg -o locked.csv",
        "score a.jpg -o a.jpg/rows.csv",
        "timeline clip.mp4 --model m -o m/model.json",
        "timeline clip.mp4 --export e.xml -o e.xml --format csv",
        "timeline clip.mp4 --export e.xml --export m/../e.xml",
        "pick clip.mp4 --teaser 2 --to t.mp4 -o t.mp4 --format csv",
        "pick clip.mp4 --thumbnails 2 --to t -o t/clip-2.jpg --format csv",
        "pick clip.mp4 --thumbnails 2 --to t.csv -o t.csv",
        "explain a.jpg --to a.jpg",
        "features s.csv --extractor blur -o a.jpg --format csv",
        "match s.csv --size 1 -o link.csv",
        "describe s.csv -o .",
        "evaluate s.csv --model m -o m/model.json",
    ],
)
def test_colliding_output_is_refused_before_any_work(directory, command):
    files_before = read_files(directory)
    run_cli(*command.split(), cwd=directory, expected_exit_code=2, input="a.jpg\n")
    assert read_files(directory) == files_before


def test_redirected_stdout_is_appended_to(directory):
    log_path = directory / "all.jsonl"
    log_path.write_text("earlier\n")
    with log_path.open("a") as file:
        command = [*CLI_COMMAND, *"score a.jpg --format jsonl -o /dev/stdout".split()]
        subprocess.run(command, cwd=directory, stdout=file, check=True)

    first_line, second_line = log_path.read_text().splitlines()
    assert first_line == "earlier"
    assert json.loads(second_line)["path"] == "a.jpg"


def test_named_pipe_is_not_replaced(directory):
    pipe = directory / "rows.csv"
    os.mkfifo(pipe)
    with subprocess.Popen([*CLI_COMMAND, "score", "a.jpg", "-o", pipe], cwd=directory):
        assert len(pipe.read_text().splitlines()) == 2
    assert pipe.is_fifo()


def test_symlink_target_keeps_its_mode(directory):
    (directory / "private.json").touch(0o600)
    (directory / "rows.csv").symlink_to("private.json")
    run_cli("score", "a.jpg", "-o", "rows.csv", cwd=directory)
    assert (directory / "private.json").read_text().startswith("path,")
    assert (directory / "private.json").stat().st_mode & 0o777 == 0o600


def test_other_shard_cannot_overwrite_output(directory):
    arguments = ["score", ".", "-o", "rows.csv", "--shard"]
    run_cli(*arguments, "0/2", cwd=directory)
    (directory / "rows.csv").write_text("rows of shard 0")

    run_cli(*arguments, "1/2", cwd=directory, expected_exit_code=2)
    assert (directory / "rows.csv").read_text() == "rows of shard 0"

    run_cli(*arguments, "0/2", cwd=directory)


def test_other_submission_cannot_reuse_run_number(directory):
    (directory / "t.csv").write_text("path\nclip.mp4\n")
    options = "--model default --team us --run 1 -o runs".split()
    run_cli("submit", "s.csv", *options, cwd=directory)
    first_run_files = read_files(directory / "runs")
    assert first_run_files

    run_cli("submit", "t.csv", *options, cwd=directory, expected_exit_code=2)
    assert read_files(directory / "runs") == first_run_files
