"""Reading the feature files that come with a published data set."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from memorability.datasets.dataset import Record
from memorability.errors import DataError
from memorability.features.extractor import Vectors

PRECOMPUTED_PREFIX = "file:"  # in a recipe, as in "file:C3D"
PICKLE_SUFFIXES = (".p", ".pkl", ".pickle")

# Files of bin:value pairs omit zeros, so their dimension cannot be read from them.
_SPARSE_DIMENSIONS = {"hmp": 6076, "inceptionv3": 1001, "colorhistogram": 256}


def is_precomputed(feature_name: str) -> bool:
    return feature_name.startswith(PRECOMPUTED_PREFIX)


def read_precomputed_feature(records: Iterable[Record], feature_name: str) -> list[Vectors]:
    """Return each record's vectors for a feature such as "file:C3D". Dimensions must agree."""
    key = feature_name.removeprefix(PRECOMPUTED_PREFIX).casefold()
    item_vectors: list[Vectors] = []
    for record in records:
        paths = record.feature_files[key]
        vectors = _read_item_vectors(paths, _SPARSE_DIMENSIONS.get(key))
        dimension = vectors.shape[1]
        if not item_vectors:
            first_path = paths[0]
            expected_dimension = dimension
        elif dimension != expected_dimension:
            raise DataError(
                f"{paths[0]} has {dimension} values, but {first_path} has {expected_dimension}."
            )
        item_vectors.append(vectors)
    return item_vectors


def _read_item_vectors(paths: list[Path], sparse_dimension: int | None) -> Vectors:
    """Return a row for each text file, and for each row of each array file."""
    arrays = [_read_feature_file(path, sparse_dimension) for path in paths]
    if len({array.shape[1] for array in arrays}) > 1:
        raise DataError(f"{paths[0]} and the item's other frames differ in length.")
    return np.concatenate(arrays)


def _read_feature_file(path: Path, sparse_dimension: int | None) -> np.ndarray:
    suffix = path.suffix.lower()
    if suffix in PICKLE_SUFFIXES:
        raise DataError(f"{path} is a pickle, which could run code. Save it as .npy or text.")

    try:
        if suffix == ".npy":
            array = np.atleast_2d(np.load(path, allow_pickle=False)).astype(np.float32)
        else:
            array = _parse_vector(path.read_text("utf-8-sig"), sparse_dimension)
    except (ValueError, IndexError, EOFError) as error:
        raise DataError(f"{path} is not a file of numbers: {error}.") from None

    if not array.size or not np.isfinite(array).all():
        raise DataError(f"{path} is empty, or holds values that are not finite.")
    return np.asarray(array.reshape(-1, array.shape[-1]))


def _parse_vector(text: str, sparse_dimension: int | None) -> np.ndarray:
    """Parse numbers, or lines of bin:value pairs, into an array with one row."""
    if ":" not in text:
        return np.array([re.findall(r"[^\s,;]+", text)], np.float32)
    if sparse_dimension is None:
        raise ValueError(f"bin:value pairs are known only for {', '.join(_SPARSE_DIMENSIONS)}")

    lines = text.strip().splitlines()
    histograms = np.zeros((len(lines), sparse_dimension), np.float32)
    for histogram, line in zip(histograms, lines, strict=True):
        for bin_index, value in re.findall(r"(\d+):([^\s,]+)", line):
            histogram[int(bin_index)] = float(value)
    return histograms.reshape(1, -1)
