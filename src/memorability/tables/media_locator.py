"""Finding the media file that a table's row refers to."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Protocol

from memorability.storage.discovery import find_media
from memorability.storage.suffixes import is_media

_MEDIA_DIRECTORY_NAME = re.compile(
    "video|image|photo|source|clip|media|stimul|target|set$", re.IGNORECASE
)
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,3}$")
_NUMBER_PREFIX = re.compile(r"^(video)?0*(?=\d+$)")  # "video" and zeros before a number


class MediaReference(Protocol):
    """The cells of a row that can identify a media file."""

    @property
    def id(self) -> str: ...

    @property
    def path(self) -> Path | None: ...

    @property
    def url(self) -> str: ...


class MediaLocator:
    """Finds media files under a data set's directory, or under the user's `media` directory.

    The directories are listed at most once.
    """

    def __init__(self, root: Path, media_directory: Path | None = None) -> None:
        self._root = root
        self._media_directory = media_directory

    def find_path(self, item: MediaReference, table_directory: Path) -> Path | None:
        """Return the item's file.

        A path that matches no file is returned under `table_directory`. The result is None if the
        item has no path, and neither its id nor its URL matches a file.
        """
        if item.path is None:
            url_file_name = item.url.rpartition("/")[-1]
            return self._find_by_name(item.id) or self._find_by_name(url_file_name)

        for directory in (self._media_directory, table_directory):
            if directory is not None and os.path.isfile(directory / item.path):
                return directory / item.path

        # A path with directories must not match a file of the same name in another directory.
        if len(item.path.parts) == 1:
            match = self._find_by_name(item.path.name)
        else:
            match = self._find_by_trailing_parts(item.path)
        return match or table_directory / item.path

    def _find_by_name(self, name: str) -> Path | None:
        """Return the only file with this name. A name without an extension may match by key."""
        if not name:
            return None
        candidates = self._paths_by_key.get(get_item_key(name), [])
        matches = [path for path in candidates if path.name.casefold() == name.casefold()]
        if not matches and "." not in name:
            matches = candidates
        return matches[0] if len(matches) == 1 else None

    def _find_by_trailing_parts(self, path: Path) -> Path | None:
        """Return the only file in the media directory whose relative path ends as `path` does."""
        if self._media_directory is None:
            return None
        matches = [
            candidate
            for candidate in self._paths_by_key.get(get_item_key(path.name), [])
            if _has_same_trailing_parts(candidate.relative_to(self._media_directory), path)
        ]
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def _paths_by_key(self) -> dict[str, list[Path]]:
        paths_by_key = defaultdict(list)
        for search_path in self._list_search_paths():
            for media_file in find_media(str(search_path)):
                path = Path(media_file.path)
                paths_by_key[get_item_key(path.name)].append(path)
        return paths_by_key

    def _list_search_paths(self) -> list[Path]:
        if self._media_directory is not None:
            return [self._media_directory]
        # The root is not searched in full, because it may be a home directory.
        return [
            path
            for path in list_directory(self._root)
            if is_media(path.name) or _is_media_directory(path)
        ]


def get_item_key(name: str) -> str:
    """Return a key that is equal for an item's ids and file names: 8, 00008.mp4, video8.webm."""
    stem = _EXTENSION.sub("", name.casefold())
    return _NUMBER_PREFIX.sub("", stem)


def list_directory(directory: Path) -> list[Path]:
    """Return the entries of `directory`, or none if it is missing or unreadable."""
    if directory.is_dir() and os.access(directory, os.R_OK):
        return list(directory.iterdir())
    return []


def _is_media_directory(path: Path) -> bool:
    return _MEDIA_DIRECTORY_NAME.search(path.name) is not None and path.is_dir()


def _has_same_trailing_parts(path: Path, other_path: Path) -> bool:
    """Return whether the shorter path equals the end of the longer one, ignoring case."""
    part_pairs = zip(reversed(path.parts), reversed(other_path.parts), strict=False)
    return all(part.casefold() == other_part.casefold() for part, other_part in part_pairs)
