"""Whole games in Chromium, played by a script that recognises the items' pixels."""

import re
import shutil
import socket
import statistics
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import memorability
from tests.support.browser import open_page
from tests.support.paths import REPOSITORY_ROOT
from tests.support.scripted_player import PHONE, ScriptedPlayer
from tests.support.servers import wait_until
from tests.support.studies import advance_hours, query_study

SHORTEST_GAME = {"duration_minutes": 0.1, "lags": (5, 10)}  # 20 trials
NGINX_MAIN_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi; access_log access.log;
    include site.conf;
}
"""


def read_playback(directory):
    return dict(query_study(directory, "SELECT position, playback FROM log"))


def skip_to_position(study, page, position):
    """Answer the earlier trials over HTTP, as the participant that `page` holds."""
    player = study.create_player(false_alarm_rate=0)
    player.token = page.evaluate(
        "JSON.parse(Object.entries(localStorage).find(([key]) => key.endsWith('/token'))[1])"
    )
    player.play(position)


def join_at_position(study, page, position, query=""):
    """Consent, and return a player who is about to resume at `position`."""
    player = ScriptedPlayer(page)
    page.goto(study.server.url + query)
    player.play(until_screen="instructions")
    skip_to_position(study, page, position)
    page.reload()
    return player


@contextmanager
def start_documented_nginx(directory, game_port):
    """Run the docs' configuration on the loopback address, and yield its origin."""
    if not (nginx := shutil.which("nginx")):
        pytest.skip("needs nginx on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    [site] = re.findall(
        r"```nginx\n(.*?)```", (REPOSITORY_ROOT / "docs/study.md").read_text("utf-8"), re.DOTALL
    )
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{game_port}")
    (directory / "site.conf").write_text(site.replace("/etc/ssl/study/", ""))
    (directory / "nginx.conf").write_text(NGINX_MAIN_CONFIG)
    openssl_command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(openssl_command.split(), cwd=directory, check=True, capture_output=True)

    with subprocess.Popen([nginx, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or (directory / "nginx.pid").exists())
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_whole_game_records_each_press_and_its_time(serve_new_study, page):
    study = serve_new_study(
        has_clips=True,
        manifest_fields={"completion_url": "https://a.example/credit?x=1"},
        **SHORTEST_GAME,
    )
    # The later presses are in the gap after the item.
    player = ScriptedPlayer(page, get_delay_ms=lambda position: 70 + 85 * (position % 3))

    page.goto(f"{study.server.url}?survey_code=1234")
    player.play()

    assert player.screens == ["consent", "instructions", "ready", "saving", "finished"]
    assert player.shown_positions == list(range(20))
    expect(page.get_by_role("link", name="Complete the study")).to_have_attribute(
        "href", "https://a.example/credit?x=1&survey_code=1234"
    )
    rows = query_study(study.directory, "SELECT position, role, response_time_ms FROM log")
    repeat_positions = [position for position, role, _ in rows if role in ("repeat", "vigilance")]
    assert [press.position for press in player.presses] == repeat_positions
    # On a busy machine, the script may press too late for its trial.
    errors_ms = [
        abs((rows[press.position][2] or -1000) - press.dispatched_ms) for press in player.presses
    ]
    assert statistics.median(errors_ms) < 50
    assert any((response_time_ms or 0) > 200 for _, _, response_time_ms in rows)  # in the gap


def test_phone_plays_both_visits_behind_nginx(serve_new_study, browser, tmp_path):
    study = serve_new_study(long_term=True, **SHORTEST_GAME)
    options = PHONE | {"ignore_https_errors": True}
    with start_documented_nginx(tmp_path, study.client.base_url.port) as origin:
        with open_page(browser, **options) as page:
            player = ScriptedPlayer(page, uses_touch=True)
            page.goto(f"{origin}/memory?PROLIFIC_PID=abc&STUDY_ID=s1")  # without the final slash
            assert player.play() == "finished"
            personal_link = page.input_value("#personal-link")

        advance_hours(study.directory, 30)
        with open_page(browser, **options) as other_page:
            player = ScriptedPlayer(other_page, uses_touch=True)
            other_page.goto(personal_link)
            player.play()
            code = other_page.inner_text(".code")

    assert player.screens == ["returning", "saving", "finished"]
    first_visit, second_visit = memorability.get_study_status(study.directory).participants
    assert (first_visit["participant"], first_visit["study_id"], first_visit["trials"]) == (
        "abc",
        "s1",
        20,
    )
    assert second_visit["completion_code"] == code
    assert query_study(study.directory, "SELECT DISTINCT input FROM log WHERE input NOT NULL") == [
        ("pointer",)
    ]
    assert not (tmp_path / "access.log").read_text()


def test_dropped_connection_and_reload_lose_nothing(serve_new_study, page):
    study = serve_new_study()
    player = join_at_position(study, page, 15)
    player.play(until_position=16)

    page.context.set_offline(True)
    player.play(until_screen="paused-connection")
    assert len(read_playback(study.directory)) < len(player.shown_positions) + 15
    # Until the page has been closed, a proxy refuses them.
    page.route("**/responses", lambda route: route.fulfill(status=403, json={"detail": "No."}))
    page.context.set_offline(False)
    page.goto("about:blank")
    page.unroute_all()
    page.goto(study.server.url)

    assert player.play() == "finished"
    assert player.shown_positions == list(range(15, 30))
    playback = read_playback(study.directory)
    assert list(playback) == list(range(30))
    assert "interrupted" not in playback.values()


def test_item_that_was_not_seen_is_neither_a_miss_nor_shown_again(serve_new_study, page):
    study = serve_new_study(has_clips=True, item_seconds=1.2, duration_minutes=0.65)
    [[broken_item]] = query_study(
        study.directory, "SELECT item FROM trials WHERE sequence = 0 AND position = 29"
    )
    page.route(
        "**/trials/29", lambda route: route.fulfill(body=b"broken", content_type="video/mp4")
    )
    player = join_at_position(study, page, 26)

    player.play(until_position=26)
    assert "interrupted" in page.evaluate("Object.values(localStorage).join()")  # for a crash
    page.reload()
    player.play(until_position=27)
    page.evaluate("dispatchEvent(new Event('blur'))")
    player.play(until_position=28)
    page.evaluate("document.querySelector('video').pause()")
    player.play()

    assert player.shown_positions == [26, 27, 28]
    assert "paused-hidden" in player.screens
    playback = read_playback(study.directory)
    assert [playback[position] for position in range(26, 30)] == [
        "hidden",
        "hidden",
        "stalled",
        "error",
    ]
    audit = memorability.trials(study.directory).audit
    assert [(row["response"], row["excluded"]) for row in audit[26:]] == [("", "not seen")] * 4
    assert audit[29]["item"] == f"secret-name-{broken_item}"


def test_break_separates_blocks_and_second_tab_takes_over(serve_new_study, page):
    study = serve_new_study(filler_count=40, duration_minutes=0.31)  # two blocks of 31 trials
    player = join_at_position(
        study, page, 29, "?workerId=A1&assignmentId=3X&turkSubmitTo=https://www.mturk.com"
    )
    player.play(until_screen="break")
    expect(page.locator("#break h1")).to_have_text("Round 1 of 2 done")

    skip_to_position(study, page, 60)
    other_page = page.context.new_page()
    other_player = ScriptedPlayer(other_page)
    other_page.goto(study.server.url)
    other_player.play()

    expect(page.locator("h1")).to_have_text("The game is open in another tab")
    assert (player.shown_positions, other_player.shown_positions) == ([29, 30], [60, 61])
    form = other_page.locator("form:visible")
    expect(form).to_have_attribute("action", "https://www.mturk.com/mturk/externalSubmit")
    expect(form.locator("[name=assignmentId]")).to_have_value("3X")


def test_declining_and_invalid_links_record_nothing(serve_new_study, page):
    study = serve_new_study()

    page.goto(study.server.url)
    page.get_by_role("button", name="I do not agree").click()
    expect(page.locator("#declined")).to_be_visible()
    for suffix, expected_text in (
        ("?PROLIFIC_PID={{%PROLIFIC_PID%}}", "no valid participant id"),
        (f"?preview={'0' * 31}", "link is incomplete"),
        (f"#token={'0' * 32}", "personal link is not valid"),
    ):
        page.goto(study.server.url + suffix)
        expect(page.locator("#stopped")).to_contain_text(expected_text)

    assert page.evaluate("localStorage.length") == 0
    assert query_study(study.directory, "SELECT * FROM participants") == []
