"""The endpoints behind the page: their limits, and how long a removal can be undone."""

import json
from http import HTTPStatus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memorability.reporting.entry import MAX_STILLS
from memorability.web.comparison import ExpectedFile, StoredComparison
from memorability.web.entry_file import read_entry
from memorability.web.service import MAX_FILES_PER_COMPARISON, UNDO_PERIOD_S
from tests.support.servers import wait_until

EXPECTED_FILES = st.builds(ExpectedFile, st.sampled_from("ab"), st.integers(1, 2))


@settings(derandomize=True)
@given(st.lists(st.lists(EXPECTED_FILES, max_size=4), max_size=4))
def test_each_dropped_file_has_its_own_number(drops):
    comparison = StoredComparison()

    for files in drops:
        numbers = comparison.expect_files(files)

        assert len(set(numbers)) == len(files)
        assert [comparison.expected_files[number] for number in numbers] == files


@pytest.mark.parametrize(
    ("path", "body", "expected_status"),
    [
        ("state", {"title": "a" * 201}, HTTPStatus.UNPROCESSABLE_CONTENT),
        ("state", {"title": "a" * 2**23}, HTTPStatus.CONTENT_TOO_LARGE),
        ("choices/0", {"seconds": 0}, HTTPStatus.UNPROCESSABLE_CONTENT),
        ("choices/0", {"shots": {"a": "keep"}}, HTTPStatus.UNPROCESSABLE_CONTENT),
        ("choices/1", {"count": 2}, HTTPStatus.NOT_FOUND),
        (
            "expected-files",
            [{"name": "a", "byte_count": 1}] * MAX_FILES_PER_COMPARISON,
            HTTPStatus.UNPROCESSABLE_CONTENT,
        ),
    ],
    ids=["title", "body", "seconds", "shot", "file", "file-count"],
)
def test_invalid_change_is_refused_and_not_stored(
    page_server, clip_paths, path, body, expected_status
):
    url = page_server.start_comparison(clip_paths[0])
    page_server.wait_for_rows(url)
    expected_state = page_server.client.get(f"{url}/state").json()

    response = page_server.client.patch(f"{url}/{path}", json=body)

    assert response.status_code == expected_status
    assert page_server.client.get(f"{url}/state").json() == expected_state


def test_removed_file_and_its_picks_are_deleted_after_the_undo_period(server, clip_paths):
    client = server.client
    url = server.start_comparison(clip_paths[0])
    server.wait_for_rows(url)
    client.put(f"{url}/picks/sequence")
    wait_until(lambda: client.get(f"{url}/state").json()["picks"]["sequence"]["result"])
    client.get("/v1/comparisons")  # stores a summary, with the file's picture
    client.patch(f"{url}/files/0/state", json={"is_removed": True})
    assert client.get(url).json()["rows"] == []

    [comparison_path] = server.store_directory.glob("comparisons/*.json")
    fields = json.loads(comparison_path.read_text())
    fields["removed_files_s"]["0"] -= UNDO_PERIOD_S + 1
    comparison_path.write_text(json.dumps(fields))
    client.delete("/v1/reports/other")  # any deletion also deletes what has expired

    assert client.get(f"{url}/state").json()["files"] == []
    assert not server.list_upload_directories()
    assert not list(server.store_directory.glob("derived/**/*.*"))


def test_stills_are_explained_only_once_a_report_shows_that(server, photo_path, tmp_path):
    invalid_paths = [tmp_path / f"{index}.jpg" for index in range(MAX_STILLS)]
    for path in invalid_paths:
        path.write_text(path.name)
    url = server.start_comparison(photo_path, *invalid_paths)
    server.wait_for_rows(url)
    assert not any(
        read_entry(path).highlights for path in server.store_directory.glob("**/*.msgpack")
    )

    server.client.delete(f"{url}/files/1")
    server.wait_for_rows(url)

    assert "What the model responds to" in server.client.get(f"{url}/report.html").text
