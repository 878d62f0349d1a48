"""Moving comparisons from the cache, where an earlier release kept them, into the store."""

import os
import shutil
from pathlib import Path

from memorability.progress import logger
from memorability.storage.atomic import write_atomically
from memorability.storage.paths import get_cache_directory, lock_path


def move_cached_stores(store_directory: Path) -> None:
    """Merge each `server/N` directory of the cache. A locked one is left for a later start."""
    for cached_directory in sorted(get_cache_directory().glob("server/[0-9]*")):
        if not cached_directory.is_dir() or cached_directory.samefile(store_directory):
            continue
        try:
            with lock_path(cached_directory / ".server", wait=False):
                # Uploads go first, so that an interrupted migration is safe to repeat.
                _copy_uploads(cached_directory, store_directory)
                _move_comparisons(cached_directory, store_directory)
        except TimeoutError:
            logger.warning(
                "Another server is using %s, so its comparisons were not moved.", cached_directory
            )
        else:
            shutil.rmtree(cached_directory, ignore_errors=True)
            logger.info("Moved the comparisons in %s to %s.", cached_directory, store_directory)


def _copy_uploads(source_store: Path, target_store: Path) -> None:
    for upload_directory in source_store.glob("files/[!.]*"):
        target_directory = target_store / "files" / upload_directory.name
        if upload_directory.is_dir() and not target_directory.exists():
            with write_atomically(target_directory) as temporary_path:
                shutil.copytree(upload_directory, temporary_path, copy_function=_link_or_copy_file)


def _move_comparisons(source_store: Path, target_store: Path) -> None:
    for comparison_path in source_store.glob("comparisons/*.json"):
        target_path = target_store / "comparisons" / comparison_path.name
        if not target_path.exists():
            with write_atomically(target_path) as temporary_path:
                # `copy2` preserves the modification time, which records the last use.
                shutil.copy2(comparison_path, temporary_path)
        comparison_path.unlink()


def _link_or_copy_file(source_path: str, target_path: str) -> None:
    try:
        os.link(source_path, target_path)
    except OSError:  # the paths are on different file systems
        shutil.copy2(source_path, target_path)
