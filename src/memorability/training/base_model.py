"""Using an existing model during training: as a source of frozen members, or as a baseline."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from memorability.datasets.dataset import Dataset
from memorability.datasets.fingerprints import compute_fingerprints
from memorability.datasets.vector_store import FeatureSubset
from memorability.features.extractor import SIGLIP_SPACE, Features, find_extractor_in_space
from memorability.model.manifest import Head, Member, Target
from memorability.model.model import Model
from memorability.model.predict import SCORE_OUTPUT_INDEX, GraphRunner
from memorability.training.member_specs import AnyMemberSpec
from memorability.training.model_parts import FittedMember, ModelParts
from memorability.training.recipe import Recipe, load_recipe
from memorability.trials.statistics import FloatArray


@dataclass(frozen=True)
class BaseModelPredictor:
    """An existing model's predictions for the rows of a data set.

    Attributes:
        model: The existing model.
        is_seen: Whether `model` was trained on each row. Its prediction for such a row is not
            held out, and is replaced with NaN.
    """

    model: Model
    is_seen: NDArray[np.bool_]

    @classmethod
    def from_dataset(cls, model: Model, dataset: Dataset) -> BaseModelPredictor:
        return cls(model, flag_seen_rows(model, dataset))

    def find_head(self, target: Target, feature_names: Collection[str]) -> Head | None:
        """Return the first head for `target` that needs only `feature_names`.

        If the model lacks `target`, its primary target is used instead.
        """
        manifest = self.model.manifest
        if target not in manifest.targets:
            target = manifest.primary_target
        for head in manifest.heads:
            if head.target == target and manifest.get_head_features(head) <= set(feature_names):
                return head
        return None

    def predict_scores(
        self, features: Sequence[Features], feature_names: Collection[str]
    ) -> FloatArray:
        """Predict the model's primary target from only `feature_names`."""
        selected_features = select_features(features, feature_names)
        predictions = self.model.predict(selected_features, self.model.manifest.primary_target)
        return np.where(self.is_seen, np.nan, predictions.scores)

    def inherit_member(
        self,
        member_index: int,
        target: Target,
        features: Sequence[Features],
        parts: ModelParts,
    ) -> FittedMember:
        """Copy one of the model's members, with its files, into `parts` as a member of `target`."""
        manifest = self.model.manifest
        graphs = self.model.graphs
        member = manifest.members[member_index]
        stem = parts.format_member_stem("inherited")

        inputs = []
        for member_input in member.inputs:
            if member_input.vocabulary:
                vocabulary_file = f"{stem}.json"
                parts.files[vocabulary_file] = graphs[member_input.vocabulary]
                member_input = replace(member_input, vocabulary=vocabulary_file)
            inputs.append(member_input)
        inherited_member = Member(f"{manifest.name}/{member.name}", target, inputs, f"{stem}.onnx")
        new_index = parts.add_member(inherited_member, graphs[member.file])

        scores = GraphRunner(graphs).predict_member(member, features)[:, SCORE_OUTPUT_INDEX]
        return FittedMember(new_index, np.where(self.is_seen, np.nan, scores))


def select_features(features: Sequence[Features], names: Collection[str]) -> list[Features]:
    """Return each row's features, restricted to `names`."""
    return [FeatureSubset(row_features, names) for row_features in features]


def flag_seen_rows(model: Model, dataset: Dataset) -> NDArray[np.bool_]:
    """Return a mask of the rows that `model` was trained on, with or without their media."""
    training_fingerprints = set(model.manifest.training_items)
    is_seen = np.zeros(len(dataset), bool)
    for index, record in enumerate(dataset.records):
        fingerprints = compute_fingerprints(record, with_media=True)
        fingerprints |= compute_fingerprints(record, with_media=False)
        is_seen[index] = not training_fingerprints.isdisjoint(fingerprints)
    return is_seen


def create_adaptation_recipe(model: Model) -> Recipe:
    """Return the default recipe, with the SigLIP extractor and the modalities of `model`."""
    manifest = model.manifest
    recipe = load_recipe("default")
    frame_spec, caption_spec = recipe.members

    members: list[AnyMemberSpec] = []
    if manifest.list_extractors("video"):
        feature_name = find_extractor_in_space(manifest.extractors, SIGLIP_SPACE) or "siglip"
        frame_input = replace(frame_spec.member_inputs[0], feature=feature_name)
        members.append(replace(frame_spec, inputs=(frame_input,)))
    if manifest.list_extractors("captions"):
        members.append(caption_spec)

    return replace(
        recipe,
        name="adapted",
        description=f"{model.label}, adapted to new data.",
        members=tuple(members) or recipe.members,
    )
