"""One gauge in two units."""

import numpy as np
import pandas as pd
import pytest


def with_twin(dam, noise=0.0):
    """The last point is the first in kPa, on another datum."""
    twin = 9.81 * dam.values[:, 0].round(2) + 300 + dam.random.normal(0, noise, len(dam.times))
    dam.names, dam.values = [*dam.names, "Z kPa"], np.column_stack([dam.values, twin])
    return 240 * (len(dam.names) - 1)


@pytest.mark.parametrize("points", [1, 6])
def test_a_gauge_does_not_confirm_its_own_spike(make_dam, flagged, points):
    dam = make_dam(points=points)
    dam.values[100, 0] += 3
    dam.values[160:180, 0] = dam.values[160, 0]
    twin = with_twin(dam)
    result = dam.check()
    rejected = flagged(result, 4)
    assert rejected[100] == rejected[twin + 100] == "spike"
    assert result.flags["flag"][:240].tolist() == result.flags["flag"][twin:].tolist()
    assert "Z kPa" not in set(result.events["point"])
    witnesses = result.tables["witnesses"]
    assert witnesses[witnesses["twin"]].squeeze()[["point", "witness", "gain"]].tolist() == [
        "Z kPa",
        "PL1-1",
        pytest.approx(9.81, rel=1e-3),
    ]
    assert "Z kPa" not in set(witnesses["witness"])


def test_a_slip_in_one_of_the_two_is_rejected_there_alone(dam, flagged):
    twin = with_twin(dam)
    dam.values[100, -1] += 40
    assert flagged(dam.check(), 4) == {twin + 100: "spike"}


def test_the_register_names_a_twin_that_the_readings_do_not_show(make_dam, flagged):
    dam = make_dam(points=1)
    dam.values[100, 0] += 3
    twin = with_twin(dam, noise=0.2)
    assert not flagged(dam.check(), 4)
    register = pd.DataFrame({"point": ["Z kPa"], "same_as": "PL1-1"})
    assert list(flagged(dam.check(register=register), 4)) == [100, twin + 100]


def test_like_gauges_are_no_twins(make_dam):
    assert not make_dam(noise=0.02, wander=1).check().tables["witnesses"]["twin"].any()
