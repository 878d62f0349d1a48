"""Fitting one ensemble member: its vocabulary, its pooled features and its graph."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from memorability.features.extractor import Features, Vectors
from memorability.model.manifest import Member, MemberInput, Target
from memorability.model.pooling import pool_features
from memorability.training.examples import Examples
from memorability.training.fitted_graph import FittedGraph
from memorability.training.member_specs import MemberSpec, NetworkSpec
from memorability.training.model_parts import FittedMember, ModelParts
from memorability.training.ridge_member import fit_ridge_member
from memorability.training.training_data import TrainingData
from memorability.training.vocabulary import select_common_terms, select_relevant_terms
from memorability.trials.statistics import FloatArray


class MemberFit(NamedTuple):
    """A fitted member, before it has an index and file names in a model."""

    spec: MemberSpec
    target: Target
    terms: list[str]  # the vocabulary of an input that is pooled as "counts"
    graph: bytes
    held_out_predictions: FloatArray  # for each row of the training data; NaN if there is none

    def add_to_parts(self, parts: ModelParts) -> FittedMember:
        stem = parts.format_member_stem(self.spec.name)
        inputs = self.spec.member_inputs
        if inputs[0].pooling == "counts":
            vocabulary_file = f"{stem}.json"
            inputs = [replace(inputs[0], vocabulary=vocabulary_file)]
            parts.files[vocabulary_file] = json.dumps(self.terms).encode()

        member = Member(self.spec.name, self.target, inputs, f"{stem}.onnx")
        return FittedMember(parts.add_member(member, self.graph), self.held_out_predictions)


def fit_member(spec: MemberSpec, examples: Examples, data: TrainingData) -> MemberFit:
    """Fit the member to `examples`, which are rows of `data`."""
    features = [data.features[index] for index in examples.row_indices]
    inputs = spec.member_inputs
    terms = _select_terms(spec, features, examples) if inputs[0].pooling == "counts" else []

    blocks = [_pool_input(member_input, features, terms) for member_input in inputs]
    fitted = _fit_graph(spec, blocks, examples)

    predictions = np.full(len(data.dataset), np.nan)
    predictions[examples.row_indices] = fitted.predictions
    if terms and spec.terms == "relevance":
        # The vocabulary depends on the training rows' scores, so those rows are not held out.
        predictions[examples.row_indices[~examples.is_validation]] = np.nan
    return MemberFit(spec, examples.target, terms, fitted.graph, predictions)


def _select_terms(spec: MemberSpec, features: Sequence[Features], examples: Examples) -> list[str]:
    [feature_name] = spec.feature_names
    documents = [row_features[feature_name] for row_features in features]
    if spec.terms == "relevance":
        return select_relevant_terms(documents, examples)
    return select_common_terms(documents)


def _pool_input(
    member_input: MemberInput, features: Sequence[Features], terms: Sequence[str]
) -> Vectors:
    if member_input.pooling == "each":  # there is one label for each item, not for each frame
        member_input = replace(member_input, pooling="mean")
    term_indices = {term: index for index, term in enumerate(terms)}
    return pool_features(features, member_input, term_indices)


def _fit_graph(spec: MemberSpec, blocks: list[Vectors], examples: Examples) -> FittedGraph:
    if not isinstance(spec, NetworkSpec):
        return fit_ridge_member(spec, blocks, examples)
    # Importing torch takes over a second.
    from memorability.training.training_loop import fit_network_member

    return fit_network_member(spec, blocks, examples)
