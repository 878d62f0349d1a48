"""Selecting the features from which a model scores a data set."""

from memorability.datasets.dataset import Dataset
from memorability.datasets.feature_loader import InputSelection, get_modalities, get_modality
from memorability.datasets.precomputed_features import is_precomputed
from memorability.errors import UsageError
from memorability.model.model import Model
from memorability.progress import logger
from memorability.training.resolve_recipe import is_feature_missing


def select_model_features(
    model: Model, dataset: Dataset, inputs: InputSelection | None
) -> list[str]:
    """Return the features of the model's first head that suits `inputs` and the data set."""
    candidates = [model.manifest.get_head_features(head) for head in model.manifest.heads]
    if inputs not in (None, "both"):
        candidates = [names for names in candidates if get_modalities(names) == {inputs}]
    if not candidates:
        raise UsageError(f"Model {model.label} cannot score from {inputs} alone.")

    missing_names = {
        name
        for name in set().union(*candidates)
        if _is_optional(name, inputs) and is_feature_missing(dataset, name)
    }
    preferred_names = candidates[0]
    selected_names = next(
        (names for names in candidates if names.isdisjoint(missing_names)), preferred_names
    )

    if omitted_names := preferred_names - selected_names:
        omitted_inputs = " or ".join(sorted(set(map(_describe_input, omitted_names))))
        logger.warning(
            "%s has no %s, so %s uses its other inputs.", dataset.name, omitted_inputs, model.label
        )
    return sorted(selected_names)


def _is_optional(feature_name: str, inputs: InputSelection | None) -> bool:
    """Return whether another head may be used if the data set lacks this feature."""
    if is_precomputed(feature_name):
        return True
    return inputs is None and get_modality(feature_name) == "captions"


def _describe_input(feature_name: str) -> str:
    if is_precomputed(feature_name):
        return feature_name
    return get_modality(feature_name)
