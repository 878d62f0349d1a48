"""Converting a trained network to ONNX nodes, in milliseconds where tracing takes seconds."""

import numpy as np
from torch import Tensor, nn

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import GraphBuilder
from memorability.training.networks import (
    ATTENTION_HEAD_COUNT,
    MAX_Z_SCORE,
    PooledConvolution,
    PooledLstm,
    PooledTransformer,
    Standardisation,
)


def export_module(module: nn.Module, graph: GraphBuilder, node: str) -> str:
    """Add the nodes that apply `module` to `node` in evaluation mode, and return the last."""
    match module:
        case nn.Sequential():
            for layer in module:
                node = export_module(layer, graph, node)
            return node
        case nn.Dropout():
            return node
        case nn.ReLU():
            return graph.add_node("Relu", node)
        case nn.Linear():
            return graph.add_affine(node, _to_array(module.weight).T, _to_array(module.bias))
        case nn.LayerNorm():
            return graph.add_node(
                "LayerNormalization", node, _to_array(module.weight), _to_array(module.bias)
            )
        case Standardisation():
            node = graph.add_node("Sub", node, _to_array(module.mean))
            node = graph.add_node("Div", node, _to_array(module.sd))
            return graph.add_node("Clip", node, -MAX_Z_SCORE, MAX_Z_SCORE)
        case PooledConvolution():
            return _export_convolution(module.convolution, graph, node)
        case PooledLstm():
            return _export_lstm(module.lstm, graph, node)
        case PooledTransformer():
            return _export_transformer(module, graph, node)
    raise TypeError(f"Cannot export {type(module).__name__} to ONNX.")


def _to_array(tensor: Tensor | None) -> Vectors:
    assert tensor is not None
    return tensor.detach().numpy()


def _export_convolution(convolution: nn.Conv1d, graph: GraphBuilder, node: str) -> str:
    node = graph.add_node("Transpose", node, perm=[0, 2, 1])
    node = graph.add_node(
        "Conv", node, _to_array(convolution.weight), _to_array(convolution.bias), pads=[1, 1]
    )
    node = graph.add_node("MaxPool", node, kernel_shape=[2], strides=[2], ceil_mode=1)
    return graph.add_node("Transpose", node, perm=[0, 2, 1])


def _export_lstm(lstm: nn.LSTM, graph: GraphBuilder, node: str) -> str:
    input_biases = _convert_lstm_parameter(lstm, "bias_ih_l0")
    hidden_biases = _convert_lstm_parameter(lstm, "bias_hh_l0")

    node = graph.add_node("Transpose", node, perm=[1, 0, 2])  # to (step, batch, feature)
    node = graph.add_node(
        "LSTM",
        node,
        _convert_lstm_parameter(lstm, "weight_ih_l0"),
        _convert_lstm_parameter(lstm, "weight_hh_l0"),
        np.hstack([input_biases, hidden_biases]),
        hidden_size=lstm.hidden_size,
        direction="bidirectional" if lstm.bidirectional else "forward",
    )
    node = graph.add_node("ReduceMax", node, [0], keepdims=0)
    node = graph.add_node("Transpose", node, perm=[1, 0, 2])  # to (batch, direction, unit)
    return graph.add_node("Flatten", node)


def _convert_lstm_parameter(lstm: nn.LSTM, name: str) -> Vectors:
    """Stack the parameter's directions, with the gates in ONNX's order instead of torch's."""
    names = [name, f"{name}_reverse"] if lstm.bidirectional else [name]
    directions = []
    for direction_name in names:
        parameter = _to_array(getattr(lstm, direction_name))
        input_gate, forget_gate, cell_gate, output_gate = np.split(parameter, 4)
        directions.append(np.concatenate([input_gate, output_gate, forget_gate, cell_gate]))
    return np.stack(directions)


def _export_transformer(transformer: PooledTransformer, graph: GraphBuilder, node: str) -> str:
    encoder = transformer.encoder
    node = graph.add_node("Mul", node, _to_array(transformer.position_gains))
    node = graph.add_node("Add", node, _to_array(transformer.position_offsets))

    attention = encoder.self_attn
    queries_keys_values = graph.add_affine(
        node, _to_array(attention.in_proj_weight).T, _to_array(attention.in_proj_bias)
    )
    attention_output = graph.add_self_attention(queries_keys_values, ATTENTION_HEAD_COUNT)
    attention_output = export_module(attention.out_proj, graph, attention_output)
    node = graph.add_node("Add", node, attention_output)
    node = export_module(encoder.norm1, graph, node)

    feedforward = nn.Sequential(encoder.linear1, nn.ReLU(), encoder.linear2)
    feedforward_output = export_module(feedforward, graph, node)
    node = graph.add_node("Add", node, feedforward_output)
    node = export_module(encoder.norm2, graph, node)
    return graph.add_node("ReduceMean", node, [1], keepdims=0)
