"""Thinning, scales and completeness."""

from datetime import UTC

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge.report.columns import columns_of, decimals_of
from truegauge.report.completeness import COVERED, NO_DATA, NOT_DUE, coverage, rhythm_of
from truegauge.report.findings import findings_of
from truegauge.report.templating import percent
from truegauge.report.time_figure import time_figure

DAY = 86_400_000_000


def series(value, flag):
    time = pd.date_range("2020-01-01", periods=len(value), freq="h")
    reason = pd.Categorical(np.where(flag == 1, None, "some-reason"))
    readings = columns_of(pd.DataFrame({"time": time, "value": value, "flag": flag, "reason": reason}), UTC)
    return {name: column.copy() for name, column in readings.items()}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32 - 1), st.integers(1, 6000), st.sampled_from([0, 0.002, 0.3]), st.integers(0, 400))
def test_thinning_drops_no_flagged_reading_and_no_extreme(seed, count, share, run):
    random = np.random.default_rng(seed)
    value = np.cumsum(random.standard_t(2, count)).round(1)
    flag = np.where(random.random(count) < share, random.choice([2, 3, 4, 9], count), 1)
    flag[count // 2 : count // 2 + run] = random.choice([2, 3, 4, 9])
    readings = series(value, flag)
    traces = time_figure(readings, "", "", 200)["data"]
    for each in (2, 3, 4, 9):
        drawn = [time for trace in traces if trace.get("meta") == each for time in trace["x"]]
        assert set(drawn) == set(readings["wall"][flag == each])
    if (kept := flag <= 3).any():
        assert (np.nanmin(traces[0]["y"]), np.nanmax(traces[0]["y"])) == (value[kept].min(), value[kept].max())
    if not share and not run:
        assert len(traces[0]["x"]) <= 200


@pytest.mark.parametrize("flag", [1, 2, 3, 4])
@pytest.mark.parametrize("wild", [1e6, -1e308, np.inf])
def test_one_wild_value_is_an_arrowhead_and_flattens_nothing(flag, wild):
    value, flags = np.sin(np.arange(50.0)), np.ones(50, int)
    value[20], flags[20] = wild, flag
    figure = time_figure(series(value, flags), "", "", 200)
    assert figure["layout"]["yaxis"]["range"] == pytest.approx([-1.16, 1.16], abs=0.01)
    assert figure["data"][-1]["customdata"].tolist() == [wild]


def test_movement_stays_on_the_scale():
    value, flag = np.sin(np.arange(5000.0)), np.ones(5000, int)
    value[-3:], flag[-3:] = [100, 200, 300], 3
    assert time_figure(series(value, flag), "", "", 200)["layout"]["yaxis"]["range"][1] > 300


def test_a_bad_clock_does_not_stretch_the_time_axis_but_years_off_station_do():
    readings = series(np.zeros(50_000), np.where(np.arange(50_000) < 100, 1, 3))
    readings["wall"][0], readings["time"][0], readings["flag"][0] = np.datetime64(0, "us"), 0, 2
    first, last = time_figure(readings, "", "", 200)["layout"]["xaxis"]["range"]
    assert (first[:4], last[:4]) == ("2019", "2025")


def test_a_run_of_flags_shows_the_reading_that_its_sentence_speaks_of():
    readings = series(np.array([0, 2.0, 5, 3, 0, 7]), np.array([1, 3, 3, 3, 1, 4]))
    said = np.array([None, "Up to 5.", "Up to 5.", "Up to 5.", None, "Wild."])
    more = {"raw": readings["value"], "expected": np.array([0, 0, 0, 0, 0, np.nan]), "explanation": said}
    findings = findings_of(readings | more)
    assert (findings["readings"].tolist(), findings["value"]) == ([3, 1], ["5.0", "7.0"])


def covered(days, start, end, blank=(), excused=()):
    days = np.asarray(days)
    period = start * DAY, end * DAY
    return coverage(
        rhythm_of((days * DAY).astype(np.int64), ~np.isin(days, blank), *period),
        *period,
        np.multiply(excused, DAY).tolist(),
    )


@pytest.mark.parametrize(
    ("days", "start", "end", "blank", "received", "missed"),
    [
        (range(100), 0, 99, [], 100, 0),
        (range(100), 0, 99, [5, 6], 98, 2),
        ([*range(40), *range(50, 100)], 0, 99, [], 90, 10),
        ([*range(40), *range(50, 100)], 42, 45, [], 0, 4),
        (range(70), 0, 99, [], 70, 30),  # fell silent
        (range(50, 100), 0, 99, [], 50, 0),  # installed later
        ([0, 0, 1, 2], 0, 2, [], 3, 0),  # two values at one time
        (np.cumsum([30, 31, 28, 35, 27, 31] * 4), 0, 740, [], 24, 0),  # monthly rounds
        ([*range(0, 700, 7), *range(700, 800)], 0, 799, [], 200, 0),  # weekly, then a logger
        ([*range(100), *range(100, 800, 7)], 0, 793, [], 200, 0),
    ],
)
def test_completeness_is_against_the_readings_due(days, start, end, blank, received, missed):
    found = covered(days, start, end, blank)
    assert (found.received, found.missed) == (received, missed)


def test_coverage_tells_a_gap_from_the_time_before_the_first_reading():
    stretches = covered([*range(100, 300), *range(400, 601)], 0, 600).stretches
    assert stretches[[5, 20, 35, 50]].tolist() == [NOT_DUE, COVERED, NO_DATA, COVERED]


def test_nothing_is_due_while_excused():
    days, excused = [*range(40), *range(60, 80)], [(39.5, 50.5), (45, 53.5), (79.5, 1000)]
    found = covered(days, 0, 120, blank=[3], excused=excused)
    assert (found.received, found.missed) == (59, 7)
    assert found.stretches[[22, 28, 35, 50]].tolist() == [NOT_DUE, NO_DATA, COVERED, NOT_DUE]


@pytest.mark.parametrize(
    ("values", "decimals"),
    [([26.1, 26.2, 26], 1), ([8765.432, 8791.1], 3), ([0.1 + 0.2, 0.7], 1), ([3e-7, 4e-7], 7), ([0, 0], 0), ([], 0),
     (26 + np.arange(30) / 30, 3)],
)  # fmt: skip
def test_values_have_the_gauge_s_digits(values, decimals):
    assert decimals_of(np.array(values, float)) == decimals


def test_nearly_all_is_not_all():
    assert [percent(share) for share in (1, 0.99999, 1e-7, 0, None)] == ["100%", "99.9%", "0.1%", "0%", "–"]
