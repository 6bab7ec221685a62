import pandas as pd
import pytest


def register(**columns):
    return pd.DataFrame({"point": ["PL1-1"], **{name: [given] for name, given in columns.items()}})


@pytest.mark.parametrize("method", ["zoned", "paper"])
def test_beyond_an_action_limit_goes_to_review(dam, method):
    limit = dam.values[:240, 0].max() - 0.5
    result = dam.check(register=register(action_max=limit), method=method)
    flags = result.flags[:240]
    assert flags["flag"][flags["value"] > limit].isin([3, 4]).all()
    assert flags["value"][flags["reason"] == "limit-exceeded"].gt(limit).all()
    assert result.events["size"][result.events["kind"] == "limit-exceeded"].max() == pytest.approx(0.5, abs=0.01)


def test_an_exceedance_is_reported_though_the_reading_is_rejected(dam, flagged):
    dam.values[[50, 70], 0] = [-40, -9999]
    result = dam.check(register=register(action_min=0))
    assert flagged(result, 4) == {50: "spike"}
    assert result.events[["kind", "start", "size"]].values.tolist() == [["limit-exceeded", dam.times[50], -40]]


def test_outside_the_range(dam, flagged):
    dam.values[[50, 238, 239], 0] = 80
    result = dam.check(register=register(range_max=60))
    assert flagged(result, 4) == {50: "out-of-range"}
    assert flagged(result, 3) == {238: "out-of-range", 239: "out-of-range"}


def test_an_error_too_small_to_matter_passes(dam, flagged):
    dam.values[[50, 150], 0] += [1.8, 4]
    assert list(flagged(dam.check(), 4)) == [50, 150]
    assert list(flagged(dam.check(register=register(least_error=2)), 4)) == [150]


def test_a_known_reset_is_no_step(dam, flagged):
    dam.values[150:, 0] -= dam.values[150, 0]
    dam.values[200, 0] += 3
    assert "step" in set(dam.check().events["kind"])
    result = dam.check(register=register(reset=dam.times[150]))
    assert flagged(result, 4) == {200: "spike"}
    assert not flagged(result, 3)
    assert result.events.empty
    assert result.flags["expected"][200] == pytest.approx(dam.values[200, 0] - 3, abs=0.3)


def test_the_register_says_which_points_share_a_line(make_dam, flagged):
    dam = make_dam(points=9)
    dam.values[66, :4] += 5 * dam.gains[:4]
    result = dam.check(register=pd.DataFrame({"point": dam.names[:4], "line": "logger 1"}))
    assert flagged(result, 4) == dict.fromkeys([66, 306, 546, 786], "shared-fault")
    assert result.zones["line"].tolist()[3:5] == ["logger 1", "PL5"]
