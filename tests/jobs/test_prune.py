"""`--prune` drops the rows of deleted files, and keeps those of a disk that is not mounted."""

import re
import shutil

import pandas as pd
import pytest

import memorability
from tests.support.cli import run_cli


@pytest.fixture
def library(photo_directory, tmp_path, monkeypatch):
    """Two directories that simulate mount points, each with two scored files."""
    monkeypatch.chdir(tmp_path)
    for name in ("diskA/1.jpg", "diskA/2.jpg", "diskB/1.jpg", "diskB/2.jpg"):
        (tmp_path / "lib" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo_directory / "coffee.jpg", tmp_path / "lib" / name)
    memorability.score_into("results", "lib")
    return tmp_path / "lib"


def list_scored_paths():
    return sorted(pd.read_parquet("results").dropna(subset="short_term")["path"])


def simulate_unmount(directory, leftover_name=None):
    """Empty `directory`, except for any file that the mount had hidden."""
    for path in directory.iterdir():
        path.unlink()
    if leftover_name:
        (directory / leftover_name).touch()


@pytest.mark.parametrize(
    ("source", "leftover_name"),
    [("lib", None), ("lib", "new.jpg"), ("lib/diskA", ".keep"), ("lib/diskB", ".keep")],
)
def test_rows_of_empty_directory_are_kept(library, source, leftover_name):
    paths_before = list_scored_paths()
    simulate_unmount(library / "diskB", leftover_name)

    memorability.score_into("results", source, prune=True)

    assert list_scored_paths() == paths_before


def test_only_listed_directory_is_pruned(library):
    for disk in ("diskA", "diskB"):
        (library / disk / "1.jpg").unlink()

    memorability.score_into("results", ["lib/diskA", "lib/diskB/2.jpg"], prune=True)

    assert list_scored_paths() == ["lib/diskA/2.jpg", "lib/diskB/1.jpg", "lib/diskB/2.jpg"]


@pytest.mark.parametrize("remove_files", [simulate_unmount, shutil.rmtree])
def test_suggested_option_prunes_empty_directory(library, remove_files):
    remove_files(library / "diskB")
    stderr = run_cli("score", "lib", "-o", "results/", "--prune").stderr
    assert len(list_scored_paths()) == 4

    [suggested_option] = re.findall(r"--[a-z-]+", stderr)
    run_cli("score", "lib", "-o", "results/", suggested_option)
    assert list_scored_paths() == ["lib/diskA/1.jpg", "lib/diskA/2.jpg"]


def test_broken_symlinks_keep_their_rows(library, tmp_path):
    (tmp_path / "links").mkdir()
    for index, disk in enumerate(["diskA", "diskB"]):
        (tmp_path / "links" / f"{index}.jpg").symlink_to(library / disk / "1.jpg")
    memorability.score_into("results", "links")
    paths_before = list_scored_paths()
    simulate_unmount(library / "diskB")

    stderr = run_cli("score", "links", "-o", "results/", "--prune", expected_exit_code=1).stderr

    assert "Pruned 0 rows" in stderr
    assert list_scored_paths() == paths_before


def test_shard_uses_rows_of_other_shards_as_evidence(library):
    (library / "diskA" / "1.jpg").unlink()

    # With so many shards, the file that remains in diskA is almost always in another one.
    for shard_index in range(16):
        memorability.score_into("results", "lib", prune=True, shard=f"{shard_index}/16")

    assert list_scored_paths() == ["lib/diskA/2.jpg", "lib/diskB/1.jpg", "lib/diskB/2.jpg"]
