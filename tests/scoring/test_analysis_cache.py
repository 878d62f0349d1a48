"""When the analysis cache serves a stored result, and when it must not."""

import errno
import io
import os
import random
from contextlib import suppress

import av
import pytest

from memorability.config import Config
from memorability.errors import UsageError
from memorability.inference.runtime import Runtime
from memorability.scoring import analysis_cache, code_version
from memorability.scoring.analysis_cache import BUDGET_VARIABLE, open_cached_media
from memorability.storage.hashing_file import BLOCK_BYTES, HashingFile
from tests.support.threaded_server import serve_in_thread
from tests.support.video_server import VideoServer

pytestmark = pytest.mark.usefixtures("analysis_store_path")

CACHED_CONFIG = Config(cache=True, device="cpu")
FRAME_COUNT = 12
FRAME_BYTES = 320 * 320


@pytest.fixture
def video_path(tmp_path):
    """An uncompressed video of five blocks, in which any pixel can change without damage."""
    pixels = random.Random(0).randbytes(FRAME_BYTES)
    path = tmp_path / "noise.y4m"
    path.write_bytes(b"YUV4MPEG2 W320 H320 F4:1 Cmono\n" + (b"FRAME\n" + pixels) * FRAME_COUNT)
    return path


def is_served(source, *, config=CACHED_CONFIG, on_compute=None, **key_arguments):
    """Request a result that reads all of `source`, and return whether the cache had it."""
    computed_frames = []

    def count_frames():
        if on_compute:
            on_compute(media)
        computed_frames.extend(media.scan_proxies([]))
        return len(computed_frames)

    with open_cached_media(source, config, thread_count=1) as (media, cache):
        assert cache.get_or_compute(int, count_frames, **key_arguments) > 0
    return not computed_frames


def invert_middle_byte(path):
    """Change the file in place, but not its size, its modification time or its fingerprint."""
    file_stat = path.stat()
    data = bytearray(path.read_bytes())
    data[len(data) // 2 + FRAME_BYTES // 2] ^= 0xFF
    path.write_bytes(data)
    os.utime(path, ns=(file_stat.st_atime_ns, file_stat.st_mtime_ns))


def test_entry_is_found_by_content(video_path, tmp_path):
    assert not is_served(video_path)
    assert is_served(video_path.rename(tmp_path / "renamed.y4m"))


def test_files_that_differ_in_one_byte_have_separate_entries(video_path):
    is_served(video_path)

    invert_middle_byte(video_path)
    assert not is_served(video_path)

    invert_middle_byte(video_path)
    assert is_served(video_path)


def test_file_that_changes_during_analysis_is_not_stored(
    video_path, analysis_store_path, monkeypatch
):
    monkeypatch.setattr("memorability.storage.hashing_file._BUFFERED_BLOCK_COUNT", 1)

    is_served(video_path, on_compute=lambda _: invert_middle_byte(video_path))

    assert not analysis_store_path.exists()


def test_result_after_a_read_error_is_not_stored(video_path, analysis_store_path, monkeypatch):
    class FailingFile(io.BytesIO):
        is_failing = False

        def read(self, size=-1):
            if self.is_failing:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    file = FailingFile(video_path.read_bytes())
    monkeypatch.setattr("memorability.storage.hashing_file._BUFFERED_BLOCK_COUNT", 1)
    monkeypatch.setattr(analysis_cache, "open_file", lambda _: file)

    def ignore_read_error():
        file.is_failing = True
        with suppress(OSError):
            return len(list(media.scan_proxies([])))
        return 0

    with open_cached_media(video_path, CACHED_CONFIG, thread_count=1) as (media, cache):
        assert cache.get_or_compute(int, ignore_read_error) == 0

    assert not analysis_store_path.exists()


@pytest.mark.parametrize(
    ("target", "name", "value"),
    [
        (analysis_cache, "compute_source_hash", lambda: b"another release"),
        (av, "__version__", "1.0"),
        (av, "library_versions", {"libavcodec": (1, 0, 0)}),
        (code_version, "_DISTRIBUTION_NAMES", ("numpy",)),
        (Runtime, "uses_gpu", True),
    ],
)
def test_other_code_or_precision_is_not_served(video_path, monkeypatch, target, name, value):
    is_served(video_path)
    monkeypatch.setattr(target, name, value)
    assert not is_served(video_path)


def test_other_extractors_or_parameters_are_not_served(video_path):
    is_served(video_path, extractor_names=["siglip"], parameters=1)

    assert not is_served(video_path, extractor_names=["siglip-224"], parameters=1)
    assert not is_served(video_path, extractor_names=["siglip"], parameters=2)


def test_source_hash_follows_the_code(tmp_path, monkeypatch):
    compute_source_hash = code_version.compute_source_hash.__wrapped__
    module_path = tmp_path / "shots" / "cuts.py"
    module_path.parent.mkdir()
    module_path.write_text("THRESHOLD = 1")
    assert compute_source_hash(tmp_path) is None  # written after the package was imported

    monkeypatch.setattr(code_version, "IMPORT_TIME_NS", 2**63)
    first_hash = compute_source_hash(tmp_path)
    module_path.write_text("THRESHOLD = 2")
    assert compute_source_hash(tmp_path) not in (first_hash, None)


def test_url_shares_the_entry_of_its_file_and_needs_no_further_request(video_path):
    with serve_in_thread(VideoServer()) as server:
        server.data = video_path.read_bytes()
        is_served(server.url, config=Config(cache=False))
        uncached_request_count = len(server.request_paths)
        server.request_paths.clear()

        assert not is_served(server.url)
        assert len(server.request_paths) <= uncached_request_count
    assert is_served(video_path)


def test_file_object_is_not_stored(video_path, analysis_store_path):
    is_served(io.BytesIO(video_path.read_bytes()))
    assert not analysis_store_path.exists()


def test_budget_of_zero_disables_the_cache(video_path, monkeypatch):
    is_served(video_path)
    monkeypatch.setenv(BUDGET_VARIABLE, "0")
    assert not is_served(video_path)


def test_invalid_budget_is_refused(video_path, monkeypatch):
    monkeypatch.setenv(BUDGET_VARIABLE, "2GB")
    with pytest.raises(UsageError, match=f"{BUDGET_VARIABLE} must be a whole number"):
        is_served(video_path)


def test_hashing_file_reads_across_blocks_and_hashes_only_those():
    data = random.Random(0).randbytes(4 * BLOCK_BYTES)
    file = HashingFile(io.BytesIO(data))

    file.seek(2 * BLOCK_BYTES - 1)

    assert file.read(len(data)) == data[2 * BLOCK_BYTES - 1 :]
    assert list(file.block_hashes) == [1, 2, 3]
