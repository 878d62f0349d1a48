"""Running a model's graphs, for scoring, evaluation and cross-validation alike."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np

from memorability.features.extractor import Features
from memorability.inference.runtime import Runtime
from memorability.model.interval import (
    INTERVAL_WIDTH_IN_SD,
    SCORE_RANGE,
    Scores,
    compute_interval_bounds,
)
from memorability.model.manifest import Head, LinearFunction, Manifest, Member, Target
from memorability.model.pooling import pool_features

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# The columns of a graph's output. Only some members have the decay.
SCORE_OUTPUT_INDEX = 0
_DECAY_OUTPUT_INDEX = 1

_BATCH_SIZE = 256


class GraphRunner:
    """Runs the graphs among a model's `files`, loading each on first use."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._sessions: dict[str, InferenceSession] = {}
        self._vocabularies: dict[str, dict[str, int]] = {}

    def run_graph(self, file_name: str, *operands: np.ndarray) -> Scores:
        """Run one graph on `operands`, in the order of its inputs, and return its first output."""
        if file_name not in self._sessions:
            self._sessions[file_name] = Runtime().create_session(self._files[file_name])
        session = self._sessions[file_name]

        input_names = [graph_input.name for graph_input in session.get_inputs()]
        outputs = session.run(None, dict(zip(input_names, operands, strict=True)))
        return np.asarray(outputs[0], float)

    def predict_member(self, member: Member, items: Sequence[Features]) -> Scores:
        """Return one row of the member's outputs for each item."""
        batches = batched(items, _BATCH_SIZE, strict=False)
        return np.concatenate([self._predict_batch(member, batch) for batch in batches])

    def _predict_batch(self, member: Member, items: Sequence[Features]) -> Scores:
        operands = []
        for member_input in member.inputs:
            vocabulary = self._load_vocabulary(member_input.vocabulary)
            operands.append(pool_features(items, member_input, vocabulary))
        outputs = self.run_graph(member.file, *operands)

        first_input = member.inputs[0]
        if first_input.pooling != "each":
            return outputs
        # The graph gave one row per frame, so average the rows of each item.
        end_indices = np.cumsum([len(item[first_input.feature]) for item in items])
        return np.array([rows.mean(axis=0) for rows in np.split(outputs, end_indices[:-1])])

    def _load_vocabulary(self, file_name: str | None) -> dict[str, int]:
        """Return the index of each term."""
        if not file_name:
            return {}
        if file_name not in self._vocabularies:
            terms = json.loads(self._files[file_name])
            self._vocabularies[file_name] = {term: index for index, term in enumerate(terms)}
        return self._vocabularies[file_name]


@dataclass(frozen=True)
class Predictions:
    """One target's predictions for several items. It is falsy if no item has a score.

    Attributes:
        scores: NaN for an item that lacks the required features.
        low: The lower bounds of the 80% intervals.
        high: The upper bounds.
        decays: The change in score per unit of lag. NaN where no member predicts it.
        members: The scores of each member, by name.
    """

    scores: Scores
    low: Scores
    high: Scores
    decays: Scores
    members: dict[str, Scores] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(np.isfinite(self.scores).any())

    def compute_mean(self, weights: Sequence[float], sampling_sd: float = 0) -> Predictions:
        """Return the weighted mean as one prediction, with an interval widened by `sampling_sd`."""
        stacked = np.array([self.scores, self.low, self.high, self.decays])
        score, low, high, decay = np.average(stacked, axis=1, weights=weights, keepdims=True)

        sampling_margin = INTERVAL_WIDTH_IN_SD / 2 * sampling_sd
        lower_margin, upper_margin = np.hypot([score - low, high - score], sampling_margin)
        return Predictions(score, score - lower_margin, score + upper_margin, decay)

    def get_decays(self, manifest: Manifest) -> Scores:
        """Return the predicted decays, or else those implied by the scores, or else NaN."""
        implied_decays = np.minimum(manifest.decay(self.scores), 0) if manifest.decay else np.nan
        return np.where(np.isnan(self.decays), implied_decays, self.decays)

    def derive_long_term(self, manifest: Manifest) -> Predictions:
        """Convert short-term to long-term scores, capped at the scores at the longest lag."""
        upper_limits = self.scores
        if lags := manifest.lags:
            changes = lags.compute_score_change(self.get_decays(manifest), lags.high)
            upper_limits = self.scores + np.fmin(changes, 0)

        link = manifest.long_term_link
        scores = np.minimum(link(self.scores), upper_limits).clip(*SCORE_RANGE)
        low, high = compute_interval_bounds(scores, link.interval)
        return Predictions(scores, low, high, decays=np.full_like(scores, np.nan))


def predict_target(
    manifest: Manifest, runner: GraphRunner, items: Sequence[Features], target: Target
) -> Predictions:
    """Predict `target` for each item, with the first head whose features the item has."""
    scores, low, high, decays = np.full((4, len(items)), np.nan)
    member_scores: dict[str, Scores] = defaultdict(lambda: np.full(len(items), np.nan))

    for head, indices in _assign_items_to_heads(manifest, items, target):
        head_items = [items[index] for index in indices]
        head_inputs = []
        for member_index in head.members:
            member = manifest.members[member_index]
            outputs = runner.predict_member(member, head_items)
            head_inputs.append(outputs[:, SCORE_OUTPUT_INDEX])
            if member.target == target:
                member_scores[member.name][indices] = outputs[:, SCORE_OUTPUT_INDEX]
            if outputs.shape[1] > _DECAY_OUTPUT_INDEX:
                decays[indices] = outputs[:, _DECAY_OUTPUT_INDEX]

        head_outputs = runner.run_graph(head.file, np.stack(head_inputs, axis=1, dtype=np.float32))
        scores[indices] = head_outputs[:, SCORE_OUTPUT_INDEX].clip(*SCORE_RANGE)
        low[indices], high[indices] = compute_interval_bounds(scores[indices], head.interval)

    predictions = Predictions(scores, low, high, decays, dict(member_scores))
    if isinstance(manifest.scale, LinearFunction) and target == manifest.primary_target:
        return _rescale_predictions(predictions, manifest.scale)
    return predictions


def _assign_items_to_heads(
    manifest: Manifest, items: Sequence[Features], target: Target
) -> list[tuple[Head, list[int]]]:
    """Return each head that is used, with the indices of its items."""
    assignments = []
    unassigned_indices = set(range(len(items)))
    for head in manifest.heads:
        if head.target != target:
            continue
        required_names = manifest.get_head_features(head)
        indices = [index for index in unassigned_indices if required_names.issubset(items[index])]
        if indices:
            assignments.append((head, sorted(indices)))
            unassigned_indices.difference_update(indices)
    return assignments


def _rescale_predictions(predictions: Predictions, scale: LinearFunction) -> Predictions:
    return Predictions(
        scores=scale(predictions.scores),
        low=scale(predictions.low),
        high=scale(predictions.high),
        decays=predictions.decays,
        members={name: scale(scores) for name, scores in predictions.members.items()},
    )
