"""The game's HTTP API: who may reach what, and what is stored."""

import re
import socket
import sqlite3
from contextlib import closing

import pytest

import memorability
from memorability.study.manifest import Consent
from tests.support.studies import advance_hours, query_study

RESPONSES_PATH = "api/visits/1/responses"
MISS = {"position": 0, "playback": "ok", "shown_at": 1.0}
COMPLETION_URLS = {
    "completion_url": "https://a.example/first",
    "long_term_completion_url": "https://a.example/second",
}


def test_completion_link_appears_only_once_every_response_is_stored(serve_new_study):
    study = serve_new_study(manifest_fields=COMPLETION_URLS)
    player = study.create_player()
    assert player.get_state() == {"status": "new"}
    assert query_study(study.directory, "SELECT * FROM participants") == []

    player.start_visit()
    last_responses = [MISS | {"position": position} for position in range(1, 30)]
    early_response = player.send("POST", RESPONSES_PATH, json=last_responses)

    assert "a.example" not in early_response.text + study.client.get("").text
    assert early_response.json()["next_position"] == 0
    state = player.send("POST", RESPONSES_PATH, json=[MISS]).json()
    assert (state["status"], state["completion"]["url"]) == ("finished", "https://a.example/first")
    assert player.start_visit() == state
    assert player.send("GET", "api/visits/1/trials/0").status_code == 404


def test_first_response_to_a_trial_is_final(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    player.start_visit()

    for response_time_ms in (500, 900):
        player.send("POST", RESPONSES_PATH, json=[MISS | {"response_time_ms": response_time_ms}])

    assert query_study(study.directory, "SELECT response_time_ms FROM responses") == [(500,)]


def test_no_id_or_browser_plays_twice(serve_new_study):
    study = serve_new_study()
    player = study.create_player("PROLIFIC_PID=abc")
    player.play(5)

    other_browser = study.create_player()
    assert other_browser.send("GET", "api/visit?PROLIFIC_PID=abc").json() == {"status": "new"}
    assert other_browser.send("POST", "api/visit?PROLIFIC_PID=ABC").status_code == 409
    assert other_browser.send("GET", "api/visits/1/trials/0").status_code == 403
    assert other_browser.send("POST", RESPONSES_PATH, json=[MISS]).status_code == 403
    assert player.send("POST", "api/visit?PROLIFIC_PID=other").status_code == 409
    assert player.send("POST", "api/visit").json()["next_position"] == 5
    assert query_study(study.directory, "SELECT name FROM participants") == [("abc",)]


def test_nothing_but_its_bytes_tells_a_repeat(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    state = player.start_visit()

    responses = [player.send("GET", f"api/visits/1/trials/{position}") for position in range(30)]

    assert state.keys() == {"status", "visit", "trial_count", "block_length", "next_position"}
    items = query_study(
        study.directory, "SELECT item FROM trials WHERE sequence = 0 ORDER BY position"
    )
    for response, [item] in zip(responses, items, strict=True):
        assert response.content == (study.directory / f"items/{item}.jpg").read_bytes()
    headers = [
        dict(response.headers) | {"date": "", "content-length": ""} for response in responses
    ]
    assert all(other_headers == headers[0] for other_headers in headers)
    assert headers[0]["cache-control"] == "no-store"


def test_server_offers_only_the_game(serve_new_study):
    study = serve_new_study(long_term=True)
    player = study.create_player()
    player.play(3)
    paths = "study.json study.sqlite items/0.jpg static/ static/..%2Fapp.py docs openapi.json metrics".split()
    paths += [
        "api/visits/2/trials/0",
        "api/visits/0/trials/0",
        "api/visits/1/trials/30",
        "api/practice/4",
    ]
    paths += [f"api/practice/{'9' * 5000}"]

    assert {player.send("GET", path).status_code for path in paths} == {404}
    assert player.send("POST", "api/visits/2/responses", json=[MISS]).status_code == 404
    assert study.client.get("api/visits/1/trials/0").status_code == 401
    assert "secret-name" not in study.client.get("").text
    stored_bytes = b"".join(path.read_bytes() for path in study.directory.glob("study.*"))
    assert b"127.0.0.1" not in stored_bytes
    assert player.token.encode() not in stored_bytes


def test_previews_record_nothing(serve_new_study):
    study = serve_new_study(manifest_fields=COMPLETION_URLS)
    _, _, preview_query = study.server.preview_url.partition("?")
    player = study.create_player(preview_query)
    assert player.send("POST", f"api/visit?{preview_query}").status_code == 403  # another token

    player.token = preview_query.removeprefix("preview=")

    assert player.play() == {"status": "finished", "visit": 1}
    mturk_player = study.create_player("assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=3H")
    assert mturk_player.start_visit() == {"status": "recruiter_preview"}
    assert query_study(study.directory, "SELECT * FROM participants") == []


def test_failed_and_abandoned_sequences_are_assigned_again(serve_new_study):
    study = serve_new_study()
    study.create_player(false_alarm_rate=0).play()
    study.create_player(guess_rate=0.9).play()
    study.create_player().play(4)  # repeats the guesser's
    study.create_player().play(4)
    advance_hours(study.directory, 1)

    study.create_player().start_visit()

    assert query_study(study.directory, "SELECT sequence FROM participants ORDER BY id") == [
        (0,),
        (1,),
        (1,),
        (2,),
        (1,),
    ]


@pytest.mark.parametrize(
    ("hours", "is_open"), [(23.9, False), (24.1, True), (71.9, True), (72.1, False)]
)
def test_long_term_visit_opens_for_two_days(serve_new_study, hours, is_open):
    study = serve_new_study(long_term=True, manifest_fields=COMPLETION_URLS)
    player = study.create_player()
    player.play()

    advance_hours(study.directory, hours)

    assert player.get_state()["status"] == ("returning" if is_open else "finished")
    assert player.start_visit()["visit"] == (2 if is_open else 1)
    if is_open:
        assert player.play()["completion"]["url"] == "https://a.example/second"


def test_invalid_responses_store_nothing(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    player.start_visit()
    changes = [
        {"position": -1},
        {"position": 10**30},
        {"playback": "x"},
        {"response_time_ms": -1},
        {"note": "x"},
    ]

    responses = [
        player.send("POST", RESPONSES_PATH, json=[MISS, MISS | change]) for change in changes
    ]
    for content in (b"", b"\xff", b"[" * 50_000, b'[{"playback": "\xff"}]'):
        responses.append(player.send("POST", RESPONSES_PATH, content=content))

    assert {response.status_code for response in responses} == {404, 422}
    assert query_study(study.directory, "SELECT * FROM responses") == []


def test_oversized_request_is_refused_before_its_body_is_sent(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    head = f"POST /{RESPONSES_PATH} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {player.token}\r\nContent-Length: {10**9}\r\n\r\n"

    with socket.create_connection(("127.0.0.1", study.client.base_url.port), 30) as connection:
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(1000)
    chunks = (b" " * 10_000 for _ in range(10))
    assert player.send("POST", RESPONSES_PATH, content=chunks).status_code == 413


def test_frequent_requests_are_refused_for_that_participant_only(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    responses = (player.send("GET", "api/visit") for _ in range(5000))

    refusal = next(response for response in responses if response.status_code != 200)

    assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
    assert study.create_player().send("POST", "api/visit").status_code == 200


def test_response_that_cannot_be_stored_is_not_acknowledged(serve_new_study):
    study = serve_new_study()
    player = study.create_player()
    player.start_visit()
    trigger = (
        "CREATE TRIGGER fail BEFORE UPDATE ON visits BEGIN SELECT RAISE(ABORT, 'disk full'); END"
    )
    query_study(study.directory, trigger)

    assert player.send("POST", RESPONSES_PATH, json=[MISS]).status_code == 503
    assert query_study(study.directory, "SELECT * FROM responses") == []
    query_study(study.directory, "DROP TRIGGER fail")
    assert player.send("POST", RESPONSES_PATH, json=[MISS]).json()["next_position"] == 1


def test_stopped_server_leaves_one_database_file(serve_new_study):
    study = serve_new_study()
    study.create_player().play(3)

    study.server.close()

    assert [path.name for path in study.directory.glob("study.sqlite*")] == ["study.sqlite"]
    with closing(sqlite3.connect(study.directory / "study.sqlite")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@pytest.mark.parametrize("text_format", ["text", "markdown"])
def test_consent_text_stays_text(serve_new_study, text_format):
    consent = Consent(
        text="<script>run()</script> [link](javascript:run()) {{ 1 + 1 }}", format=text_format
    )

    page = serve_new_study(manifest_fields={"consent": consent}).client.get("").text

    assert "&lt;script&gt;run()&lt;/script&gt; [link](javascript:run()) {{ 1 + 1 }}" in page


def test_manifest_cannot_publish_other_files(serve_new_study):
    directory = serve_new_study().directory
    manifest_path = directory / "study.json"
    manifest_path.write_text(manifest_path.read_text().replace("items/0.jpg", "../private.jpg"))

    with pytest.raises(memorability.DataError, match=re.escape("$.items[0].path")):
        memorability.serve_study(directory, port=0, block=False)
