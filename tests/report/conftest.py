import base64
import json
import os
import re
import shutil
import zlib
from contextlib import contextmanager
from html import unescape
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture
def opened():
    """Open a report from disk in Chromium. Leaving the block fails on any request, console message or dialog."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH, nor named in CHROMIUM.")

    # A block, not a fixture's lifetime: Playwright runs an event loop in this thread, which a flow would mistake.
    @contextmanager
    def open_report(path, **options):
        address, faults = Path(path).resolve().as_uri(), []
        with (
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser,
        ):
            page = browser.new_page(**options)
            page.set_default_timeout(45_000)
            local = (address, "data:", "blob:")
            page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.goto(address)
            page.wait_for_selector("body[data-ready]")
            yield page
            assert page.locator("#trouble").is_hidden()
        assert faults == []

    return open_report


class Written:
    """A report as a reader without JavaScript gets it, and what it carries for the scripts."""

    def __init__(self, path):
        self.html = Path(path).read_text(encoding="utf-8")

    def text(self, section):
        part = re.search(rf'<section id="{section}".*?</section>', self.html, re.DOTALL)[0]
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", part)).split())

    def unpacked(self, name):
        packed = re.search(rf'id="packed-{name}">([^<]*)<', self.html)[1]
        return json.loads(zlib.decompress(base64.b64decode(packed)))

    def subject(self, name):
        return self.unpacked(self.unpacked("index")["names"].index(name))


@pytest.fixture
def written():
    return Written
