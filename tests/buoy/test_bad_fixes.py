import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge import check_buoys

quick = settings(derandomize=True, deadline=None, max_examples=40)


def not_passed(fixes, **options):
    flags = check_buoys(fixes, **options).flags
    return {row.Index: (row.flag, row.reason) for row in flags[flags.flag != 1].itertuples()}


@pytest.mark.parametrize(
    ("lat", "lon", "flag", "reason"),
    [
        (np.nan, 118.1, 9, "no-position"),
        (np.inf, 118.1, 9, "no-position"),
        (0, 0, 9, "no-position"),
        (91, 181, 9, "no-position"),
        (-99.9, -99.9, 9, "no-position"),
        (24.4, -999, 9, "no-position"),
        (118.1, 24.4, 4, "swapped-coordinates"),
        (-24.4, 118.1, 4, "wrong-sign"),
        (24.4, -118.1, 4, "wrong-sign"),
        (244, 118.1, 4, "impossible-position"),
        (24.4, 123.03, 4, "jump"),
    ],
)
def test_each_fault_has_its_reason(swing, as_fixes, lat, lon, flag, reason):
    fixes = as_fixes(swing())
    fixes.loc[100, ["lat", "lon"]] = lat, lon
    assert not_passed(fixes) == {100: (flag, reason)}


def test_a_longitude_that_looks_like_a_code_is_a_position(as_fixes):
    assert not not_passed(as_fixes(np.zeros(50, complex)).assign(lat=16.8, lon=-99.9))


@quick
@given(
    st.sampled_from([1, 10, 60, 180]),
    st.floats(10, 400),
    st.sampled_from([(24.4, 118.1), (-60, 180), (89.9999, 0), (0.0001, 9), (51.5, 0)]),
    st.integers(1, 6),
    st.integers(1, 590),
    st.floats(0, 6.28),
)
def test_a_lone_fix_and_a_run_out_of_reach_are_rejected_anywhere(
    swing, as_fixes, minutes, radius, origin, size, at, angle
):
    places = swing(minutes=minutes, radius=radius)
    places[at : at + size] += (100 + 8 * radius + (size > 1) * minutes * 700) * np.exp(1j * angle)
    found = not_passed(as_fixes(places, minutes, *origin))
    assert {row: flag for row, (flag, _) in found.items()} == dict.fromkeys(range(at, at + size), 4)


def test_a_long_run_too_far_for_a_lorry_is_rejected(swing, as_fixes):
    places = swing()
    places[200:220] += 300_000
    assert not_passed(as_fixes(places)) == dict.fromkeys(range(200, 220), (4, "impossible-speed"))


def test_a_lone_fix_between_two_silences_is_for_review(swing, as_fixes):
    places = swing()
    places[300] += 900
    assert not_passed(as_fixes(places).drop([*range(260, 300), *range(301, 340)])) == {300: (3, "far-fix")}


def test_a_rejection_gives_its_distance(swing, as_fixes):
    places = swing()
    places[100] += 500j
    fix = check_buoys(as_fixes(places)).flags.loc[100]
    assert fix.jump == pytest.approx(500, abs=10)
    assert fix.distance == pytest.approx(abs(places[100]), abs=10)
    assert f"{fix.jump:.0f} m" in fix.explanation


@pytest.mark.parametrize(
    "wrong",
    [
        {100: 400, 102: 420},
        {100: 400, 102: -400},
        {100: 400, 101: -900j},
        dict.fromkeys([100, 101, 102], 30_000) | dict.fromkeys([105, 106, 107, 108], 20_000 + 9000j),
    ],
)
def test_good_fixes_between_wrong_ones_are_kept(swing, as_fixes, wrong):
    places = swing()
    places[list(wrong)] += list(wrong.values())
    assert not_passed(as_fixes(places)) == dict.fromkeys(wrong, (4, "jump"))


@quick
@given(st.integers(0, 999), st.integers(5, 150), st.sampled_from([200, 600, 50_000]))
def test_the_same_wrong_position_is_rejected_however_often(swing, as_fixes, seed, count, distance):
    places, rows = swing(seed=seed), np.random.default_rng(seed).choice(600, count, replace=False)
    places[rows] = distance * 1j
    assert not_passed(as_fixes(places)) == dict.fromkeys(rows, (4, "repeated-position"))


@pytest.mark.parametrize("rows", [range(200, 400), range(100, 380), range(100), range(500, 600)])
def test_a_sign_lost_for_days_is_no_move(swing, as_fixes, rows):
    fixes = as_fixes(swing(), lat=44.5, lon=-124.2)
    fixes.loc[rows, "lon"] *= -1
    assert not_passed(fixes) == dict.fromkeys(rows, (4, "wrong-sign"))


@pytest.mark.parametrize("radius", [3, 15, 45, 120])
@pytest.mark.parametrize("per_degree", [100, 600, 1000, 3600, 10_000])
def test_rounded_positions_pass(swing, as_fixes, radius, per_degree):
    fixes = as_fixes(swing(radius=radius), lat=24.40049, lon=118.1047)
    fixes[["lat", "lon"]] = ((fixes[["lat", "lon"]] * per_degree).round() / per_degree).round(6)
    assert not not_passed(fixes)


def test_a_rounded_position_that_recurs_is_no_fixed_feed(as_fixes):
    east = np.repeat([0, 1, 0, -1, 0, 1j, 0, -1j, 0, 1 + 1j, 0, 1, 0], 40)
    assert not not_passed(as_fixes(east).assign(lat=24.4 + east.imag / 1000, lon=118.1 + east.real / 1000))


def test_a_buoy_near_a_round_position_is_not_taken_for_rounded(swing, as_fixes):
    places = swing(radius=10)
    places[::50][1:] += 200 * np.exp(1j * np.arange(11))
    assert list(not_passed(as_fixes(places, lat=24.3, lon=118.2))) == list(range(50, 600, 50))


def test_slack_water_and_the_far_side_of_a_ring_pass(swing, as_fixes):
    angle = np.zeros(600)
    angle[300:305] = np.pi
    places = swing(radius=0) + 45 * np.exp(1j * (angle + 2 * np.pi * (np.arange(600) % 100 < 25) * np.arange(600) / 25))
    places[400:440] = places[399]
    assert all(flag != 4 for flag, _ in not_passed(as_fixes(places)).values())


def test_two_positions_at_one_time_cannot_both_pass(swing, as_fixes):
    fixes = as_fixes(swing())
    extra = fixes.loc[[100, 200, 300, 400, 401]].assign(lat=lambda rows: rows.lat + np.array([2, 99, 0, 99, 98]) / 1e4)
    assert not_passed(pd.concat([fixes, extra], ignore_index=True)) == {
        600: (2, "second-position"),
        601: (4, "jump"),
        603: (3, "conflicting-fixes"),
        604: (3, "conflicting-fixes"),
    }


def test_fixes_with_no_time_or_a_wild_one(swing, as_fixes):
    fixes = as_fixes(swing())
    fixes.loc[[5, 6, 7], "time"] = [pd.NaT, pd.Timestamp("1970-01-01"), pd.Timestamp("2099-01-01")]
    assert not_passed(fixes) == {5: (9, "no-time"), 6: (3, "stray-time"), 7: (3, "stray-time")}
    assert check_buoys(fixes).events.empty


@pytest.mark.parametrize(("count", "flag"), [(1, 2), (4, 2), (5, 1), (9, 1), (13, 1)])
def test_short_tracks(swing, as_fixes, count, flag):
    assert not_passed(as_fixes(swing(count))) == dict.fromkeys(range(count * (flag == 2)), (2, "too-few-fixes"))


def test_a_long_absence_at_one_exact_position_is_for_review_and_no_station(swing, as_fixes):
    places = swing()
    places[200:252] = 900
    assert not_passed(as_fixes(places)) == dict.fromkeys(range(200, 252), (3, "frozen"))
    assert len(check_buoys(as_fixes(places)).offsets) == 1


def test_two_buoys_under_one_name_are_for_review(swing, as_fixes):
    flags = check_buoys(as_fixes(swing() + np.arange(600) % 2 * 3000)).flags
    assert set(flags.reason) == {"erratic-track"}
