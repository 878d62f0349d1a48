"""File access for a results directory, on a disk or in object storage. Every write is atomic."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from memorability.errors import MemorabilityError
from memorability.execution.shard import Shard
from memorability.storage import remote
from memorability.storage.atomic import write_atomically
from memorability.storage.urls import is_url, redact_path

type Backend = LocalBackend | RemoteBackend


class LocalBackend:
    """A directory on a disk, with file locks that keep overlapping runs apart."""

    def __init__(self, directory: str, shard: Shard) -> None:
        self._directory = Path(directory)
        self._shard = shard
        self._staging_directory = self._directory / f".drafts-{shard.number}-of-{shard.total}"

    def __str__(self) -> str:
        return str(self._directory)

    def list_names(self) -> list[str]:
        return sorted(path.name for path in self._directory.glob("*"))

    def read_bytes(self, name: str) -> bytes:
        return (self._directory / name).read_bytes()

    def write_bytes(self, name: str, data: bytes) -> None:
        with write_atomically(self._directory / name, self._staging_directory) as temporary_path:
            temporary_path.write_bytes(data)

    def delete_file(self, name: str) -> None:
        (self._directory / name).unlink(missing_ok=True)

    def lock_directory(self) -> AbstractContextManager[object]:
        """Return a short-lived lock that all shards share."""
        return FileLock(self._directory / ".lock")

    @contextmanager
    def lock_shard(self) -> Iterator[None]:
        """Hold this shard's lock, or raise if a live run could score the same inputs."""
        self._directory.mkdir(parents=True, exist_ok=True)
        lock_path = self._directory / f".running-{self._shard.number}-of-{self._shard.total}"
        with ExitStack() as stack:
            with self.lock_directory():
                try:
                    self._check_other_partitions_idle()
                    stack.enter_context(FileLock(lock_path, timeout=0))
                except Timeout:
                    raise MemorabilityError(
                        f"Another run is scoring the same inputs into {self._directory}."
                    ) from None

            self._delete_staging_directory()  # a killed run may have left one
            stack.callback(self._delete_staging_directory)
            yield

    def _check_other_partitions_idle(self) -> None:
        """Raise `Timeout` if a run with a different shard count holds its lock."""
        for lock_path in self._directory.glob(".running-*"):
            if not lock_path.name.endswith(f"-of-{self._shard.total}"):
                with FileLock(lock_path, timeout=0):
                    pass

    def _delete_staging_directory(self) -> None:
        shutil.rmtree(self._staging_directory, ignore_errors=True)


class RemoteBackend:
    """A URL prefix, with no locks. Overlapping runs can duplicate a row but never lose one."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def __str__(self) -> str:
        return redact_path(self._url)

    def list_names(self) -> list[str]:
        return remote.list_names(self._url)

    def read_bytes(self, name: str) -> bytes:
        return remote.read_bytes(f"{self._url}/{name}")

    def write_bytes(self, name: str, data: bytes) -> None:
        remote.write_bytes(f"{self._url}/{name}", data)

    def delete_file(self, name: str) -> None:
        remote.delete_file(f"{self._url}/{name}")

    def lock_directory(self) -> AbstractContextManager[object]:
        return nullcontext()

    def lock_shard(self) -> AbstractContextManager[object]:
        return nullcontext()


def create_backend(location: str, shard: Shard) -> Backend:
    return RemoteBackend(location) if is_url(location) else LocalBackend(location, shard)
