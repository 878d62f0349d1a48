"""A hash of the code that computes an analysis, so that no release reads another's results."""

import platform
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import xxhash

from memorability.config import IMPORT_TIME_NS
from memorability.features.extractor import get_extractor

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_SOURCE_SUFFIXES = (".py", ".npz")  # the arrays are fitted parameters of the code
_DISTRIBUTION_NAMES = ("numpy", "pillow", "pillow-heif", "onnxruntime", "onnxruntime-gpu")


@cache
def compute_source_hash(directory: Path = _PACKAGE_DIRECTORY) -> bytes | None:
    """Hash the package's source files.

    Returns None if they may not be the running code: there are none, as in a zip archive, or one
    changed after the package was imported, as with an upgrade under a running notebook.
    """
    paths = []
    for parent, directory_names, file_names in directory.walk():
        directory_names[:] = [name for name in directory_names if name != "__pycache__"]
        paths += [parent / name for name in file_names if name.endswith(_SOURCE_SUFFIXES)]

    digest = xxhash.xxh3_128()
    try:
        for path in sorted(paths, key=str):
            digest.update(path.read_bytes())
            file_stat = path.stat()
            if IMPORT_TIME_NS < max(file_stat.st_mtime_ns, file_stat.st_ctime_ns) <= time.time_ns():
                return None
    except OSError:
        return None
    return digest.digest() if paths else None


def list_library_versions() -> list[object]:
    """Return the versions of the libraries that decode, convert and encode frames."""
    import av  # takes 50 ms, and scoring an image does not need it

    return [
        platform.machine(),
        av.__version__,
        av.library_versions,
        _find_distribution_versions(_DISTRIBUTION_NAMES),
    ]


def list_extractor_versions(names: Iterable[str]) -> list[object]:
    """Return each extractor's name and version, and the versions of the modules that it needs."""
    versions: list[object] = []
    for name in names:
        extractor = get_extractor(name)
        versions += [
            name,
            extractor.version,
            *map(_find_module_versions, extractor.required_modules),
        ]
    return versions


@cache
def _find_module_versions(module_name: str) -> list[str]:
    """Look a module up without importing it, which takes seconds for torch."""
    from importlib import metadata  # with its first look-up, about 50 ms

    distribution_names = metadata.packages_distributions().get(module_name, ())
    return _find_distribution_versions(tuple(distribution_names))


@cache
def _find_distribution_versions(names: tuple[str, ...]) -> list[str]:
    from importlib import metadata  # with its first look-up, about 50 ms

    versions = []
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{name} {metadata.version(name)}")
    return versions
