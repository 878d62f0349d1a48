"""Comparisons and their uploads on disk, readable only by the user.

format.json              the format version
comparisons/KEY.json     a `StoredComparison`; the modification time is the last use
derived/KEY/             its summary and its picks, which can be made again
files/SHA256/            an upload and the files derived from it, shared between comparisons
scratch/                 temporary directories, cleared at each start
"""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from msgspec import Struct
from platformdirs import user_data_path

from memorability.errors import MemorabilityError, Parameter, UsageError
from memorability.progress import logger
from memorability.storage.atomic import write_atomically
from memorability.storage.paths import lock_path
from memorability.storage.versioned_json import DamagedJsonError, decode_versioned_json
from memorability.web.comparison import SHA256_PATTERN, StoredComparison
from memorability.web.options import StoreOptions
from memorability.web.store_migration import move_cached_stores

FORMAT_VERSION = 2

# The files in the directory of one upload.
UPLOAD_FILE_NAME = "upload"
ENTRY_FILE_NAME = "entry.msgpack"
PROGRESS_FILE_NAME = "progress"
PREVIEW_FILE_NAME = "preview.mp4"
PLAYBACK_FILE_NAME = "playback.json"

_FORMAT_FILE_NAME = "format.json"
_SUBDIRECTORY_NAMES = ("comparisons", "files", "scratch")
_DERIVED_DIRECTORY_NAME = "derived"
_OWNER_ONLY_MODE = 0o700
_SECONDS_PER_DAY = 86_400
_KEY_PATTERN = re.compile(r"[\w-]{1,64}")


class DamagedComparisonError(MemorabilityError):
    """A comparison's file cannot be read."""


class StoreFullError(MemorabilityError):
    """The uploads would exceed the disk budget."""

    def __init__(self) -> None:
        super().__init__(
            "The server's disk budget is used up. Delete a comparison, or raise --disk."
        )


class _FormatFile(Struct):
    format_version: int


class StagedFile(NamedTuple):
    """A received file in a scratch directory, which the caller commits or deletes."""

    directory: Path
    sha256: str

    @property
    def path(self) -> Path:
        return self.directory / UPLOAD_FILE_NAME

    @property
    def byte_count(self) -> int:
        return self.path.stat().st_size


class Store:
    """The store at `directory`. It is not thread-safe, so callers hold the service's lock."""

    def __init__(self, directory: Path, *, retention_days: float, budget_bytes: int) -> None:
        self.directory = directory
        self.retention_days = retention_days
        self._budget_bytes = budget_bytes
        self._format_path = directory / _FORMAT_FILE_NAME
        self._logged_damaged_keys: set[str] = set()

        self._check_format()
        self._create_layout()
        directory.chmod(_OWNER_ONLY_MODE)
        self._delete_temporary_files()

    def list_keys(self) -> list[str]:
        return [path.stem for path in self.directory.glob("comparisons/*.json") if path.is_file()]

    def read_comparison(self, key: str, *, mark_used: bool = True) -> StoredComparison | None:
        """Return the comparison, or None if there is none. `mark_used` postpones its expiry."""
        if not self._has_comparison(key):
            return None

        path = self._get_comparison_path(key)
        try:
            comparison = msgspec.json.decode(path.read_bytes(), type=StoredComparison)
        except (OSError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            if key not in self._logged_damaged_keys:
                self._logged_damaged_keys.add(key)
                logger.warning(
                    "%s is damaged (%s), so that comparison cannot be opened.", path, error
                )
            raise DamagedComparisonError(
                f"This comparison's file, comparisons/{key}.json, is damaged. Start a new one."
            ) from None

        if mark_used:
            path.touch()
        return comparison

    def iter_comparisons(self) -> Iterator[tuple[str, StoredComparison]]:
        """Yield each undamaged comparison with its key, without postponing its expiry."""
        for key in self.list_keys():
            with suppress(DamagedComparisonError):
                if comparison := self.read_comparison(key, mark_used=False):
                    yield key, comparison

    def write_comparison(
        self, key: str, comparison: StoredComparison, *, mark_used: bool = True
    ) -> None:
        self._create_layout()
        with write_atomically(self._get_comparison_path(key)) as temporary_path:
            temporary_path.write_bytes(msgspec.json.encode(comparison))
            if not mark_used:
                last_use_s = self._get_last_use_time(key)
                os.utime(temporary_path, (last_use_s, last_use_s))

    def migrate_comparisons(self) -> None:
        """Upgrade format 1, which recorded only a comparison's last use, and not its creation."""
        # This is first, so that an earlier release cannot open a half-migrated store.
        self._write_format()
        for key, comparison in self.iter_comparisons():
            if comparison.created_s is None:
                comparison.created_s = self._get_last_use_time(key)
                self.write_comparison(key, comparison, mark_used=False)

    def delete_comparison(self, key: str) -> None:
        if self._has_comparison(key):
            shutil.rmtree(self.get_derived_directory(key), ignore_errors=True)
            self._get_comparison_path(key).unlink()

    def list_hashes(self, key: str) -> set[str]:
        """Return the hashes of a comparison's uploads, or all that a damaged one may refer to."""
        try:
            comparison = self.read_comparison(key, mark_used=False)
        except DamagedComparisonError:
            with suppress(OSError):
                text = self._get_comparison_path(key).read_text("latin-1")
                return set(re.findall(SHA256_PATTERN, text))
            return {path.name for path in self.directory.glob("files/*")}

        if comparison is None:
            return set()
        return {upload.sha256 for upload in comparison.uploads.values()}

    def create_scratch_directory(self) -> Path:
        self._create_layout()
        return Path(tempfile.mkdtemp(dir=self.directory / "scratch"))

    def get_upload_directory(self, sha256: str) -> Path:
        return self.directory / "files" / sha256

    def get_derived_directory(self, key: str) -> Path:
        return self.directory / _DERIVED_DIRECTORY_NAME / key

    def get_summary_path(self, key: str) -> Path:
        return self.get_derived_directory(key) / "summary.json"

    def stage_file(self, file: BinaryIO) -> StagedFile:
        """Copy `file` to a scratch directory, and hash it. This needs no lock."""
        scratch_directory = self.create_scratch_directory()
        try:
            with (scratch_directory / UPLOAD_FILE_NAME).open("w+b") as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                sha256 = hashlib.file_digest(copy, "sha256").hexdigest()
        except BaseException:
            shutil.rmtree(scratch_directory)
            raise
        return StagedFile(scratch_directory, sha256)

    def has_upload(self, staged_file: StagedFile) -> bool:
        """Return whether a file with the same hash and size is stored already."""
        path = self.get_upload_directory(staged_file.sha256) / UPLOAD_FILE_NAME
        return path.is_file() and path.stat().st_size == staged_file.byte_count

    def commit_upload(self, staged_file: StagedFile) -> None:
        """Move a staged file into the store, replacing any damaged copy."""
        self._delete_upload(staged_file.sha256)
        staged_file.directory.rename(self.get_upload_directory(staged_file.sha256))

    def get_free_bytes(self) -> int:
        """Return the unused part of the disk budget. This needs no lock."""
        used_bytes = 0
        for path in (*self.directory.glob("files/*/[!.]*"), *self.directory.glob("derived/**/*.*")):
            with suppress(FileNotFoundError):  # another thread deleted it
                used_bytes += path.stat().st_size
        return self._budget_bytes - used_bytes

    def delete_expired(self) -> set[str]:
        """Delete expired comparisons and unreferenced uploads. Return the hashes still in use."""
        retention_s = self.retention_days * _SECONDS_PER_DAY
        referenced_hashes = set()
        for key in self.list_keys():
            if time.time() - self._get_last_use_time(key) > retention_s:
                self.delete_comparison(key)
            else:
                referenced_hashes |= self.list_hashes(key)

        for upload_directory in self.directory.glob("files/*"):
            if upload_directory.name not in referenced_hashes:
                self._delete_upload(upload_directory.name)
        return referenced_hashes

    def _delete_upload(self, sha256: str) -> None:
        # The directory is moved first, so that a running analysis cannot write new files to it.
        scratch_directory = self.create_scratch_directory()
        with suppress(OSError):  # it does not exist, or Windows has one of its files open
            self.get_upload_directory(sha256).rename(scratch_directory / sha256)
        shutil.rmtree(scratch_directory, ignore_errors=True)

    def _delete_temporary_files(self) -> None:
        """Delete the scratch directories and unfinished atomic writes of an earlier run."""
        for path in (*self.directory.glob("scratch/*"), *self.directory.glob("**/.draft-*")):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def _check_format(self) -> None:
        """Refuse a newer store or an unrelated directory, and delete a damaged format file."""
        try:
            decode_versioned_json(
                self._format_path.read_bytes(),
                _FormatFile,
                max_version=FORMAT_VERSION,
                location=self.directory,
            )
        except (OSError, DamagedJsonError) as error:
            names = {path.name for path in self.directory.glob("[!.]*")}
            if names and not self._has_store_layout(names):
                raise UsageError(
                    t"{self.directory} holds other files. "
                    t"Name a new directory with {Parameter('data')}."
                ) from None
            if self._format_path.exists():
                logger.warning(
                    "%s was damaged (%s), and is written again.", self._format_path, error
                )
                self._format_path.unlink()

    def _has_store_layout(self, names: set[str]) -> bool:
        """Return whether a directory with these entries and no valid format file is a store.

        The test is strict, because expiry deletes files in a store.
        """
        if names == {_FORMAT_FILE_NAME}:
            return self._format_path.stat().st_size == 0
        if names - {_DERIVED_DIRECTORY_NAME} == set(_SUBDIRECTORY_NAMES):
            return True
        return names >= {_FORMAT_FILE_NAME, "comparisons", "files"}

    def _create_layout(self) -> None:
        """Create whatever is missing. The directory may be deleted while the server runs."""
        self.directory.mkdir(_OWNER_ONLY_MODE, parents=True, exist_ok=True)
        if not self._format_path.exists():
            self._write_format()
        for name in _SUBDIRECTORY_NAMES:
            (self.directory / name).mkdir(_OWNER_ONLY_MODE, exist_ok=True)

    def _write_format(self) -> None:
        with write_atomically(self._format_path) as temporary_path:
            temporary_path.write_bytes(msgspec.json.encode(_FormatFile(FORMAT_VERSION)))

    def _get_last_use_time(self, key: str) -> float:
        return self._get_comparison_path(key).stat().st_mtime

    def _has_comparison(self, key: str) -> bool:
        return bool(_KEY_PATTERN.fullmatch(key)) and self._get_comparison_path(key).is_file()

    def _get_comparison_path(self, key: str) -> Path:
        return self.directory / "comparisons" / f"{key}.json"


@contextmanager
def open_store(options: StoreOptions) -> Iterator[Store]:
    """Lock the store against other servers, migrate it, and delete what has expired."""
    directory = options.directory or user_data_path("memorability", appauthor=False) / "server"
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_path(directory / ".server", wait=False))
        except TimeoutError:
            raise UsageError(
                t"Another server is using {directory}. "
                t"Stop it, or name another directory with {Parameter('data')}."
            ) from None

        store = Store(
            directory, retention_days=options.retention_days, budget_bytes=options.budget_bytes
        )
        if options.directory is None:
            move_cached_stores(directory)
        store.migrate_comparisons()
        store.delete_expired()
        yield store
