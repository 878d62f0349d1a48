"""Adding, losing, retrying and removing the files of a comparison, in a browser."""

import re

from playwright.sync_api import expect

from tests.support.clips import run_ffmpeg
from tests.support.page_actions import (
    PHONE_VIEWPORT,
    click_button,
    create_payload,
    get_file_item,
    open_comparison,
    reload_page,
    upload_files,
    wait_for_player,
    wait_for_time,
)
from tests.support.paths import SAMPLE_VIDEO
from tests.support.servers import start_server, wait_until

VERDICT = re.compile(r"astronaut.mp4 has the mo\w+ recognisable shots")


def throttle_uploads(page, bytes_per_s):
    """Limit the page's upload rate. -1 removes the limit."""
    session = page.context.new_cdp_session(page)
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1}
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": bytes_per_s})
    return session


def create_padded_copy(path, directory):
    """Return a copy of an MP4 that is slow to upload, through a trailing box that players skip."""
    byte_count = 2**21
    padded_path = directory / path.name
    padding = byte_count.to_bytes(4) + b"free" + bytes(byte_count - 8)
    padded_path.write_bytes(path.read_bytes() + padding)
    return padded_path


def test_reload_during_an_upload_keeps_every_file_in_the_list(
    page, page_server, clip_paths, tmp_path
):
    first_path, second_path, third_path = clip_paths
    second_path = create_padded_copy(second_path, tmp_path)
    heading = page.locator("#report h1")
    page.goto(page_server.url)
    session = throttle_uploads(page, 100_000)
    upload_files(page, first_path, second_path, third_path)
    expect(get_file_item(page, "astronaut")).to_contain_text("Uploading")

    reload_page(page)
    session.detach()

    expect(heading).to_have_text("Incomplete: 1 of 3 files analysed")
    expect(page.locator(".lead").first).to_contain_text("astronaut.mp4 and rocket.mp4")
    expect(page.get_by_role("columnheader", name="Rank")).to_have_count(0)
    saved_report = page_server.client.get(page.url.replace("/c/", "/v1/reports/") + "/report.html")
    assert "Incomplete: 1 of 3" in saved_report.text

    with page.expect_file_chooser() as chooser:
        click_button(get_file_item(page, "astronaut"), "Retry")
    chooser.value.set_files(second_path)
    expect(heading).to_have_text("Incomplete: 2 of 3 files analysed")
    upload_files(page, third_path)  # dropping a file again also retries it
    expect(heading).to_have_text(VERDICT)
    expect(page.locator("#files-list li")).to_have_count(3)


def test_server_restart_during_an_upload_loses_nothing(page, clip_paths, tmp_path):
    first_path, second_path, third_path = clip_paths
    store_directory = tmp_path / "store"

    with start_server(store_directory, "--shutdown-timeout", 0) as server:
        open_comparison(page, server, first_path, third_path)
        session = throttle_uploads(page, 300_000)
        upload_files(page, create_padded_copy(second_path, tmp_path))
        expect(get_file_item(page, "astronaut")).to_contain_text("Uploading")
        wait_until(lambda: page.locator("progress").evaluate("bar => bar.value > 0.05"))

    # While the server is away, a choice is made and the player is asked for another file.
    expect(page.locator("#status")).to_contain_text("does not answer")
    session.detach()
    click_button(page.locator("#input-0"), "Keep shot 1")
    other_track = page.locator(".track:not(.current)")
    expected_source = other_track.get_attribute("data-files") + "/original"
    other_track.click(position={"x": 0, "y": 20})
    expect(page.locator(".viewer [role=status]")).to_contain_text("does not answer")

    with start_server(store_directory, port=server.port):
        click_button(get_file_item(page, "astronaut"), "Retry")
        expect(page.locator("#report h1")).to_have_text(VERDICT)
        expect(page.locator("#status")).to_be_empty()
        assert wait_for_player(page).get_attribute("src") == expected_source
        page.keyboard.press("ArrowRight")
        wait_for_time(page, 1 / 25)

        page.reload()
        keep_button = page.locator("#input-0").get_by_role("button", name="Keep shot 1")
        expect(keep_button).to_have_attribute("aria-pressed", "true")


def test_removal_takes_one_file_and_can_be_undone(page, page_server, clip_paths):
    open_comparison(page, page_server, *clip_paths)
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    item = get_file_item(page, "grass")

    item.get_by_role("button", name="Remove").dblclick(delay=200)

    expect(item).to_contain_text("Removed")
    expect(second_tab.locator(".track")).to_have_count(2)
    page.reload()
    expect(page.locator("#files-list .removed")).to_have_count(1)
    click_button(item, "Undo")
    expect(page.locator(".track")).to_have_count(3)

    click_button(item, "Remove")
    click_button(item, "Delete now")
    expect(page.locator("#files-list li")).to_have_count(2)


def test_duplicate_refused_and_invalid_files_are_explained(page, page_server, clip_paths, tmp_path):
    grass_path, astronaut_path, rocket_path = clip_paths
    invalid_path = tmp_path / "notes.mp4"
    invalid_path.write_text("no")
    large_path = tmp_path / "large.mp4"
    large_path.write_bytes(bytes(6 * 2**20))
    payloads = [
        *map(create_payload, (astronaut_path, grass_path, invalid_path, large_path)),
        create_payload(astronaut_path, "copy.mp4"),
        create_payload(rocket_path, "grass.mp4"),
    ]
    page.set_viewport_size(PHONE_VIEWPORT)

    open_comparison(page, page_server, *payloads)
    page.reload()

    expect(get_file_item(page, "copy.mp4")).to_contain_text("The same file as astronaut.mp4")
    expect(get_file_item(page, "grass.mp4 (2)")).to_contain_text("Analysed")
    expect(page.locator(".problems")).to_contain_text("large.mp4: The upload is past the limit")
    expect(page.locator("#report h1")).to_have_text("Incomplete: 4 of 5 files analysed")
    assert get_file_item(page, "notes").locator("b").bounding_box()["width"] > 100

    with page.expect_response("**/analysis") as response:
        click_button(get_file_item(page, "notes"), "Retry")
    assert response.value.ok
    click_button(get_file_item(page, "large"), "Remove")
    expect(page.locator("#report h1")).to_have_text(VERDICT)
    expect(page.locator(".problems")).to_contain_text("notes.mp4: This is not a video")

    # On a phone, the ranking keeps its pictures and chances.
    expect(page.locator(".ranking img").first).to_be_visible()
    expect(page.locator(".ranking td.chance").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]


def test_running_analysis_can_be_cancelled(server, page, tmp_path, clip_paths):
    long_video_path = tmp_path / "long.mp4"
    run_ffmpeg("-stream_loop", 100, "-i", SAMPLE_VIDEO, "-c", "copy", long_video_path)
    page.goto(server.url)
    upload_files(page, long_video_path, clip_paths[0])
    expect(get_file_item(page, "long.mp4")).to_contain_text("Finding the shots")

    click_button(get_file_item(page, "long.mp4"), "Cancel")

    expect(page.locator("#report h1")).to_have_text("grass.mp4")
