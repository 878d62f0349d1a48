"""Scoring with the shipped models, and with damaged copies of them."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import memorability
from memorability.model.directory import SHIPPED_MODELS
from memorability.model.score_fields import compute_score_fields
from tests.support.cli import run_cli, run_cli_json
from tests.support.paths import SAMPLE_VIDEO

EMBEDDING_SIZE = 768


@given(
    seed=st.integers(0, 999),
    scale=st.floats(-3, 3),
    lags=st.lists(st.floats(9, 200), min_size=2, max_size=2),
)
def test_scores_decay_with_lag_and_stay_in_range(seed, scale, lags):
    model = memorability.load_model()
    embedding = scale * np.random.default_rng(seed).normal(size=(1, EMBEDDING_SIZE))
    features = {"siglip": embedding.astype(np.float32)}

    short_lag_fields = compute_score_fields(model, [features], min(lags))
    fields = compute_score_fields(model, [features], max(lags))

    assert fields["short_term"] <= short_lag_fields["short_term"]
    assert fields["decay"] <= 0
    assert fields["long_term"] <= max(fields["short_term"], 0.01)
    for target in ("short_term", "long_term"):
        assert 0 <= fields[f"{target}_low"] <= fields[target] <= fields[f"{target}_high"] <= 1


def test_heads_that_read_frames_have_wider_intervals_than_the_caption_head():
    intervals = [head.interval for head in memorability.load_model().manifest.heads]

    combined_width, frames_width, caption_width = [high - low for low, high in intervals]

    assert min(combined_width, frames_width) > caption_width


@pytest.mark.parametrize(
    ("file_name", "corrupt_bytes", "expected_message"),
    [
        pytest.param(
            "model.json",
            lambda data: data.replace(b'"format_version": 1', b'"format_version": 99'),
            "newer",
            id="newer format",
        ),
        pytest.param("model.json", lambda data: data[:500], "damaged", id="truncated manifest"),
        pytest.param(
            "model.json",
            lambda data: data.replace(b'"head-0.onnx"', b'"../head-0.onnx"'),
            "damaged",
            id="file outside the directory",
        ),
        pytest.param(
            "model.json",
            lambda data: data.replace(b"@75de", b"@0000"),
            "extractor siglip",
            id="other encoder revision",
        ),
        pytest.param(
            "member-0-frames.onnx", lambda data: data[:-1], "damaged", id="truncated member"
        ),
    ],
)
def test_unusable_model_error_gives_the_cause(tmp_path, file_name, corrupt_bytes, expected_message):
    model_directory = shutil.copytree(SHIPPED_MODELS["default"], tmp_path / "model")
    path = model_directory / file_name
    path.write_bytes(corrupt_bytes(path.read_bytes()))

    result = run_cli("score", SAMPLE_VIDEO, "--model", model_directory, expected_exit_code=1)

    assert expected_message in result.stderr


def test_large_model_is_selected_by_name():
    default_row = memorability.score(SAMPLE_VIDEO, model="default")

    [large_row] = run_cli_json("score", SAMPLE_VIDEO, "--model", "large")

    assert large_row["model"].startswith("large@")
    assert large_row["short_term"] == pytest.approx(default_row.short_term, abs=0.05)
