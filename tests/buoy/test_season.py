"""A simulated fleet through a season, with bad fixes, storms, planned work and casualties."""

import numpy as np
import pandas as pd
import pytest

from truegauge import check_buoys
from truegauge.archive import matters, recheck
from truegauge.archive.intake.batches import FileQueue
from truegauge.archive.intake.files import Files
from truegauge.archive.intake.origins import Hashes, Origin
from truegauge.archive.runs import logged_run
from truegauge.archive.series import BUOY
from truegauge.archive.store import open_archive
from truegauge.detectors.buoy.availability import position_availability
from truegauge.detectors.buoy.projection import Plane
from truegauge.readers.options import ReadOptions
from truegauge.readers.site import Site
from truegauge.simulate.fleet import simulate_fleet

HOURS = 150 * 24
UNPLANNED = [("adrift", ["B7"]), ("limit-exceeded", ["B8"]), ("off-station", ["B6"]), ("swapped", ["B4", "B5"])]


def simulate_season(seed):
    fixes, moorings = simulate_fleet(8, HOURS, seed, incidents=False)
    fixes = fixes.astype({"buoy": str})
    hour, good = np.tile(np.arange(HOURS), 8), ~fixes.truth.str.startswith("error")

    def during(buoy, first, stop):
        return (fixes.buoy == buoy) & (hour >= first) & (hour < stop)

    def shift(buoy, first, stop, metres):
        rows = during(buoy, first, stop) & good
        way = np.broadcast_to(metres, stop - first)[hour[rows] - first]
        fixes.loc[rows, ["lat", "lon"]] = np.transpose(Plane(fixes.lat[rows], fixes.lon[rows]).unproject(way))

    # B1 is withdrawn and switched off. B2 goes on reporting from the yard. B3 is laid on a new mooring.
    switched_off = during("B1", 20 * 24 + 10, 60 * 24 + 14)
    shift("B2", 40 * 24 + 9, 47 * 24 + 15, 30_000j)
    shift("B3", 70 * 24 + 13, HOURS, 600)
    lat, lon = Plane(*moorings.loc[2, ["lat", "lon"]]).unproject(600 + 0j)
    moorings = pd.concat([moorings, moorings[2:3].assign(lat=lat, lon=lon, laid="2024-03-11")], ignore_index=True)
    # A ship drags B6 for three hours. B7 breaks away, is taken to the yard after two days, and is laid again.
    shift("B6", 1500, 1503, [250, 400 + 50j, 300])
    shift("B7", 100 * 24 - 48, 100 * 24 + 6, 900 * np.arange(1, 55) * np.exp(0.01j * np.arange(54)))
    switched_off |= during("B7", 100 * 24 + 6, 105 * 24 + 12)
    # The transponders of B4 and B5 are exchanged by mistake.
    fixes["buoy"] = fixes.buoy.mask(hour >= 120 * 24 + 11, fixes.buoy.replace({"B4": "B5", "B5": "B4"}))
    service = pd.DataFrame(
        [
            ("B1", "2024-01-21", "2024-03-01", "withdrawn"),
            ("B2", "2024-02-10", "2024-02-17", "yard"),
            ("B7", "2024-04-10", "2024-04-15", "yard"),
        ],
        columns=["buoy", "from", "to", "state"],
    )
    # Two wrong fixes in a row can happen to agree, and then cannot be told from a real absence.
    near = fixes.truth.isin(["error:jump", "error:repeated"])
    doubled = near & near.shift(fill_value=False)
    return fixes[~switched_off & ~doubled].drop(columns="truth"), moorings, service


def test_each_unplanned_thing_is_one_matter_and_planned_work_is_none(tmp_path):
    fixes, moorings, service = simulate_season(0)
    fixes["lamp"] = np.where((fixes.buoy == "B8") & (fixes.time.dt.date.astype(str) == "2024-03-20"), "FAIL", "OK")
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        site = Site(archive=archive.path).with_settings("buoy", {"alarms": {"lamp": ["FAIL"]}})
        # The runs are made during the withdrawal, during the drift, and after the swap.
        for number, part in fixes.groupby(np.searchsorted(pd.to_datetime(["2024-02-14", "2024-04-09"]), fixes.time)):
            origins = []
            for role, table in {"buoy": part, **({} if number else {"moorings": moorings, "service": service})}.items():
                table.to_csv(path := tmp_path / f"{role}-{number}.csv", index=False)
                origins.append(Origin(role, path, Hashes().of(path), ReadOptions()))
            with logged_run(archive, "buoy") as run_id:
                FileQueue(Files(archive).unread(origins)).take_in(archive, run_id)
                with archive.transaction():
                    recheck.publish(archive, run_id, BUOY, site, recheck.EVERYTHING)
        # A wrong fix that is the newest when a run is made is a matter until the next run rejects it.
        found = matters.listed(archive, closed=True).query("found")
    assert sorted(zip(found.reason, map(sorted, found.names), strict=True)) == UNPLANNED
    assert found.reason[found.lasting].tolist() == ["swapped"]


@pytest.mark.parametrize("seed", range(1, 4))
def test_position_availability_leaves_planned_work_aside(seed):
    fixes, moorings, service = simulate_season(seed)
    result = check_buoys(fixes, moorings, service=service)
    tables = result.events, result.tables["cadences"], result.tables["planned"]
    shares, outages = position_availability(*tables)
    assert outages.kind.tolist() == ["swapped", "swapped", "off-station", "adrift"]
    assert outages.hours.tolist() == pytest.approx([708, 708, 3, 48], abs=2)
    assert shares.planned_hours.tolist() == pytest.approx([41 * 24, 8 * 24, 1, 0, 0, 0, 6 * 24, 0], abs=2)
    expected = 1 - np.array([0, 0, 0, 708, 708, 3, 48, 0]) / shares.hours
    assert shares.availability.tolist() == pytest.approx(expected.tolist(), abs=0.001)

    april = position_availability(*tables, "2024-04-09", "2024-04-17")[0].set_index("buoy")
    assert april.loc["B7", ["hours", "off_station_hours", "availability"]].tolist() == pytest.approx(
        [48, 24, 0.5], abs=0.01
    )
    assert position_availability(*tables, "2024-02-01", "2024-03-01")[0].availability.isna().tolist()[:2] == [
        True,
        False,
    ]


def test_time_without_a_position_is_not_counted_as_on_station(swing, as_fixes, register):
    result = check_buoys(as_fixes(swing(601)).drop(range(101, 160)), register(0, 900, buoy=["A", "B"]))
    shares = position_availability(result.events, result.tables["cadences"], result.tables["planned"])[0]
    assert shares[["unknown_hours", "availability"]].values.tolist() == [[30, 0.9], [300, 0]]
