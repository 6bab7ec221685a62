"""The report in a real browser."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from truegauge.archive.store import open_archive

SCRIPT, CHINESE, FORMULA = "<script>alert(1)</script>", "坝顶位移", "=1+1, <b>$x$</b>"


def choose(page, link):
    """Follow a link, and wait until the view that it names has been drawn."""
    page.evaluate("document.querySelector('#series').replaceChildren()")
    link.click()
    page.wait_for_selector("#series > *")


def visit(page, name):
    page.locator("nav a[href='#table']").click()
    choose(page, page.locator("#subjects").get_by_role("link", name=name, exact=True))


def decide(page, button, why):
    page.get_by_label("Your name").fill("李工")
    page.get_by_label("Why").fill(why)
    page.get_by_role("button", name=button).click()


def save(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    download.value.save_as("decisions.csv")


def three_points(days=200):
    """Points that follow a reservoir. The first jumps once, and starts to move alone towards the end."""
    random, day = np.random.default_rng(1), np.arange(days)
    level = np.cumsum(random.normal(0, 0.3, days))
    values = {name: level + random.normal(0, 0.03, days) for name in (SCRIPT, CHINESE, FORMULA)}
    values[SCRIPT] += 9 * (day == 80) + 0.9 * np.clip(day - days + 25, 0, None)
    values[FORMULA][120] += 9
    time = pd.date_range("2024-01-01 08:00", periods=days)
    readings = pd.DataFrame(values | {"time": time}).melt("time", var_name="point").round({"value": 3})
    return readings, pd.DataFrame({"time": time, "reservoir_level": (600 + level).round(2)})


def test_from_the_first_screen_to_evidence_to_a_decision_that_review_imports(cli, opened, sql):
    readings, loads = three_points()
    readings.to_csv("dam.csv", index=False)
    loads.to_csv("loads.csv", index=False)
    cli("dam", "dam.csv", "--loads", "loads.csv", "--timezone", "Europe/Paris", "--out", ".")
    before = sql("FROM dam_flags ORDER BY point, time")

    # The reader's own time zone must change nothing.
    with opened("report.html", timezone_id="America/Los_Angeles", viewport={"width": 1366, "height": 768}) as page:
        first = page.locator("a.item").first
        assert f"{SCRIPT} Local movement" in first.inner_text()
        assert first.bounding_box()["y"] < 300
        assert set(page.locator("#subjects tbody th").all_inner_texts()) == {SCRIPT, CHINESE, FORMULA}
        page.locator("[data-figure^=zone]").last.scroll_into_view_if_needed()
        legends = page.locator("[data-figure^=zone] .legendtext")
        expect(legends).to_have_count(3, timeout=45_000)
        assert set(legends.all_text_contents()) == {SCRIPT, CHINESE, FORMULA}

        choose(page, first)
        sentence = before[before.reason == "local-movement"].explanation.iloc[-1]
        assert page.inner_text("#subject-name") == SCRIPT
        assert page.inner_text("#evidence-why") == sentence
        captions = page.inner_text("#evidence-plots")
        assert "reservoir_level" in captions
        assert f"{CHINESE}: witness" in captions
        assert page.locator("#stages .main-svg .point").count() > 0
        decide(page, "Accept as real", '=cmd, "seen" on site')

        # A mark in the plot leads to its own evidence.
        visit(page, FORMULA)
        mark = page.locator("#series .point[style*='rgb(179, 38, 30)']").last
        mark.scroll_into_view_if_needed()
        mark.hover(force=True)
        page.wait_for_selector("#series .hovertext")
        mark.click(force=True)
        page.wait_for_selector("#evidence:not([hidden])")
        facts = page.inner_text("#evidence-facts")
        assert "2024-04-30 08:00" in facts
        assert "Expected" in facts
        decide(page, "Reject as wrong", "轻敲仪器")

        # Zooming the evidence moves its witnesses too, and the buttons zoom the series.
        spans = "plots => plots.map(plot => String(plot.layout.xaxis.range))"
        [whole] = set(page.locator("#evidence .plot").evaluate_all(spans))
        page.locator("#evidence .near").get_by_label("Zoom in").dispatch_event("click")
        page.wait_for_function(
            "whole => String(document.querySelector('.lane').layout.xaxis.range) != whole", arg=whole
        )
        assert len(set(page.locator("#evidence .plot").evaluate_all(spans))) == 1
        page.get_by_role("button", name="Last 30 days").click()
        assert page.locator("#series .plot").evaluate_all(spans)[0].startswith("2024-06-18")
        save(page)

    with open("decisions.csv", encoding="utf-8-sig", newline="") as file:
        moved, spike = csv.DictReader(file)
    assert (moved["why"], spike["point"]) == ('\'=cmd, "seen" on site', f"'{FORMULA}")
    assert spike["start"] == "2024-04-30T08:00:00+02:00"
    cli("review", "import", "decisions.csv", "--out", ".")
    after = sql("FROM dam_flags ORDER BY point, time")
    accepted = after[after.reason == "accepted-on-review"]
    assert accepted.index.tolist() == before.index[before.reason == "local-movement"].tolist()
    assert set(accepted.explanation) == {'Accepted by 李工: =cmd, "seen" on site'}
    assert after[after.reason == "rejected-on-review"].point.tolist() == [FORMULA]


def test_one_of_two_values_at_one_time_is_decided_alone(cli, opened, sql):
    readings = three_points()[0].query("point == @CHINESE")
    readings["time"] += pd.Timedelta(microseconds=123_456)
    second = readings.iloc[[50]].assign(value=lambda row: row.value + 0.001)
    pd.concat([readings, second]).to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".")
    with opened("report.html") as page:
        visit(page, CHINESE)
        choose(page, page.locator("#findings a", has_text="2024-02-20").first)
        value = float(page.locator("#evidence-facts dt:text-is('Value') + dd").inner_text())
        decide(page, "Reject as wrong", "typed twice")
        save(page)
    cli("review", "import", "decisions.csv", "--out", ".")
    assert sql("FROM dam_flags WHERE reason = 'rejected-on-review'").value.tolist() == [value]


def test_a_decision_on_an_episode_leaves_another_within_it_alone(cli, opened, sql):
    three_points()[0].query("point == @CHINESE").to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".")
    with open_archive(Path("archive.duckdb"), write=True) as archive:
        archive.execute("""UPDATE dam_results SET flag = 3, reason = if(sequence = 52, 'step', 'unheard-of'),
            explanation = 'Odd.' WHERE sequence BETWEEN 50 AND 54""")
    cli("report", "--out", ".")
    with opened("report.html") as page:
        choose(page, page.locator("a.item", has_text="Unheard of"))
        decide(page, "Reject as wrong", "loose clamp")
        save(page)
    cli("review", "import", "decisions.csv", "--out", ".")
    assert sql("FROM dam_current WHERE sequence BETWEEN 50 AND 54 ORDER BY time").flag.tolist() == [4, 4, 3, 4, 4]


def test_a_fleet_on_a_phone_and_on_paper(cli, opened, fleet):
    fixes, moorings = fleet
    fixes.to_csv("fleet.csv", index=False)
    moorings.to_csv("moorings.csv", index=False)
    cli("buoy", "fleet.csv", "--moorings", "moorings.csv", "--out", ".")
    with opened("report.html", viewport={"width": 390, "height": 800}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_label("Find").fill("b2")
        assert page.locator("#subjects tbody th:visible").all_inner_texts() == ["B2"]
        page.get_by_label("Find").fill("")
        page.get_by_role("button", name="Complete").press("Enter")
        assert page.locator("#subjects tbody th").first.inner_text() == "B4"  # the one that fell silent

        choose(page, page.locator("a.item").first)
        assert "Adrift" in page.inner_text("#evidence-title")
        assert "Wind speed" in page.inner_text("#evidence-plots")
        assert "Whole track" in page.inner_text("#plans")
        drawn = set(page.locator("#plans .legendtext").all_text_contents())
        assert {"Envelope", "Centre", "Sinker", "Watch circle", "For review", "Last fix"} <= drawn
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.go_back()
        page.wait_for_selector("#overview:not([hidden])")
        assert page.pdf().startswith(b"%PDF")
        page.emulate_media(media="print")
        assert page.locator(".signatures").is_visible()
        assert page.locator("#printed-series h3").count() == 6
        assert (
            page.locator("#printed-series .plot").count()
            == page.locator("#printed-series .cartesianlayer:has(.xy)").count()
        )


AWKWARD = {
    "dam": "point,time,value\none,2024-01-01,1.5\nblank,2024-01-01,\nblank,2024-01-02,-9999\n"
    + "".join(f"flat,2024-01-{day:02},2\nwild,2024-01-{day:02},{day % 3}\n" for day in range(1, 21))
    + "wild,2024-01-21,inf\nwild,2024-01-22,-1e308\nwild,1970-01-01,1\nwild,2024-01-23,1e308\nwild,9999-01-01,1\n",
    "buoy": "buoy,time,lat,lon\none,2024-01-01,50,2\nblank,2024-01-01,,\nblank,2024-01-02,0,0\nfar,2024-01-01,95,400\n"
    + "".join(f"date line,2024-01-{day:02},-17,{179.9999 * (-1) ** day}\n" for day in range(1, 21)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_every_view_of_awkward_data_is_drawn_and_none_looks_like_a_pass(cli, opened, kind, tmp_path):
    (tmp_path / "awkward.csv").write_text(AWKWARD[kind])
    cli(kind, "awkward.csv", "--out", ".")
    with opened("report.html") as page:
        status = dict(row.split("\t")[:2] for row in page.locator("#subjects tbody tr").evaluate_all(CELLS))
        assert (status["one"], status["blank"]) == ("Not evaluated", "No data")
        assert page.inner_text(".dates strong").startswith("2024-01-01 to 2024-01-2")
        for name in status:
            visit(page, name)
            for row in range(page.locator("#findings a").count()):
                choose(page, page.locator("#findings a").nth(row))
                assert page.inner_text("#evidence-why")


CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent).join('\\t'))"
