"""The offline report in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect

SCRIPT, CHINESE, FORMULA = NAMES = "<script>alert(1)</script>", "坝顶 位移", "=1+1, <b>$x$</b>"
CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
SPANS = "plots => plots.map(plot => String(plot.layout.xaxis.range))"


def shown(page):
    page.wait_for_function("() => document.body.dataset.shown == (location.hash || '#today')")


def choose(page, link):
    link.click()
    shown(page)


def visit(page, name):
    choose(page, page.locator("nav a[href='#table']"))
    choose(page, page.locator("#subjects").get_by_role("link", name=name, exact=True))


def decide(page, button, why):
    page.get_by_label("Your name").fill("李工")
    page.get_by_label("Why").fill(why)
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#decided")).to_contain_text(why)


def save(page, keeper):
    """Save the decisions, and import them with the command that the page shows."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    download.value.save_as(keeper.folder / "decisions.csv")
    keeper.typed(page.inner_text("#unsaved code"))


def test_from_the_first_screen_to_evidence_to_decisions_that_review_imports(keeper, browser, three_points):
    readings, loads = three_points(NAMES)
    keeper.site = keeper.site.changed(timezone="Europe/Paris")
    keeper.run("dam", dam=readings, loads=loads)
    [matter] = keeper.ask("FROM matters").itertuples()

    with browser() as open_page:  # the reader's own time zone must change nothing
        page = open_page(keeper.report().path, timezone_id="America/Los_Angeles")
        first = page.locator("a.item").first
        assert first.inner_text().startswith(SCRIPT)
        assert first.bounding_box()["y"] < 300
        page.locator("[data-figure^=zone]").last.scroll_into_view_if_needed()
        expect(page.locator("[data-figure^=zone] .legendtext")).to_have_count(3)
        assert set(page.locator("[data-figure^=zone] .legendtext").all_text_contents()) == set(NAMES)

        choose(page, first)
        assert page.inner_text("#subject-name") == SCRIPT
        assert page.inner_text("#evidence-why") == matter.explanation
        assert f"{matter.size:.3g}" in page.inner_text("#evidence-facts")
        assert "reservoir_level" in page.inner_text("#evidence-plots")
        assert f"{CHINESE}: witness" in page.inner_text("#evidence-plots")
        decide(page, "Accept as real", '=cmd, "seen" on site')

        # A mark in the plot leads to its own evidence.
        visit(page, FORMULA)
        mark = page.locator("#series .point[style*='rgb(179, 38, 30)']").last
        mark.scroll_into_view_if_needed()
        mark.hover(force=True)
        page.wait_for_selector("#series .hovertext")
        mark.click(force=True)
        expect(page.locator("#evidence-facts")).to_contain_text("2024-04-30 08:00")
        facts = dict(
            zip(*(page.locator(f"#evidence-facts {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True)
        )
        assert float(facts["Value"]) - float(facts["Expected"]) == pytest.approx(float(facts["Difference"]), abs=0.002)
        assert float(facts["Difference"]) == pytest.approx(9, abs=0.3)
        decide(page, "Reject as wrong", "轻敲仪器")

        # Zooming the evidence moves its witnesses too.
        [whole] = set(page.locator("#evidence .plot").evaluate_all(SPANS))
        page.locator("#evidence .near").get_by_label("Zoom in").dispatch_event("click")
        page.wait_for_function("was => String(document.querySelector('.lane').layout.xaxis.range) != was", arg=whole)
        assert len(set(page.locator("#evidence .plot").evaluate_all(SPANS))) == 1

        # Any readings can be chosen, and their bounds typed.
        page.goto(f"{page.url.split('/readings')[0]}/readings/1704441600000000/1704441600000000")
        expect(page.locator("#evidence-title")).to_have_text("Chosen readings")
        page.get_by_label("To", exact=True).fill("2024-01-06")
        decide(page, "Reject as wrong", "lid left open")
        save(page, keeper)

    decided = keeper.ask("FROM dam_flags WHERE reason LIKE '%-on-review' ORDER BY time").groupby("explanation")
    assert {why: (*set(own.point), len(own)) for why, own in decided} == {
        'Accepted by 李工: =cmd, "seen" on site': (SCRIPT, matter.readings),
        "Rejected by 李工: 轻敲仪器": (FORMULA, 1),
        "Rejected by 李工: lid left open": (FORMULA, 2),
    }


def test_going_back_keeps_place_zoom_and_filter_and_one_of_two_values_is_decided_alone(keeper, browser, three_points):
    readings = three_points(NAMES)[0]
    readings["time"] += pd.Timedelta(microseconds=123_456)
    second = readings.query("point == @CHINESE").iloc[[50]].assign(value=lambda row: row.value + 0.001)
    keeper.run("dam", dam=pd.concat([readings, second]))
    with browser() as open_page:
        page = open_page(keeper.report().path, viewport={"width": 1200, "height": 500})
        choose(page, page.locator("nav a[href='#table']"))
        page.get_by_label("Find").fill(" 坝顶位 移")
        assert page.locator("#subjects tbody th:visible").all_inner_texts() == [CHINESE]
        page.evaluate("scrollBy(0, -37)")
        place = page.evaluate("scrollY")
        choose(page, page.locator("#subjects tbody a:visible"))
        page.get_by_role("button", name="Last 30 days").click()
        page.get_by_label("Compare with", exact=True).fill(SCRIPT.upper())
        page.keyboard.press("Enter")
        expect(page.locator("#series .legendtext").last).to_have_text(SCRIPT)
        [zoom] = page.locator("#series .plot").evaluate_all(SPANS)
        assert zoom.startswith("2024-06-18")

        page.go_back()
        shown(page)
        assert (page.evaluate("scrollY"), page.get_by_label("Find").input_value()) == (place, " 坝顶位 移")
        page.go_forward()
        shown(page)
        assert page.locator("#series .plot").evaluate_all(SPANS) == [zoom]

        choose(page, page.locator("#findings a", has_text="2024-02-20").first)
        value = float(page.locator("#evidence-facts dt:text-is('Value') + dd").inner_text())
        decide(page, "Reject as wrong", "typed twice")
        save(page, keeper)
    assert keeper.ask("FROM dam_flags WHERE reason = 'rejected-on-review'").value.tolist() == [value]


def test_a_fleet_on_a_phone_and_on_paper(keeper, browser, fleet):
    keeper.run("buoy", buoy=fleet[0], moorings=fleet[1])
    with browser() as open_page:
        page = open_page(keeper.report("buoy").path, viewport={"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        by_status = page.locator("#subjects tbody th").all_inner_texts()
        page.get_by_role("button", name="Complete").press("Enter")
        assert page.locator("#subjects tbody th").first.inner_text() == "B4"  # the one that fell silent
        page.locator("[data-figure=fleet]").scroll_into_view_if_needed()
        expect(page.locator("[data-figure=fleet] .scatterlayer .point")).to_have_count(6)

        choose(page, page.locator("a.item").first)
        assert "Adrift" in page.inner_text("#evidence-title")
        assert {"Last position", "Set", "Speed"} <= set(page.locator("#evidence-facts dt").all_inner_texts())
        assert "Wind speed" in page.inner_text("#evidence-plots")
        assert "Whole track" in page.inner_text("#plans")
        drawn = set(page.locator("#plans .legendtext").all_text_contents())
        assert {"Envelope", "Centre", "Sinker", "Watch circle", "For review", "Last fix"} <= drawn
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.go_back()
        shown(page)
        assert page.pdf().startswith(b"%PDF")
        page.emulate_media(media="print")
        assert page.locator(".signatures").is_visible()
        assert [text.split()[0] for text in page.locator("#printed-series h3").all_inner_texts()] == by_status
        plots = page.locator("#printed-series .plot")
        assert plots.count() == plots.locator(".cartesianlayer:has(.xy)").count()


AWKWARD = {
    "dam": "point,time,value\none,2024-01-01,1.5\nblank,2024-01-01,\nblank,2024-01-02,-9999\n"
    + "".join(f"flat,2024-01-{day:02},2\nwild,2024-01-{day:02},{day % 3}\n" for day in range(1, 21))
    + "wild,2024-01-21,inf\nwild,2024-01-22,-1e308\nwild,1970-01-01,1\nwild,2024-01-23,1e308\nwild,9999-01-01,1\n",
    "buoy": "buoy,time,lat,lon\none,2024-01-01,50,2\nblank,2024-01-01,,\nblank,2024-01-02,0,0\nfar,2024-01-01,95,400\n"
    + "".join(f"date line,2024-01-{day:02},-17,{179.9999 * (-1) ** day}\n" for day in range(1, 21)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_every_view_of_awkward_data_is_drawn_and_none_looks_like_a_pass(keeper, browser, kind):
    keeper.run(kind, **{kind: AWKWARD[kind]})
    with browser() as open_page:
        page = open_page(keeper.report(kind).path)
        status = dict(row[:2] for row in page.locator("#subjects tbody tr").evaluate_all(CELLS))
        assert status["one"] == "Not evaluated"
        assert status["blank"] != "Nothing open"
        assert page.inner_text(".dates strong").startswith("2024-01-01 to 2024-01-2")
        for name in status:
            visit(page, name)
            for row in range(page.locator("#findings a").count()):
                choose(page, page.locator("#findings a").nth(row))
                assert page.inner_text("#evidence-why")
