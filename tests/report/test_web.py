"""`truegauge web`: the real command, in a real browser, while runs go on."""

import re
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from truegauge.web.access import SiteAccess
from truegauge.web.app import create_app


@pytest.fixture
def serving(keeper, tools):
    """Run the command, give its address, and stop it as Ctrl-C does."""

    @contextmanager
    def serve():
        command = "truegauge", "web", "--no-browser", "--out", keeper.folder
        with tools.background(*command, stdout=subprocess.PIPE, text=True, preexec_fn=_heed_interrupts) as server:
            yield re.search(r"http://127\.0\.0\.1:\d+/\S{30,}", server.stdout.readline())[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(120) == 0

    return serve


def _heed_interrupts():
    """Tests that were started in the background ignore SIGINT, and their children would too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def shown(page):
    page.wait_for_function("() => document.body.dataset.shown == (location.hash || '#today')")


def press(page, key):
    page.keyboard.press(key)
    shown(page)


def by_keyboard(page, key, why):
    page.keyboard.press(key)
    page.keyboard.type(why)
    page.keyboard.press("Enter")


def place_in(plot, time, value):
    """Where a time and a value lie on the screen."""
    return plot.evaluate(
        """(plot, [time, value]) => {
            const [{ xaxis, yaxis }, box] = [plot._fullLayout, plot.getBoundingClientRect()];
            return [box.x + xaxis._offset + xaxis.d2p(time), box.y + yaxis._offset + yaxis.d2p(value)];
        }""",
        [time, value],
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def test_a_fleet_is_decided_during_a_run_and_what_lasts_stays_in_sight(keeper, browser, serving, fleet):
    fixes, moorings = fleet
    late = fixes.time > fixes.time.max() - pd.Timedelta(hours=3)
    keeper.run("buoy", buoy=fixes[~late], moorings=moorings)
    [adrift] = keeper.ask("FROM matters WHERE reason = 'adrift' AND lasting").itertuples()

    with serving() as address, browser() as open_page:
        first, second = open_page(address), open_page(address)
        for page in (first, second):
            press(page, "j")
            expect(page.locator("#evidence-title")).to_have_text(f"Matter {adrift.matter}: Adrift")
        second.get_by_label("Why").fill("a bad receiver")

        with keeper.running("buoy", buoy=fixes[late]):
            expect(first.locator("#state")).to_contain_text("A run is using the archive")
            by_keyboard(first, "a", "tender is on its way")
            expect(first.locator("#decided")).to_contain_text("will be stored when the run has ended")
            first.reload()
            expect(first.locator("#decided")).to_contain_text("tender is on its way")
        expect(first.get_by_role("button", name="Undo decision 1").first).to_be_visible()

        second.get_by_role("button", name="Reject as wrong").click()
        expect(second.locator("#told")).to_contain_text(
            re.compile("Not stored.*already accepted.*tender is on its way")
        )

        press(first, "Escape")
        known = first.locator("a.item.known")
        expect(known).to_contain_text(re.compile(f"{adrift.name}.*Last position.*Accepted by.*tender", re.DOTALL))
        expect(first.locator(f"#subjects [data-subject='{adrift.name}']")).to_contain_text("Adrift, acknowledged")

        # A silence has no fixes to decide on.
        first.locator("a.item", has_text="Silent").click()
        expect(first.locator("#actions button:visible")).to_have_text(["Acknowledge"])
        by_keyboard(first, "c", "battery ordered")
        expect(first.locator("#decided")).to_contain_text("Acknowledged by")
        first.keyboard.press("u")
        first.keyboard.press("Enter")
        expect(first.locator("#decided")).to_be_hidden()

    assert keeper.ask("FROM decisions").decision.tolist() == ["accept", "acknowledge", "undo"]
    flags = pd.read_csv(keeper.folder / "flags.csv")  # written when the server stopped
    assert set(flags[flags.buoy == adrift.name].tail(3).reason) == {"accepted-on-review"}


def test_a_dam_is_zoomed_selected_corrected_and_looked_at_again(keeper, browser, serving):
    random, time = np.random.default_rng(2), pd.date_range("2022-01-01", periods=12_000, freq="2h")
    level = 5 * np.sin(np.arange(len(time)) / 697)
    wide = pd.DataFrame({name: level + random.normal(0, 0.05, len(time)) for name in "ABC"}, time).round(2)
    wide.loc["2024-03-01":, "A"] += 4
    readings = wide.rename_axis("time").reset_index().melt("time", var_name="point")
    late = readings.time >= "2024-09-20"
    keeper.run("dam", dam=readings[~late], loads=pd.DataFrame({"time": time, "reservoir_level": 600 + level.round(2)}))

    with serving() as address, browser() as open_page:
        page = open_page(address, viewport={"width": 1300, "height": 900})
        page.locator("#subjects").get_by_role("link", name="B", exact=True).click()
        shown(page)
        plot = page.locator("#series .plot")
        expect(page.locator("#thinned")).to_be_visible()
        drag(page, place_in(plot, "2023-01-01", 0), place_in(plot, "2023-01-21", 0))
        expect(page.locator("#thinned")).to_be_hidden()
        times = plot.evaluate("plot => plot.data[0].x")
        assert set(pd.to_datetime(times).diff()[1:]) == {pd.Timedelta(hours=2)}
        page.get_by_label("Compare with", exact=True).fill("Reservoir_Level")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Compare with its").click()
        page.wait_for_function("() => document.querySelector('#series .plot').data.at(-2).meta == 'overlay'")
        assert plot.evaluate("plot => plot.data.find(trace => trace.name == 'reservoir_level').x") == times

        # Readings that passed are chosen by dragging over them.
        page.get_by_role("button", name="Select readings").click()
        height = float(wide.B["2023-01-10"].mean())
        drag(page, place_in(plot, "2023-01-09 23:00", height), place_in(plot, "2023-01-10 23:00", height))
        expect(page.locator("#evidence-title")).to_have_text("Chosen readings")
        shown(page)
        by_keyboard(page, "r", "cable was off")
        expect(page.locator("#told")).to_contain_text("12")
        page.reload()
        expect(page.locator("#decided")).to_contain_text("cable was off")

        press(page, "Escape")
        page.locator("a.item", has_text="Step").click()
        shown(page)
        assert page.locator("#evidence .lane").count() == 3  # the level and two witnesses
        assert float(page.get_by_label("Amount").input_value()) == pytest.approx(-4, abs=0.2)
        page.get_by_label("Why").fill("new datum")
        page.get_by_role("button", name="Store the correction").click()
        expect(page.locator("#own-decisions")).to_contain_text("new datum")
        expect(page.locator("#series .legendtext", has_text="Raw")).to_be_visible()
        press(page, "Escape")
        expect(page.locator("a.item", has_text="Step")).to_have_count(0)

        keeper.run("dam", dam=readings[late])  # with the page open, which must not keep it waiting
        expect(page.locator(".tally h2")).to_contain_text("36,000 readings")
        expect(page.locator("a.item", has_text="Step")).to_have_count(0)

    flags = keeper.ask("FROM dam_flags ORDER BY point, time")
    rejected = flags[flags.reason == "rejected-on-review"]
    assert (set(rejected.point), rejected.time.tolist()) == ({"B"}, wide.loc["2023-01-10"].index.tolist())
    assert flags.value.tolist() == readings.value.tolist()
    assert np.abs(flags.corrected[flags.point == "A"] - level).max() < 0.5


def test_only_the_printed_address_from_its_own_page_is_served(keeper, three_points):
    keeper.site = keeper.site.changed(timezone="Europe/Paris")
    keeper.run("dam", dam=three_points()[0])
    client, own = create_app(SiteAccess(keeper.site), "token").test_client(), {"Origin": "http://localhost"}
    asked = {"action": "reject", "who": "Ana", "why": "wet", "name": "B", "start": "2024-02-01", "end": "2024-02-01"}

    def status(path="/token/dam/decisions", headers=own, **changes):
        return client.post(path, json=asked | changes, headers=headers).status_code

    assert [client.get(path).status_code for path in ("/", "/dam/", "/other/dam/", "/token/")] == [403, 403, 403, 302]
    assert client.get("/token/dam/", headers={"Host": "dam.example"}).status_code == 400
    assert client.get("/token/dam/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert status("/other/dam/decisions") == 403
    assert [status(headers={"Origin": origin}) for origin in ("http://localhost:81", "null")] == [403, 403]
    assert client.post("/token/dam/decisions", data=asked, headers=own).status_code == 415
    repeated_hour = {"start": "2023-10-29 02:30", "timezone": "Europe/Paris"}
    wrong = [{"start": "soon"}, {"start": 3}, {"action": "drop"}, {"timezone": "Mars"}, repeated_hour]
    assert [status(**change) for change in wrong] == [400] * 5
    assert (
        client.get("/token/buoy/").status_code == client.get("/token/dam/series?of=point:A&from=x").status_code == 400
    )
    assert keeper.ask("FROM decisions").empty
    assert status() == 200
    assert len(keeper.ask("FROM decisions")) == 1

    with keeper.running("dam"):
        assert "A run is using the archive" in client.get("/token/dam/").text
