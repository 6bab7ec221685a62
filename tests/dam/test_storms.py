"""A weir that answers to simulated rain: its peaks are kept, and its errors are not."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from truegauge import check_dam

TIMES = pd.date_range("2015-01-01", periods=2200)


def weir(seed, kept=0.45):
    """The flow, of which the share `kept` is left a day later, and the rain in mm."""
    random = np.random.default_rng(seed)
    rain = (random.exponential(11, len(TIMES)) * (random.random(len(TIMES)) < 0.25)).round(1)
    flow = 2 + lfilter([0.06], [1, -kept], rain * random.lognormal(0, 0.3, len(TIMES)))
    flow += random.normal(0, 0.03, len(TIMES))
    return (
        pd.DataFrame({"point": "Weir", "time": TIMES, "value": flow.round(2)}),
        pd.DataFrame({"point": "rainfall", "time": TIMES, "value": rain}),
    )


def after_dry_days(rain, first):
    """A day with no rain for five days before and three after."""
    return rain.index[rain["value"].rolling(9).sum().shift(-3).lt(0.01) & (rain.index >= first)][0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize("with_rain", [True, False])
def test_the_highest_flows_are_kept(seed, every, with_rain):
    flow, rain = weir(seed)
    flags = check_dam(flow[::every], loads=rain if with_rain else None).flags
    assert flags.nlargest(10, "value")["flag"].ne(4).all()


def test_no_peak_of_a_weekly_weir_is_rejected_without_a_rain_gauge():
    weirs = [weir(seed)[0][::7].assign(point=f"Weir {seed}") for seed in range(8)]
    assert check_dam(pd.concat(weirs)).flags["flag"].ne(4).all()


def test_a_peak_passes_with_its_cause_and_an_error_in_dry_weather_does_not(flagged):
    flow, rain = weir(0)
    storm, dry = after_dry_days(rain, 300), after_dry_days(rain, 900)
    rain.loc[storm, "value"] = 31
    flow.loc[[storm, dry], "value"] += 3
    result = check_dam(
        pd.concat([flow, rain], ignore_index=True), register=pd.DataFrame({"point": ["rainfall"], "unit": "mm"})
    )
    assert flagged(result, 4) == {dry: "spike"}
    assert result.flags.loc[storm, ["flag", "reason", "witnesses"]].tolist() == [1, "load-response", "rainfall"]
    assert result.flags["explanation"][storm].endswith("after 31 mm of rain in two days.")
    assert TIMES[storm] in set(result.events["start"][result.events["kind"] == "load-response"])


def test_a_depth_to_water_falls_in_a_storm_and_rain_needs_no_unit():
    flow, rain = weir(0)
    storm = after_dry_days(rain, 300)
    rain.loc[storm, "value"] = 45
    flow.loc[storm, "value"] += 5
    result = check_dam(flow.assign(value=30 - flow["value"]), loads=rain.assign(value=rain["value"] / 25.4))
    assert result.flags["reason"][storm] == "load-response"


@pytest.mark.parametrize(("size", "reason"), [(3, "after-rain"), (-3, "spike"), (3000, "spike")])
def test_in_a_storm_at_a_point_that_rain_does_not_move(make_dam, size, reason):
    dam = make_dam(points=1, readings=len(TIMES))
    dam.times, rain = TIMES, weir(0)[1]
    storm = rain["value"].idxmax()
    dam.values[storm] += size
    assert dam.check(loads=rain).flags["reason"][storm] == reason


def test_between_weekly_readings_a_storm_may_have_come_and_gone():
    flow, rain = weir(0)
    flow = flow[after_dry_days(rain, 900) % 7 :: 7].copy()
    flow.loc[dry := after_dry_days(rain, 900), "value"] += 3
    assert check_dam(flow, loads=rain).flags["reason"][dry] == "recurring-peak"


def test_a_peak_that_leaves_a_part_of_itself_is_not_rejected(make_dam):
    dam = make_dam()
    dam.values[150, 0] += 3
    dam.values[151:, 0] += 0.9
    assert dam.check(behaviour={"least_change": 10}).flags["reason"][150] == "no-clean-return"


@pytest.mark.parametrize("with_rain", [True, False])
def test_drawdowns_that_recur_in_all_sizes_are_kept_and_a_lone_rise_is_not(make_dam, flagged, with_rain):
    dam = make_dam(points=1, readings=len(TIMES))
    dam.times, rain = TIMES, weir(0)[1]
    days = dam.random.choice(np.arange(10, 2190, 20), 60, replace=False)
    dam.values[days, 0] -= np.geomspace(0.4, 5, 60)
    dam.values[rise := after_dry_days(rain, 900), 0] += 5
    result = dam.check(loads=rain if with_rain else None)
    assert flagged(result, 4)[rise] == "spike"
    assert result.flags["flag"][days[20:]].eq(3).all()  # the smallest are lost among the scatter, which goes both ways
    assert result.flags["reason"][days[-1]] == "recurring-peak"
