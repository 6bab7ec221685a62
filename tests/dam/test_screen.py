import numpy as np
import pandas as pd
import pytest

from truegauge import check_dam, frames
from truegauge.detectors.dam import pipeline
from truegauge.detectors.dam.points import line_of
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.quantities import load_named


def one_point(values):
    return pd.DataFrame({"point": "J1", "time": pd.date_range("2021-01-01", periods=len(values)), "value": values})


@pytest.mark.parametrize(
    ("value", "reason"),
    [(np.nan, "blank"), (np.inf, "overflow"), (-3.4e38, "overflow"), (-9999, "no-data-code"), (999.99, "no-data-code")],
)
def test_what_is_no_reading_is_missing_and_harms_no_neighbour(dam, flagged, value, reason):
    table = dam.table()
    table.loc[[50, 51], "value"] = value
    result = check_dam(table)
    assert flagged(result, 9) == {50: reason, 51: reason}
    assert result.flags["flag"].drop([50, 51]).eq(1).all()


def test_a_code_that_the_point_comes_near_is_a_reading():
    values = (999 + np.sin(np.arange(200) / 9)).round(1)
    assert {999.0, 999.9} <= set(values)
    assert check_dam(one_point(values)).flags["flag"].eq(1).all()


def test_times_that_cannot_be(dam):
    table = dam.table()
    table.loc[[5, 6, 7, 8], "time"] = pd.to_datetime([None, "1899-12-30", "2001-08-22", "2091-01-01"])
    result = check_dam(table)
    assert result.flags["reason"][5:9].tolist() == ["no-time", "impossible-time", "stray-time", "stray-time"]
    assert result.flags["flag"][5:9].tolist() == [9, 4, 3, 3]
    assert result.events.empty  # the stray in the future makes no other point silent


def test_of_two_values_at_one_time_only_the_one_that_fits_passes(dam, flagged):
    table = dam.table()
    extra = table.loc[[60, 90, 120, 239]].assign(value=lambda rows: rows["value"] + [8, 0.01, 0, 8])
    result = check_dam(pd.concat([table, extra], ignore_index=True))
    flags = result.flags["flag"]
    assert flagged(result, 4) == {1440: "conflict"}
    assert sorted(flags[[90, 1441]]) == [1, 3]
    assert flags[[60, 120, 1442, 239, 1443]].tolist() == [1, 1, 1, 1, 3]


def test_a_round_of_zeros_is_rejected_but_not_a_first_round(dam, flagged):
    dam.values[70] = 0
    assert flagged(dam.check(), 4) == {70 + 240 * point: "shared-fault" for point in range(6)}
    dam.values[70] = dam.values[69]
    dam.values -= dam.values[0]
    assert not flagged(dam.check(), 4)


def test_a_frozen_gauge_is_rejected_through_gaps_after_its_first_reading(dam, flagged):
    dam.values[160:190, 0] = dam.values[160, 0]
    dam.values[161:190:2, 0] = np.nan
    result = dam.check()
    assert flagged(result, 4) == dict.fromkeys(range(162, 190, 2), "stuck")
    assert result.events["kind"].tolist() == ["stuck"]


def test_a_gauge_still_frozen_keeps_its_newest_reading_for_review(make_dam):
    dam = make_dam(readings=400)
    dam.values[360:, 0] = dam.values[360, 0]
    result = dam.check()
    assert result.flags["flag"][398:400].tolist() == [4, 3]
    assert result.events["ongoing"].tolist() == [True]


def test_a_rounded_crest_is_not_stuck(flagged):
    rise = np.minimum(np.arange(60) * 0.0167 + np.arange(60) % 3 * 0.003, 0.87)
    values = np.concatenate([rise, rise[::-1], rise + 0.02, 0.9 + rise, 0.9 + rise[::-1], 0.9 + rise])
    result = check_dam(one_point(values))
    assert not flagged(result, 4)
    assert "stuck" not in set(result.flags["reason"][:340])


def test_a_rounded_crest_at_the_record_high_is_no_matter():
    days = np.arange(1100)
    values = ((1 + days / 1000) * np.sin(2 * np.pi * days / 365)).round(2) + 1e-4 * (days % 50 == 0).cumsum()
    assert "stuck" not in set(check_dam(one_point(values)).events["kind"])


@pytest.mark.parametrize(("floor", "spells_reviewed"), [(0, 0), (54.1, 1)])
def test_a_dry_spell_is_no_fault(make_dam, floor, spells_reviewed):
    dam = make_dam(points=1, readings=600, period=200, wander=0.01)
    dam.values = floor + np.maximum(dam.values - 18, 0)
    result = dam.check()
    assert result.events["kind"].eq("stuck").sum() == spells_reviewed
    assert result.flags.loc[result.flags["reason"] == "dry", "flag"].eq(1).sum() > 100


@pytest.mark.parametrize("sign", [1, -1])
def test_flat_at_the_extreme_is_never_rejected(dam, flagged, sign):
    ceiling = np.quantile(dam.values[:, 0], 0.6)
    dam.values[:, 0] = sign * np.minimum(dam.values[:, 0], ceiling)
    result = dam.check()
    assert not flagged(result, 4)
    assert list(flagged(result, 3).values()).count("flat-at-extreme") > 80


@pytest.mark.parametrize("flickers", [[], [20], [5, 40, 41, 77]])
def test_a_coarse_gauge_just_repeats(flagged, flickers):
    values = np.full(90, 5.0)
    values[flickers], values[60] = 5.1, 9.0
    result = check_dam(one_point(values))
    assert flagged(result, 4) == {60: "spike"}
    assert result.flags["flag"].drop(60).eq(1).all()


def test_one_flicker_of_a_still_gauge_passes():
    assert check_dam(one_point([0.0] * 30 + [0.1] + [0.0] * 30)).flags["flag"].eq(1).all()


def test_what_cannot_be_judged_is_not_shown_as_a_pass():
    assert check_dam(one_point([1.0, 1.1, 1.2])).flags["reason"].eq("too-few-readings").all()
    still = check_dam(one_point([7.0] * 40)).flags
    assert set(zip(still["flag"], still["reason"], strict=True)) == {(2, "never-changes")}


def test_a_rainy_day_is_no_error():
    random = np.random.default_rng(0)
    rain = (random.exponential(12, 700) * (random.random(700) < 0.25)).round(1)
    flags = check_dam(one_point(rain)).flags
    assert flags["flag"].tolist() == np.where(rain > 0, 2, 1).tolist()
    assert set(flags["reason"].dropna()) == {"intermittent"}


def test_the_instruments_own_value_is_screened_whatever_the_correction(make_dam):
    table = make_dam().table()
    table.loc[[50, 70], "value"] = [-9999, 0]
    tidy = frames.tidy_readings(table, frames.Clock(table, "readings")).assign(corrected=table["value"] + 2)
    assert pipeline.check(tidy, settings=DamSettings()).flags["reason"][[50, 70]].tolist() == [
        "no-data-code",
        "false-zero",
    ]


def test_dry_is_neither_missing_nor_silent(dam):
    table = dam.table().assign(dry=lambda rows: rows.index.isin(range(200, 240)))
    result = check_dam(table.assign(value=table["value"].mask(table["dry"])))
    assert result.flags["flag"].eq(1).all()
    assert result.flags["reason"][200:240].eq("dry").all()
    assert result.events.empty


@pytest.mark.parametrize(
    ("name", "line"),
    [("PL13-2", "PL13"), ("IP7 左右岸CH1", "IP7"), ("P01", "P01"), ("A.2", "A"), ("MS-01-ER radial (X) m", "MS-01-ER")],
)
def test_the_line_is_taken_from_the_name(name, line):
    assert line_of(name) == line


def test_loads_are_known_by_name():
    assert all(map(load_named, ["Water_Level", "reservoir level (m)", "AirTemperature", "库水位", "上游水位", "气温"]))
    assert not any(map(load_named, ["PL5-1", "levelling 3", "temporary mark", "测压管水位 3"]))
