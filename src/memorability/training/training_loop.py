"""Fitting a neural member by gradient descent, with early stopping on the validation rows."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from memorability.features.extractor import Vectors
from memorability.inference.graph_builder import GraphBuilder
from memorability.tables.column_names import SCORE
from memorability.training.examples import Examples
from memorability.training.fitted_graph import FittedGraph, add_member_inputs
from memorability.training.labels import Labels
from memorability.training.losses import DECAY_UNIT, compute_objective
from memorability.training.member_specs import NetworkSpec
from memorability.training.network_export import export_module
from memorability.training.networks import build_network

# An epoch on a small training set repeats its rows, or it would have too few optimiser steps.
_SMALL_SET_ROW_COUNT = 500
_SMALL_SET_MIN_STEP_COUNT = 6

_OUTPUT_WEIGHT_SCALE = 0.1  # at initialisation
_LOGIT_EPSILON = 1e-3


def fit_network_member(
    spec: NetworkSpec, blocks: Sequence[Vectors], examples: Examples
) -> FittedGraph:
    """Fit the member to `blocks`, which hold the pooled features of each of its inputs.

    Only the validation rows get a prediction. Torch's global random state is left unchanged.
    """
    if spec.predicts_decay and examples.column != SCORE:  # only short-term trials have lags
        spec = replace(spec, loss="bernoulli")
    features = np.concatenate(blocks, axis=-1)
    labels = Labels.from_examples(examples, with_lag_bins=spec.predicts_decay)
    train_indices = torch.tensor(np.flatnonzero(~examples.is_validation))
    validation_indices = torch.tensor(np.flatnonzero(examples.is_validation))

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(examples.seed)
        output_count = 2 if spec.predicts_decay else 1
        network = build_network(spec, features[~examples.is_validation], output_count)
        _initialise_output_layer(network[-1], labels.scores[train_indices])

        # The first layer has no parameters, so it is applied once instead of in every step.
        standardised_features = network[0](torch.from_numpy(features))
        trainer = _Trainer(spec, network[1:], standardised_features, labels)
        trainer.train_with_early_stopping(train_indices, validation_indices)

        scores = trainer.compute_outputs(validation_indices)[:, 0].sigmoid().numpy()
        for _ in range(examples.final_epoch_count):
            trainer.train_epoch(validation_indices)

    predictions = np.full(len(features), np.nan)
    predictions[examples.is_validation] = scores**0.5 if examples.is_squared else scores
    graph = _build_graph(
        network, blocks, is_squared=examples.is_squared, predicts_decay=spec.predicts_decay
    )
    return FittedGraph(graph, predictions)


class _Trainer:
    """Updates a network in place with AdamW. Its methods take row indices into `features`."""

    def __init__(
        self, spec: NetworkSpec, network: nn.Module, features: Tensor, labels: Labels
    ) -> None:
        self._spec = spec
        self._network = network
        self._features = features
        self._labels = labels
        self._optimiser = torch.optim.AdamW(
            network.parameters(), lr=spec.learning_rate, weight_decay=spec.weight_decay, fused=True
        )

    def train_with_early_stopping(self, train_indices: Tensor, validation_indices: Tensor) -> None:
        """Train until the validation loss stops falling, and restore the best weights."""
        is_small_set = len(train_indices) < _SMALL_SET_ROW_COUNT
        min_step_count = _SMALL_SET_MIN_STEP_COUNT if is_small_set else 1
        validation_labels = self._labels.select_rows(validation_indices)

        best_loss = math.inf
        best_epoch = 0
        best_state = copy.deepcopy(self._network.state_dict())
        for epoch in range(self._spec.epochs):
            self.train_epoch(train_indices, min_step_count)
            outputs = self.compute_outputs(validation_indices)
            loss = float(compute_objective(self._spec, outputs, validation_labels))
            if loss < best_loss:
                best_loss = loss
                best_epoch = epoch
                best_state = copy.deepcopy(self._network.state_dict())
            elif epoch - best_epoch >= self._spec.patience:
                break
        self._network.load_state_dict(best_state)

    def train_epoch(self, row_indices: Tensor, min_step_count: int = 1) -> None:
        """Make as many shuffled passes over the rows as `min_step_count` steps need."""
        self._network.train()
        steps_per_pass = math.ceil(len(row_indices) / self._spec.batch_size)
        for _ in range(math.ceil(min_step_count / steps_per_pass)):
            shuffled_indices = row_indices[torch.randperm(len(row_indices))]
            for batch_indices in shuffled_indices.split(self._spec.batch_size):
                self._optimiser.zero_grad()
                outputs = self._network(self._features[batch_indices])
                labels = self._labels.select_rows(batch_indices)
                compute_objective(self._spec, outputs, labels).backward()
                self._optimiser.step()

    @torch.no_grad()
    def compute_outputs(self, row_indices: Tensor) -> Tensor:
        self._network.eval()
        outputs: Tensor = self._network(self._features[row_indices])
        return outputs


@torch.no_grad()
def _initialise_output_layer(layer: nn.Module, train_scores: Tensor) -> None:
    """Make the initial predictions close to the mean score."""
    assert isinstance(layer, nn.Linear)
    layer.weight.mul_(_OUTPUT_WEIGHT_SCALE)
    layer.bias.zero_()
    layer.bias[0] = train_scores.mean().logit(_LOGIT_EPSILON)


def _build_graph(
    network: nn.Module, blocks: Sequence[Vectors], *, is_squared: bool, predicts_decay: bool
) -> bytes:
    """Export the network. The graph outputs the score and, if it is predicted, the decay."""
    graph = GraphBuilder()
    features = graph.add_node("Concat", *add_member_inputs(graph, blocks), axis=-1)
    outputs = export_module(network, graph, features)

    logit = graph.add_node("Gather", outputs, [0], axis=1)
    score = graph.add_node("Sigmoid", logit)
    if is_squared:
        score = graph.add_node("Sqrt", score)
    if not predicts_decay:
        return graph.serialize(score)

    decay = graph.add_node("Gather", outputs, [1], axis=1)
    decay = graph.add_node("Mul", decay, DECAY_UNIT)
    return graph.serialize(graph.add_node("Concat", score, decay, axis=1))
