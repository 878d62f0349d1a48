"""Weighted ridge regression, with the penalty selected by leave-one-group-out cross-validation.

One eigendecomposition gives the exact held-out predictions for every penalty. The features are
read in batches of rows, so the solver's memory depends on the number of columns.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import GraphBuilder
from memorability.training.held_out_errors import RidgePath
from memorability.training.lazy_matrix import (
    BATCH_ROW_COUNT,
    LazyMatrix,
    Matrix,
    RowIndices,
    concatenate_columns,
    split_into_batches,
)
from memorability.trials.statistics import FloatArray

PENALTIES = np.geomspace(1e-3, 1e4, 22)  # for features whose mean squared norm is 1
_RELATIVE_EIGENVALUE_CUTOFF = 1e-6  # a fraction of the largest eigenvalue
_MIN_EIGENVALUE_SCALE = 1e-6


class RidgeSolution(NamedTuple):
    """A fitted linear model, with its cross-validated predictions and weighted error."""

    weights: Vectors
    intercept: float
    held_out_predictions: FloatArray
    held_out_mse: float

    def predict(self, features: Vectors) -> FloatArray:
        return np.asarray(features @ self.weights + self.intercept, float)

    def add_to_graph(self, graph: GraphBuilder, input_node: str) -> str:
        return graph.add_affine(input_node, self.weights[:, None], self.intercept)


class _Decomposition(NamedTuple):
    """The singular value decomposition of the design: the centred and weighted features."""

    feature_means: Vectors
    eigenvalues: FloatArray  # the squares of the non-zero singular values
    basis: Matrix  # the left singular vectors, which are design @ basis_weights
    basis_weights: Vectors
    projections: Vectors  # basis.T @ response


def solve_ridge(
    features: Matrix,
    labels: FloatArray,
    sample_weights: FloatArray,
    groups: np.ndarray,
    penalties: FloatArray = PENALTIES,
    penalty_factor: Vectors | None = None,
) -> RidgeSolution:
    """Fit at the penalty with the lowest held-out error. `sample_weights` must average 1.

    With `penalty_factor`, a lower triangular matrix, the penalty applies to the squared norm of
    `penalty_factor.T @ weights`.
    """
    sqrt_weights = np.sqrt(sample_weights).astype(np.float32)
    label_mean = sample_weights @ labels / len(labels)
    response = (labels - label_mean) * sqrt_weights

    row_count, column_count = features.shape
    if column_count > row_count and penalty_factor is None:
        svd = _decompose_wide_design(features[np.arange(row_count)], sqrt_weights, response)
    else:
        svd = _decompose_tall_design(features, sqrt_weights, response, penalty_factor)

    shrinkage = svd.eigenvalues[:, None] / (svd.eigenvalues[:, None] + penalties)
    coefficients = (shrinkage * svd.projections[:, None]).astype(np.float32)

    # The intercept is one more component. It is not penalised, and `response` is orthogonal to it.
    intercept_basis = sqrt_weights / np.linalg.norm(sqrt_weights)
    path = RidgePath(
        basis=concatenate_columns([svd.basis, intercept_basis[:, None]]),
        shrinkage=np.vstack([shrinkage, np.ones(len(penalties))], dtype=np.float32),
        coefficients=np.vstack([coefficients, np.zeros(len(penalties))], dtype=np.float32),
        response=response,
    )
    held_out_errors = path.compute_held_out_errors(groups)
    best_index = int(np.square(held_out_errors).mean(axis=0).argmin())
    best_errors = held_out_errors[:, best_index]

    weights = svd.basis_weights @ coefficients[:, best_index]
    return RidgeSolution(
        weights=weights,
        intercept=float(label_mean - svd.feature_means @ weights),
        held_out_predictions=labels - best_errors / sqrt_weights,
        held_out_mse=float(np.square(best_errors).mean()),
    )


def _decompose_wide_design(
    features: Vectors, sqrt_weights: Vectors, response: FloatArray
) -> _Decomposition:
    """Decompose the Gram matrix of the rows, which is the smaller one."""
    feature_means = np.square(sqrt_weights) @ features / len(features)
    design = features - feature_means
    design *= sqrt_weights[:, None]
    eigenvalues, basis = _decompose_gram(design @ design.T)
    basis_weights = design.T @ (basis / eigenvalues.astype(np.float32))
    projections = basis.T @ response.astype(np.float32)
    return _Decomposition(feature_means, eigenvalues, basis, basis_weights, projections)


def _decompose_tall_design(
    features: Matrix, sqrt_weights: Vectors, response: FloatArray, penalty_factor: Vectors | None
) -> _Decomposition:
    """Decompose the Gram matrix of the columns, which is accumulated in one pass over the rows."""
    row_count, column_count = features.shape

    def whiten_rows(rows: Vectors) -> Vectors:
        if penalty_factor is None:
            return rows
        return np.asarray(linalg.solve_triangular(penalty_factor, rows.T, lower=True).T)

    def compute_design(row_indices: RowIndices, means: Vectors) -> Vectors:
        design = features[row_indices] - means
        design *= sqrt_weights[row_indices, None]
        return np.asarray(design)

    # The means are not known until the end, so the rows are centred on those of a sample.
    sample_indices = np.arange(0, row_count, math.ceil(row_count / BATCH_ROW_COUNT))
    sample_means = features[sample_indices].mean(axis=0)
    mean_offsets = np.zeros(column_count, np.float32)
    moments = np.zeros(column_count, np.float32)
    gram = np.zeros((column_count, column_count), np.float32)
    for batch in split_into_batches(np.arange(row_count)):
        design = compute_design(batch, sample_means)
        mean_offsets += sqrt_weights[batch] @ design / row_count
        design = whiten_rows(design)
        moments += response[batch].astype(np.float32) @ design
        gram += design.T @ design
    whitened_offsets = whiten_rows(mean_offsets)
    gram -= np.outer(row_count * whitened_offsets, whitened_offsets)
    feature_means = sample_means + mean_offsets

    eigenvalues, basis_weights = _decompose_gram(gram)
    basis_weights /= np.sqrt(eigenvalues, dtype=np.float32)
    projections = moments @ basis_weights
    if penalty_factor is not None:
        basis_weights = linalg.solve_triangular(
            penalty_factor, basis_weights, lower=True, trans="T"
        )
    basis = LazyMatrix(
        (row_count, len(eigenvalues)),
        lambda row_indices: compute_design(row_indices, feature_means) @ basis_weights,
    )
    return _Decomposition(feature_means, eigenvalues, basis, basis_weights, projections)


def _decompose_gram(gram: Vectors) -> tuple[FloatArray, Vectors]:
    """Return the non-zero eigenvalues of `gram`, and their eigenvectors."""
    eigenvalues, eigenvectors = linalg.eigh(gram, driver="evd")
    cutoff = max(eigenvalues[-1], _MIN_EIGENVALUE_SCALE) * _RELATIVE_EIGENVALUE_CUTOFF
    is_nonzero = eigenvalues > cutoff
    return eigenvalues[is_nonzero].astype(float), eigenvectors[:, is_nonzero]
