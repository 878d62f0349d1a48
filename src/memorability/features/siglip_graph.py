"""SigLIP's image and text towers as ONNX graphs, built directly from its tensors."""

from pathlib import Path

import numpy as np

from memorability.features.siglip_dimensions import (
    HEAD_COUNT,
    HEAD_SIZE,
    HIDDEN_SIZE,
    PATCH_SIZE_PX,
    TOKEN_EMBEDDING_DTYPE,
)
from memorability.features.siglip_transformer import (
    LAYER_NORM_EPSILON,
    Affine,
    TransformerBuilder,
    centre_and_rotate,
)
from memorability.features.tensor_reader import TensorReader
from memorability.inference.graph_builder import GraphBuilder

# The names of the dynamic dimensions.
_PATCH_AXIS = "n"
_REGION_AXIS = "m"
_PIXEL_HALF_RANGE = 127.5
_TOKEN_EMBEDDINGS_TENSOR = "text_model.embeddings.token_embedding.weight"
_TOKENS_PER_CHUNK = 16_000


def build_image_graph(graph: GraphBuilder, reader: TensorReader, *, quantised: bool) -> bytes:
    """Build a graph from `patches` of RGB bytes and their `positions` to unit vectors.

    It returns one vector for each row of the input `bias`, which is added to the logits of the
    attention that pools the patches.
    """
    tower = TransformerBuilder(graph, reader, "vision_model", quantised=quantised)
    embeddings = _add_patch_embeddings(graph, tower)
    tokens = tower.add_encoder(embeddings)
    pooled = _add_attention_pooling(graph, tower, tokens)
    vectors = _add_head_mlp(graph, tower, pooled, quantised=quantised)
    return graph.serialize(graph.add_node("LpNormalization", vectors))


def build_text_graph(graph: GraphBuilder, reader: TensorReader, *, quantised: bool) -> bytes:
    """Build a graph from the token embeddings `x` of one caption to a unit vector."""
    tower = TransformerBuilder(graph, reader, "text_model", quantised=quantised)
    position_table = tower.read_tensor("embeddings.position_embedding.weight")
    stream_basis = centre_and_rotate(np.eye(HIDDEN_SIZE, dtype=np.float32))

    token_embeddings = graph.add_input("x", "float32", 1, *position_table.shape)
    embeddings = graph.add_affine(token_embeddings, stream_basis, centre_and_rotate(position_table))
    tokens = tower.add_encoder(embeddings)
    last_token = graph.add_node("Gather", tokens, -1, axis=1)

    head = tower.fold_layer_norm("final_layer_norm", tower.read_affine("head"))
    vector = graph.add_affine(last_token, head.weight, head.bias)
    return graph.serialize(graph.add_node("LpNormalization", vector))


def write_token_embeddings(reader: TensorReader, path: Path) -> None:
    """Copy the token embedding table to `path` as raw 16-bit floats, in chunks."""
    token_count, _ = reader.get_shape(_TOKEN_EMBEDDINGS_TENSOR)
    with path.open("wb") as file:
        for start in range(0, token_count, _TOKENS_PER_CHUNK):
            rows = slice(start, start + _TOKENS_PER_CHUNK)
            chunk = reader.read_tensor(_TOKEN_EMBEDDINGS_TENSOR, rows)
            file.write(chunk.astype(TOKEN_EMBEDDING_DTYPE).tobytes())


def _add_patch_embeddings(graph: GraphBuilder, tower: TransformerBuilder) -> str:
    """Embed the patches. The preprocessing, `pixel / 127.5 - 1`, is folded into the weights."""
    kernel = tower.read_tensor("embeddings.patch_embedding.weight")
    kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, HIDDEN_SIZE)  # (y, x, channel) by output
    kernel_bias = tower.read_tensor("embeddings.patch_embedding.bias")
    position_table = tower.read_tensor("embeddings.position_embedding.weight")
    bias_by_position = centre_and_rotate(position_table - kernel.sum(axis=0) + kernel_bias)

    patches = graph.add_input("patches", "uint8", 1, _PATCH_AXIS, 3 * PATCH_SIZE_PX**2)
    patches = graph.add_cast(patches, "float32")
    positions = graph.add_input("positions", "int64", _PATCH_AXIS)
    bias = graph.add_node("Gather", bias_by_position, positions)
    return graph.add_affine(patches, centre_and_rotate(kernel / _PIXEL_HALF_RANGE), bias)


def _add_attention_pooling(graph: GraphBuilder, tower: TransformerBuilder, tokens: str) -> str:
    """Pool `tokens`. The query is constant, so they are averaged first and projected afterwards."""
    weights = np.split(tower.read_tensor("head.attention.in_proj_weight").T, 3, axis=1)
    biases = np.split(tower.read_tensor("head.attention.in_proj_bias"), 3)
    query, key, value = map(Affine, weights, biases, strict=True)
    key = tower.fold_layer_norm("post_layernorm", key)
    value = tower.fold_layer_norm("post_layernorm", value)

    # The key's bias adds the same amount to every logit of a head, so it is omitted.
    query_vector = tower.read_tensor("head.probe").ravel() @ query.weight + query.bias
    products = (key.weight * query_vector).reshape(HIDDEN_SIZE, HEAD_COUNT, HEAD_SIZE)
    logit_weight = products.sum(axis=-1) / HEAD_SIZE**0.5

    logit_bias = graph.add_input("bias", "float32", _REGION_AXIS, _PATCH_AXIS)
    logits = graph.add_node("MatMul", tokens, logit_weight)
    logits = graph.add_node("Transpose", logits, perm=[2, 0, 1])
    logits = graph.add_node("Add", logits, logit_bias)
    attention = graph.add_node("Softmax", logits)  # (head, region, patch)

    weight_by_head = value.weight.reshape(HIDDEN_SIZE, HEAD_COUNT, HEAD_SIZE).transpose(1, 0, 2)
    mean_tokens = graph.add_node("MatMul", attention, tokens)
    context = graph.add_node("MatMul", mean_tokens, weight_by_head)
    context = graph.add_node("Transpose", context, perm=[1, 0, 2])  # (region, head, channel)
    context = graph.add_node("Reshape", context, [-1, HIDDEN_SIZE])
    context = graph.add_node("Add", context, value.bias)

    output = tower.read_affine("head.attention.out_proj")
    return graph.add_affine(context, output.weight, output.bias)


def _add_head_mlp(
    graph: GraphBuilder, tower: TransformerBuilder, pooled: str, *, quantised: bool
) -> str:
    """Add the residual MLP that follows the pooling."""
    norm = tower.read_affine("head.layernorm")
    expansion = tower.read_affine("head.mlp.fc1")
    output = tower.read_affine("head.mlp.fc2")
    add_linear = graph.add_block_quantised_affine if quantised else graph.add_affine

    normalised = graph.add_node(
        "LayerNormalization", pooled, norm.weight, norm.bias, epsilon=LAYER_NORM_EPSILON
    )
    expanded = add_linear(normalised, expansion.weight, expansion.bias)
    activations = graph.add_node("FastGelu", expanded)
    update = add_linear(activations, output.weight, output.bias)
    return graph.add_node("Add", pooled, update)
