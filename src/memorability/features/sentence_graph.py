"""BERT and MPNet as ONNX graphs, built directly from their tensors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memorability.features.pretrained_weights import BERT, MPNET
from memorability.features.weights import Weights
from memorability.inference.graph_builder import GraphBuilder

HIDDEN_SIZE = 768
MAX_TOKENS = 256  # of one caption, and of a packed sequence

_HEAD_COUNT = 12
_LAYER_COUNT = 12
_TOKEN_AXIS = "t"  # the name of the dynamic dimension
# MPNet's buckets of relative position.
_BUCKETS_PER_DIRECTION = 16
_EXACT_BUCKET_COUNT = 8


@dataclass(frozen=True, kw_only=True)
class EncoderSpec:
    """The differences between the two networks.

    Attributes:
        weights: The checkpoint.
        tensor_prefix: The prefix of its tensor names.
        qkv_names: The query, key and value projections, within a layer's attention module.
        attention_output_name: That module's output projection.
        attention_norm_name: That module's layer norm.
        layer_norm_epsilon: The epsilon of every layer norm.
        first_position: The position index of a caption's first token.
        is_normalised: Whether the caption vectors have unit length.
        is_quantised: Whether the weights have 8 bits. That changes MPNet's vectors by up to 4%,
            but BERT's by 16%.
    """

    weights: Weights
    tensor_prefix: str
    qkv_names: tuple[str, str, str]
    attention_output_name: str
    attention_norm_name: str
    layer_norm_epsilon: float
    first_position: int
    is_normalised: bool
    is_quantised: bool


BERT_SPEC = EncoderSpec(
    weights=BERT,
    tensor_prefix="bert.",
    qkv_names=("self.query", "self.key", "self.value"),
    attention_output_name="output.dense",
    attention_norm_name="output.LayerNorm",
    layer_norm_epsilon=1e-12,
    first_position=0,
    is_normalised=False,
    is_quantised=False,
)
MPNET_SPEC = EncoderSpec(
    weights=MPNET,
    tensor_prefix="",
    qkv_names=("attn.q", "attn.k", "attn.v"),
    attention_output_name="attn.o",
    attention_norm_name="LayerNorm",
    layer_norm_epsilon=1e-5,
    first_position=2,
    is_normalised=True,
    is_quantised=True,
)


def build_sentence_graph(
    graph: GraphBuilder, spec: EncoderSpec, tensors: Mapping[str, np.ndarray]
) -> bytes:
    """Build a graph whose output is the last layer's vector for each token.

    Its inputs are the tokens' `ids` and `positions`, and two matrices over pairs of tokens:
    `distances`, the relative positions plus `MAX_TOKENS`, and an additive attention `mask`.
    """
    builder = _EncoderBuilder(graph, spec, tensors)
    hidden_states = builder.add_embeddings()
    attention_bias = builder.add_attention_bias()
    for layer_index in range(_LAYER_COUNT):
        layer = f"encoder.layer.{layer_index}"
        hidden_states = builder.add_attention(hidden_states, attention_bias, layer)
        hidden_states = builder.add_feed_forward(hidden_states, layer)
    return graph.serialize(hidden_states)


class _EncoderBuilder:
    """Adds the blocks of a post-norm transformer encoder to a graph."""

    def __init__(
        self, graph: GraphBuilder, spec: EncoderSpec, tensors: Mapping[str, np.ndarray]
    ) -> None:
        self._graph = graph
        self._spec = spec
        self._tensors = {
            _normalise_tensor_name(name, spec.tensor_prefix): tensor
            for name, tensor in tensors.items()
        }

    def add_embeddings(self) -> str:
        word_table = self._tensors["embeddings.word_embeddings.weight"]
        # Only BERT has token types. Every token has type 0, so it is added to the positions.
        type_table = self._tensors.get("embeddings.token_type_embeddings.weight", np.zeros(1))
        position_table = self._tensors["embeddings.position_embeddings.weight"] + type_table[0]

        token_ids = self._graph.add_input("ids", "int64", 1, _TOKEN_AXIS)
        positions = self._graph.add_input("positions", "int64", _TOKEN_AXIS)
        word_embeddings = self._graph.add_node("Gather", word_table, token_ids)
        position_embeddings = self._graph.add_node("Gather", position_table, positions)
        return self._add_sum_and_norm(word_embeddings, position_embeddings, "embeddings.LayerNorm")

    def add_attention_bias(self) -> str:
        """Add the mask to the relative position bias, which is zero for BERT."""
        zero_bias = np.zeros((2 * _BUCKETS_PER_DIRECTION, _HEAD_COUNT))
        bias_by_bucket = self._tensors.get("encoder.relative_attention_bias.weight", zero_bias)
        bias_by_distance = bias_by_bucket[_compute_distance_buckets()].T[None]

        distances = self._graph.add_input("distances", "int64", _TOKEN_AXIS, _TOKEN_AXIS)
        position_bias = self._graph.add_node("Gather", bias_by_distance, distances, axis=2)
        mask = self._graph.add_input("mask", "float32", _TOKEN_AXIS, _TOKEN_AXIS)
        return self._graph.add_node("Add", position_bias, mask)

    def add_attention(self, hidden_states: str, attention_bias: str, layer: str) -> str:
        module = f"{layer}.attention"
        qkv_names = [f"{module}.{name}" for name in self._spec.qkv_names]
        packed_qkv = self._add_linear(hidden_states, *qkv_names)
        context = self._graph.add_self_attention(packed_qkv, _HEAD_COUNT, attention_bias)
        output = self._add_linear(context, f"{module}.{self._spec.attention_output_name}")
        norm_name = f"{module}.{self._spec.attention_norm_name}"
        return self._add_sum_and_norm(hidden_states, output, norm_name)

    def add_feed_forward(self, hidden_states: str, layer: str) -> str:
        intermediate = self._add_linear(hidden_states, f"{layer}.intermediate.dense")
        activations = self._graph.add_node("Gelu", intermediate)
        output = self._add_linear(activations, f"{layer}.output.dense")
        return self._add_sum_and_norm(hidden_states, output, f"{layer}.output.LayerNorm")

    def _add_linear(self, value: str, *names: str) -> str:
        """Apply the named linear layers in one multiplication, concatenating their outputs."""
        weight = np.hstack([self._tensors[f"{name}.weight"].T for name in names])
        bias = np.hstack([self._tensors[f"{name}.bias"] for name in names])
        if self._spec.is_quantised:
            return self._graph.add_block_quantised_affine(value, weight, bias)
        return self._graph.add_affine(value, weight, bias)

    def _add_sum_and_norm(self, residual: str, update: str, norm_name: str) -> str:
        total = self._graph.add_node("Add", residual, update)
        return self._graph.add_node(
            "LayerNormalization",
            total,
            self._tensors[f"{norm_name}.weight"],
            self._tensors[f"{norm_name}.bias"],
            epsilon=self._spec.layer_norm_epsilon,
        )


def _normalise_tensor_name(name: str, prefix: str) -> str:
    """Remove `prefix`, and replace the names that BERT gives its layer norm parameters."""
    return name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias")


def _compute_distance_buckets() -> np.ndarray:
    """Return MPNet's bucket for each relative position from `-MAX_TOKENS`.

    Each direction has its own buckets: one per distance below 8, then two per doubling up to 128.
    """
    offsets = np.arange(-MAX_TOKENS, MAX_TOKENS)
    distances = np.abs(offsets)

    doubling_counts = np.log2(np.maximum(distances, 1) / _EXACT_BUCKET_COUNT)
    log_buckets = _EXACT_BUCKET_COUNT + np.floor(2 * doubling_counts).astype(int)
    log_buckets = np.minimum(log_buckets, _BUCKETS_PER_DIRECTION - 1)

    buckets = np.where(distances < _EXACT_BUCKET_COUNT, distances, log_buckets)
    return np.where(offsets > 0, buckets + _BUCKETS_PER_DIRECTION, buckets)
