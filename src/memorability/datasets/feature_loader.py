"""Loading a data set's features, and handling the rows that lack an input for them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from memorability.config import Config
from memorability.datasets.cached_extraction import extract_with_cache
from memorability.datasets.dataset import Dataset, Record
from memorability.datasets.precomputed_features import (
    PRECOMPUTED_PREFIX,
    is_precomputed,
    read_precomputed_feature,
)
from memorability.datasets.vector_store import StoredFeatures, StoredVectors, VectorStore
from memorability.errors import DataError, Message, Parameter
from memorability.features.extractor import Features, get_extractor
from memorability.progress import format_count, logger
from memorability.tables.table import raise_validation_errors

InputSelection = Literal["video", "captions", "both"]


@dataclass(frozen=True)
class FeatureLoader:
    """Loads each row's features from its feature files, the cache or the extractors.

    Attributes:
        config: Where the extractors run.
        skip_missing: Skip the rows whose input is missing or unreadable, with a warning,
            instead of raising `DataError`.
    """

    config: Config = field(default_factory=Config)
    skip_missing: bool = False

    def load(self, data: Dataset, names: Collection[str]) -> tuple[Dataset, list[Features]]:
        """Return the rows that have all the features in `names`, and each row's features."""
        # Missing inputs are reported before any extraction starts.
        data = data.take(self._select_usable_rows(data, _find_missing_inputs(data, names)))
        row_features: list[dict[str, StoredVectors]] = [{} for _ in data.records]
        store = VectorStore()

        for name in filter(is_precomputed, names):
            item_vectors = read_precomputed_feature(data.records, name)
            for features, vectors in zip(row_features, item_vectors, strict=True):
                features[name] = vectors

        errors: dict[int, str] = {}
        for modality in ("video", "captions"):
            extractor_names = [
                name
                for name in names
                if not is_precomputed(name) and get_modality(name) == modality
            ]
            if not extractor_names:
                continue
            extracted = extract_with_cache(data.records, extractor_names, self.config, store)
            for features, new_features in zip(row_features, extracted.features, strict=True):
                features |= new_features
            errors |= extracted.errors

        usable_rows = self._select_usable_rows(data, errors)
        stored_features: list[Features] = [StoredFeatures(row_features[row]) for row in usable_rows]
        return data.take(usable_rows), stored_features

    def _select_usable_rows(self, data: Dataset, errors: Mapping[int, str]) -> list[int]:
        """Return the rows without an error, if the others may be skipped and some remain."""
        messages = [
            f"{data.records[row].location}: {error.rstrip('.')}."
            for row, error in sorted(errors.items())
        ]
        if messages:
            failed_rows = format_count(len(messages), "row")
            if not self.skip_missing or len(messages) == len(data):
                heading = t"{failed_rows} cannot be used (see {Parameter('skip_missing')}):"
                raise_validation_errors([heading, *messages])
            logger.warning("Left out %s for lack of input. The first: %s", failed_rows, messages[0])
        return [row for row in range(len(data)) if row not in errors]


def get_modality(name: str) -> str:
    """Return the input of the feature `name`: "video" or "captions"."""
    return "video" if is_precomputed(name) else get_extractor(name).modality


def get_modalities(feature_names: Iterable[str]) -> set[str]:
    return {get_modality(name) for name in feature_names}


def describe_missing_input(record: Record, name: str) -> str | None:
    """Return the input that `record` lacks for the feature `name`, as a phrase, or None."""
    if is_precomputed(name):
        directory_name = name.removeprefix(PRECOMPUTED_PREFIX)
        has_files = directory_name.casefold() in record.feature_files
        return None if has_files else f"no {directory_name} feature file"
    if get_modality(name) == "captions":
        return None if record.captions else "no caption"
    if record.path is None:
        return f"no video or image for {record.id}"
    return None if record.path.is_file() else f"{record.path} is missing"


def _find_missing_inputs(data: Dataset, feature_names: Iterable[str]) -> dict[int, str]:
    """Return an error for each row that lacks an input. Raise if every row lacks the same one."""
    # The extractors of one modality have the same input, so one of them is checked.
    feature_by_input = {
        name if is_precomputed(name) else get_modality(name): name for name in feature_names
    }
    errors: dict[int, str] = {}
    for input_name, feature_name in feature_by_input.items():
        input_errors = {}
        for row, record in enumerate(data.records):
            if error := describe_missing_input(record, feature_name):
                input_errors[row] = error

        if input_errors and len(input_errors) == len(data):
            location = data.records[0].location
            remedy = _suggest_remedy(input_name)
            raise DataError(t"{location}: {input_errors[0]}, as in every row. {remedy}")
        errors |= input_errors
    return errors


def _suggest_remedy(input_name: str) -> Message:
    if input_name == "video":
        captions_only = Parameter("inputs", "captions")
        return t"Pass the media directory as {Parameter('media')}, or use {captions_only}."
    if input_name == "captions":
        video_only = Parameter("inputs", "video")
        return t"Pass a table of captions as {Parameter('captions')}, or use {video_only}."
    return "Put the feature directory beside the table, or use another recipe."
