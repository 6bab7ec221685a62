import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from truegauge import check_dam, frames
from truegauge.detectors.dam import pipeline
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import TABLES
from truegauge.simulate.dam import simulate_dam

quick = settings(derandomize=True, deadline=None, max_examples=8)
seeds = st.integers(0, 2**16)


def rough_dam(seed):
    """Heavy-tailed, so that many readings lie near the limit; and with nothing that the screen would take by value."""
    random = np.random.default_rng(seed)
    readings = simulate_dam(points=12, days=300, seed=seed, clean=True).readings.astype({"point": str})
    value = (readings["value"] + 100 + 0.1 * random.standard_t(2, len(readings))).round(2)
    return readings.assign(value=value).sample(frac=0.95, random_state=seed)


def assert_same_flags(readings, changed):
    first, second = check_dam(readings).flags, check_dam(changed).flags
    assert {3, 4} <= set(first["flag"])
    pd.testing.assert_series_equal(first["flag"], second["flag"].loc[first.index])


@quick
@given(seeds)
def test_row_order_changes_nothing(seed):
    readings = rough_dam(seed)
    twice = readings[:20].assign(value=readings["value"][:20] + np.arange(20) % 3)
    readings = pd.concat([readings, twice], ignore_index=True)
    first, second = check_dam(readings), check_dam(readings.sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(first.flags, second.flags.sort_index())
    pd.testing.assert_frame_equal(first.events, second.events)


@quick
@given(seeds)
def test_a_renaming_changes_no_flag(seed):
    readings, random = rough_dam(seed), np.random.default_rng(seed)
    names = dict(zip(readings["point"].unique(), random.permutation(99).astype(str), strict=False))
    assert_same_flags(readings, readings.assign(point="W-" + readings["point"].map(names)))


@quick
@given(seeds)
def test_unit_datum_and_sign_change_no_flag(seed):
    readings, random = rough_dam(seed), np.random.default_rng(seed)
    point = pd.factorize(readings["point"])[0]
    unit = random.choice([1e-3, -25.4, 1000, -1], 12)[point]
    assert_same_flags(
        readings, readings.assign(value=(readings["value"] + random.uniform(-500, 500, 12)[point]) * unit)
    )


finite = st.floats(allow_nan=False, allow_infinity=False)
values = st.one_of(finite, st.sampled_from([0.0, 1.0, 1.1, 5.0, 999.0, 1e29, 5e-324]), st.floats(-3, 3))
gaps = st.sampled_from([0, 1, 10**6, 86_400 * 10**6, 86_400 * 10**6, 86_400 * 10**6, 10**15])
points = st.lists(st.lists(st.tuples(gaps, values, st.integers(1, 8)), max_size=25), max_size=4)


@pytest.mark.filterwarnings("error")
@settings(quick, max_examples=150)
@given(points)
@example([])
def test_no_finite_input_breaks_a_stage(points):
    tables = [pd.DataFrame({"point": [], "time": pd.to_datetime([]), "value": []})]
    for number, runs in enumerate(filter(None, points)):
        gap, value, count = zip(*runs, strict=True)
        time = np.datetime64("2000", "us") + np.repeat(gap, count).cumsum()
        tables.append(pd.DataFrame({"point": f"P{number}", "time": time, "value": np.repeat(value, count)}))
    readings = pd.concat(tables[1:] or tables, ignore_index=True)
    result = check_dam(readings)
    flags = result.flags
    pd.testing.assert_frame_equal(flags[readings.columns], readings)
    assert flags.loc[flags["flag"] != 1, ["reason", "explanation"]].notna().all(axis=None)
    assert not flags[flags["flag"] == 1].drop_duplicates(["point", "time", "value"]).duplicated(["point", "time"]).any()
    possible = flags[flags["reason"] != "impossible-time"]
    assert possible["flag"][possible["time"] == possible.groupby("point")["time"].transform("max")].ne(4).all()
    assert (result.events["start"] <= result.events["end"]).all()
    assert {name: list(result.tables[name]) for name in TABLES} == {name: list(TABLES[name]) for name in TABLES}


def test_batches_sent_elsewhere_give_the_same_findings(monkeypatch):
    readings = simulate_dam(points=12, days=400).readings
    tidy, stages = frames.tidy_readings(readings, frames.Clock(readings, "readings")), {}

    def elsewhere(stage, function, batches):
        stages[stage] = stages.get(stage, 0) + len(batches)
        function, batches = pickle.loads(pickle.dumps((function, batches)))
        return [pickle.loads(pickle.dumps(function(*batch))) for batch in batches]

    whole = pipeline.check(tidy, settings=DamSettings())
    monkeypatch.setattr("truegauge.detectors.stages.BATCH_READINGS", 1000)
    split = pipeline.check(tidy, settings=DamSettings(), run=elsewhere)
    assert list(stages)[:7] == ["screen", "distance", "zoning", "predict", "candidates", "confirmation", "consensus"]
    assert stages["predict"] > 3
    pd.testing.assert_frame_equal(whole.flags, split.flags)
    pd.testing.assert_frame_equal(whole.events, split.events)


def test_the_stage_tables_agree_with_the_flags():
    result = check_dam(rough_dam(0).reset_index(drop=True))
    reachability, lof, verdicts = (result.tables[name] for name in ("reachability", "lof", "verdicts"))
    assert set(lof["row"]) == set(reachability["row"][reachability["candidate"]])
    assert set(result.flags.index[result.flags["reason"] == "spike"]) <= set(lof["row"][lof["confirmed"]])
    assert verdicts["verdict"].tolist() == result.flags["reason"][verdicts["row"]].tolist()
    for _, positions in reachability["position"].groupby(result.flags["point"][reachability["row"]].to_numpy()):
        assert sorted(positions) == list(range(len(positions)))


def test_one_more_month_leaves_old_flags_nearly_as_they_were():
    readings = simulate_dam(seed=3).readings
    cut = readings["time"].max() - pd.Timedelta("30D")
    earlier, later = check_dam(readings[readings["time"] <= cut]).flags, check_dam(readings).flags
    old = earlier.index[earlier["time"] < cut - pd.Timedelta("60D")]
    assert (earlier["flag"][old] != later["flag"][old]).mean() <= 1 / 500
