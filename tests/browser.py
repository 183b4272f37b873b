"""Headless Chromium, which can reach this machine only."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.programs import program

HOSTILE = "</script><img src=x onerror=alert(1)>&amp;'\"{{7*7}}"

_FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def browser_page(home, **options):
    """A page that must raise no error, open no dialog and ask for nothing outside the address `home`."""
    path, faults = program("chromium"), []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser,
    ):
        page = browser.new_page(**options)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: _is_fault(line) and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        yield page
    assert not faults


def _is_fault(line):
    """A refused request is logged as an error too, but the page is meant to handle it."""
    return line.type == "error" and not line.text.startswith("Failed to load resource")
