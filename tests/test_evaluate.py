import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge import check_dam, frames
from truegauge.detectors.buoy.projection import Plane, course
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.errors import InputError
from truegauge.evaluate import evaluate_buoys, evaluate_dam, evaluate_lasting, score
from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.faults import BUOY_FAULTS, DAM_FAULTS, add_buoy_errors, add_dam_errors
from truegauge.simulate.lasting_faults import LASTING_FAULTS


def readings_of(points=10, days=600, clean=True):
    readings = simulate_dam(points, days, clean=clean).readings
    return frames.tidy_readings(readings, frames.Clock(readings, "readings"))


def fixes_round(lat, lon, count=4000):
    rng = np.random.default_rng(0)
    swing = 30 * np.exp(2j * np.pi * np.arange(count) / 24.8) + rng.normal(0, 3, (count, 2)) @ [1, 1j]
    lat, lon = Plane(lat, lon).unproject(swing)
    time = pd.date_range("2024-01-01", periods=count, freq="30min")
    fixes = pd.DataFrame({"buoy": "No. 1", "time": time, "lat": lat, "lon": lon})
    return frames.tidy_fixes(fixes, frames.Clock(fixes, "fixes"))


def test_the_scores_of_a_worked_example():
    before, after, kinds = zip(
        (1, 4, "spike"),
        (1, 9, "no-data-code"),
        (1, 3, "spike"),
        (1, 1, "spike"),
        (1, 4, None),  # a new false alarm
        (4, 4, None),  # the data's own error, or an old false alarm
        (4, 1, None),
        (9, 9, None),
        strict=True,
    )
    assert score(np.array(before), np.array(after), pd.Categorical(kinds)) == pytest.approx(
        {"precision": 2 / 4, "recall": 2 / 4, "f1": 2 / 4, "precision_at_best": 2 / 3, "f1_at_best": 4 / 7}
        | {"added": 4, "found": 2, "to_review": 1, "false": 1, "rejected_before": 1}
        | {"recall_spike": 1 / 3, "recall_no_data_code": 1}
    )


def test_every_dam_method_meets_the_same_errors_and_the_input_is_untouched():
    readings = readings_of()
    scores = evaluate_dam(readings, settings=DamSettings()).set_index("method")
    pd.testing.assert_frame_equal(readings, readings_of())
    assert list(scores.index) == ["zoned", "paper", "fcm-lof", "fcm-dbscan"]
    assert scores["f1"].idxmax() == "zoned"
    assert scores.loc["zoned", "recall_large_spike"] == 1
    alone = evaluate_dam(readings, settings=DamSettings(), methods=["paper"]).set_index("method")
    pd.testing.assert_frame_equal(alone, scores.loc[["paper"]])


def test_the_datas_own_errors_are_not_counted_as_found():
    readings = readings_of(clean=False)
    (row,) = evaluate_dam(readings, settings=DamSettings(), methods=["zoned"]).itertuples()
    assert 0 < row.rejected_before <= (check_dam(readings).flags["flag"] == 4).sum()
    assert row.found <= row.added
    assert row.precision < row.precision_at_best


def test_scores_follow_the_seed_and_the_settings_but_not_order_or_repeats():
    def scores(readings, seed=0, **chosen):
        return evaluate_dam(readings, settings=DamSettings(**chosen), methods=["zoned"], seed=seed)

    readings = readings_of()
    jumbled = pd.concat([readings, readings[:500]]).sample(frac=1, random_state=0, ignore_index=True)
    jumbled["point"] = jumbled["point"].cat.reorder_categories(jumbled["point"].cat.categories[::-1])
    pd.testing.assert_frame_equal(scores(jumbled), scores(readings))
    assert not scores(readings, seed=1).equals(scores(readings))
    assert scores(readings, sensitivity=0.1)["recall"][0] < scores(readings)["recall"][0]


@pytest.mark.parametrize("place", [(24.4, 118.1), (-17, 180), (89.99, 0)])
def test_bad_fixes_are_found_anywhere_on_earth(place):
    scores = evaluate_buoys(fixes_round(*place), settings=BuoySettings()).set_index("method")
    assert list(scores.index) == ["adaptive", "dbscan"]
    assert scores.loc["adaptive", "precision"] == 1
    assert scores.loc["adaptive", "recall"] > 0.8  # a run of fixes that a buoy could have reached goes to review
    assert scores.loc["adaptive", ["found", "to_review"]].sum() == scores.loc["adaptive", "added"]


def test_errors_have_their_stated_sizes():
    readings = readings_of(points=1, days=20_000)
    spoiled, kinds = add_dam_errors(readings, np.ones(20_000, bool), np.random.default_rng(0), share=0.02)
    steps = readings["value"].diff().abs()
    sizes = (spoiled["value"] - readings["value"]).abs() / steps[steps > 0].median()
    assert set(kinds.dropna()) == set(DAM_FAULTS)
    assert kinds.notna().mean() == pytest.approx(0.02, rel=0.25)
    assert sizes[kinds == "small-spike"].between(4, 8).all()

    fixes = fixes_round(24.4, 118.1)
    spoiled, kinds = add_buoy_errors(fixes, np.ones(len(fixes), bool), np.random.default_rng(0), share=0.05)
    metres = pd.Series(course(*fixes[["lat", "lon"]].to_numpy().T, *spoiled[["lat", "lon"]].to_numpy().T)[0])
    assert set(kinds.dropna()) == set(BUOY_FAULTS)
    assert metres[kinds.isna()].max() < 1e-6
    # The buoy swings across a circle of 60 m, and its fixes scatter by a few more.
    assert metres[kinds == "small-jump"].between(1.5 * 60, 3 * 70).all()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 30), st.integers(1, 80), st.integers(0, 100))
def test_only_usable_readings_away_from_the_ends_are_spoiled(points, days, seed):
    readings, rng = readings_of(points, days), np.random.default_rng(seed)
    usable = rng.random(len(readings)) < 0.8
    spoiled, kinds = add_dam_errors(readings, usable, rng, share=0.05)
    day = np.arange(len(readings)) % days
    assert (usable & (day >= 3) & (day < days - 3))[kinds.notna()].all()
    pd.testing.assert_frame_equal(spoiled[kinds.isna()], readings[kinds.isna()])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (100, {"methods": ["adaptive"]}, "Choose from: zoned"),
        (100, {"share": 0.5}, "at most 0.05"),
        (100, {"seed": -1}, "seed"),
        (5, {}, "too short"),
        (0, {}, "too short"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_the_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        evaluate_dam(readings_of()[:rows], settings=DamSettings(), **options)


def test_lasting_faults_are_counted_by_kind_beside_the_untouched_points():
    readings = readings_of(points=28, days=1820)[::7]
    scores = evaluate_lasting(readings, settings=DamSettings()).set_index("fault")
    assert list(scores.index) == [*LASTING_FAULTS, "none"]
    assert scores["points"].tolist() == [4] * len(LASTING_FAULTS) + [28]
    assert scores.loc["none", "reported"] == 0
    assert scores["named"].mean() > 0.7
    assert (scores["named"] <= scores["reported"]).drop("none").all()


@pytest.mark.parametrize("rows", [0, 600])
def test_a_short_record_takes_no_lasting_faults(rows):
    assert evaluate_lasting(readings_of()[:rows], settings=DamSettings()).empty
