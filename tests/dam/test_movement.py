"""Real movement is never rejected."""

import numpy as np
import pandas as pd
import pytest

from truegauge import check_dam

DAYS = np.arange(240)
# Each with its reason, if it is over within days or has only begun.
MOVEMENTS = {
    "step": (3.0 * (DAYS >= 100), None),
    "offset for a month": (3.0 * ((DAYS >= 100) & (DAYS < 130)), None),
    "ramp": (np.clip((DAYS - 100) / 4, 0, 5), None),
    "acceleration": (0.15 * np.maximum(DAYS - 229, 0) ** 2, None),
    "swell over five days": (np.interp(DAYS, [99, 102, 105], [0, 6, 0]), "excursion"),
    "rise over two days": (np.interp(DAYS, [99, 100, 101, 102], [0, 3, 6, 0]), "excursion"),
    "jump that dies away fast": (np.where(DAYS >= 100, 6 * 0.45 ** np.abs(DAYS - 100), 0), "excursion"),
    "jump that dies away slowly": (np.where(DAYS >= 100, 6 * 0.8 ** np.abs(DAYS - 100), 0), None),
    "the two newest readings": (3.0 * (DAYS >= 238), "newest-reading"),
}


@pytest.mark.parametrize("name", MOVEMENTS)
def test_one_point_moves(dam, flagged, name):
    movement, reason = MOVEMENTS[name]
    dam.values[:, 0] += dam.random.choice([-1, 1]) * movement
    result = dam.check()
    assert not flagged(result, 4)
    if reason:
        assert flagged(result, 3)[int(movement.argmax())] in (reason, "no-clean-return", "step", "local-movement")
        assert set(flagged(result, 3)) <= set(np.flatnonzero(np.convolve(movement, np.ones(13), "same")))


def test_a_swell_of_five_days_is_an_excursion(dam, flagged):
    dam.values[:, 0] += MOVEMENTS["swell over five days"][0]
    assert flagged(dam.check(behaviour={"least_change": 10}), 3) == dict.fromkeys(range(100, 105), "excursion")


def test_three_monthly_readings_are_a_season(make_dam, flagged):
    dam = make_dam(readings=100, every="30D", period=12.2)
    dam.values[65:68, 0] += 25
    result = dam.check()
    assert flagged(result, 3).keys() == {65, 66, 67}
    assert not flagged(result, 4)


def test_the_newest_reading_waits_for_the_next(dam, flagged):
    dam.values[238, 0] += 30
    table = dam.table()
    newest = check_dam(table[table["time"] < dam.times[-1]])
    assert flagged(newest, 3) == {238: "newest-reading"}
    assert newest.flags["deviation"][238] == pytest.approx(30, abs=0.5)
    assert newest.flags["explanation"][238].startswith(f"{newest.flags['deviation'][238]:.3g} above")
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


def test_a_round_somewhat_out_of_proportion_is_kept(dam, flagged):
    dam.values[90] += 6 * dam.gains * [1.6, 0.7, 1, 1.5, 0.6, 1]
    result = dam.check()
    assert not flagged(result, 4)


def test_first_filling_is_not_rejected(dam, flagged):
    dam.values += 40 * dam.gains / (1 + np.exp((100 + 3 * np.arange(6) - DAYS[:, None]) / 3))
    assert not flagged(dam.check(), 4)


@pytest.mark.parametrize(("first", "flag"), [(6, 3), (60, 4)])
def test_a_step_that_overshoots_is_real_unless_wildly(dam, first, flag):
    dam.values[150, 0] += first
    dam.values[151:, 0] += 3
    result = dam.check()
    assert result.flags["flag"][150] == flag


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
    assert result.flags.loc[90, ["reason", "witnesses"]].tolist() == ["load-response", "库水位"]
    assert "库水位 rose by" in result.flags["explanation"][90]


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
