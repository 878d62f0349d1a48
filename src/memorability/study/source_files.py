"""Listing and naming the files that a study is made from."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memorability.errors import DataError, MediaError, UsageError
from memorability.scoring.display_names import create_display_names
from memorability.scoring.inputs import make_absolute_path
from memorability.storage.discovery import find_media
from memorability.storage.paths import StrPath
from memorability.storage.urls import is_url, redact_path
from memorability.study.manifest import find_study_directory

type MediaPaths = StrPath | Iterable[StrPath]

MAX_ITEM_COUNT = 10_000


class SourceFile(NamedTuple):
    name: str  # unique, and without the directories above it
    location: str  # an absolute path or a URL
    is_filler: bool


def list_source_files(sources: MediaPaths, fillers: MediaPaths) -> list[SourceFile]:
    """Return each file once, the fillers last.

    A file that is in both is a filler if `sources` only lists its directory, as when the fillers
    are in a subdirectory of the clips.
    """
    is_listed_by_source = _find_files(sources)
    is_listed_by_filler = _find_files(fillers)
    has_own_items = not is_listed_by_source.keys() <= is_listed_by_filler.keys()
    item_locations = [
        location
        for location, is_listed in is_listed_by_source.items()
        if not (is_listed and has_own_items and location in is_listed_by_filler)
    ]
    if not item_locations:
        raise MediaError("No videos or images were found.")

    locations = list(dict.fromkeys([*item_locations, *is_listed_by_filler]))
    if len(locations) > MAX_ITEM_COUNT:
        raise DataError(
            f"A study has at most {MAX_ITEM_COUNT:,} items and fillers. Make several studies."
        )
    names = create_display_names(list(map(redact_path, locations)))
    return [
        SourceFile(name, location, is_filler=index >= len(item_locations))
        for index, (name, location) in enumerate(zip(names, locations, strict=True))
    ]


def _find_files(paths: MediaPaths) -> dict[str, bool]:
    """Map each file's location to whether it was found in a directory."""
    return dict(islice(_iter_files(paths), MAX_ITEM_COUNT + 1))


def _iter_files(paths: MediaPaths) -> Iterator[tuple[str, bool]]:
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(path, str | os.PathLike):
            raise UsageError(f"A study is made from paths, not from a {type(path).__name__}.")
        location = make_absolute_path(os.fspath(path))
        if not is_url(location):
            if not os.path.exists(location):
                raise MediaError(f"{path}: No such file. Check the path.", "not_found")
            location = os.path.normpath(location)
        for file in find_media(location):
            if not _is_in_nested_study(file.path, location):
                yield file.path, file.is_listed


def _is_in_nested_study(path: str, listed_directory: str) -> bool:
    """Return whether `path` was encoded for an earlier study below the directory being listed."""
    study_directory = Path(path).parent.parent
    return study_directory.is_relative_to(listed_directory) and bool(
        find_study_directory(study_directory)
    )
