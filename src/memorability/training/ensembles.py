"""Fitting the ensemble with which a head combines its members' scores.

Each fitter takes a (row, member) array of held-out member scores, the actual scores, and the
sample weights.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import nnls

from memorability.datasets.folds import assign_folds
from memorability.inference.graph_builder import GraphBuilder
from memorability.model.predict import SCORE_OUTPUT_INDEX, GraphRunner
from memorability.training.fitted_graph import FittedGraph
from memorability.training.kernel import GaussianKernel
from memorability.trials.statistics import FloatArray, compute_spearman

_MAX_FOLD_COUNT = 10
_MIN_CORRELATION_WEIGHT = 1e-9  # the weights are equal if no member has a positive correlation
_STACK_PRIOR_SD = 0.25

_MAX_SVR_ROW_COUNT = 5000
_SVR_GAMMA = 0.1  # divided by the member count
_SVR_SD_EPSILON = 1e-6

# The priors of adaptation. The base model is expected to correlate with the new scores at 0.3.
# New members have already shrunk their predictions, so their weights are expected to sum to 1.
_BASE_MODEL_PRIOR_CORRELATION = 0.3
_INHERITED_PRIOR_SD = 0.25
_NEW_PRIOR_SD = 0.5
_INHERITED_SD_EPSILON = 1e-9
_MIN_PRIOR_FRACTION = 1e-4  # all-zero weights would give a constant score, and so no ranking

type EnsembleFitter = Callable[[FloatArray, FloatArray, FloatArray], FittedGraph]


def build_weighted_sum_graph(weights: FloatArray, intercept: float = 0) -> bytes:
    graph = GraphBuilder()
    input_node = graph.add_input("members", "float32", "n", len(weights))
    return graph.serialize(graph.add_affine(input_node, weights[:, None], float(intercept)))


def fit_mean_ensemble(
    member_scores: FloatArray, actual: FloatArray, sample_weights: FloatArray
) -> FittedGraph:
    """Weight the members equally."""
    member_count = member_scores.shape[1]
    weights = np.full(member_count, 1 / member_count)
    return FittedGraph(build_weighted_sum_graph(weights), member_scores.mean(axis=1))


def fit_correlation_ensemble(
    member_scores: FloatArray, actual: FloatArray, sample_weights: FloatArray
) -> FittedGraph:
    """Weight each member by its Spearman correlation, clipped at 0."""
    correlations = [compute_spearman(scores, actual) for scores in member_scores.T]
    weights = np.nan_to_num(correlations).clip(0) + _MIN_CORRELATION_WEIGHT
    weights /= weights.sum()
    return FittedGraph(build_weighted_sum_graph(weights), member_scores @ weights)


def fit_stacked_ensemble(
    member_scores: FloatArray, actual: FloatArray, sample_weights: FloatArray
) -> FittedGraph:
    """Fit non-negative weights, with a prior of equal weights."""
    member_count = member_scores.shape[1]
    weights, intercept = _solve_regularised_nnls(
        member_scores,
        actual,
        sample_weights,
        prior_means=np.full(member_count, 1 / member_count),
        prior_sds=np.full(member_count, _STACK_PRIOR_SD),
    )
    return _build_linear_head(member_scores, weights, intercept)


def fit_svr_ensemble(
    member_scores: FloatArray, actual: FloatArray, sample_weights: FloatArray
) -> FittedGraph:
    """Fit support vector regression with a Gaussian kernel to standardised scores."""
    from sklearn.svm import SVR  # the import takes over 300 ms

    member_count = member_scores.shape[1]
    member_means = member_scores.mean(axis=0)
    member_sd = member_scores.std(axis=0).max() + _SVR_SD_EPSILON
    standardised_scores = (member_scores - member_means) / member_sd
    actual_mean = actual.mean()
    actual_sd = actual.std() + _SVR_SD_EPSILON
    standardised_actual = (actual - actual_mean) / actual_sd

    gamma = _SVR_GAMMA / member_count
    stride = math.ceil(len(actual) / _MAX_SVR_ROW_COUNT)
    regressor = SVR(gamma=gamma).fit(standardised_scores[::stride], standardised_actual[::stride])
    if not len(regressor.support_):
        return fit_mean_ensemble(member_scores, actual, sample_weights)

    graph = GraphBuilder()
    node = graph.add_input("members", "float32", "n", member_count)
    node = graph.add_node("Sub", node, member_means)
    node = graph.add_node("Div", node, member_sd)
    kernel = GaussianKernel(regressor.support_vectors_, np.ones(member_count), gamma)
    node = kernel.add_to_graph(graph, node)
    node = graph.add_affine(
        node, regressor.dual_coef_.T * actual_sd, regressor.intercept_ * actual_sd + actual_mean
    )
    predictions = regressor.predict(standardised_scores) * actual_sd + actual_mean
    return FittedGraph(graph.serialize(node), predictions)


ENSEMBLE_FITTERS: dict[str, EnsembleFitter] = {
    "mean": fit_mean_ensemble,
    "correlation": fit_correlation_ensemble,
    "stack": fit_stacked_ensemble,
    "svr": fit_svr_ensemble,
}


def create_adaptation_fitter(inherited_count: int) -> EnsembleFitter:
    """Return a stacking fitter whose first `inherited_count` members come from a base model."""
    return partial(_fit_adaptation_ensemble, inherited_count=inherited_count)


def cross_fit_ensemble(
    fit_ensemble: EnsembleFitter,
    member_scores: FloatArray,
    actual: FloatArray,
    sample_weights: FloatArray,
    groups: np.ndarray,
) -> FittedGraph:
    """Return the graph that is fitted to every row, with out-of-fold predictions."""
    full_fit = fit_ensemble(member_scores, actual, sample_weights)
    fold_count = min(_MAX_FOLD_COUNT, len(set(groups)))
    if fit_ensemble is fit_mean_ensemble or fold_count < 2:
        return full_fit

    folds = assign_folds(actual, groups, fold_count, seed=0)
    predictions = np.empty(len(actual))
    for fold in np.unique(folds):
        is_train = folds != fold
        fold_fit = fit_ensemble(member_scores[is_train], actual[is_train], sample_weights[is_train])
        runner = GraphRunner({"head": fold_fit.graph})
        test_scores = member_scores[~is_train].astype(np.float32)
        predictions[~is_train] = runner.run_graph("head", test_scores)[:, SCORE_OUTPUT_INDEX]
    return FittedGraph(full_fit.graph, predictions)


def _fit_adaptation_ensemble(
    member_scores: FloatArray, actual: FloatArray, sample_weights: FloatArray, inherited_count: int
) -> FittedGraph:
    member_count = member_scores.shape[1]
    is_inherited = np.arange(member_count) < inherited_count

    # Inherited members predict on the base model's scale, so match their SD to that of `actual`.
    inherited_sd = member_scores[:, :inherited_count].mean(axis=1).std()
    inherited_scale = actual.std() / (inherited_sd + _INHERITED_SD_EPSILON)
    scales = np.where(is_inherited, inherited_scale, 1)

    prior_means = np.where(
        is_inherited,
        _BASE_MODEL_PRIOR_CORRELATION / inherited_count,
        1 / (member_count - inherited_count),
    )
    prior_sds = np.where(is_inherited, _INHERITED_PRIOR_SD, _NEW_PRIOR_SD)
    weights, intercept = _solve_regularised_nnls(
        member_scores * scales, actual, sample_weights, prior_means, prior_sds
    )
    weights += _MIN_PRIOR_FRACTION * prior_means
    return _build_linear_head(member_scores, weights * scales, intercept)


def _solve_regularised_nnls(
    member_scores: FloatArray,
    actual: FloatArray,
    sample_weights: FloatArray,
    prior_means: FloatArray,
    prior_sds: FloatArray,
) -> tuple[FloatArray, float]:
    """Return the weights and intercept of non-negative least squares with a Gaussian prior."""
    member_means = sample_weights @ member_scores / sample_weights.sum()
    actual_mean = sample_weights @ actual / sample_weights.sum()
    sqrt_weights = np.sqrt(sample_weights)

    # The prior enters as one pseudo-observation for each member.
    prior_strengths = actual.std() / prior_sds
    design = np.vstack(
        [(member_scores - member_means) * sqrt_weights[:, None], np.diag(prior_strengths)]
    )
    response = np.concatenate(
        [(actual - actual_mean) * sqrt_weights, prior_strengths * prior_means]
    )
    weights, _ = nnls(design, response)
    return weights, float(actual_mean - member_means @ weights)


def _build_linear_head(
    member_scores: FloatArray, weights: FloatArray, intercept: float
) -> FittedGraph:
    graph = build_weighted_sum_graph(weights, intercept)
    return FittedGraph(graph, member_scores @ weights + intercept)
