"""Holding a data set's vectors within a memory budget, with the remainder in a temporary file."""

import io
import math
import os
import tempfile
import threading
import weakref
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memorability.features.extractor import Features, Vectors
from memorability.storage.paths import get_cache_directory

MEMORY_BUDGET_BYTES = 2**27  # holds the frames or five captions of about 10,000 videos

type StoredVectors = Vectors | _FileRegion


class VectorStore:
    """Keeps arrays in memory up to `MEMORY_BUDGET_BYTES`, and writes later ones to a file.

    The file is deleted when nothing refers to the store or to its arrays, or the process ends.
    """

    def __init__(self) -> None:
        self._total_bytes = 0
        self._lock = threading.Lock()

    def add_vectors(self, vectors: Vectors) -> StoredVectors:
        self._total_bytes += vectors.nbytes
        if self._total_bytes <= MEMORY_BUDGET_BYTES:
            return vectors
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(vectors.tobytes())
        return _FileRegion(self, offset, vectors.shape, vectors.dtype)

    def read_vectors(self, region: _FileRegion) -> Vectors:
        buffer = bytearray(math.prod(region.shape) * region.dtype.itemsize)
        with self._lock:
            self._file.seek(region.offset)
            self._file.readinto(buffer)
        return np.ndarray(region.shape, region.dtype, buffer)

    @cached_property
    def _file(self) -> io.BufferedRandom:
        # The system's temporary directory may be in memory.
        file = tempfile.TemporaryFile(dir=get_cache_directory())  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True, slots=True)
class _FileRegion:
    store: VectorStore
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype


class StoredFeatures(Mapping[str, Vectors]):
    """One item's features. Those that are in a store's file are read on each access."""

    __slots__ = ("_vectors_by_name",)

    def __init__(self, vectors_by_name: Mapping[str, StoredVectors]) -> None:
        self._vectors_by_name = vectors_by_name

    def __getitem__(self, name: str) -> Vectors:
        vectors = self._vectors_by_name[name]
        return vectors.store.read_vectors(vectors) if isinstance(vectors, _FileRegion) else vectors

    def __iter__(self) -> Iterator[str]:
        return iter(self._vectors_by_name)

    def __len__(self) -> int:
        return len(self._vectors_by_name)


class FeatureSubset(Mapping[str, Vectors]):
    """A view of `features` that has only `names`. Creating it reads no vectors."""

    __slots__ = ("_features", "_names")

    def __init__(self, features: Features, names: Collection[str]) -> None:
        self._features = features
        self._names = names

    def __getitem__(self, name: str) -> Vectors:
        if name not in self._names:
            raise KeyError(name)
        return self._features[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
