"""Time checks and silence, which dams and buoys share."""

import numpy as np
import pandas as pd
import pytest

import truegauge
from truegauge.detectors import times
from truegauge.detectors.quantities import load_named


@pytest.fixture(params=["dam", "buoy"])
def with_times(request, readings, fleet):
    """The flags of some rows of a simulated record, once they are given other times."""
    check, table = (truegauge.check_dam, readings) if request.param == "dam" else (truegauge.check_buoys, fleet[0])

    def flags(*moments):
        changed = table.copy()
        moments = [table.time.max() + each if isinstance(each, pd.Timedelta) else each for each in moments]
        changed.loc[changed.index[5 : 5 + len(moments)], "time"] = pd.to_datetime(moments)
        result = check(changed)
        assert (
            result.events.query("kind == 'silent'")
            .iloc[:, 0]
            .equals(check(table).events.query("kind == 'silent'").iloc[:, 0])
        )
        return result.flags[["flag", "reason"]][5 : 5 + len(moments)].values.tolist()

    return flags


def test_dams_and_buoys_judge_a_time_alike_and_it_makes_nothing_silent(with_times):
    expected = [[9, "no-time"], [4, "impossible-time"], [3, "stray-time"], [3, "future-time"]]
    assert with_times(None, "1899-12-30", "2001-08-22", pd.Timedelta("60D")) == expected


def test_a_date_typed_ahead_does_not_make_the_newest_jump_come_back(readings):
    own = readings.index[readings.point == "PL1-1"]
    table = readings.copy()
    table.loc[own[-1], "value"] += 9
    table.loc[own[-3], "time"] += pd.Timedelta("365D")
    assert truegauge.check_dam(table).flags.flag[[own[-3], own[-1]]].tolist() == [3, 3]


def test_a_second_round_clears_the_first_after_a_long_pause(readings):
    def doubted(rounds):
        table = readings[(readings.time < "2025-06") | readings.time.between("2025-09-01", f"2025-09-0{rounds}")]
        return truegauge.check_dam(table).flags.reason.eq("future-time").sum()

    assert (doubted(1), doubted(2)) == (10, 0)


def test_a_time_later_than_its_run_is_no_evidence():
    time = np.arange(5) * times.DAY
    verdicts, usable = times.doubtful_times(time, np.arange(5), time > 2 * times.DAY)
    assert [(verdict.rows.tolist(), verdict.reason) for verdict in verdicts] == [([3, 4], "future-time")]
    assert usable.tolist() == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("load", "names"),
    [
        ("level", ["Water_Level", "reservoir level (m)", "RWL", "Upstream water level", "库水位"]),
        ("tailwater", ["tailwater level", "下游水位"]),
        ("temperature", ["AirTemperature", "air_temp", "气温"]),
        ("rain", ["Rainfall", "precip (mm)", "降雨量"]),
        ("", ["PL5-1", "levelling 3", "temporary mark", "PZ3 water level", "drain 2", "strain", "测压管水位 3"]),
    ],
)
def test_what_names_a_load(load, names):
    assert [load_named(name) for name in names] == [load] * len(names)
