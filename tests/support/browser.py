"""Driving pages in Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# If a page fails to escape this text, its title becomes `INJECTED_TITLE`.
INJECTED_TITLE = "run"
HTML_INJECTION = f"<img src=x onerror=document.title='{INJECTED_TITLE}'>"

_EXPECT_TIMEOUT_MS = 60_000
_CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def launch_browser():
    """Yield Chromium with its back-forward cache enabled, or skip the test if it is missing."""
    executable_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable_path:
        pytest.skip("needs Chromium on the PATH")

    expect.set_options(timeout=_EXPECT_TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable_path,
            args=_CHROMIUM_ARGUMENTS,
            ignore_default_args=["--disable-back-forward-cache"],
        )


@contextmanager
def open_page(browser, **context_options):
    """Yield a page with empty storage, and fail if one of its scripts throws."""
    script_errors = []
    with browser.new_context(**context_options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: script_errors.append(error))
        yield page
    assert not script_errors


def click_to_download(page, locator):
    """Click `locator`, and return the path of the file that it downloads."""
    with page.expect_download() as download_event:
        locator.click()
    return download_event.value.path()
