"""The result of fitting a member or a head, and the input names of a member's graph."""

from collections.abc import Sequence
from typing import NamedTuple

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import GraphBuilder
from memorability.trials.statistics import FloatArray


class FittedGraph(NamedTuple):
    """A serialised ONNX graph, and its prediction for each row that it was fitted to.

    A member's predictions are held out: each comes from a fit without that row, or is NaN. A
    head's are in-sample until `cross_fit_ensemble` replaces them.
    """

    graph: bytes
    predictions: FloatArray


def add_member_inputs(graph: GraphBuilder, blocks: Sequence[Vectors]) -> list[str]:
    """Declare an input with a dynamic batch size for each block of features."""
    return [
        graph.add_input(f"x{index}", "float32", "n", *block.shape[1:])
        for index, block in enumerate(blocks)
    ]
