"""The names under which a report or a study shows its inputs."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from memorability.storage.urls import get_file_name
from memorability.tables.cells import escape_control_characters


def create_display_names(paths: Sequence[str | None]) -> list[str]:
    """Return a name for each of `paths`, without revealing the full path.

    The name is the file name. Duplicates get their parent directory's name, and then a number.
    An input without a path is named by its position.
    """
    posix_paths = [
        _convert_to_posix_text(path or f"input {number}")
        for number, path in enumerate(paths, start=1)
    ]
    file_names = [escape_control_characters(get_file_name(path)) for path in posix_paths]
    file_name_counts = Counter(file_names)

    display_names = []
    occurrences = Counter[str]()
    for path, name in zip(posix_paths, file_names, strict=True):
        directory_name = PurePosixPath(path).parent.name
        if file_name_counts[name] > 1 and directory_name:
            name = f"{escape_control_characters(directory_name)}/{name}"
        occurrences[name] += 1
        if occurrences[name] > 1:
            name = f"{name} ({occurrences[name]})"
        display_names.append(name)
    return display_names


def _convert_to_posix_text(path: str) -> str:
    """Replace the bytes of `path` that are not UTF-8, and its backslashes with slashes."""
    return os.fsencode(path).decode(errors="replace").replace("\\", "/")
