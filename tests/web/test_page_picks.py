"""Choices, thumbnails, teasers and sequences, in a browser."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import HTML_INJECTION, INJECTED_TITLE, click_to_download
from tests.support.clips import decode_video
from tests.support.page_actions import (
    HAVE_ENOUGH_DATA,
    click_button,
    create_payload,
    open_comparison,
    upload_files,
    wait_for_player,
)
from tests.support.paths import SAMPLE_VIDEO
from tests.support.servers import wait_until


def test_choices_previews_and_playback_survive_another_file_and_a_reload(
    page, page_server, clip_paths
):
    open_comparison(page, page_server, SAMPLE_VIDEO)
    section = page.locator("#input-0")
    seconds_input = section.get_by_label("Seconds of teaser")
    click_button(section, "Keep shot 2")
    click_button(section, "Exclude shot 1")
    section.get_by_label("Shape").select_option("1:1")
    section.get_by_label("How many thumbnails").fill("2")
    click_button(section, "Show thumbnails")
    expect(section.locator(".thumbnails img")).to_have_count(2)

    player = wait_for_player(page)
    player.evaluate("video => { video.loop = true; window.player = video; return video.play(); }")
    seconds_input.fill("")
    seconds_input.press_sequentially("4")
    upload_files(page, clip_paths[1])
    expect(page.locator(".track")).to_have_count(2)
    expect(page.locator(".incomplete")).to_have_count(0)

    assert player.evaluate("video => video === window.player && !video.paused")
    expect(page.locator(".track.current")).to_have_id("track-0")
    expect(seconds_input).to_be_focused()
    page.keyboard.type(".5")
    with page.expect_response(lambda response: response.url.endswith("/state")):
        page.wait_for_timeout(1)

    page.reload()
    expect(seconds_input).to_have_value("4.5")
    expect(section.get_by_label("Shape")).to_have_value("1:1")
    expect(section.get_by_role("button", pressed=True)).to_have_text(["Exclude", "Keep"])
    expect(section.locator(".thumbnails img")).to_have_count(2)
    archive_path = click_to_download(page, section.get_by_role("link", name="Download all"))
    assert zipfile.ZipFile(archive_path).namelist() == ["thumbnail-1.jpg", "thumbnail-2.jpg"]


def test_teaser_downloads_match_their_preview(page, page_server):
    file_name = f'{HTML_INJECTION} 0.25 30" café.mp4'
    open_comparison(page, page_server, create_payload(SAMPLE_VIDEO, file_name))
    expect(page.locator("#report h1")).to_have_text(file_name)
    section = page.locator("#input-0")
    download_link = section.get_by_role("link", name="Download the teaser")
    seconds_input = section.get_by_label("Seconds of teaser")

    click_button(section, "Keep shot 3")
    seconds_input.fill("1")
    seconds_input.press("Enter")
    expect(section).to_contain_text("The kept shots last 2.5 s, but the teaser only 1 s.")

    seconds_input.fill("2.5")
    seconds_input.press("Enter")
    expect(section.locator("video")).to_have_js_property("readyState", HAVE_ENOUGH_DATA)
    expect(section.locator(".thumbnails")).to_have_count(0)
    teaser_path = click_to_download(page, download_link)
    assert (
        teaser_path.read_bytes()
        == page_server.client.get(section.locator("video").get_attribute("src")).content
    )
    assert len(decode_video(teaser_path)) == 60
    cuts = click_to_download(page, section.get_by_role("link", name="Resolve", exact=True))
    assert "00:00:05:00 00:00:07:12" in cuts.read_text()

    seconds_input.fill("3")
    expect(section).to_contain_text("made before your last change")
    expect(download_link).to_have_count(0)
    seconds_input.fill("2.5")
    expect(download_link).to_be_visible()

    fcpxml_path = click_to_download(page, page.get_by_role("button", name="Final Cut"))
    assert "30&quot; café" in fcpxml_path.read_text()
    report_path = click_to_download(page, page.get_by_role("button", name="Save this report"))
    assert "<article" in report_path.read_text()
    assert page.title() != INJECTED_TITLE


def test_rushes_become_a_sequence_that_follows_the_choices(page, page_server, clip_paths):
    open_comparison(page, page_server, *clip_paths)
    sequence = page.locator("#sequence")
    click_button(page.locator("#input-0"), "Keep shot 1")  # the lowest-scoring clip
    click_button(page.locator("#input-1"), "Exclude shot 1")  # the highest-scoring one

    sequence.locator("summary").click()
    sequence.get_by_label("Length of the sequence").fill("2")
    click_button(sequence, "Make a sequence")

    expect(sequence.locator("li")).to_have_count(2)
    page.reload()
    expect(sequence.locator("li")).to_have_count(2)
    names = {text.split(",")[0] for text in sequence.locator("li").all_inner_texts()}
    assert names == {"grass.mp4", "rocket.mp4"}
    video_path = click_to_download(page, sequence.get_by_role("link", name="Download the sequence"))
    assert len(decode_video(video_path)) == 50
    export = click_to_download(page, sequence.get_by_role("link", name="Premiere")).read_text()
    assert set(re.findall(r"<pathurl>file://\w*/(.*)</pathurl>", export)) == names


@pytest.mark.parametrize("pick_name", ["0-teaser", "sequence"])
def test_pick_without_footage_names_the_control(page_server, clip_paths, pick_name):
    client = page_server.client
    url = page_server.start_comparison(clip_paths[0])
    page_server.wait_for_rows(url)
    client.patch(f"{url}/choices/0", json={"shots": {"0.0-1.6": "exclude"}}).raise_for_status()

    client.put(f"{url}/picks/{pick_name}").raise_for_status()

    error = wait_until(lambda: client.get(f"{url}/state").json()["picks"][pick_name]["error"])
    assert "tick “Allow graphics”" in error
