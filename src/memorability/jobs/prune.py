"""Dropping the rows of deleted inputs, but not those of files on an unmounted disk."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from memorability.errors import Parameter
from memorability.jobs.results_directory import ResultsDirectory
from memorability.progress import format_count, logger
from memorability.storage.discovery import MISSING_VERSION, get_file_version
from memorability.storage.identity import IdentityResolver, get_parent
from memorability.storage.urls import is_http_url


class Pruner:
    """Drops the row of a missing file if this run listed its directory and found a scored file.

    With `includes_empty_directories`, it drops the row of any missing file under the named inputs.
    """

    def __init__(self, *, includes_empty_directories: bool) -> None:
        self._includes_empty_directories = includes_empty_directories
        self._named_directories: set[str] = set()
        self._mounted_directories: set[str] = set()
        self._missing_inputs: list[str] = []

    def add_directory(self, path: str) -> None:
        """Record a directory that the user named as an input."""
        if not is_http_url(path):
            identity = IdentityResolver().resolve_path(path.rstrip("/") + "/")
            self._named_directories.add(get_parent(identity))

    def add_listed_file(
        self, identity: str, results: ResultsDirectory, *, has_version: bool
    ) -> None:
        """Record its directory as mounted, if the file exists and had a row before this run."""
        directory = get_parent(identity)
        if directory in self._mounted_directories or not results.has_stored_row(identity):
            return
        if has_version or os.path.exists(identity):  # a broken link is no evidence
            self._mounted_directories.add(directory)

    def add_missing_input(self, identity: str) -> None:
        """Record an input of this run whose file was not found."""
        self._missing_inputs.append(identity)

    def prune_rows(self, results: ResultsDirectory) -> None:
        """Drop the rows of deleted files, and warn about those that may only be unmounted."""
        unlisted_sources = filter(self._is_in_scope, results.iterate_unvisited_sources())
        deleted_sources = []
        unmounted_sources = []
        for source in chain(self._missing_inputs, _filter_missing(unlisted_sources)):
            is_mounted = get_parent(source) in self._mounted_directories
            is_deleted = is_mounted and not os.path.islink(source)
            if is_deleted or self._includes_empty_directories:
                deleted_sources.append(source)
            elif results.has_stored_row(source):
                unmounted_sources.append(source)

        results.drop_rows(deleted_sources)
        logger.info("Pruned %s.", format_count(len(deleted_sources), "row"))
        if unmounted_sources:
            logger.warning(
                "Kept %s whose files are missing but may be on a disk that is not mounted, such as "
                "%s. If they were deleted, %s drops them.",
                format_count(len(unmounted_sources), "row"),
                unmounted_sources[0],
                Parameter("prune_empty_directories", True),
            )

    def _is_in_scope(self, source: str) -> bool:
        """Whether `source` is in a mounted directory, or anywhere under a named one."""
        directory = get_parent(source)
        if directory in self._mounted_directories:
            return True
        while directory not in self._named_directories:
            if not directory:
                return False
            directory = get_parent(directory)
        return True


def _filter_missing(sources: Iterable[str]) -> Iterator[str]:
    return (source for source in sources if get_file_version(source) == MISSING_VERSION)
