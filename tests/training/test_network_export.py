"""Exporting networks to ONNX."""

import msgspec
import numpy as np
import pytest
import torch

from memorability.inference.graph_builder import GraphBuilder
from memorability.inference.runtime import Runtime
from memorability.training.member_specs import AnyMemberSpec
from memorability.training.network_export import export_module
from memorability.training.networks import build_network


@pytest.mark.parametrize("network_name", ["dense", "lstm", "bi-lstm", "cnn-lstm", "transformer"])
def test_exported_graph_matches_torch(network_name):
    shape = (6, 10) if network_name == "dense" else (6, 5, 10)
    features = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    keys = {"name": "member", "inputs": ["bert"], "network": network_name, "hidden": [14, 4]}
    network = build_network(msgspec.convert(keys, AnyMemberSpec), features, output_count=2).eval()
    expected_outputs = network(torch.tensor(features)).detach().numpy()

    graph = GraphBuilder()
    input_node = graph.add_input("features", "float32", "n", *shape[1:])
    output_node = export_module(network, graph, input_node)
    session = Runtime().create_session(graph.serialize(output_node))
    [outputs] = session.run(None, {input_node: features})

    assert outputs == pytest.approx(expected_outputs, abs=1e-5)
