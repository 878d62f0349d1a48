"""The home page's list of comparisons, and who may see it."""

import json
import os
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import HTML_INJECTION, INJECTED_TITLE, open_page
from tests.support.page_actions import click_button, open_comparison
from tests.support.servers import RELEASED_VIDEO_STORE, copy_store, start_server


def list_keys(server, **options):
    response = server.client.get("/v1/comparisons", **options)
    return [item["key"] for item in response.json()["comparisons"]]


def test_list_has_title_picture_and_verdict_and_removal_can_be_undone(
    page, page_server, clip_paths
):
    title = f"Round 2, café {HTML_INJECTION}"
    open_comparison(page, page_server, *clip_paths[:2])
    comparison_url = page.url
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.get_by_label("Title", exact=True).fill(title)

    # Another host name has other cookies and storage.
    page.goto(page_server.url.replace("127.0.0.1", "localhost"))
    page.get_by_label("Search comparisons").fill("CAFE grass")
    item = page.locator("#recent li")
    expect(item).to_have_count(1)
    expect(item).to_contain_text("astronaut.mp4 has the more recognisable shots")
    expect(item).to_contain_text(time.strftime("%Y"))
    expect(item.locator("img")).to_be_visible()
    assert page.title() != INJECTED_TITLE

    item.get_by_role("link", name=title).click()
    expect(page.get_by_label("Title", exact=True)).to_have_value(title)
    click_button(page, "Remove this comparison")
    expect(page.locator("#message")).to_contain_text(f"Removed “{title}”")
    click_button(page.locator("#message"), "Undo")
    expect(page.locator("#recent li", has_text=title).get_by_role("link")).to_be_visible()

    item = page.locator("#recent li", has_text=title)
    click_button(item, "Remove")
    prompts = []
    page.on("dialog", lambda dialog: (prompts.append(dialog.message), dialog.accept()))
    click_button(item, "Delete now")
    expect(item).to_have_count(0)
    assert title in prompts[0]
    page.goto(comparison_url)
    expect(page.locator("#message")).to_contain_text("no such comparison")


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=127.0.0.1"},
        {"Via": "1.1 proxy"},
        {"Referer": "https://videos.example/"},
    ],
)
def test_proxied_request_does_not_get_the_full_list(server, photo_path, headers):
    key = server.start_comparison(photo_path).split("/")[-1]

    assert list_keys(server) == [key]
    assert list_keys(server, headers=headers) == []


def test_released_store_migrates_and_each_browser_sees_its_own(browser, page, tmp_path, photo_path):
    store_directory = tmp_path / "store"
    released_url = copy_store(RELEASED_VIDEO_STORE, store_directory, "released")
    comparison_path = store_directory / "comparisons" / "released.json"
    released_fields = json.loads(comparison_path.read_text())
    last_use_s = int(time.time()) - 86_400
    os.utime(comparison_path, (last_use_s, last_use_s))

    with (
        start_server(store_directory, "--allow-host", "videos.example") as server,
        open_page(browser) as other_page,
    ):
        migrated_fields = json.loads(comparison_path.read_text())
        assert migrated_fields.items() >= (released_fields | {"created_s": last_use_s}).items()
        assert comparison_path.stat().st_mtime == last_use_s
        assert json.loads((store_directory / "format.json").read_text()) == {"format_version": 2}
        assert list_keys(server) == []

        # Format 1 kept each browser's list in its own storage.
        page.goto(f"{server.url}/health")
        page.evaluate("""localStorage.comparisons = '["released", "expired"]'""")
        page.goto(server.url)
        expect(page.locator("#recent li")).to_have_count(1)
        open_comparison(other_page, server, photo_path)
        other_page.go_back()
        expect(other_page.locator("#recent a")).to_have_text(["coffee.jpg"])

        page.reload()
        page.locator("#recent a").click()
        page.locator("#sequence summary").click()
        click_button(page, "Make a sequence")
        expect(page.locator("#sequence video")).to_be_visible()
        assert server.wait_for_statuses(released_url) == ["ok"]
