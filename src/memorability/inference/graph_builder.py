"""Building ONNX graphs one node at a time."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, external_data_helper, helper, numpy_helper

INT8_MAX = 127
MIN_QUANTISATION_SCALE = np.float32(1e-12)  # avoids a division by zero if all values are zero

_IR_VERSION = 10
_OPSET_VERSION = 20
_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPERATORS = (
    "FastGelu",
    "MultiHeadAttention",
    "DynamicQuantizeMatMul",
    "MatMulIntegerToFloat",
    "MatMulNBits",
)
_EXTERNAL_DATA_NAME = "weights.bin"
_ALIGNMENT_BYTES = 65536  # of external tensors, so that they can be memory-mapped

_QUANTISATION_BLOCK_SIZE = 128  # input channels that have one scale
_UINT8_ZERO_POINT = 128


class GraphBuilder:
    """Collects the inputs, nodes and constants of one graph.

    An operand is either the name of a value or an array, which becomes a constant. An empty name
    omits an optional input. Each `add_` method returns the name of its output.

    Args:
        external_data_file: If given, large constants are written to it instead of held in memory.
    """

    def __init__(self, external_data_file: BinaryIO | None = None) -> None:
        self._external_data_file = external_data_file
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add_input(self, name: str, dtype: str, *shape: int | str) -> str:
        """Declare a graph input. A string in `shape` names a dynamic dimension."""
        self._inputs.append(helper.make_tensor_value_info(name, _get_tensor_type(dtype), shape))
        return name

    def add_node(self, op_type: str, *operands: ArrayLike, **attributes: Any) -> str:
        """Add an ONNX operator with one output."""
        [output] = self._append_node(op_type, operands, attributes, output_count=1)
        return output

    def add_cast(self, value: ArrayLike, dtype: str) -> str:
        return self.add_node("Cast", value, to=_get_tensor_type(dtype))

    def add_affine(self, value: str, weight: ArrayLike, bias: ArrayLike) -> str:
        """Multiply by the matrix `weight`, and add `bias`."""
        product = self.add_node("MatMul", value, weight)
        return self.add_node("Add", product, bias)

    def add_block_quantised_affine(self, value: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """Add an affine layer with 8-bit weights.

        Each block of input channels has its own scale, so an outlier affects only its block.
        """
        input_width, output_width = weight.shape
        blocks = weight.T.reshape(output_width, -1, _QUANTISATION_BLOCK_SIZE)
        scales = np.abs(blocks).max(axis=2) / INT8_MAX + MIN_QUANTISATION_SCALE
        levels = np.round(blocks / scales[..., None]) + _UINT8_ZERO_POINT

        product = self.add_node(
            "MatMulNBits",
            value,
            levels.astype(np.uint8),
            scales,
            bits=8,
            accuracy_level=4,  # int8 activations
            K=input_width,
            N=output_width,
            block_size=_QUANTISATION_BLOCK_SIZE,
        )
        return self.add_node("Add", product, bias)

    def add_self_attention(self, packed_qkv: str, head_count: int, attention_bias: str = "") -> str:
        """Add self-attention over queries, keys and values concatenated on the last axis."""
        queries, keys, values = self._append_node(
            "Split", (packed_qkv,), {"axis": -1, "num_outputs": 3}, output_count=3
        )
        return self.add_node(
            "MultiHeadAttention",
            queries,
            keys,
            values,
            "",  # no projection bias
            "",  # no padding mask
            attention_bias,
            num_heads=head_count,
        )

    def serialize(self, *output_names: str) -> bytes:
        """Encode the graph as an ONNX model with the named float32 outputs."""
        outputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in output_names
        ]
        graph = helper.make_graph(self._nodes, "graph", self._inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET_VERSION), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _append_node(
        self,
        op_type: str,
        operands: tuple[ArrayLike, ...],
        attributes: dict[str, Any],
        *,
        output_count: int,
    ) -> list[str]:
        input_names = [
            operand if isinstance(operand, str) else self._add_constant(operand)
            for operand in operands
        ]
        output_names = [f"{op_type}_{len(self._nodes)}_{index}" for index in range(output_count)]
        domain = _CONTRIB_DOMAIN if op_type in _CONTRIB_OPERATORS else None
        node = helper.make_node(op_type, input_names, output_names, domain=domain, **attributes)
        self._nodes.append(node)
        return output_names

    def _add_constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)

        tensor = numpy_helper.from_array(array, f"constant_{len(self._constants)}")
        if self._external_data_file and array.nbytes > _ALIGNMENT_BYTES:
            tensor = _move_to_external_data(tensor, array.nbytes, self._external_data_file)
        self._constants.append(tensor)
        return str(tensor.name)


def write_graph(path: Path, build_graph: Callable[[GraphBuilder], bytes]) -> None:
    """Write a graph to `path`, and its large constants to an adjacent file that a session maps."""
    with path.with_name(_EXTERNAL_DATA_NAME).open("wb") as external_data_file:
        path.write_bytes(build_graph(GraphBuilder(external_data_file)))


def _get_tensor_type(dtype: str) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _move_to_external_data(tensor: TensorProto, byte_count: int, file: BinaryIO) -> TensorProto:
    """Append the data of `tensor` to `file`, and return a tensor that refers to it."""
    offset = math.ceil(file.tell() / _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES
    file.seek(offset)
    file.write(tensor.raw_data)

    external_data_helper.set_external_data(tensor, _EXTERNAL_DATA_NAME, offset, byte_count)
    tensor.ClearField("raw_data")
    # Clearing the field does not free its memory, but replacing the message with a copy does.
    reference: TensorProto = TensorProto.FromString(tensor.SerializeToString())
    return reference
