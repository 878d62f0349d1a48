"""The commands share one analysis of a video, and give the same results with and without it."""

import json
import shutil
from dataclasses import replace
from itertools import islice

import av
import pytest
from typer.testing import CliRunner

import memorability
from memorability.cli.app import app
from memorability.config import Config
from memorability.editing.analysis.compare import AnalysisTask
from memorability.features.extractor import Extractor
from memorability.media.video import Video
from memorability.reporting.entry import ReportEntryTask
from memorability.scoring.item import ScoringItem
from memorability.scoring.task import ScoringTask
from memorability.web.analysis_tasks import TimelineTask, UploadEntryTask, configure_task
from tests.support.clips import encode_video, make_pan_frames
from tests.support.paths import STORED_DIRECTORY

pytestmark = pytest.mark.usefixtures("analysis_store_path")


@pytest.fixture(scope="module")
def clip_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "astronaut.mp4"
    return encode_video(path, make_pan_frames("astronaut", 15))


@pytest.fixture
def item(clip_path):
    return ScoringItem(str(clip_path), clip_path)


@pytest.fixture
def task():
    return ScoringTask.from_model(None, Config(cache=True))


@pytest.fixture
def forbid_analysis(monkeypatch):
    """Return a function after which scanning a video, or loading an encoder, fails the test."""

    def fail_test(*_):
        pytest.fail("The result was not taken from the cache.")

    def patch_methods():
        monkeypatch.setattr(Video, "scan_proxies", fail_test)
        monkeypatch.setattr(Extractor, "__call__", fail_test)

    return patch_methods


def test_timeline_serves_every_command(clip_path, item, task, forbid_analysis):
    expected_windows = memorability.timeline(clip_path, cache=False)
    expected_segments = memorability.teaser(expected_windows, 0.5, render=False, cache=False)
    memorability.timeline(clip_path)
    forbid_analysis()

    windows = memorability.timeline(clip_path)
    assert (windows, windows.score) == (expected_windows, expected_windows.score)
    assert memorability.teaser(clip_path, 0.5, render=False) == expected_segments

    AnalysisTask(task).prepare(1)
    assert AnalysisTask(task).run(item, 1).row == expected_windows.score
    server_task = configure_task(task, lag=None, frames=None, captions=())
    assert TimelineTask(server_task).run(item, 1) == (expected_windows.score, expected_windows)


def test_models_with_the_same_extractor_share_an_analysis(clip_path, forbid_analysis):
    model_directory = STORED_DIRECTORY / "model-v1"
    expected_windows = memorability.timeline(clip_path, model=model_directory, cache=False)
    assert memorability.timeline(clip_path) != expected_windows
    forbid_analysis()

    assert memorability.timeline(clip_path, model=model_directory) == expected_windows


def test_second_pick_and_report_encode_nothing(clip_path, item, task, tmp_path, forbid_analysis):
    [expected_thumbnail] = memorability.thumbnails(clip_path, 1, tmp_path / "first")
    expected_entry = ReportEntryTask(task).run(item, 1)
    forbid_analysis()

    [thumbnail] = memorability.thumbnails(clip_path, 1, tmp_path / "second")
    entry = ReportEntryTask(task).run(item, 1)

    assert thumbnail == replace(expected_thumbnail, path=thumbnail.path)
    assert entry.highlights
    assert entry.highlights == expected_entry.highlights


def test_damage_is_reported_again(clip_path, tmp_path, forbid_analysis):
    with av.open(clip_path) as container:
        _, second_packet = islice(container.demux(), 2)
    damaged_path = shutil.copy(clip_path, tmp_path)
    with open(damaged_path, "r+b") as file:  # only the decoder finds this, and not the demuxer
        file.seek(second_packet.pos)
        file.write(b"\xff" * second_packet.size)
    expected_windows = memorability.timeline(damaged_path)
    forbid_analysis()

    windows = memorability.timeline(damaged_path)

    assert windows.score.status == "partial"
    assert (windows, windows.score) == (expected_windows, expected_windows.score)


def test_score_and_server_store_nothing(clip_path, item, task, analysis_store_path):
    server_task = configure_task(task, lag=None, frames=None, captions=())

    assert task.run(item, 1).status == "ok"
    assert UploadEntryTask(server_task).run(item, 1).highlights

    assert not analysis_store_path.exists()


@pytest.mark.parametrize(
    ("command", "options", "is_stored"), [("select", [], True), ("timeline", ["--no-cache"], False)]
)
def test_no_cache_option(clip_path, analysis_store_path, command, options, is_stored):
    result = CliRunner().invoke(app, [command, str(clip_path), "--format", "json", *options])

    assert len(json.loads(result.stdout)) == 1
    assert analysis_store_path.exists() == is_stored
