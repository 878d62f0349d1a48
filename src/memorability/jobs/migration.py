"""Migrating a results directory from format version 1 or 2. No score changes.

Version 1 had no `source`, `kind` or error code, kept the credentials of URLs, and sampled every
video. Version 2 removed more than credentials from `source`, and sampled periodically past three
minutes.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from msgspec.structs import replace

from memorability.jobs.backends import Backend
from memorability.jobs.parts import (
    COLUMNS,
    Row,
    encode_rows,
    get_generation,
    list_parts,
    read_columns,
)
from memorability.jobs.settings import FORMAT_VERSION, ResultSettings
from memorability.jobs.versions import CAPTION_ONLY_VERSION
from memorability.scoring.item import ScoringItem
from memorability.storage.discovery import get_file_version
from memorability.storage.identity import IdentityResolver, add_version_suffix
from memorability.storage.urls import compute_digest, is_url, redact_path, redact_text
from memorability.tables.cells import escape_surrogates

_VERSION_2_SCAN_LIMIT_S = 180
_MAX_PARENT_STEPS = 3  # "../" at the start of an unresolved path
_PROBED_ROW_COUNT = 100  # of each part, to find the working directory of its run

# The redaction rules of version 2, which reproduce the sources that it stored.
# The scheme, the location without any login, and the query.
_URL = re.compile(r"""(\w[\w+]+://)(?:[^/?#\s]*@)?([^?]*)(?:\?([^\s'"]*))?""")
# These match a lower-case parameter name.
_SIGNATURE_NAME = re.compile(r"(x-\w+-)?sig(nature)?")
_SIGNING_NAME = re.compile(
    r"x-(amz|goog)-.*|awsaccesskeyid|googleaccessid|expires|policy|key-pair-id|s[a-z]{1,2}|sk[a-z]+"
)
_CREDENTIAL_NAME = re.compile(
    r".*(pass|pwd|secret|signature|credential|(access|api|auth).?(token|key)).*"
)
_IDENTIFIER_NAME = re.compile(
    r"(.*[-_]|version)?id|v|version|generation|(file)?name|file|path|format"
)
_MAYBE_SECRET_NAME = re.compile(r".*(token|key|auth|sig|hmac|hash|code|session|sid|jwt).*")
_MAX_PLAIN_LENGTH = 8  # a longer value was hashed, unless it was an identifier


def migrate_results(backend: Backend, settings: ResultSettings) -> ResultSettings:
    """Rewrite each part in place, and return the new settings. It is safe to repeat."""
    converter = _RowConverter(str(backend), settings)
    has_videos = False
    for part in list_parts(backend):
        if get_generation(part):  # a format version 3 part
            continue
        columns = read_columns(backend, part)
        if not columns:
            continue

        value_rows = zip(*columns.values(), strict=True)
        rows = [dict(zip(columns, values, strict=True)) for values in value_rows]
        has_videos |= any(row["duration_s"] is not None for row in rows)
        backend.write_bytes(part, encode_rows(converter.convert_rows(rows)))

    was_sampled = settings.format_version == 1 or settings.frames is not None
    return replace(
        settings,
        format_version=FORMAT_VERSION,
        migrated_from=settings.format_version,
        uniform_sampling=was_sampled and has_videos,
    )


def list_previous_identities(item: ScoringItem, migrated_from: int) -> list[str]:
    """List the sources under which a migrated directory may hold this item's row."""
    if not isinstance(item.source, str):
        return [""] if item.path is None else []
    if is_url(item.source):
        version_2_url = _URL.sub(_redact_as_version_2, item.source, count=1)
        return [IdentityResolver().resolve_path(version_2_url)]
    if migrated_from > 1:
        return []

    # Version 1 stored the path as it was given, relative to an unknown working directory.
    segments = PurePath(item.identity).parts[1:]
    suffixes = [os.path.join(*segments[index:]) for index in range(len(segments))]
    prefixes = [f"..{os.sep}" * step_count for step_count in range(_MAX_PARENT_STEPS + 1)]
    return [prefix + suffix for prefix in prefixes for suffix in suffixes]


class _RowConverter:
    """Converts the rows of an earlier format version to the current columns and identities."""

    def __init__(self, location: str, settings: ResultSettings) -> None:
        self._settings = settings
        self._resolver = IdentityResolver()
        self._url_versions: dict[str, str | None] = {}
        self._base_directories: list[Path] = []  # where version 1 is known to have run
        self._candidate_directories = _list_candidate_directories(location)

    def convert_rows(self, rows: list[Row]) -> Iterator[Row]:
        """Yield the converted rows of one part. A version 1 row is one without a `source`."""
        for row in rows[:_PROBED_ROW_COUNT]:
            if "source" not in row and _has_relative_path(row):
                self._record_base_directory(row)

        for row in rows:
            converted: Row = dict.fromkeys(COLUMNS) | row
            if "source" not in row:
                self._convert_version_1(converted)
            elif self._is_outdated(row):
                converted["source_version"] = None
            if is_url(converted["source"]):
                converted["source"] = self._resolve_url(converted["source"], row["source_version"])
            yield converted

    def _convert_version_1(self, row: Row) -> None:
        """Add the `source` and error code to `row`, and remove its credentials, in place."""
        row["source"] = self._resolve_source(row)
        row["path"] = row["path"] and redact_path(row["path"])
        row["message"] = row["message"] and redact_text(row["message"])
        if row["status"] == "error":  # the cause may have been transient, so it is retried once
            row |= {"error": "unknown", "retryable": True, "source_version": None}

    def _is_outdated(self, row: Row) -> bool:
        """Whether a video was sampled, among others that were scored shot by shot."""
        is_scanned_directory = self._settings.format_version == 2 and self._settings.frames is None
        if not is_scanned_directory or row["duration_s"] is None:
            return False
        return row["kind"] is None or bool(row["duration_s"] > _VERSION_2_SCAN_LIMIT_S)

    def _resolve_source(self, row: Row) -> str:
        """Return a version 1 row's identity. A relative path stays so unless its file is found."""
        path: str = row["path"] or ""
        if not _has_relative_path(row):
            is_file = os.path.isabs(path) and not _is_caption_row(row)
            return escape_surrogates(self._resolver.resolve_path(path)) if is_file else path

        paths = [directory / path for directory in self._base_directories]
        existing_paths = [candidate for candidate in paths if os.path.exists(candidate)]
        if not existing_paths:
            return os.path.normpath(path)

        best_path = max(existing_paths, key=lambda candidate: _has_stored_version(candidate, row))
        return str(escape_surrogates(self._resolver.resolve_path(str(best_path))))

    def _record_base_directory(self, row: Row) -> None:
        """Record the first directory in which the row's relative path is the scored file."""
        for directory in (*self._base_directories, *self._candidate_directories):
            if _has_stored_version(directory / row["path"], row):
                if directory not in self._base_directories:
                    self._base_directories.append(directory)
                return

    def _resolve_url(self, url: str, version: str | None) -> str:
        """Rows that differed only in a token become one, unless their versions differed."""
        identity = self._resolver.resolve_path(url)
        if identity == url or not version:
            return identity
        if self._url_versions.setdefault(identity, version) == version:
            return identity
        return add_version_suffix(identity, version)


def _list_candidate_directories(location: str) -> list[Path]:
    """List where version 1 may have run: here, in the results directory, or above either."""
    directories = [Path.cwd(), *Path.cwd().parents]
    if not is_url(location):
        results_directory = Path(location).absolute()
        directories += [results_directory, *results_directory.parents]
    return list(dict.fromkeys(directories))


def _is_caption_row(row: Row) -> bool:
    return bool((row["source_version"] or "").startswith(CAPTION_ONLY_VERSION))


def _has_relative_path(row: Row) -> bool:
    path = row["path"]
    return bool(path) and not (os.path.isabs(path) or is_url(path) or _is_caption_row(row))


def _has_stored_version(path: Path, row: Row) -> bool:
    """Whether `path` has the size and modification time that `row` recorded.

    The stored version is "SIZE:TIME", followed by any checksum of the captions.
    """
    stored_version = ":".join((row["source_version"] or "").split(":")[:2])
    return os.path.exists(path) and get_file_version(str(path)) == stored_version


def _redact_as_version_2(url: re.Match[str]) -> str:
    """Return the `source` that version 2 stored for a match of `_URL`."""
    scheme, location, query = url.groups(default="")
    parameters = [text.partition("=") for text in query.split("&") if text]
    is_signed = any(_SIGNATURE_NAME.fullmatch(name.lower()) for name, _, _ in parameters)

    retained_parameters = []
    for name, equals_sign, value in parameters:
        key = name.lower()
        if _CREDENTIAL_NAME.fullmatch(key) or (is_signed and _SIGNING_NAME.fullmatch(key)):
            continue

        is_long = len(value if equals_sign else name) > _MAX_PLAIN_LENGTH
        if not equals_sign:
            name = compute_digest(name) if is_long else name
        elif _MAYBE_SECRET_NAME.fullmatch(key) or (is_long and not _IDENTIFIER_NAME.fullmatch(key)):
            value = compute_digest(value)
        retained_parameters.append(name + equals_sign + value)

    if not retained_parameters:
        return scheme + location
    return f"{scheme}{location}?{'&'.join(retained_parameters)}"
