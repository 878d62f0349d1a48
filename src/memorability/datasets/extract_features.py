"""The public call `extract_features`, which exports a data set's vectors for other tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np

from memorability.config import Config, Device
from memorability.datasets.dataset import Dataset
from memorability.datasets.feature_loader import FeatureLoader
from memorability.datasets.load_dataset import resolve_dataset
from memorability.features.extractor import Vectors
from memorability.storage.atomic import write_atomically
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.tables.formats import ARRAY_SUFFIXES, Format
from memorability.tables.read import TableSource
from memorability.tables.rows import Rows
from memorability.tables.write import write_rows


@dataclass(frozen=True, repr=False)
class FeatureTable:
    """An extractor's vectors for a data set.

    Attributes:
        data: The rows that have vectors.
        vectors: For each item, an array with a row for each of its frames or captions.
        means: One array, with the mean vector of each item.

    Example:
        >>> memorability.extract_features("scores.csv", "colour").save("colour.npz")
    """

    data: Dataset
    vectors: Sequence[Vectors]
    means: Vectors

    def __repr__(self) -> str:
        return f"FeatureTable({len(self.data)} rows)"

    def to_pandas(self) -> Any:
        """Return a DataFrame of each item's id and mean vector. It needs pandas installed."""
        return Rows(self._iter_rows(), self._get_column_types()).to_pandas()

    def save(self, path: StrPath | None, format: Format | None = None) -> None:
        """Write to `path`, or to standard output: .npz, .npy, or a table in `format`.

        An .npz also holds the vector of each frame or caption.
        """
        check_outputs([path], self.data.sources())
        if path is not None and Path(path).suffix.lower() in ARRAY_SUFFIXES:
            self._save_arrays(path)
        else:
            write_rows(self._iter_rows(), self._get_column_types(), format, path)

    def _save_arrays(self, path: StrPath) -> None:
        with write_atomically(path) as temporary_path, temporary_path.open("w+b") as file:
            if Path(path).suffix.lower() == ".npy":
                np.save(file, self.means)
            else:
                np.savez(
                    file,
                    ids=[record.id for record in self.data.records],
                    features=self.means,
                    counts=[len(item_vectors) for item_vectors in self.vectors],
                )
                _append_concatenation(file, "rows", self.vectors)

    def _get_column_types(self) -> dict[str, type]:
        if _is_text(self.means):
            return {"id": str, "terms": str}
        dimension = self.means.shape[1]
        return {"id": str} | {f"f{index}": float for index in range(dimension)}

    def _iter_rows(self) -> Iterator[dict[str, Any]]:
        column_names = list(self._get_column_types())
        for record, mean in zip(self.data.records, self.means, strict=True):
            cells = [record.id, *np.atleast_1d(mean).tolist()]
            yield dict(zip(column_names, cells, strict=True))


def extract_features(
    data: Dataset | TableSource,
    extractor: str,
    *,
    skip_missing: bool = False,
    jobs: int | None = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    client: Any = None,
) -> FeatureTable:
    """Get an extractor's vectors for each row of a data set. They are cached by content.

    Args:
        data: A `Dataset`, or a path or DataFrame that `load_dataset` opens.
        extractor: Such as "siglip", "resnet50" or "bert". docs/recipes.md lists them.
        skip_missing: Skip rows whose media or captions are missing, instead of raising an error.
        jobs: The number of cores to use. All by default.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        client: A Dask `Client` or a scheduler's address, to run on a cluster.

    Returns:
        The `FeatureTable`.

    Raises:
        DataError: A row lacks the extractor's input.
        UsageError: There is no such extractor.

    Example:
        >>> memorability.extract_features("scores.csv", "siglip").means.shape
        (60, 768)
    """
    config = Config(device=device, weights=weights, jobs=jobs, client=client)
    loader = FeatureLoader(config, skip_missing=skip_missing)
    dataset, row_features = loader.load(resolve_dataset(data), [extractor])

    vectors = [features[extractor] for features in row_features]
    return FeatureTable(dataset, vectors, _compute_means(vectors))


def _is_text(vectors: Vectors) -> bool:
    return vectors.dtype.kind == "U"


def _compute_means(vectors: Sequence[Vectors]) -> Vectors:
    """Average each item's vectors. If the extractor returns terms, join them instead."""
    if not vectors or _is_text(vectors[0]):
        return np.array(["|".join(terms) for terms in vectors])
    row_dtype = np.dtype((vectors[0].dtype, vectors[0].shape[1:]))
    means = (item_vectors.mean(axis=0) for item_vectors in vectors)
    return np.fromiter(means, row_dtype, len(vectors))


def _append_concatenation(file: BinaryIO, name: str, arrays: Sequence[Vectors]) -> None:
    """Add `np.concatenate(arrays)` to an .npz file, without creating that array."""
    dtype = np.result_type(*{array.dtype for array in arrays})  # terms differ in length
    header = {
        "descr": np.lib.format.dtype_to_descr(dtype),
        "fortran_order": False,
        "shape": (sum(map(len, arrays)), *arrays[0].shape[1:]),
    }
    with ZipFile(file, "a") as archive, archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
        np.lib.format.write_array_header_1_0(entry, header)
        for array in arrays:
            entry.write(array.astype(dtype).tobytes())
