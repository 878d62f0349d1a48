"""The exact leave-one-group-out errors of ridge regression, for every penalty at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memorability.features.extractor import Vectors
from memorability.training.lazy_matrix import (
    BATCH_ROW_COUNT,
    Matrix,
    RowIndices,
    split_into_batches,
)
from memorability.trials.statistics import FloatArray

_LEVERAGE_EPSILON = 1e-6  # avoids dividing by 0 where a leverage is 1


@dataclass(frozen=True)
class RidgePath:
    """The fits to `response` at several penalties.

    The hat matrix of a penalty is basis @ diag(shrinkage[:, penalty_index]) @ basis.T.

    Attributes:
        basis: A (row, component) matrix with orthonormal columns.
        shrinkage: A (component, penalty) array.
        coefficients: The (component, penalty) coefficients of `basis`.
        response: The value to fit for each row.
    """

    basis: Matrix
    shrinkage: Vectors
    coefficients: Vectors
    response: FloatArray

    def compute_held_out_errors(self, groups: np.ndarray) -> FloatArray:
        """Return the (row, penalty) errors of fits that each exclude the row's group."""
        errors = np.empty((len(groups), self.shrinkage.shape[1]))
        max_small_size = max(BATCH_ROW_COUNT, self.basis.shape[1])
        small_groups = []
        for row_indices in _split_by_group(groups):
            if len(row_indices) > max_small_size:
                errors[row_indices] = self._compute_large_group_errors(row_indices)
            else:
                small_groups.append(row_indices)

        for batch_groups in _batch_groups(small_groups):
            errors[np.concatenate(batch_groups)] = self._compute_batch_errors(batch_groups)
        return errors

    def _compute_batch_errors(self, groups: list[RowIndices]) -> FloatArray:
        """Return the errors of several whole groups, in the order of their rows."""
        row_indices = np.concatenate(groups)
        basis = self.basis[row_indices]
        residuals = self._compute_residuals(row_indices, basis)
        leverages = np.square(basis) @ self.shrinkage
        errors = residuals / np.maximum(1 - leverages, _LEVERAGE_EPSILON)  # for groups of one row

        end = 0
        for group in groups:
            rows = slice(end, end + len(group))
            end = rows.stop
            if len(group) > 1:
                errors[rows] = self._compute_group_errors(basis[rows], residuals[rows])
        return np.asarray(errors)

    def _compute_group_errors(self, group_basis: Vectors, residuals: FloatArray) -> FloatArray:
        """Return inv(I - H) @ residuals for each penalty, where H is the group's hat block."""
        basis = group_basis.astype(float)
        row_count, rank = basis.shape
        if row_count > rank:
            corrections = self._solve_corrections(basis.T @ basis, basis.T @ residuals)
            return np.asarray(residuals + basis @ corrections)

        errors = np.empty_like(residuals)
        for index, factors in enumerate(np.sqrt(self.shrinkage.T)):
            hat_factor = basis * factors
            errors[:, index] = _solve_identity_minus(hat_factor @ hat_factor.T, residuals[:, index])
        return errors

    def _compute_large_group_errors(self, row_indices: RowIndices) -> FloatArray:
        """Return the errors of one group, in two passes over batches of its rows."""
        rank = self.basis.shape[1]
        gram = np.zeros((rank, rank))
        moments = np.zeros(self.shrinkage.shape)
        batches = split_into_batches(row_indices)
        for batch in batches:
            basis = self.basis[batch].astype(float)
            gram += basis.T @ basis
            moments += basis.T @ self._compute_residuals(batch, basis)

        coefficients = self.coefficients - self._solve_corrections(gram, moments)
        predictions = [self.basis[batch] @ coefficients for batch in batches]
        return np.asarray(self.response[row_indices, None] - np.concatenate(predictions))

    def _solve_corrections(self, gram: FloatArray, moments: FloatArray) -> FloatArray:
        """Return what one group contributes to `coefficients`, by the Woodbury identity.

        For the group's rows of the basis, `gram` is basis.T @ basis, and `moments` is
        basis.T @ residuals.
        """
        corrections = np.empty_like(moments)
        for index, factors in enumerate(np.sqrt(self.shrinkage.T, dtype=float)):
            scaled_gram = factors[:, None] * gram * factors
            solution = _solve_identity_minus(scaled_gram, factors * moments[:, index])
            corrections[:, index] = factors * solution
        return corrections

    def _compute_residuals(self, row_indices: RowIndices, basis: Vectors) -> FloatArray:
        return np.asarray(self.response[row_indices, None] - basis @ self.coefficients)


def _split_by_group(groups: np.ndarray) -> list[RowIndices]:
    sorted_indices = np.argsort(groups, kind="stable")
    group_starts = np.flatnonzero(np.diff(groups[sorted_indices])) + 1
    return np.split(sorted_indices, group_starts)


def _batch_groups(groups: list[RowIndices]) -> Iterator[list[RowIndices]]:
    """Yield lists of whole groups. A list ends once it has `BATCH_ROW_COUNT` rows."""
    batch = []
    row_count = 0
    for group in groups:
        batch.append(group)
        row_count += len(group)
        if row_count >= BATCH_ROW_COUNT:
            yield batch
            batch = []
            row_count = 0
    if batch:
        yield batch


def _solve_identity_minus(matrix: FloatArray, values: FloatArray) -> FloatArray:
    """Return inv(I - matrix) @ values, with a jitter on the diagonal. `matrix` is overwritten."""
    matrix *= -1
    matrix[np.diag_indices_from(matrix)] += 1 + _LEVERAGE_EPSILON
    return np.asarray(np.linalg.solve(matrix, values), float)
