"""Fetching and verifying pretrained weights, from a local directory or from the hub."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memorability.errors import ModelError
from memorability.features.download import HubFile, download_file, download_range, find_cached_file
from memorability.storage.paths import StrPath, compute_file_hash

TENSORS_NAME = "model.safetensors"

_WEIGHTS_VARIABLE = "MEMORABILITY_WEIGHTS"
_GLOVE_VARIABLE = "MEMORABILITY_GLOVE"
_HUB_URL_PATTERN = re.compile(r"hf://(?P<repository>[^/]+/[^/]+)/(?P<name>.+)")
_GLOVE_HASH_LENGTH = 16
_CHUNK_BYTES = 2**20


class FilePart(NamedTuple):
    """A byte range of one of a repository's files, and the checksum of those bytes."""

    file_name: str
    byte_range: range
    sha256: str


class PartLocation(NamedTuple):
    """A local file that holds a `FilePart`, and the offset at which the part starts."""

    path: Path
    offset: int


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A pinned revision of a repository on the hub.

    Each `fetch_` method reads from `weights_directory` or MEMORABILITY_WEIGHTS if either is set,
    and otherwise downloads what is not cached.
    """

    repository: str
    revision: str
    tensors_sha256: str
    licence: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.revision}"

    def fetch_file(self, name: str, weights_directory: str | None = None) -> Path:
        local_path = self._find_local_file(name, weights_directory)
        return local_path or download_file(self._get_hub_file(name))

    def fetch_tensors(self, weights_directory: str | None = None) -> Path:
        """Return the verified safetensors file. A damaged download is repeated once."""
        local_path = self._find_local_file(TENSORS_NAME, weights_directory)
        hub_file = self._get_hub_file(TENSORS_NAME)

        path = local_path or download_file(hub_file)
        if not local_path and compute_file_hash(path) != self.tensors_sha256:
            path = download_file(hub_file, force=True)
        if compute_file_hash(path) != self.tensors_sha256:
            raise self._create_checksum_error(path)
        return path

    def fetch_snapshot(self, weights_directory: str | None = None) -> Path:
        """Return a directory with the tensors and config.json, which transformers can load."""
        self.fetch_file("config.json", weights_directory)
        return self.fetch_tensors(weights_directory).parent

    def fetch_part(self, part: FilePart, weights_directory: str | None = None) -> PartLocation:
        """Return the location of the verified `part`, downloading no other bytes."""
        local_path = self._find_local_file(part.file_name, weights_directory)
        hub_file = self._get_hub_file(part.file_name)

        full_path = local_path or find_cached_file(hub_file)
        if full_path and _compute_range_hash(full_path, part.byte_range) == part.sha256:
            return PartLocation(full_path, offset=part.byte_range.start)
        if local_path:
            raise self._create_checksum_error(local_path)
        return PartLocation(download_range(hub_file, part.byte_range, part.sha256), offset=0)

    def _get_hub_file(self, name: str) -> HubFile:
        return HubFile(self.repository, name, self.revision)

    def _find_local_file(self, name: str, weights_directory: str | None) -> Path | None:
        """Return None if no directory is set. A directory that lacks the file is an error."""
        directory = weights_directory or os.environ.get(_WEIGHTS_VARIABLE)
        if not directory:
            return None

        # The directory has a subdirectory for each repository, or is a copy of one repository.
        repository_name = Path(self.repository).name
        for path in (Path(directory, repository_name, name), Path(directory, name)):
            if path.is_file():
                return path
        raise ModelError(f"{directory} has no {name}. It should hold the files of {self}.")

    def _create_checksum_error(self, path: Path) -> ModelError:
        return ModelError(f"{path} is damaged, or is not that of {self}. Download it again.")


@dataclass(frozen=True)
class GloveFile:
    """The word vectors that MEMORABILITY_GLOVE names. Their version is their content hash."""

    licence = "as its publisher states"

    def __str__(self) -> str:
        return f"sha256:{compute_file_hash(self.fetch_file())[:_GLOVE_HASH_LENGTH]}"

    def fetch_file(self) -> Path:
        location = os.environ.get(_GLOVE_VARIABLE, "")
        if match := _HUB_URL_PATTERN.fullmatch(location):
            return download_file(HubFile(match["repository"], match["name"]))
        if not os.path.isfile(location):
            raise ModelError(
                f"Set {_GLOVE_VARIABLE} to a GloVe text file, or to hf://OWNER/REPOSITORY/FILE."
            )
        return Path(location)


def list_local_weight_files(weights_directory: StrPath | None) -> list[Path]:
    """List the weight files that the user supplied, by argument or by environment variable."""
    paths: list[Path] = []
    if directory := weights_directory or os.environ.get(_WEIGHTS_VARIABLE):
        paths += Path(directory).glob("*")
        paths += Path(directory).glob("*/*")
    if glove_location := os.environ.get(_GLOVE_VARIABLE):
        paths.append(Path(glove_location))
    return paths


def _compute_range_hash(path: Path, byte_range: range) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        file.seek(byte_range.start)
        for offset in byte_range[::_CHUNK_BYTES]:
            digest.update(file.read(min(_CHUNK_BYTES, byte_range.stop - offset)))
    return digest.hexdigest()
