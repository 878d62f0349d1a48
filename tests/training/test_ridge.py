"""Linear and kernel ridge regression, against scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

from memorability.training.kernel import GaussianKernel, solve_kernel_ridge
from memorability.training.lazy_matrix import BATCH_ROW_COUNT
from memorability.training.ridge import solve_ridge


def predict_held_out(features, labels, weights, is_held_out, penalty):
    """Refit with scikit-learn on the other rows."""
    is_train = ~is_held_out
    refit = Ridge(penalty).fit(features[is_train], labels[is_train], weights[is_train])
    return refit.predict(features[is_held_out])


@given(seed=st.integers(0, 999), column_count=st.sampled_from([3, 60]))
def test_held_out_predictions_equal_refit_without_group(seed, column_count):
    rng = np.random.default_rng(seed)
    row_count = 30
    penalty = 5.0
    features = rng.normal(size=(row_count, column_count)).astype(np.float32)
    labels = rng.random(row_count)
    groups = rng.integers(10, size=row_count)
    weights = rng.uniform(0.5, 2, row_count)
    weights /= weights.mean()

    solution = solve_ridge(features, labels, weights, groups, penalties=np.array([penalty]))

    expected_predictions = Ridge(penalty).fit(features, labels, weights).predict(features)
    assert solution.predict(features) == pytest.approx(expected_predictions, abs=1e-4)
    for group in set(groups):
        expected = predict_held_out(features, labels, weights, groups == group, penalty)
        assert solution.held_out_predictions[groups == group] == pytest.approx(expected, abs=2e-3)


def test_kernel_ridge_fits_nonlinear_function():
    row_count = 300
    gamma = 0.25
    features = np.random.default_rng(0).normal(size=(row_count, 2)).astype(np.float32)
    labels = np.square(features).sum(axis=1).astype(float)
    kernel = GaussianKernel.from_features(features, gamma)

    solution = solve_kernel_ridge(
        kernel, features, labels, sample_weights=np.ones(row_count), groups=np.arange(row_count)
    )

    assert r2_score(labels, solution.held_out_predictions) > 0.9
    exact_model = KernelRidge(alpha=0.01, kernel="rbf", gamma=gamma).fit(features, labels)
    predictions = solution.predict(kernel.compute_similarities(features))
    assert np.median(np.abs(predictions - exact_model.predict(features))) < 0.05


@pytest.mark.parametrize("group_count", [2, 700])
def test_batched_fit_equals_refit_without_group(group_count):
    """Two groups each exceed a batch, and 700 groups fill several batches."""
    rng = np.random.default_rng(0)
    row_count = 3 * BATCH_ROW_COUNT
    penalty = 500.0
    groups = rng.integers(group_count, size=row_count)
    features = rng.normal(10 + groups[:, None] % 2, size=(row_count, 5)).astype(np.float32)
    labels = features[:, 0] + rng.normal(size=row_count)
    weights = rng.uniform(0.5, 2, row_count)
    weights /= weights.mean()

    solution = solve_ridge(features, labels, weights, groups, penalties=np.array([penalty]))

    for group in (0, group_count - 1):
        expected = predict_held_out(features, labels, weights, groups == group, penalty)
        assert solution.held_out_predictions[groups == group] == pytest.approx(expected, abs=1e-3)


def test_kernel_ridge_never_holds_all_similarities():
    row_count = 20 * BATCH_ROW_COUNT
    landmark_count = 200
    features = np.random.default_rng(0).normal(size=(row_count, 8)).astype(np.float32)
    labels = features[:, 0].astype(float)
    kernel = GaussianKernel.from_features(features[:landmark_count], gamma=0.1)

    tracemalloc.start()
    try:
        solve_kernel_ridge(kernel, features, labels, np.ones(row_count), np.arange(row_count))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak_bytes < row_count * landmark_count * features.itemsize
