"""Collecting a model's members, heads and files, and assembling its manifest."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from memorability.datasets.precomputed_features import is_precomputed
from memorability.features.extractor import get_extractor
from memorability.model.interval import ErrorQuantiles
from memorability.model.manifest import (
    TRECVID_LINK,
    Head,
    LinearFunction,
    Manifest,
    Member,
    Target,
    compute_sha256,
)
from memorability.model.model import Model
from memorability.model.score_fields import compute_percentiles
from memorability.tables.column_names import SCORE
from memorability.training.recipe import Recipe
from memorability.training.target_scaling import restore_original_units
from memorability.training.training_data import MIN_ROW_COUNT, TrainingData
from memorability.trials.statistics import FloatArray

_MAX_SLUG_LENGTH = 40


class FittedMember(NamedTuple):
    """A member that has been added to a `ModelParts`."""

    member_index: int
    held_out_predictions: FloatArray  # for each row of the training data; NaN if there is none


@dataclass
class ModelParts:
    """The contents of a model under construction. Their order affects the model's label."""

    members: list[Member] = field(default_factory=list)
    heads: list[Head] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)

    def format_member_stem(self, name: str) -> str:
        """Return the stem of the next member's file names."""
        slug = re.sub(r"[^A-Za-z0-9]+", "-", name)[:_MAX_SLUG_LENGTH]
        return f"member-{len(self.members)}-{slug}"

    def add_member(self, member: Member, graph: bytes) -> int:
        """Add a member and its graph, and return its index."""
        self.members.append(member)
        self.files[member.file] = graph
        return len(self.members) - 1

    def add_head(
        self,
        target: Target,
        member_indices: list[int],
        graph: bytes,
        error_quantiles: ErrorQuantiles,
    ) -> None:
        file_name = f"head-{len(self.heads)}.onnx"
        self.heads.append(Head(target, member_indices, file_name, error_quantiles))
        self.files[file_name] = graph

    def assemble_model(
        self, recipe: Recipe, data: TrainingData, fingerprints: Iterable[str]
    ) -> Model:
        """Return the model. `fingerprints` identify the items that it was trained on."""
        scaled_scores = data.dataset.column(data.primary_column)
        human_scores = restore_original_units(data, data.primary_target, scaled_scores)
        decay = _fit_decay(data)
        manifest = Manifest(
            name=recipe.name,
            recipe=json.loads(msgspec.json.encode(recipe)),
            extractors=self._get_extractor_versions(),
            targets=data.target_columns,
            members=self.members,
            heads=self.heads,
            lags=data.dataset.lags if decay else None,
            decay=decay,
            long_term_link=TRECVID_LINK,
            human_scores=compute_percentiles(human_scores),
            metrics=self.metrics,
            files={name: compute_sha256(content) for name, content in self.files.items()},
            training_items=sorted(set(fingerprints)),
            scale=data.scale,
        )
        return Model(manifest, self.files, recipe.name)

    def _get_extractor_versions(self) -> dict[str, str]:
        feature_names: set[str] = set()
        for member in self.members:
            feature_names.update(member_input.feature for member_input in member.inputs)
        return {
            name: get_extractor(name).version
            for name in sorted(feature_names)
            if not is_precomputed(name)
        }


def _fit_decay(data: TrainingData) -> LinearFunction | None:
    """Fit decay as a linear function of the score: memorable clips also decay more slowly."""
    if data.primary_target != "short_term" or data.primary_column != SCORE or data.scale:
        return None
    scores = data.dataset.column(SCORE)
    decays = data.dataset.column("decay")
    is_known = np.isfinite(scores + decays)
    if is_known.sum() < MIN_ROW_COUNT or not np.ptp(scores[is_known]):
        return None
    slope, intercept = np.polyfit(scores[is_known], decays[is_known], deg=1)
    return LinearFunction(intercept=float(intercept), slope=float(slope))
