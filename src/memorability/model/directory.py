"""Locating a model directory, and the names and size limits of its files."""

import os
from collections.abc import Sequence
from pathlib import Path

from memorability.errors import ModelError
from memorability.storage.paths import StrPath

MANIFEST_NAME = "model.json"
CARD_NAME = "README.md"
MAX_MODEL_BYTES = 2**30
MAX_MANIFEST_BYTES = 2**27
SHIPPED_MODELS = {name: Path(__file__).with_name(name) for name in ("default", "large")}

_BYTES_PER_MB = 2**20


def resolve_model_directory(name_or_path: StrPath | None) -> Path:
    """Return a model's absolute path. A local model takes precedence over a shipped one."""
    if name_or_path is None:
        return SHIPPED_MODELS["default"]

    name = str(name_or_path)
    if name in SHIPPED_MODELS and not Path(name_or_path, MANIFEST_NAME).is_file():
        return SHIPPED_MODELS[name]
    return Path(os.path.abspath(name_or_path))


def check_model_size(paths: Sequence[Path], max_bytes: int) -> None:
    """Raise `ModelError`, naming the largest file, if the total size exceeds `max_bytes`."""
    sizes = {path: path.stat().st_size for path in paths}
    if sum(sizes.values()) <= max_bytes:
        return

    largest_path = max(paths, key=lambda path: sizes[path])
    raise ModelError(
        f"{largest_path} has {sizes[largest_path] // _BYTES_PER_MB:,} MB, which puts the model "
        f"past the limit of {max_bytes // _BYTES_PER_MB:,} MB. Copy or train the model again."
    )
