import base64
import json
import os
import re
import shlex
import shutil
import zlib
from contextlib import chdir, contextmanager
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from truegauge.archive import intake, matters
from truegauge.archive.publication import Scope
from truegauge.archive.recheck import EVERYTHING, publish
from truegauge.archive.runs import logged_run
from truegauge.archive.series import KINDS
from truegauge.archive.store import open_archive
from truegauge.cli import truegauge
from truegauge.readers.options import ReadOptions
from truegauge.readers.period import period_of
from truegauge.readers.roles import READERS
from truegauge.readers.site import Site
from truegauge.report.page import write_report

PATIENCE = 45_000
REFUSAL = re.compile("status of (400|503)")  # Chromium logs these answers, which the page handles
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture
def browser():
    """Start Chromium, and give a function that opens pages. Leaving the block fails on any error, dialog, or request
    that goes elsewhere than the page's own file or server."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH, nor named in CHROMIUM.")
    expect.set_options(timeout=PATIENCE)

    # A block, not a fixture's lifetime: Playwright runs an event loop in this thread, which a flow would mistake.
    @contextmanager
    def started():
        faults, pages = [], []

        def visit(place, **options):
            address = place if str(place).startswith("http") else Path(place).resolve().as_uri()
            pages.append(page := launched.new_page(**options))
            page.set_default_timeout(PATIENCE)
            local = (address, "data:", "blob:")
            page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
            page.on("console", lambda message: REFUSAL.search(message.text) or faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.goto(address)
            page.wait_for_selector("body[data-ready]")
            return page

        with (
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=chromium, args=QUIET) as launched,
        ):
            try:
                yield visit
            finally:
                assert faults == []
            assert all(page.locator("#trouble").is_hidden() for page in pages)

    return started


class Keeper:
    """A site in one folder, which is fed tables and checked with no flow."""

    def __init__(self, folder):
        self.folder, self.site = folder, Site(archive=folder / "archive.duckdb", out=folder)

    @contextmanager
    def running(self, kind, settings=None, **tables):
        """Hold the archive as a run does. The tables are taken in and checked when the block ends."""
        with open_archive(self.site.archive, write=True, create=True) as archive:
            yield archive
            with logged_run(archive, "test", {}, None) as run_id:
                options = ReadOptions(timezone=self.site.timezone)
                for role, table in tables.items():
                    path = self.folder / f"{role}-{run_id}.csv"
                    path.write_text(table if isinstance(table, str) else table.to_csv(index=False), encoding="utf-8")
                    intake.take_in(archive, run_id, intake.origin_of(role, path, options), READERS[role](path, options))
                with archive.transaction():
                    publish(archive, run_id, KINDS[kind], self.site.with_settings(kind, settings or {}), EVERYTHING)

    def run(self, kind, settings=None, **tables):
        with self.running(kind, settings, **tables):
            pass

    def report(self, kind="dam", first=None, last=None, **options):
        scope, path = Scope(None, *period_of(first, last, self.site.timezone)), self.folder / "report.html"
        with open_archive(self.site.archive) as archive:
            write_report(archive, KINDS[kind], path, self.site, scope, **options)
        return Written(path)

    def decide(self, action, why="seen on site", **about):
        receipt = matters.submit(self.site.archive, matters.Request(action=action, who="Ana", why=why, **about))
        assert receipt.state == "logged", receipt.message

    def ask(self, query):
        with open_archive(self.site.archive) as archive:
            return archive.frame(query)

    def typed(self, command):
        """Run a command that the page shows, in the page's folder."""
        program, *arguments = shlex.split(command)
        assert program == "truegauge"
        with chdir(self.folder):
            done = CliRunner().invoke(truegauge, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output


@pytest.fixture
def keeper(tmp_path):
    return Keeper(tmp_path)


@pytest.fixture
def three_points():
    """Points that follow a reservoir, and its level. The first starts to move alone, and the third jumps once."""

    def simulate(names=("A", "B", "C"), days=200):
        random, day = np.random.default_rng(1), np.arange(days)
        level = np.cumsum(random.normal(0, 0.3, days))
        values = {name: level + random.normal(0, 0.03, days) for name in names}
        values[names[0]] += 0.9 * np.clip(day - days + 25, 0, None)
        values[names[2]][120] += 9
        time = pd.date_range("2024-01-01 08:00", periods=days)
        readings = pd.DataFrame(values | {"time": time}).melt("time", var_name="point").round({"value": 3})
        return readings, pd.DataFrame({"time": time, "reservoir_level": (600 + level).round(2)})

    return simulate


class Written:
    """A report as a reader without JavaScript gets it, and what it carries for the scripts."""

    def __init__(self, path):
        self.path, self.html = path, Path(path).read_text(encoding="utf-8")

    def text(self, section):
        part = re.search(rf'<section id="{section}".*?</section>', self.html, re.DOTALL)[0]
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", part)).split())

    def unpacked(self, name):
        packed = re.search(rf'id="packed-{name}">([^<]*)<', self.html)[1]
        return json.loads(zlib.decompress(base64.b64decode(packed)))

    def subject(self, name):
        return self.unpacked(self.unpacked("index")["names"].index(name))
