"""Real movement is never rejected, and is always reported."""

import numpy as np
import pandas as pd
import pytest

from truegauge import check_dam

DAYS = np.arange(240)
MOVEMENTS = {
    "step": (3.0 * (DAYS >= 100), "step", 100),
    "offset for a month": (3.0 * ((DAYS >= 100) & (DAYS < 130)), "local-movement", 100),
    "ramp": (np.clip((DAYS - 100) / 4, 0, 5), "local-movement", 103),
    "acceleration": (0.15 * np.maximum(DAYS - 229, 0) ** 2, "local-movement", 232),
    "swell over five days": (np.interp(DAYS, [99, 102, 105], [0, 6, 0]), None, None),
    "jump that dies away fast": (np.where(DAYS >= 100, 6 * 0.45 ** np.abs(DAYS - 100), 0), None, None),
    "jump that dies away slowly": (np.where(DAYS >= 100, 6 * 0.8 ** np.abs(DAYS - 100), 0), None, None),
    "the two newest readings": (3.0 * (DAYS >= 238), "step", 238),
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", MOVEMENTS)
def test_one_point_moves(dam, flagged, name, sign):
    movement, kind, start = MOVEMENTS[name]
    dam.values[:, 0] += sign * movement
    result = dam.check()
    assert not flagged(result, 4)
    assert flagged(result, 3)
    assert set(flagged(result, 3)) <= set(np.flatnonzero(np.convolve(movement, np.ones(13), "same")))
    if kind:
        event = result.events[result.events["kind"] == kind].iloc[0]
        assert event["point"] == "PL1-1"
        assert abs(event["start"] - dam.times[start]) <= pd.Timedelta("3D")
        assert np.sign(event["size"]) == sign
        assert event["ongoing"] == (start > 200)


def test_three_monthly_readings_are_a_season(make_dam, flagged):
    dam = make_dam(readings=100, every="30D", period=12.2)
    dam.values[65:68, 0] += 25
    result = dam.check()
    assert flagged(result, 3) == dict.fromkeys([65, 66, 67], "local-movement")
    assert not flagged(result, 4)


def test_the_newest_reading_waits_for_the_next(dam, flagged):
    dam.values[238, 0] += 30
    table = dam.table()
    assert flagged(check_dam(table[table["time"] < dam.times[-1]]), 3) == {238: "newest-reading"}
    assert flagged(check_dam(table), 4) == {238: "spike"}


def test_the_first_reading_goes_to_review(dam, flagged):
    dam.values[0, 0] += 5
    assert flagged(dam.check(), 3) == {0: "first-reading"}


@pytest.mark.parametrize("wander", [0.12, 0.005])  # with the second, the points never moved together from day to day
@pytest.mark.parametrize("rows", [[90], [90, 91], [239]])
def test_a_record_flood_passes(make_dam, rows, wander):
    dam = make_dam(wander=wander)
    dam.values[rows] += 15 * dam.gains
    result = dam.check()
    assert result.flags["flag"].eq(1).all()
    assert set(result.events["kind"]) == {"zone-response"}
    assert set(result.events["point"]) == set(dam.names)


def test_a_round_somewhat_out_of_proportion_goes_to_review(dam, flagged):
    dam.values[90] += 6 * dam.gains * [1.6, 0.7, 1, 1.5, 0.6, 1]
    result = dam.check()
    assert not flagged(result, 4)
    assert set(flagged(result, 3).values()) == {"shared-fault"}


def test_first_filling_is_not_rejected(dam, flagged):
    dam.values += 40 * dam.gains / (1 + np.exp((100 + 3 * np.arange(6) - DAYS[:, None]) / 3))
    assert not flagged(dam.check(), 4)


@pytest.mark.parametrize(("first", "flag"), [(6, 3), (60, 4)])
def test_a_step_that_overshoots_is_real_unless_wildly(dam, first, flag):
    dam.values[150, 0] += first
    dam.values[151:, 0] += 3
    result = dam.check()
    assert result.flags["flag"][150] == flag
    assert {"step", "local-movement"} & set(result.events["kind"])


def test_a_gap_is_no_step(dam):
    result = check_dam(dam.table().drop(range(130, 190)))
    assert result.flags["flag"].eq(1).all()
    assert result.events.empty


@pytest.mark.parametrize("given_as", ["loads", "a point"])
def test_the_reservoir_vouches_for_a_lone_point(make_dam, flagged, given_as):
    dam = make_dam(points=1, wander=0.3)
    dam.load[90] += 8
    dam.values[90] += 8 * dam.gains
    assert flagged(dam.check(), 4) == {90: "spike"}
    level = pd.DataFrame({"point": "库水位", "time": dam.times, "value": 500 + dam.load})
    if given_as == "loads":
        result = dam.check(loads=level)
    else:
        result = check_dam(pd.concat([dam.table(), level], ignore_index=True))
    assert not flagged(result, 4)
    assert result.flags.loc[90, ["reason", "witnesses"]].tolist() == ["zone-response", "库水位"]
    assert result.tables["witnesses"]["gain"][0] == pytest.approx(dam.gains[0], rel=0.2)


def test_a_point_that_stops_is_silent(dam):
    event = check_dam(dam.table().drop(range(200, 240))).events.squeeze()
    assert event[["point", "kind", "start", "size", "ongoing"]].tolist() == [
        "PL1-1",
        "silent",
        dam.times[199],
        40,
        True,
    ]


@pytest.mark.parametrize("zones", [6, 1])
def test_a_surge_of_one_loosely_tied_zone_is_not_rejected(make_dam, zones):
    tables = []
    for zone in range(6):
        dam = make_dam(seed=zone, readings=400, points=5, period=150 + 60 * zone, wander=0.01)
        dam.names = [f"L{line}-{zone}" for line in range(5)]
        dam.values += dam.random.normal(0, 0.06, dam.values.shape).cumsum(axis=0)
        dam.values[50 + 55 * zone] += 5 * dam.gains
        tables.append(dam.table())
    result = check_dam(pd.concat(tables), witnesses={"fewest_zones": zones, "most_zones": zones})
    surges = result.flags[result.flags["reason"].notna()]
    assert len(surges) >= 30
    assert surges["flag"].ne(4).all()
