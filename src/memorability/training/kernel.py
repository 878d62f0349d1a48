"""The Gaussian kernel, and kernel ridge regression by the Nyström method."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import INT8_MAX, MIN_QUANTISATION_SCALE, GraphBuilder
from memorability.training.lazy_matrix import LazyMatrix, Matrix
from memorability.training.ridge import PENALTIES, RidgeSolution, solve_ridge
from memorability.trials.statistics import FloatArray

_MAX_LANDMARK_COUNT = 3000  # beyond this many rows, time grows linearly
_CHOLESKY_JITTER = 1e-3
_MIN_KERNEL_PENALTY = 0.01
_KERNEL_PENALTIES = PENALTIES[PENALTIES > _MIN_KERNEL_PENALTY]


class GaussianKernel(NamedTuple):
    """The similarity exp(-gamma * squared distance) of a row to each of a set of landmarks.

    `from_features` quantises the landmarks to 8 bits, to keep models small.
    """

    quantised_landmarks: Vectors
    scales: Vectors  # for each feature dimension
    gamma: float

    @classmethod
    def from_features(cls, features: Matrix, gamma: float, seed: int = 0) -> GaussianKernel:
        """Use the rows of `features` as landmarks, or a random sample if there are too many."""
        shuffled_indices = np.random.default_rng(seed).permutation(len(features))
        landmarks = features[np.sort(shuffled_indices[:_MAX_LANDMARK_COUNT])]
        scales = np.abs(landmarks).max(axis=0) / INT8_MAX + MIN_QUANTISATION_SCALE
        return cls(np.round(landmarks / scales).astype(np.int8), scales, gamma)

    @property
    def landmarks(self) -> Vectors:
        return np.asarray(self.quantised_landmarks * self.scales)

    def compute_similarities(self, features: Vectors) -> Vectors:
        """Return a (row, landmark) array."""
        landmarks = self.landmarks
        exponents = features @ (2 * self.gamma * landmarks.T)
        exponents -= self.gamma * np.square(features).sum(axis=1, keepdims=True)
        exponents -= self.gamma * np.square(landmarks).sum(axis=1)
        return np.asarray(np.exp(exponents, out=exponents))

    def add_to_graph(self, graph: GraphBuilder, input_node: str) -> str:
        """Add the nodes that are equivalent to `compute_similarities`."""
        landmark_squared_norms = np.square(self.landmarks).sum(axis=1)
        landmarks = graph.add_cast(self.quantised_landmarks, "float32")
        scaled_input = graph.add_node("Mul", input_node, 2 * self.scales)
        products = graph.add_node(
            "Gemm", scaled_input, landmarks, -landmark_squared_norms, transB=1
        )
        input_squared_norms = graph.add_node("ReduceSumSquare", input_node, [1])
        negative_squared_distances = graph.add_node("Sub", products, input_squared_norms)
        exponents = graph.add_node("Mul", negative_squared_distances, self.gamma)
        return graph.add_node("Exp", exponents)


def solve_kernel_ridge(
    kernel: GaussianKernel,
    features: Matrix,
    labels: FloatArray,
    sample_weights: FloatArray,
    groups: np.ndarray,
) -> RidgeSolution:
    """Fit a weight for each landmark. The Nyström method is exact if every row is a landmark."""
    cholesky_factor = _factorise_landmark_gram(kernel)
    similarities = LazyMatrix(
        (len(features), len(cholesky_factor)),
        lambda row_indices: kernel.compute_similarities(features[row_indices]),
    )
    return solve_ridge(
        similarities, labels, sample_weights, groups, _KERNEL_PENALTIES, cholesky_factor
    )


def _factorise_landmark_gram(kernel: GaussianKernel) -> Vectors:
    gram = kernel.compute_similarities(kernel.landmarks).astype(float)
    gram[np.diag_indices_from(gram)] += _CHOLESKY_JITTER
    return np.asarray(linalg.cholesky(gram, lower=True), np.float32)
