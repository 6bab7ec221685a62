import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import DBSCAN, OPTICS
from sklearn.neighbors import LocalOutlierFactor

from truegauge import check_dam, frames
from truegauge.detectors.dam import pipeline
from truegauge.detectors.dam.paper import methods as paper
from truegauge.detectors.dam.paper.settings import PaperSettings
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import TABLES
from truegauge.detectors.errors import InputError
from truegauge.simulate.dam import simulate_dam

METHODS = ["paper", "fcm-lof", "fcm-dbscan"]
DAYS = pd.date_range("2020-01-01", periods=300)
# With one outlier confirmed at each point, a test decides which it is.
ONE_OUTLIER = {"outliers": 1}


def dam_with_spikes(spikes):
    """Three zones, far apart in level. Zones A and B have two lines each, and zone C has one."""
    rng = np.random.default_rng(0)
    levels = {"A1-1": 100, "A1-2": 100, "A2-1": 100, "B1-1": 200, "B2-1": 200, "C1-1": 300, "C1-2": 300}
    series = []
    for number, (point, level) in enumerate(levels.items()):
        value = level + 5 * np.sin(np.arange(300) * level / 5000) + rng.normal(0, 0.02, 300)
        value[spikes.get(point, 200 + 10 * number)] += 1.5
        series.append(pd.DataFrame({"point": point, "time": DAYS, "value": value}))
    return pd.concat(series, ignore_index=True)


def verdicts_on(spikes, **options):
    result = check_dam(dam_with_spikes(spikes), method="paper", paper=ONE_OUTLIER | options)
    flags = result.flags.set_index(["point", "time"])
    return [flags.loc[(point, DAYS[day])] for point, day in spikes.items()], result


@pytest.mark.parametrize(
    ("spikes", "flag"),
    [
        pytest.param({"A1-1": 50}, 4, id="alone"),
        pytest.param({"A1-1": 50, "A2-1": 50}, 1, id="with another line of its zone"),
        pytest.param({"A1-1": 50, "A2-1": 51}, 1, id="a day apart"),
        pytest.param({"A1-1": 50, "A2-1": 52}, 4, id="two days apart"),
        pytest.param({"A1-1": 50, "B1-1": 50}, 4, id="with another zone"),
        pytest.param({"A1-1": 50, "A1-2": 50}, 4, id="with its own line"),
        pytest.param({"C1-1": 50, "C1-2": 50}, 1, id="with its own line, the zone's only one"),
    ],
)
def test_an_outlier_is_kept_only_with_a_witness(spikes, flag):
    assert [verdict["flag"] for verdict in verdicts_on(spikes)[0]] == [flag] * len(spikes)


def test_an_outlier_with_no_witness_says_so():
    assert verdicts_on({"A1-1": 50})[0][0]["reason"] == "outlier"


def test_a_kept_outlier_names_its_witness_and_is_an_event():
    (first, _), result = verdicts_on({"A1-1": 50, "A2-1": 51})
    assert (first["reason"], first["witnesses"]) == ("zone-response", "A2-1")
    assert first["deviation"] == pytest.approx(1.5, abs=0.1)
    assert result.events[["point", "kind", "start", "end"]].to_numpy().tolist() == [
        ["A1-1", "zone-response", DAYS[50], DAYS[50]],
        ["A2-1", "zone-response", DAYS[51], DAYS[51]],
    ]


def test_a_paired_point_is_compared_with_its_partner_alone():
    spikes = {"A1-1": 50, "A1-2": 50, "B1-1": 80, "B2-1": 80}
    verdicts, _ = verdicts_on(spikes, pairs=[("A1-1", "A1-2"), ("B1-1", "C1-1")])
    assert [verdict["flag"] for verdict in verdicts] == [1, 1, 4, 1]


@pytest.mark.parametrize(("pair", "message"), [(("A1-1", "A9"), "'A9'"), (("A1-1", "A1-1"), "itself")])
def test_a_wrong_pair_is_named(pair, message):
    with pytest.raises(InputError, match=message):
        verdicts_on({}, pairs=[pair])


def test_each_method_finds_the_outliers_that_scikit_learn_does():
    value = simulate_dam(1, 700).readings["value"].to_numpy() + np.random.default_rng(0).normal(0, 1e-4, 700)
    features, defaults = paper.features_of(value), PaperSettings()
    lof = -LocalOutlierFactor(5).fit(features).negative_outlier_factor_
    ordered = OPTICS(min_samples=5).fit(features)
    candidates = np.argsort(-np.r_[ordered.core_distances_[0], ordered.reachability_[1:]], kind="stable")[:28]

    candidate = paper.find_candidates(value, defaults)[2]
    assert set(np.flatnonzero(candidate)) == set(candidates)
    confirmed = paper.confirm_highest(value, candidate, defaults)[1]
    assert set(np.flatnonzero(confirmed)) == set(candidates[np.argsort(-lof[candidates])[:20]])
    np.testing.assert_array_equal(paper.confirm_all(value, defaults)[1], lof > 1.2)
    for radius in (2.5, 3.5, 5):
        noise = paper.find_noise(value, PaperSettings(dbscan_radius=radius))
        np.testing.assert_array_equal(noise, DBSCAN(radius, min_samples=5).fit_predict(features) == -1)


@pytest.mark.parametrize("method", METHODS)
def test_row_order_changes_no_flag(method):
    readings = simulate_dam(12, 400).readings
    shuffled = check_dam(readings.sample(frac=1, random_state=0), method=method).flags.sort_index()
    pd.testing.assert_frame_equal(shuffled, check_dam(readings, method=method).flags)


@pytest.mark.parametrize("method", METHODS)
def test_stages_can_run_in_another_process_and_fill_the_same_tables(method):
    stages = []

    def by_pickle(stage, function, batches):
        stages.append(stage)
        return [pickle.loads(pickle.dumps(function))(*pickle.loads(pickle.dumps(batch))) for batch in batches]

    readings = simulate_dam(8, 200).readings
    tidy = frames.tidy_readings(readings, frames.Clock(readings, "readings"))
    found = pipeline.check(tidy, settings=DamSettings(method=method), run=by_pickle)
    candidates = ["candidates"] if method == "paper" else []
    assert stages == ["screen", "distance", "zoning", *candidates, "confirmation", "consensus"]
    assert {name: list(found.tables[name]) for name in TABLES} == {name: list(TABLES[name]) for name in TABLES}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(float, st.tuples(st.integers(1, 5), st.integers(1, 30)), elements=st.floats(-1e308, 1e308)),
    st.sampled_from(METHODS),
)
def test_any_finite_readings_get_a_flag_that_says_why(values, method):
    point, day = np.indices(values.shape).reshape(2, -1)
    flags = check_dam(pd.DataFrame({"point": point, "time": DAYS[day], "value": values.ravel()}), method=method).flags
    assert flags["explanation"][flags["flag"] != 1].notna().all()
