"""A fleet that is checked night by night, block by block, holds exactly what one full check gives."""

import os

import numpy as np
import pandas as pd
import pytest

import truegauge
from truegauge.archive import intake, recheck
from truegauge.archive.publication import Scope, latest, rounded
from truegauge.archive.runs import logged_run
from truegauge.archive.series import BUOY
from truegauge.archive.store import open_archive
from truegauge.detectors import blocks, stages
from truegauge.detectors.buoy import blocks as buoy_blocks
from truegauge.detectors.buoy.projection import Plane
from truegauge.readers.options import ReadOptions
from truegauge.readers.roles import READERS
from truegauge.readers.site import Site
from truegauge.simulate.fleet import simulate_fleet

LIMITS = {"limits": {"voltage": (12.5, None)}}  # which a battery is below on every night


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Blocks of 14 days of hourly fixes, with margins of 5."""
    monkeypatch.setattr(buoy_blocks, "MONTH", "datetime64[W]")
    for name, value in {"LEAST": 300, "MARGIN": 100, "DAYS_AFTER": 3}.items():
        monkeypatch.setattr(blocks, name, value)


class FleetSite:
    """A site that is fed tables, and that counts the fixes which each run flags."""

    def __init__(self, archive, folder):
        self.archive, self.folder = archive, folder

    def run(self, scope=recheck.EVERYTHING, settings=LIMITS, **tables):
        self.flagged = 0
        with logged_run(self.archive, "test", {}, None) as self.run_id:
            for role, table in tables.items():
                table.to_csv(path := self.folder / f"{role}-{self.run_id}.csv", index=False)
                origin = intake.origin_of(role, path, ReadOptions())
                intake.take_in(self.archive, self.run_id, origin, READERS[role](path, ReadOptions()))
            with self.archive.transaction():
                site = Site(archive=self.archive.path).with_settings("buoy", settings)
                recheck.publish(self.archive, self.run_id, BUOY, site, scope, stages.in_turn, self)

    def see_flags(self, fixes, flags):
        self.flagged += len(fixes)

    def see_stages(self, tables):
        pass

    def assert_holds(self, fixes, moorings=None, **tables):
        result = truegauge.check_buoys(fixes, moorings, **tables, **LIMITS)
        flags = result.flags.assign(buoy=result.flags.get("series", result.flags.buoy))
        evidence = ["flag", "reason", "explanation", "station", "distance", "jump", "epsilon", "wind_used"]
        self._assert_same("FROM buoy_flags", rounded(flags[["buoy", "time", *evidence]]))
        self._assert_same("FROM buoy_events", rounded(result.events.drop(columns="unit", errors="ignore")))
        for name in ("offsets", "envelopes", "frequency", "cadences", "feeds", "planned"):
            self._assert_same(latest(BUOY, name), rounded(result.tables[name]))
        return result

    def _assert_same(self, query, expected):
        def plain(table):
            table = table[expected.columns]
            table = table.astype(dict.fromkeys(expected.select_dtypes("number"), float))
            table = table.astype(dict.fromkeys(table.select_dtypes(["category", "object", "str"]), "str"))
            return table.sort_values([*table], ignore_index=True)

        pd.testing.assert_frame_equal(plain(self.archive.frame(query)), plain(expected), check_exact=True)


@pytest.fixture
def site(tmp_path):
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        yield FleetSite(archive, tmp_path)


def simulated(buoys, days, seed, **options):
    fixes, moorings = simulate_fleet(buoys, 24 * days, seed, **options)
    return fixes.drop(columns="truth").astype({"buoy": str}), moorings


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRUEGAUGE_HISTORIES", "1"))))
def test_any_history_of_runs_leaves_what_one_full_check_gives(site, seed):
    """The six buoys are dragged, break away, are relocated, fall silent, run flat and are recovered."""
    random, (fixes, moorings) = np.random.default_rng(seed), simulated(6, 110, seed)
    day, first = (fixes.time - fixes.time.min()).dt.days, fixes.time.min()
    weather = fixes.loc[fixes.buoy == "B1", ["time", "wind_speed"]]
    fixes, today = fixes.drop(columns="wind_speed"), random.integers(50, 70)

    def some_fixes():
        start = random.integers(today)
        return fixes.buoy.isin(random.choice(moorings.buoy, 3)) & day.between(start, start + random.integers(1, 25))

    def some_day():
        return first + pd.Timedelta(days=random.integers(today))

    late = some_fixes()
    given, tables = (day < today) & ~late, {"moorings": moorings[seed % 2 :: 2]}
    site.run(buoy=fixes[given], **tables)
    for step in random.permutation(["days"] * 3 + ["late", "withdrawal", "mooring", "service", "weather", "backfill"]):
        new = {}
        if step in ("days", "late"):
            days = day.between(today, (today := today + random.integers(1, 25)) - 1) & ~late if step == "days" else late
            new, given = {"buoy": fixes[days]} if days.any() else {}, given | days
        elif step == "withdrawal":
            given &= ~(gone := some_fixes() & given)
            with site.archive.holding("gone", fixes[gone]):
                site.archive.execute(
                    "INSERT INTO superseded SELECT reading_id, 1 FROM buoy_readings JOIN gone USING (buoy, time)"
                )
        elif step == "mooring":
            there = fixes[(fixes.buoy == "B3") & (day > 90)][["lat", "lon"]].median()
            new = {"moorings": pd.concat([moorings, moorings[2:3].assign(**there, laid=some_day())])}
        elif step == "service":
            start = some_day()
            new = {"service": pd.DataFrame({"buoy": ["B1", "B6"], "from": start, "to": start + pd.Timedelta("9D1h")})}
        elif step == "weather":
            new = {"weather": weather[weather.time < some_day()]}
        else:
            start = some_day().tz_localize("UTC")
            site.run(Scope(["B1", "B3"], start, start + pd.Timedelta("20D")), {"least_jump": 300})
        site.run(**new)
        tables |= {role: table for role, table in new.items() if role != "buoy"}
        site.assert_holds(fixes[given], **tables)


def test_a_night_and_a_backfill_judge_one_block_of_each_buoy(site):
    fixes, moorings = simulated(3, 150, 0, incidents=False)
    night = fixes.time >= fixes.time.max().floor("D")
    site.run(buoy=fixes[~night], moorings=moorings)
    site.run(buoy=fixes[night])
    assert night.sum() < site.flagged <= 3 * 24 * (14 + 5)
    site.run(Scope(None, *pd.to_datetime(["2024-03-01", "2024-03-03"], utc=True)), {"least_jump": 300})
    assert site.flagged == 3 * 24 * 14
    changed = site.archive.frame("SELECT time FROM flag_history JOIN buoy_readings USING (reading_id) WHERE run_id = 3")
    assert set(changed.time.dt.strftime("%m-%d")) <= {"03-01", "03-02"}
    site.run()
    assert site.flagged == 3 * 24 * 14
    service = pd.DataFrame({"buoy": ["B2"], "from": "2024-03-02 01:00", "to": "2024-03-02 05:00"})
    site.run(service=service)
    assert 0 < site.flagged <= 24 * 28
    site.run()
    assert site.flagged == 0
    site.assert_holds(fixes, moorings, service=service)


def test_fixes_that_are_given_twice_are_cut_into_the_blocks_of_an_archive():
    fixes = simulated(1, 60, 0)[0]
    once, twice = (truegauge.check_buoys(table).flags for table in (fixes, pd.concat([fixes] * 2, ignore_index=True)))
    pd.testing.assert_frame_equal(twice[: len(fixes)], once)


def test_a_transponder_that_goes_to_another_aid_takes_its_later_fixes_along(site):
    fixes, moorings = simulated(2, 70, 0, incidents=False)
    fixes["mmsi"] = fixes.buoy.map({"B1": "992351001", "B2": "992351002"})
    site.run(buoy=fixes)
    aids = moorings.assign(buoy=["North", "South"], mmsi=["992351001", "992351002"])
    aids = pd.concat([aids, aids.assign(mmsi=aids.mmsi[::-1].to_numpy(), laid=pd.Timestamp("2024-02-10 13:30"))])
    site.run(moorings=aids)
    assert site.assert_holds(fixes, aids).events.kind.eq("swapped").sum() == 2
    assert site.archive.column("SELECT name FROM checked ORDER BY 1") == ["North", "South"]
    assert site.archive.value("SELECT count(*) FROM flag_history WHERE run_id = 2 AND flag IS NULL") == 0


def test_a_buoy_whose_fixes_are_all_withdrawn_leaves_nothing_behind(site):
    fixes = simulated(2, 5, 0, incidents=False)[0]
    site.run(buoy=fixes)
    for buoy, left in (("B1", ["B2"]), ("B2", [])):
        site.archive.execute(f"INSERT INTO superseded SELECT reading_id, 1 FROM buoy_readings WHERE buoy = '{buoy}'")
        site.run()
        for table in ("buoy_results", "buoy_blocks", "buoy_events", f"({latest(BUOY, 'offsets')})"):
            assert site.archive.column(f"SELECT DISTINCT buoy FROM {table}") == left


@pytest.mark.parametrize("registered", [True, False])
def test_blocks_find_the_incidents_of_the_whole_record(monkeypatch, registered):
    fixes, moorings = simulated(6, 200, 4)
    longer_than_a_block = fixes.time.between("2024-02-01", "2024-02-25")
    fixes.loc[longer_than_a_block & (fixes.buoy == "B2"), "lat"] = np.nan
    fixes = fixes[~longer_than_a_block | (fixes.buoy != "B5")]
    in_blocks = truegauge.check_buoys(fixes, moorings if registered else None, **LIMITS)
    monkeypatch.setattr(blocks, "LEAST", len(fixes))
    whole = truegauge.check_buoys(fixes, moorings if registered else None, **LIMITS)
    assert {"moved", "adrift", "silent", "no-fix", "limit-exceeded"} <= set(whole.events.kind)
    columns = ["buoy", "kind", "ongoing", "position"]
    pd.testing.assert_frame_equal(in_blocks.events[columns], whole.events[columns])
    assert (in_blocks.events[["start", "end"]] - whole.events[["start", "end"]]).abs().max().max() <= pd.Timedelta("2h")
    for column in ("reason", "station"):
        assert (
            in_blocks.flags[column].astype(str).fillna("") != whole.flags[column].astype(str).fillna("")
        ).mean() < 0.002
    for column, within in {"fixes": 10, "north": 1e-4, "centre_lat": 2e-5, "envelope_share": 0.05}.items():
        assert in_blocks.offsets[column].tolist() == pytest.approx(whole.offsets[column].tolist(), abs=within)


def test_a_buoy_that_was_dragged_long_ago_is_still_off_station_and_costs_one_block(site):
    fixes, moorings = simulated(1, 300, 0, clean=True)
    dragged = fixes.time >= "2024-02-01 05:00"
    fixes.loc[dragged, "lat"] += 0.004
    site.run(buoy=fixes[:-24], moorings=moorings)
    site.run(buoy=fixes[-24:])
    assert site.flagged <= 24 * (14 + 5)
    result = site.assert_holds(fixes, moorings)
    [event] = result.events.query("kind != 'limit-exceeded'").itertuples()
    assert (event.kind, event.start, event.position_time) == ("moved", fixes.time[dragged].min(), fixes.time.max())
    assert event.ongoing
    assert set(result.flags.reason[dragged]) == {"moved"}
    assert site.archive.value("SELECT count(*) FROM matters") == 2  # the move and the battery


def test_a_creep_that_no_one_block_shows_is_reported():
    fixes = simulated(1, 400, 0, clean=True)[0]
    way = np.clip(np.arange(len(fixes)) / 24 - 100, 0, 250) * 2j
    fixes["lat"], fixes["lon"] = Plane(fixes.lat, fixes.lon).unproject(way)
    [event] = truegauge.check_buoys(fixes).events.itertuples()
    assert event.kind == "moved"
    assert pd.Timestamp("2024-04-01") < event.start < pd.Timestamp("2024-06-15")
    assert event.size > 250
