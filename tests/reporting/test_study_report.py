"""From a study with simulated participants to an evaluation, an adapted model and a report."""

import shutil

import pytest
from msgspec.structs import replace

import memorability
from memorability.study.manifest import ItemSource, read_manifest, write_manifest
from tests.support.browser import HTML_INJECTION
from tests.support.cli import run_cli
from tests.support.simulated_player import SimulatedPlayer, create_client, index_hit_rates
from tests.support.studies import write_numbered_study

ITEM_COUNT = 24
PLAYER_COUNT = 36


@pytest.fixture(scope="module")
def study_directory(synthetic_dataset_path, tmp_path_factory):
    """The odd items show a face, are recognised more often, and are the shots of b.mp4."""
    directory = write_numbered_study(tmp_path_factory.mktemp("study"), ITEM_COUNT, lags=(5, 12))
    manifest = read_manifest(directory)
    items = []
    for index, item in enumerate(manifest.items):
        shutil.copy(synthetic_dataset_path.parent / f"{index}.jpg", directory / item.path)
        source = ItemSource("b.mp4" if index % 2 else HTML_INJECTION, index, index + 1)
        items.append(replace(item, sources=[source]))
    write_manifest(replace(manifest, items=items, has_shots=True), directory)

    hit_rates = index_hit_rates(directory, [0.4, 0.95] * (ITEM_COUNT // 2))
    with (
        memorability.serve_study(directory, port=0, block=False) as server,
        create_client(server.url) as client,
    ):
        for seed in range(PLAYER_COUNT):
            SimulatedPlayer(client, hit_rates=hit_rates, seed=seed).play()
    return directory


def test_study_is_evaluated_reported_and_adapted_to(study_directory, tmp_path):
    scores = memorability.trials(study_directory)
    [metrics, *_] = memorability.evaluate(study_directory).rows()

    report = memorability.report([], tmp_path / "report.html", study=study_directory)

    assert [row["measured"] for row in report.study_items] == [row["score"] for row in scores]
    for row in report.study_items:
        assert row["measured_low"] <= row["measured"] <= row["measured_high"]
        assert row["predicted_low"] < row["predicted"] < row["predicted_high"]
    html = report.path.read_text("utf-8")
    assert "ranks higher were recognised more often" in html
    assert f"<b>{metrics['spearman']:.2f}</b> over {ITEM_COUNT} items" in html
    assert html.index(">b.mp4<") < html.index("&lt;img src=x")
    assert HTML_INJECTION not in html

    model_path = tmp_path / "model"
    memorability.train(study_directory, None, model_path, start_from="default")
    photo_path = study_directory / "items/0.jpg"
    run_cli(
        "report", photo_path, "--study", study_directory, "--model", model_path, "-o", report.path
    )

    html = report.path.read_text("utf-8")
    assert f"trained on {ITEM_COUNT} of these {ITEM_COUNT} items" in html
    assert "rank correlation is" not in html
    assert 'id="input-0"' in html
