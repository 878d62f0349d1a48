"""The HTML file that the `report` command writes, in a browser."""

import csv
import re
import shutil

from playwright.sync_api import expect

import memorability
from memorability.reporting import entry
from tests.support.browser import HTML_INJECTION, click_to_download
from tests.support.cli import run_cli
from tests.support.clips import encode_video, make_pan_frames
from tests.support.page_actions import PHONE_VIEWPORT
from tests.support.paths import SAMPLE_VIDEO


def write_edge_case_inputs(directory):
    """Write videos with difficult names and a corrupt one. Return the path of a caption table."""
    for name in (f"{HTML_INJECTION}.mp4", "a/same.mp4", "b/same.mp4", "caf\udce9.mp4"):
        (directory / name).parent.mkdir(exist_ok=True)
        shutil.copy(SAMPLE_VIDEO, directory / name)
    encode_video(directory / "lawn.mp4", make_pan_frames("grass", 30))
    (directory / "broken.mp4").write_text("no")

    captions_path = directory / "captions.csv"
    captions_path.write_text(f"path,caption\nlawn.mp4,{HTML_INJECTION} wide green hills\n")
    return captions_path


def get_background_colour(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_report_is_self_contained_responsive_and_has_a_dark_theme(page, tmp_path):
    captions_path = write_edge_case_inputs(tmp_path)
    report_path = tmp_path / "report.html"
    run_cli(
        "report", tmp_path, "--captions", captions_path, "-o", report_path, expected_exit_code=1
    )
    assert str(tmp_path) not in report_path.read_text("utf-8")

    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.set_viewport_size(PHONE_VIEWPORT)
    page.goto(report_path.as_uri())
    expect(page.locator("h1")).to_have_text("Too close to call")
    verdict = page.locator("h1 + .lead")
    expect(verdict).to_contain_text("a/same.mp4, b/same.mp4 and caf\ufffd.mp4 have the same")
    expect(page.locator(".basis")).to_contain_text("On 220 real adverts")
    expect(page.locator(".differences")).to_contain_text("the same shots in the same order")
    expect(page.locator(".problems")).to_contain_text("broken.mp4")
    expect(page.locator("article").last).to_contain_text("onerror")

    # The timeline and the heat map toggle work from the keyboard.
    page.locator(".track").first.press("End")
    expect(page.locator(".viewer figcaption")).to_contain_text("Shot 4")
    last_picture = page.locator(".viewer img").get_attribute("src")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".viewer img")).not_to_have_attribute("src", last_picture)
    page.get_by_role("checkbox").first.press("Space")
    expect(page.locator(".heat").first).to_be_hidden()

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]
    loaded_urls = [url for url in requested_urls if not url.startswith("data:")]
    assert len(loaded_urls) == 1

    # A zoomed timeline can be swiped, and is printed whole with its original time axis.
    expected_ticks = page.locator(".ticks span").all_inner_texts()
    page.get_by_label("Zoom").fill("4")
    expect(page.locator(".track").first).to_have_css("touch-action", "auto")
    assert page.locator(".ticks span:visible").count() > len(expected_ticks)
    page.emulate_media(media="print")
    expect(page.locator(".ticks span:visible")).to_have_text(expected_ticks)
    page.emulate_media(media="screen")

    light_background = get_background_colour(page)
    page.emulate_media(color_scheme="dark")
    assert get_background_colour(page) != light_background


def test_long_ranking_can_be_sorted_filtered_and_downloaded(page, synthetic_dataset_path, tmp_path):
    image_directory = synthetic_dataset_path.parent
    decomposed_name_path = tmp_path / "cafe\u0301.jpg"
    shutil.copy(image_directory / "0.jpg", decomposed_name_path)
    expected_row_count = 61
    report_path = tmp_path / "report.html"
    run_cli("report", image_directory, decomposed_name_path, "-o", report_path)
    assert report_path.stat().st_size < 500_000

    page.goto(report_path.as_uri())
    visible_rows = page.locator(".ranking tbody tr:not([hidden])")
    expect(page.locator("h1")).to_have_text(f"{expected_row_count} ranked")
    expect(page.locator(".notice")).to_contain_text("61 of these are only listed here")
    assert "shot" not in page.locator("footer").inner_text()

    page.get_by_role("button", name="Name").click()
    expect(visible_rows.nth(10)).to_contain_text("10.jpg")  # in numeric order

    csv_path = click_to_download(page, page.get_by_role("link", name="Download CSV"))
    with csv_path.open() as file:
        assert len(list(csv.DictReader(file))) == expected_row_count

    page.get_by_role("searchbox").fill("Café ")
    expect(visible_rows).to_have_count(1)
    page.goto("about:blank")
    page.go_back(wait_until="commit")
    expect(page.get_by_role("searchbox")).to_have_value("Café ")
    expect(visible_rows).to_have_count(1)
    page.emulate_media(media="print")
    expect(page.get_by_text(f"Showing only 1 of {expected_row_count}")).to_be_visible()
    page.emulate_media(media="screen")

    page.get_by_role("searchbox").fill("zebra")
    expect(page.get_by_text("No name matches.")).to_be_visible()


def test_videos_are_detailed_up_to_the_limit_in_a_larger_report(clip_paths, tmp_path, monkeypatch):
    monkeypatch.setattr(entry, "MAX_VIDEOS", 2)

    report = memorability.report(clip_paths, tmp_path / "report.html", jobs=1)

    ranked_numbers = sorted(range(3), key=lambda number: report[number].order)
    track_numbers = re.findall(r'id="track-(\d)"', report.path.read_text("utf-8"))
    assert list(map(int, track_numbers))[:2] == ranked_numbers[:2]
