"""Finding the media file and the precomputed feature files of each record."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from memorability.datasets.dataset import Record
from memorability.datasets.precomputed_features import PICKLE_SUFFIXES
from memorability.tables.media_locator import MediaLocator, get_item_key, list_directory

type _FilesByFeature = dict[str, list[Path]]

_FEATURE_DIRECTORY_GLOBS = ("*/", "[Ff]eatures/*/", "*/[Ff]eatures/*/", "*[Ss]et/*/")
_FEATURE_SUFFIXES = (".npy", ".txt", ".csv", *PICKLE_SUFFIXES)
_FRAME_FILE_STEM = re.compile(r"(?P<item>(?:video)?\d+)-\d+")


class RecordLocator:
    """Finds the files of a data set's records. The directories are listed at most once."""

    def __init__(self, root: Path, media_directory: Path | None = None) -> None:
        self._root = root
        self._media_locator = MediaLocator(root, media_directory)

    def locate_files(self, record: Record, table_directory: Path) -> Record:
        """Return a copy of `record` with its `path` resolved and its `feature_files` set."""
        file_name = record.path.name if record.path else record.id
        feature_files = self._feature_index.get(get_item_key(file_name))
        if not feature_files:
            feature_files = self._feature_index.get(get_item_key(record.id), {})
        path = self._media_locator.find_path(record, table_directory)
        return replace(record, path=path, feature_files=feature_files)

    @cached_property
    def _feature_index(self) -> dict[str, _FilesByFeature]:
        """The files <feature>/<item>.npy and <feature>/<item>-<frame>.txt, by item key."""
        index: dict[str, _FilesByFeature] = defaultdict(dict)
        for path in _iter_feature_files(self._root):
            frame_match = _FRAME_FILE_STEM.fullmatch(path.stem)
            item_key = get_item_key(frame_match["item"] if frame_match else path.name)
            files = index[item_key].setdefault(path.parent.name.casefold(), [])
            if path not in files:  # a directory can match two patterns
                files.append(path)
        return index


def _iter_feature_files(root: Path) -> Iterator[Path]:
    for pattern in _FEATURE_DIRECTORY_GLOBS:
        for directory in sorted(root.glob(pattern)):
            files = [
                path
                for path in list_directory(directory)
                if path.suffix.lower() in _FEATURE_SUFFIXES
            ]
            # Shorter names come first, so that frame numbers are in numeric order.
            yield from sorted(files, key=lambda path: (len(path.name), path.name))
