import numpy as np
import pandas as pd
import pytest

from truegauge.detectors.errors import InputError
from truegauge.simulate.dam import TRUTHS, simulate_dam


def wide(readings):
    return readings.pivot(index="time", columns="point", values="value")


def test_a_seed_gives_one_dam():
    pd.testing.assert_frame_equal(simulate_dam(seed=1).readings, simulate_dam(seed=1).readings)
    assert not simulate_dam(seed=1).readings.equals(simulate_dam(seed=2).readings)


def test_truth_marks_exactly_the_readings_that_differ_from_the_clean_dam():
    readings, clean = simulate_dam().readings, simulate_dam(clean=True).readings
    assert set(readings["truth"]) == set(TRUTHS)
    assert set(clean["truth"]) == {"good", "event"}
    assert len(clean) == 29 * 1218
    both = readings.merge(clean, on=["point", "time"], suffixes=("", "_clean"))
    changed = both["value"] != both["value_clean"]
    assert not changed[both["truth"].isin(["good", "event"])].any()
    assert changed[~both["truth"].isin(["good", "event", "movement", "error:stuck"])].all()


def test_one_point_falls_silent():
    assert wide(simulate_dam().readings).iloc[-1].isna().sum() == 1


def test_the_dam_follows_its_reservoir_and_its_crest_moves_most():
    readings, loads = simulate_dam(clean=True)
    values = wide(readings)
    assert values.corrwith(loads.set_index("time")["reservoir_level"]).min() > 0.7
    assert values["PL3-1"].std() > values["PL3-5"].std() > values["PL1-5"].std()


@pytest.mark.parametrize(("points", "days", "per_day"), [(1, 1, 1), (2, 9, 1), (1, 30, 24), (300, 20, 1)])
def test_any_size_can_be_simulated(points, days, per_day):
    readings = simulate_dam(points, days, per_day=per_day).readings
    assert wide(readings).shape == (days * per_day, points)
    assert np.isfinite(readings["value"]).all()


def test_a_dam_without_points_is_refused():
    with pytest.raises(InputError, match="at least one point"):
        simulate_dam(0)
