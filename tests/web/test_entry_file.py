"""Compatibility with the analyses that an earlier release stored."""

from fractions import Fraction

import msgspec
import pytest

from memorability import Comparison
from memorability.web.entry_file import read_entry, write_entry
from tests.support.servers import (
    RELEASED_IMAGE_STORE,
    RELEASED_VIDEO_STORE,
    copy_store,
    start_server,
)


def find_entry_path(store_directory):
    [entry_path] = store_directory.glob("files/*/entry.msgpack")
    return entry_path


def test_released_video_entry_is_read_completely():
    entry = read_entry(find_entry_path(RELEASED_VIDEO_STORE))

    # None of these values is its field's default.
    assert entry.metadata.frame_rate == Fraction(30_000, 1001)
    assert entry.metadata.start_frame == 107_892  # 01:00:00;00
    assert entry.metadata.is_drop_frame
    assert entry.metadata.channel_count == 1
    assert entry.metadata.sample_rate == 8000
    assert [window.shot for window in entry.analysis.windows] == [1, 2]
    assert len(entry.analysis.video_features.spans) == 2
    assert entry.highlights


@pytest.mark.parametrize("released_store", [RELEASED_IMAGE_STORE, RELEASED_VIDEO_STORE])
def test_released_entry_loses_only_its_unmeasured_reasons(tmp_path, released_store):
    released_path = find_entry_path(released_store)
    rewritten_path = tmp_path / "entry.msgpack"

    write_entry(read_entry(released_path), rewritten_path)

    expected_document = msgspec.msgpack.decode(released_path.read_bytes())
    expected_document["has_measured_reasons"] = True
    expected_document["analysis"] |= {"embeddings": None, "is_nearly_black": False}
    if metadata := expected_document["footage"]:
        metadata["first_channel_index"] = 0
    for *_, effects in expected_document["highlights"]:
        effects[:] = [effect for effect in effects if effect["kind"] != "reason"]
    assert msgspec.msgpack.decode(rewritten_path.read_bytes()) == expected_document


def test_released_entries_can_be_compared():
    analysis = read_entry(find_entry_path(RELEASED_VIDEO_STORE)).analysis

    leader, _ = Comparison([analysis, analysis], inputs=[])

    assert leader.chance == 0.5
    assert leader.differs == "the same shots in the same order"


def test_server_uses_a_released_entry_without_analysing_again(tmp_path):
    store_directory = tmp_path / "store"
    url = copy_store(RELEASED_VIDEO_STORE, store_directory, "released")
    entry_path = find_entry_path(store_directory)
    expected_mtime_ns = entry_path.stat().st_mtime_ns

    with start_server(store_directory) as server:
        assert server.client.get(url).json()["done"]
        edl_text = server.client.get(f"{url}/files/0/timeline.edl").text

    assert "FCM: DROP FRAME" in edl_text
    assert "01:00:00;00" in edl_text
    assert entry_path.stat().st_mtime_ns == expected_mtime_ns
