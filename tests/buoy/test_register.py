"""What the register and the service log change."""

import numpy as np
import pandas as pd
import pytest

from truegauge import check_buoys
from truegauge.detectors.buoy.identity import aid_names
from truegauge.detectors.errors import InputError

AFTER = np.arange(600) >= 310  # From 11:00 on 7 January.


def log(start, end, state="yard"):
    return pd.DataFrame({"buoy": ["A"], "from": start, "to": end, "state": state})


@pytest.mark.parametrize("chain", [55, np.nan])
@pytest.mark.parametrize("distance", [30, 900])
def test_a_registered_move_raises_nothing(swing, as_fixes, register, chain, distance):
    fixes = as_fixes(swing() + AFTER * distance).drop(range(290, 310))
    result = check_buoys(fixes, register(0, distance, laid=[None, "2024-01-07"], chain_length=chain))
    assert (result.flags.flag == 1).all()
    assert result.events.empty
    assert result.offsets.offset_distance.tolist() == pytest.approx([0, 0], abs=5)
    assert result.tables["planned"].state.tolist() == ["registered move"]


def test_a_tow_to_a_registered_mooring_is_planned_and_a_break_away_before_it_is_not(swing, as_fixes, register):
    moorings = register(0, 9000, laid=[None, "2024-01-07"])
    towed = check_buoys(as_fixes(swing() + np.interp(np.arange(600), [300, 310], [0, 9000])), moorings)
    assert towed.events.empty
    assert set(towed.flags.reason.dropna()) == {"planned-work"}
    drift = np.interp(np.arange(600), [200, 309, 310], [0, 60_000j, 9000])
    assert check_buoys(as_fixes(swing() + drift), moorings).events.kind.tolist() == ["adrift"]


def test_a_move_that_is_not_registered_lasts(swing, as_fixes, register):
    result = check_buoys(as_fixes(swing() + AFTER * 900), register(0))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["moved", True]]
    assert ((result.flags.flag == 3) == AFTER).all()


def test_a_radius_is_measured_from_the_assigned_position(swing, as_fixes, register):
    assigned = register(200j)
    moorings = register(0, assigned_lat=assigned.lat, assigned_lon=assigned.lon)
    assert check_buoys(as_fixes(swing()), moorings.assign(radius=250)).events.empty
    result = check_buoys(as_fixes(swing()), moorings.assign(radius=100))
    assert "Its watch circle has a radius of 100 m" in result.events.explanation.item()
    assert result.tables["cadences"][["watch_lat", "watch_radius"]].values.tolist() == [
        [pytest.approx(assigned.lat[0]), 100]
    ]


def test_an_assumed_circle_is_called_assumed(swing, as_fixes, register):
    result = check_buoys(as_fixes(swing()), register(400, chain_length=np.nan))
    assert "a radius of 250 m is assumed" in result.events.explanation.item()
    assert result.offsets.watch_radius.isna().all()
    assert result.tables["cadences"].watch_radius.isna().all()


@pytest.mark.parametrize(("sinkers", "chain", "cause"), [((0, 900), 55, "[Dd]ate"), ((0,), 10, "chain")])
def test_an_unclear_register_is_refused(swing, as_fixes, register, sinkers, chain, cause):
    with pytest.raises(InputError, match=cause):
        check_buoys(as_fixes(swing()), register(*sinkers, chain_length=chain))


def test_a_removed_setting_says_what_to_do(swing, as_fixes):
    with pytest.raises(InputError, match=r"move_ratio: removed.*delete it"):
        check_buoys(as_fixes(swing()), move_ratio=2)


@pytest.mark.parametrize("registered", [True, False])
@pytest.mark.parametrize("reporting", [True, False])
def test_a_logged_yard_visit_raises_nothing(swing, as_fixes, register, registered, reporting):
    places = swing()
    places[187:340] = 20_000 + swing(153, radius=0)  # It leaves before the log's first day, and is back after its last.
    fixes = as_fixes(places).assign(voltage=np.where(abs(np.arange(600) - 260) < 20, 0, 12))
    fixes, moorings = fixes if reporting else fixes.drop(range(187, 340)), register(0) if registered else None
    result = check_buoys(fixes, moorings, service=log("2024-01-05", "2024-01-07"), limits={"voltage": (11, None)})
    assert result.events.empty
    assert result.flags.reason.dropna().to_dict() == dict.fromkeys(range(187, 340 * reporting), "planned-work")


@pytest.mark.parametrize("state", ["on station", "Adrift", "unplanned repair"])
def test_a_log_that_records_no_plan_excuses_nothing(swing, as_fixes, state):
    fixes = as_fixes(swing()).drop(range(200, 330))
    assert check_buoys(fixes, service=log("2024-01-05", "2024-01-07", state)).events.kind.tolist() == ["silent"]


def test_an_aid_that_is_not_back_when_the_log_says_is_reported(swing, as_fixes):
    service, places = log("2024-01-05", "2024-01-07"), swing()
    quiet = pd.concat([as_fixes(places[:190]), as_fixes(places, buoy="B")])
    [event] = check_buoys(quiet, service=service).events.itertuples()
    assert (event.kind, event.ongoing, event.size) == ("silent", True, pytest.approx(131.5, abs=0.1))
    places[200:] = 20_000 + swing(400, radius=0)
    assert check_buoys(as_fixes(places), service=service).events.ongoing.tolist() == [True]
    assert check_buoys(quiet, service=log("2024-01-05", None)).events.empty


@pytest.mark.parametrize(("metres", "events"), [(500, [["adrift", True]]), (3000, [])])
def test_a_drift_during_planned_work_is_reported_and_a_tow_is_not(swing, as_fixes, metres, events):
    places = swing() + metres * np.clip(np.arange(-569, 31), 0, None)
    result = check_buoys(as_fixes(places), service=log("2024-01-10", None, "withdrawn"))
    assert result.events[["kind", "ongoing"]].values.tolist() == events


def test_an_aid_is_missed_from_when_it_is_laid_until_it_is_retired(swing, as_fixes, register):
    laid, retired = [None, None, "2024-01-09", "2024-03-01", None, None], [None] * 4 + ["2023-01-01", "2024-01-05"]
    moorings = register(*[0] * 6, buoy=list("ABCDEF"), laid=laid, retired=retired)
    events = check_buoys(pd.concat([as_fixes(swing()), as_fixes(swing(190), buoy="F")]), moorings).events
    assert events[["buoy", "kind", "size"]].values.tolist() == [
        ["B", "never-heard", 299.5],
        ["C", "never-heard", 107.5],
    ]


@pytest.mark.parametrize(("registered", "swapped"), [(True, AFTER), (False, AFTER), (True, np.ones(600, bool))])
def test_two_aids_on_each_others_sinkers_are_probably_swapped(swing, as_fixes, register, registered, swapped):
    first, second = as_fixes(swing() + swapped * 700), as_fixes(swing(seed=1) + ~swapped * 700, buoy="B")
    moorings = register(0, 700, buoy=["A", "B"]) if registered else None
    result = check_buoys(pd.concat([first, second]), moorings)
    assert result.events[["buoy", "kind", "other"]].values.tolist() == [["A", "swapped", "B"], ["B", "swapped", "A"]]


def test_fixes_are_named_by_the_registers_mmsi_and_namesakes_are_parted(register):
    moorings = register(0, 0, 900, 900, buoy=list("AABB"), mmsi=["1", "2", "3", "1"])
    moorings["laid"] = pd.to_datetime([None, "2024-02-01", None, "2024-03-01"])
    rows = [
        ("X", "1", "2024-01-15", "A"),
        ("X", "1", "2024-03-15", "B"),
        ("X", "2", "2024-03-15", "A"),
        ("B", "3", "2024-01-15", "B"),
        ("B", "3", "2024-03-15", "B (3)"),
        ("B", None, "2024-03-15", "B"),
        ("NO 1", "8", "2024-01-15", "NO 1 (8)"),
        ("NO 1", "9", "2024-01-15", "NO 1 (9)"),
        ("NO 2", "7", "2024-01-15", "NO 2"),
    ]
    fixes = pd.DataFrame(rows, columns=["buoy", "mmsi", "time", "aid"]).astype({"time": "datetime64[us]"})
    assert list(aid_names(fixes, moorings)) == fixes.aid.tolist()
