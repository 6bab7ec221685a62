"""Outputs that reuse their unchanged parts are the same as ones written from nothing."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from truegauge.archive import editions, flags_file
from truegauge.report import drawings


@pytest.fixture
def refresh(cli, site, fleet, monkeypatch):
    """A checked fleet in six parts. Call it to reprocess: it gives the buoys exported again, and those drawn again."""
    monkeypatch.setattr(editions, "PART_READINGS", 400)
    exported, drawn = set(), set()
    query, draw = flags_file.flags_query, drawings._drawing
    monkeypatch.setattr(flags_file, "flags_query", lambda *given: exported.update(given[2].names) or query(*given))
    monkeypatch.setattr(drawings, "_drawing", lambda name, *rest: drawn.add(name) or draw(name, *rest))
    fleet[0].to_csv("fleet/first.csv", index=False)
    cli("reprocess")

    def page():
        return re.sub(rf"{datetime.now(UTC):%Y}-[\d: -]+", "now", Path("out/report.html").read_text())

    def run():
        exported.clear(), drawn.clear()
        cli("reprocess")
        redone, reused = (set(exported), set(drawn)), page()
        cli("export", "whole.csv")
        assert Path("out/flags.csv").read_bytes() == Path("whole.csv").read_bytes()
        Path("out/report.html").unlink()
        cli("report")
        assert page() == reused
        return redone

    return run


def test_only_the_buoy_with_a_new_fix_or_a_decision_is_written_again(refresh, cli, fleet):
    fixes = fleet[0].dropna()
    first, second = fixes.buoy.unique()[[2, 4]]
    newest = fixes[fixes.buoy == first].tail(1)
    # Days later, so that all the others fall silent and lose completeness.
    for number, days in enumerate((3, 3.1)):
        newest.assign(time=newest.time + pd.Timedelta(days=days)).to_csv(f"fleet/{number}.csv", index=False)
        assert refresh() == ({first}, {first})
    moment = fixes[fixes.buoy == second].time.iloc[5].isoformat()
    cli("review", "reject", "--name", second, "--at", moment, "--why", "line one\nline two")
    assert refresh() == ({second}, {second})
    cli("review", "undo", 1, "--why", "slip")
    assert refresh() == ({second}, {second})


def test_nothing_is_reused_from_an_edited_file_a_damaged_cache_another_zone_or_another_archive(refresh, site, fleet):
    everything = set(fleet[0].buoy)
    Path("out/flags.csv").write_text(Path("out/flags.csv").read_text().replace("B", "C"))
    Path("out/.report.html.cache").write_text('[[1, 2], {"')
    Path("out/events.csv").unlink()
    assert refresh() == (everything, everything)
    site("timezone = 'Asia/Tokyo'")
    assert refresh() == (everything, everything)
    Path("archive.duckdb").unlink()
    assert refresh() == (everything, everything)
