"""The transformer layers of a SigLIP tower as ONNX nodes, optionally in 8 bits.

A transformer's residual stream has a few channels with very large values, which quantise poorly.
The stream is therefore kept centred and rotated, which spreads those values over all channels.
The rotation is folded into the weights, so it costs nothing at run time, and it needs no
calibration data.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.features.siglip_dimensions import HEAD_COUNT, HEAD_SIZE, HIDDEN_SIZE, LAYER_COUNT
from memorability.features.tensor_reader import TensorReader
from memorability.inference.graph_builder import INT8_MAX, GraphBuilder

type FloatArray = NDArray[np.floating]

LAYER_NORM_EPSILON = 1e-6

_UINT8_MAX = 255.0
# Rotated, normalised values are close to standard normal, so a fixed range of 4.2 SD covers them.
_NORMALISED_SCALE = np.float32(4.2 / INT8_MAX)
_NORMALISED_ZERO_POINT = np.uint8(128)
# The limit on the sum of two adjacent weight levels. At 160, their products overflow 16 bits only
# if both inputs are 2.5 SD above the mean. A limit of 128 would be coarser.
_MAX_PAIR_SUM = 160
_GELU_OFFSET = 0.17  # GELU is never below -0.17
_GELU_RANGE_MARGIN = 0.01


class Affine(NamedTuple):
    """The parameters of a linear layer, `value @ weight + bias`, or of a layer norm."""

    weight: FloatArray
    bias: FloatArray


class TransformerBuilder:
    """Reads the tensors of one tower, whose names start with `prefix`, and adds its layers."""

    def __init__(
        self, graph: GraphBuilder, reader: TensorReader, prefix: str, *, quantised: bool
    ) -> None:
        self._graph = graph
        self._reader = reader
        self._prefix = prefix
        self._is_quantised = quantised

    def read_tensor(self, name: str) -> FloatArray:
        return self._reader.read_tensor(f"{self._prefix}.{name}")

    def read_affine(self, name: str) -> Affine:
        return Affine(self.read_tensor(f"{name}.weight").T, self.read_tensor(f"{name}.bias"))

    def fold_layer_norm(self, norm_name: str, linear: Affine) -> Affine:
        """Fold the inverse rotation and a layer norm's parameters into the `linear` after it."""
        norm = self.read_affine(norm_name)
        gain = norm.weight.astype(np.float64)
        shift = norm.bias.astype(np.float64)
        return Affine(
            weight=_compute_rotation(HIDDEN_SIZE).T @ (gain[:, None] * linear.weight),
            bias=shift @ linear.weight + linear.bias,
        )

    def add_encoder(self, stream: str) -> str:
        """Add all the layers. The output is normalised, still rotated, and has no gain or shift."""
        for layer_index in range(LAYER_COUNT):
            layer = f"encoder.layers.{layer_index}"
            # The first layer's gains are so uneven that it would cause most of the error.
            quantised = self._is_quantised and layer_index > 0

            attention_output = self._add_attention(stream, layer, quantised=quantised)
            stream = self._graph.add_node("Add", stream, attention_output)
            mlp_output = self._add_mlp(stream, layer, quantised=quantised)
            stream = self._graph.add_node("Add", stream, mlp_output)
        return self._add_rms_norm(stream)

    def _add_attention(self, stream: str, layer: str, *, quantised: bool) -> str:
        query = self.read_affine(f"{layer}.self_attn.q_proj")
        key = self.read_affine(f"{layer}.self_attn.k_proj")
        value = self.read_affine(f"{layer}.self_attn.v_proj")
        output = self.read_affine(f"{layer}.self_attn.out_proj")

        # The values are rotated within each head too, and the output projection undoes that.
        head_rotation = np.kron(np.eye(HEAD_COUNT, dtype=np.float32), _compute_rotation(HEAD_SIZE))
        qkv = Affine(
            weight=np.hstack([query.weight, key.weight, value.weight @ head_rotation]),
            bias=np.hstack([query.bias, key.bias, value.bias @ head_rotation]),
        )
        qkv = self.fold_layer_norm(f"{layer}.layer_norm1", qkv)
        packed_qkv = self._add_norm_and_linear(stream, qkv, quantised=quantised)
        context = self._graph.add_self_attention(packed_qkv, HEAD_COUNT)

        weight = centre_and_rotate(head_rotation.T @ output.weight)
        bias = centre_and_rotate(output.bias)
        if not quantised:
            return self._graph.add_affine(context, weight, bias)
        levels, scales = quantise_per_channel(weight)
        return self._graph.add_node("DynamicQuantizeMatMul", context, levels, scales, "", bias)

    def _add_mlp(self, stream: str, layer: str, *, quantised: bool) -> str:
        expansion = self.read_affine(f"{layer}.mlp.fc1")
        expansion = self.fold_layer_norm(f"{layer}.layer_norm2", expansion)
        expanded = self._add_norm_and_linear(stream, expansion, quantised=quantised)
        activations = self._graph.add_node("FastGelu", expanded)

        output = self.read_affine(f"{layer}.mlp.fc2")
        output = Affine(centre_and_rotate(output.weight), centre_and_rotate(output.bias))
        if not quantised:
            return self._graph.add_affine(activations, output.weight, output.bias)
        return self._add_per_token_quantised_linear(activations, output)

    def _add_rms_norm(self, stream: str) -> str:
        """The stream is centred, so this equals a layer norm without gain or shift."""
        unit_gain = np.ones(HIDDEN_SIZE, np.float32)
        return self._graph.add_node(
            "SimplifiedLayerNormalization", stream, unit_gain, epsilon=LAYER_NORM_EPSILON
        )

    def _add_norm_and_linear(self, stream: str, linear: Affine, *, quantised: bool) -> str:
        normalised = self._add_rms_norm(stream)
        if not quantised:
            return self._graph.add_affine(normalised, linear.weight, linear.bias)

        weight_levels, weight_scales = quantise_per_channel(linear.weight)
        input_levels = self._graph.add_node(
            "QuantizeLinear", normalised, _NORMALISED_SCALE, _NORMALISED_ZERO_POINT
        )
        return self._graph.add_node(
            "MatMulIntegerToFloat",
            input_levels,
            weight_levels,
            _NORMALISED_SCALE,
            weight_scales,
            _NORMALISED_ZERO_POINT,
            "",  # the weights have no zero point
            linear.bias,
        )

    def _add_per_token_quantised_linear(self, activations: str, linear: Affine) -> str:
        """Apply `linear` to GELU outputs, with a scale and a zero point for each token.

        A rotation does not commute with GELU, so no fixed scale suits these values.
        """
        add_node = self._graph.add_node

        maxima = add_node("ReduceMax", activations, [-1])
        value_ranges = add_node("Add", maxima, _GELU_OFFSET + _GELU_RANGE_MARGIN)
        token_scales = add_node("Div", value_ranges, _UINT8_MAX - 1)
        zero_points = add_node("Round", add_node("Div", _GELU_OFFSET, token_scales))
        zero_points = add_node("Min", zero_points, _UINT8_MAX)

        flat_zero_points = self._graph.add_cast(add_node("Reshape", zero_points, [-1]), "uint8")
        flat_scales = add_node("Reshape", token_scales, [-1])
        input_levels = add_node(
            "QuantizeLinear", activations, flat_scales, flat_zero_points, axis=1
        )

        # Multiply with a scale of 1 and a zero point of 0, and apply each token's own afterwards.
        # ONNX Runtime before 1.30 aborts without VNNI unless the sixth input is given, as empty.
        weight_levels, weight_scales = quantise_per_channel(linear.weight)
        product = add_node(
            "MatMulIntegerToFloat", input_levels, weight_levels, 1.0, weight_scales, np.uint8(0), ""
        )
        column_sums = (weight_levels.sum(axis=0) * weight_scales).astype(np.float32)
        zero_point_terms = add_node("Mul", zero_points, column_sums)
        product = add_node("Sub", product, zero_point_terms)
        product = add_node("Mul", product, token_scales)
        return add_node("Add", product, linear.bias)


def centre_and_rotate(values: FloatArray) -> FloatArray:
    """Convert the last axis of `values` to the basis of the residual stream."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(centred @ _compute_rotation(HIDDEN_SIZE))


def quantise_per_channel(weight: FloatArray) -> tuple[NDArray[np.int8], FloatArray]:
    """Return the 8-bit levels of `weight`, and a scale for each column.

    Without VNNI, x86 adds adjacent products in 16 bits, so adjacent levels must not both be large.
    """
    max_magnitudes = np.abs(weight).max(axis=0)
    max_pair_sums = np.abs(weight[::2] + weight[1::2]).max(axis=0)
    scales = np.maximum(max_magnitudes / INT8_MAX, max_pair_sums / _MAX_PAIR_SUM)
    return np.round(weight / scales).astype(np.int8), scales


@cache
def _compute_rotation(size: int) -> FloatArray:
    """Return the DCT-IV matrix, which is orthogonal and dense.

    It is float64, so that weights round to the same 8 bits however a machine orders its sums.
    """
    half_indices = np.arange(size) + 0.5
    cosines = np.cos(np.pi / size * np.outer(half_indices, half_indices))
    return np.asarray(cosines * np.sqrt(2 / size), np.float64)
