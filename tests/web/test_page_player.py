"""The page's player, in a browser."""

import pytest
from playwright.sync_api import expect

import memorability
from tests.support.clips import encode_video, make_pan_frames, run_ffmpeg
from tests.support.page_actions import click_button, open_comparison, wait_for_player, wait_for_time
from tests.support.paths import SAMPLE_VIDEO

SAMPLE_FRAME_DURATION_S = 1 / 24


def test_keys_work_wherever_the_focus_is(page, page_server):
    open_comparison(page, page_server, SAMPLE_VIDEO)
    player = wait_for_player(page)
    track = page.get_by_role("slider", name="Timeline")
    track.click(position={"x": 0.54 * track.bounding_box()["width"], "y": 20})
    wait_for_time(page, 5.4, tolerance_s=0.05)

    # A click on the player's own button starts it, and a key then pauses it.
    player.click(position={"x": 24, "y": player.bounding_box()["height"] - 48})
    expect(player).to_have_js_property("paused", False)
    page.keyboard.press("ArrowDown")
    wait_for_time(page, 7.5)
    page.keyboard.press("ArrowRight")
    wait_for_time(page, 7.5 + SAMPLE_FRAME_DURATION_S)
    expect(player).to_have_js_property("volume", 1)

    page.locator(".shots .seek", has_text="Shot 2").click()
    wait_for_time(page, 2.5)
    expect(player).to_be_in_viewport()
    page.keyboard.press("ArrowLeft")
    wait_for_time(page, 2.5 - SAMPLE_FRAME_DURATION_S)
    click_button(page, "Keep shot 1")
    page.keyboard.press("Space")
    expect(player).to_have_js_property("paused", False)
    page.keyboard.press("ArrowUp")

    expect(player).to_have_js_property("paused", True)
    expected_time_s = player.evaluate("video => video.currentTime")
    page.get_by_label("Title", exact=True).press("ArrowRight")
    expect(player).to_have_js_property("currentTime", expected_time_s)


def test_links_and_steps_use_exact_frame_times(page, page_server, tmp_path):
    # The second shot starts at 1.64 s, which is displayed as 0:01.6. Its frames are 80 ms apart.
    frames = [*make_pan_frames("astronaut", 41), *make_pan_frames("grass", 20)]
    timing = ["-vf", "setpts='if(lt(N,41),N,2*N-41)'", "-fps_mode", "vfr"]
    video_path = encode_video(tmp_path / "a.mp4", frames, *timing)
    assert memorability.timeline(video_path)[1].start_s == 1.64
    open_comparison(page, page_server, video_path)
    wait_for_player(page)

    page.locator(".highlights figure").last.get_by_role("link", name="0:01.6").click()

    wait_for_time(page, 1.64)
    expect(page.locator(".viewer figcaption")).to_contain_text("Shot 2")
    page.keyboard.press("ArrowRight")
    wait_for_time(page, 1.72)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("prores.mov", ["-c:v", "prores", "-an"]),
        ("ac3.mp4", ["-c:v", "copy", "-c:a", "ac3"]),
        ("late.mkv", ["-c:v", "copy", "-an", "-output_ts_offset", 5]),
    ],
)
def test_file_that_a_browser_would_misplay_gets_a_preview(
    page, page_server, clip_paths, tmp_path, name, options
):
    video_path = tmp_path / name
    run_ffmpeg("-i", clip_paths[1], "-f", "lavfi", "-i", "sine=d=1.6", *options, video_path)

    open_comparison(page, page_server, video_path)

    player = wait_for_player(page)
    assert player.get_attribute("src").endswith("preview.mp4")
    assert player.evaluate("video => video.duration") == pytest.approx(1.6, abs=0.1)
    has_audio = player.evaluate("video => video.captureStream().getAudioTracks().length > 0")
    assert has_audio == ("ac3" in options)
