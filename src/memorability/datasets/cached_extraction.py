"""Running extractors on a data set's records, with the results cached by content."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memorability.config import Config
from memorability.datasets.dataset import Record
from memorability.datasets.vector_store import StoredVectors, VectorStore
from memorability.errors import BLANK_MESSAGE, Failure
from memorability.execution.failures import classify_error
from memorability.execution.runner import Runner
from memorability.features.extract import extract_item_features
from memorability.features.extractor import Features, get_extractor
from memorability.features.feature_cache import FeatureCache, compute_text_hash
from memorability.inference.runtime import Runtime
from memorability.progress import logger, track_progress
from memorability.storage.paths import compute_file_hash


class ExtractionRequest(NamedTuple):
    path: Path | None
    captions: tuple[str, ...]
    extractor_names: tuple[str, ...]


class ExtractionResponse(NamedTuple):
    features: Features | None  # None if the extraction failed
    message: str  # the error, or a warning about damaged media, or ""


class ExtractedFeatures(NamedTuple):
    features: list[dict[str, StoredVectors]]  # for each record; incomplete in the rows of `errors`
    errors: dict[int, str]  # by row index


@dataclass(frozen=True)
class ExtractionTask:
    """The `Runner` task that extracts one item's features."""

    extractor_names: tuple[str, ...]
    config: Config

    def prepare(self, thread_count: int) -> None:
        for name in self.extractor_names:
            get_extractor(name).load(Runtime.from_config(self.config, thread_count))

    def run(self, item: ExtractionRequest, thread_count: int) -> ExtractionResponse:
        try:
            runtime = Runtime.from_config(self.config, thread_count)
            result = extract_item_features(item.path, item.captions, item.extractor_names, runtime)
        except Exception as error:
            return self.create_error_result(item, classify_error(error))
        if result.is_blank:
            return ExtractionResponse(features=None, message=BLANK_MESSAGE)
        return ExtractionResponse(result.features, " ".join(result.damage_messages))

    def create_error_result(self, item: ExtractionRequest, failure: Failure) -> ExtractionResponse:
        return ExtractionResponse(features=None, message=failure.message)


def compute_media_hash(record: Record) -> str:
    """Return the hash of the record's media file, or "" if it has none."""
    return compute_file_hash(record.path) if record.path and record.path.is_file() else ""


def extract_with_cache(
    records: Sequence[Record], extractor_names: Sequence[str], config: Config, store: VectorStore
) -> ExtractedFeatures:
    """Run extractors of one modality. Records with the same content are extracted once."""
    reads_media = get_extractor(extractor_names[0]).modality == "video"
    content_hashes = [
        compute_media_hash(record) if reads_media else compute_text_hash(record.captions)
        for record in records
    ]
    features_by_hash: dict[str, dict[str, StoredVectors]] = {}
    errors_by_hash = {}

    with closing(FeatureCache()) as cache:
        requests = {}
        for record, content_hash in zip(records, content_hashes, strict=True):
            if content_hash in features_by_hash:
                continue
            cached_features = _read_cached_features(cache, extractor_names, content_hash)
            features_by_hash[content_hash] = {
                name: store.add_vectors(vectors) for name, vectors in cached_features.items()
            }
            missing_names = tuple(name for name in extractor_names if name not in cached_features)
            if missing_names:
                path = record.path if reads_media else None
                requests[content_hash] = ExtractionRequest(path, record.captions, missing_names)

        progress_label = "Reading media" if reads_media else "Reading captions"
        responses = _run_requests(requests, config, progress_label)
        for response, content_hash in zip(responses, requests, strict=True):
            path = requests[content_hash].path
            if response.features is None:
                errors_by_hash[content_hash] = f"{path or 'caption'}: {response.message}"
                continue
            if response.message:
                logger.warning("%s: %s", path, response.message)
            for name, vectors in response.features.items():
                cache.write_vectors(name, content_hash, vectors)
                features_by_hash[content_hash][name] = store.add_vectors(vectors)

    return ExtractedFeatures(
        features=[features_by_hash[content_hash] for content_hash in content_hashes],
        errors={
            row: errors_by_hash[content_hash]
            for row, content_hash in enumerate(content_hashes)
            if content_hash in errors_by_hash
        },
    )


def _read_cached_features(
    cache: FeatureCache, extractor_names: Sequence[str], content_hash: str
) -> Features:
    features = {}
    for name in extractor_names:
        vectors = cache.read_vectors(name, content_hash)
        if vectors is not None:
            features[name] = vectors
    return features


def _run_requests(
    requests: Mapping[str, ExtractionRequest], config: Config, progress_label: str
) -> Iterator[ExtractionResponse]:
    """Yield the responses in order. Only the extractors that a request needs are loaded."""
    extractor_names = dict.fromkeys(
        chain.from_iterable(request.extractor_names for request in requests.values())
    )
    task = ExtractionTask(tuple(extractor_names), config)
    responses = Runner(config).map(task, requests.values())
    return track_progress(responses, progress_label, len(requests))
