"""Using the server's page as an editor does."""

from playwright.sync_api import expect

HAVE_ENOUGH_DATA = 4  # the `readyState` of a video that can play to its end
PHONE_VIEWPORT = {"width": 360, "height": 740}


def create_payload(path, name=None):
    return {"name": name or path.name, "mimeType": "video/mp4", "buffer": path.read_bytes()}


def upload_files(page, *files):
    page.locator("#files").set_input_files(list(files))


def open_comparison(page, server, *files):
    """Upload `files` from the home page, and wait until none is in progress."""
    page.goto(server.url)
    upload_files(page, *files)
    expect(page.locator("#files-list li")).to_have_count(len(files))
    expect(page.locator("#files-list progress")).to_have_count(0)


def get_file_item(page, name):
    return page.locator("#files-list li").filter(has=page.locator("b", has_text=name))


def click_button(locator, name):
    locator.get_by_role("button", name=name, exact=True).click()


def wait_for_player(page):
    player = page.locator(".viewer video")
    expect(player).to_have_js_property("readyState", HAVE_ENOUGH_DATA)
    return player


def wait_for_time(page, expected_s, tolerance_s=0.003):
    page.wait_for_function(
        """([expected, tolerance]) =>
        Math.abs(document.querySelector(".viewer video").currentTime - expected) < tolerance""",
        arg=[expected_s, tolerance_s],
    )


def reload_page(page):
    """Reload, and accept any warning about an unfinished upload."""
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
