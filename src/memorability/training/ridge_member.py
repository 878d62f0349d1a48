"""Fitting a `ridge` or `kernel` member, and building its graph."""

from collections.abc import Sequence

import numpy as np

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import GraphBuilder
from memorability.training.examples import Examples
from memorability.training.fitted_graph import FittedGraph, add_member_inputs
from memorability.training.kernel import GaussianKernel, solve_kernel_ridge
from memorability.training.lazy_matrix import Matrix, concatenate_columns
from memorability.training.member_specs import MemberSpec
from memorability.training.ridge import RidgeSolution, solve_ridge
from memorability.training.vocabulary import compute_inverse_document_frequency

_KERNEL_GAMMAS = (0.3, 0.8)
_NORM_EPSILON = 1e-12
_MIN_RELATIVE_SD = 1e-4  # a block with a lower SD, relative to its mean, is treated as constant


def fit_ridge_member(
    spec: MemberSpec, blocks: Sequence[Vectors], examples: Examples
) -> FittedGraph:
    """Fit the member to `blocks`, which hold the pooled features of each of its inputs.

    The blocks are overwritten, to avoid a copy of each.
    """
    graph = GraphBuilder()
    node, features = _preprocess_blocks(graph, spec, blocks)
    if spec.network == "ridge":
        solution = solve_ridge(features, examples.labels, examples.sample_weights, examples.groups)
    else:
        kernel, solution = _fit_best_kernel(features, examples)
        node = kernel.add_to_graph(graph, node)
    node = solution.add_to_graph(graph, node)

    predictions = solution.held_out_predictions
    if examples.is_squared:
        node = graph.add_node("Sqrt", graph.add_node("Relu", node))
        predictions = np.sqrt(predictions.clip(0))
    return FittedGraph(graph.serialize(node), predictions)


def _fit_best_kernel(features: Matrix, examples: Examples) -> tuple[GaussianKernel, RidgeSolution]:
    """Fit a kernel for each gamma, and return the one with the lowest held-out error."""
    kernels = [
        GaussianKernel.from_features(features, gamma, examples.seed) for gamma in _KERNEL_GAMMAS
    ]
    solutions = [
        solve_kernel_ridge(
            kernel, features, examples.labels, examples.sample_weights, examples.groups
        )
        for kernel in kernels
    ]
    best_index = min(range(len(kernels)), key=lambda index: solutions[index].held_out_mse)
    return kernels[best_index], solutions[best_index]


# Each function below applies one transform to both a graph node and the training features, and
# returns the new node. The features are changed in place.


def _preprocess_blocks(
    graph: GraphBuilder, spec: MemberSpec, blocks: Sequence[Vectors]
) -> tuple[str, Matrix]:
    """Standardise and concatenate the blocks, so that the mean squared norm of a row is 1."""
    input_nodes = add_member_inputs(graph, blocks)
    standardised_nodes = []
    scale = np.float32(len(blocks) ** -0.5)
    for node, block, member_input in zip(input_nodes, blocks, spec.member_inputs, strict=True):
        if member_input.pooling == "counts":
            node = _apply_tf_idf(graph, node, block)
        standardised_nodes.append(_standardise_block(graph, node, block))
        block *= scale

    node = graph.add_node("Concat", *standardised_nodes, axis=1)
    return graph.add_node("Mul", node, scale), concatenate_columns(blocks)


def _apply_tf_idf(graph: GraphBuilder, node: str, counts: Vectors) -> str:
    """Weight the square root of each term count by its IDF, and normalise each row."""
    idf = compute_inverse_document_frequency(counts)
    node = graph.add_node("Sqrt", node)
    node = graph.add_node("Mul", node, idf)
    node = graph.add_node("LpNormalization", node)

    tf_idf = np.sqrt(counts, out=counts)
    tf_idf *= idf
    norms = np.sqrt(np.vecdot(tf_idf, tf_idf))
    tf_idf /= np.maximum(norms[:, None], _NORM_EPSILON)
    return node


def _standardise_block(graph: GraphBuilder, node: str, block: Vectors) -> str:
    """Centre the block, and scale it to a mean squared norm of 1."""
    mean = block.mean(axis=0)
    block -= mean
    total_sd = np.float32(np.sqrt(np.vecdot(block, block).mean()))
    has_variance = total_sd > _MIN_RELATIVE_SD * np.linalg.norm(mean) + _NORM_EPSILON
    divisor = total_sd if has_variance else np.float32(1)
    block /= divisor

    node = graph.add_node("Sub", node, mean)
    return graph.add_node("Div", node, divisor)
