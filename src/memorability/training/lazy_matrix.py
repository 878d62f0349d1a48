"""A matrix whose rows are computed on demand, so that a fit holds only one batch of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memorability.features.extractor import Vectors

BATCH_ROW_COUNT = 2048  # 25 MB at 3,000 columns, and enough for efficient matrix products

type RowIndices = NDArray[np.intp]
type Matrix = Vectors | LazyMatrix


@dataclass(frozen=True)
class LazyMatrix:
    """A matrix that is indexed by an array of row indices. Each access computes a new array."""

    shape: tuple[int, int]
    compute_rows: Callable[[RowIndices], Vectors]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, row_indices: RowIndices) -> Vectors:
        return self.compute_rows(row_indices)


def concatenate_columns(blocks: Sequence[Matrix]) -> LazyMatrix:
    """Return the equivalent of `np.hstack(blocks)`, without copying the blocks."""
    shape = (len(blocks[0]), sum(block.shape[1] for block in blocks))
    return LazyMatrix(shape, lambda indices: np.hstack([block[indices] for block in blocks]))


def split_into_batches(row_indices: RowIndices) -> list[RowIndices]:
    starts = range(0, len(row_indices), BATCH_ROW_COUNT)
    return [row_indices[start : start + BATCH_ROW_COUNT] for start in starts]
