"""What the register says of a gauge's life."""

import numpy as np
import pandas as pd
import pytest

import truegauge


@pytest.fixture
def wide():
    random, time = np.random.default_rng(2), pd.date_range("2022-01-01", periods=500, name="time")
    season = 5 * np.sin(np.arange(500) / 58)
    return pd.DataFrame({name: 100 + season + random.normal(0, 0.05, 500) for name in "ABCD"}, time).round(2)


def check(wide, *rows):
    return truegauge.check_dam(wide, register=pd.DataFrame(rows))


def concerns(result):
    return result.events.query("kind not in ('zone-response', 'load-response')")[["point", "kind"]].values.tolist()


def test_a_renamed_point_is_one_series_and_is_not_silent(wide):
    wide["old A"], wide["A"] = wide.A[:300], wide.A[300:]
    assert concerns(truegauge.check_dam(wide)) == [["old A", "silent"]]
    result = check(wide, {"point": "A", "other_names": "older A; old A"})
    assert concerns(result) == []
    assert result.flags.query("point == 'old A'").series.eq("A").all()


def test_a_replacement_on_another_datum_is_a_join_and_no_step(wide):
    wide["new A"], wide["A"] = wide.A[300:] - 40, wide.A[:320]
    result = check(wide, {"point": "new A", "replaces": "A"})
    assert concerns(result) == [["new A", "replaced"]]
    join = result.events.query("kind == 'replaced'").iloc[0]
    assert (join.start, round(join["size"])) == (wide.index[300], -40)
    assert result.flags.query("flag != 1").reason.tolist() == ["retired"] * 20


def test_a_reset_dates_the_join_where_the_new_gauge_was_logged_as_no_data_before(wide):
    wide["new A"], wide["A"] = (wide.A - 40).where(wide.index >= wide.index[300], -9999), wide.A[:300]
    result = check(wide, {"point": "new A", "replaces": "A", "reset": wide.index[300]})
    assert result.events.query("kind == 'replaced'").start.tolist() == [wide.index[300]]
    assert concerns(result) == [["new A", "replaced"]]


def test_a_retired_point_raises_nothing(wide):
    wide["A"], wide.loc[wide.index[400] :, "B"] = wide.A[:400], 0.0
    result = check(wide, *({"point": name, "retired": wide.index[399]} for name in "AB"))
    assert concerns(result) == []
    assert set(result.flags.flag) == {1, 2}


def test_a_dry_spell_is_no_matter_and_a_slip_far_below_is_not_dry(wide):
    wide["A"] = wide.A.clip(lower=97)
    wide.loc[wide.index[50], "A"] = 10.4
    result = check(wide, {"point": "A", "dry_level": 97})
    own = result.flags.query("point == 'A'")
    assert concerns(result) == []
    assert own.reason.eq("dry").equals(own.value == 97)
    assert own.query("flag != 1").value.tolist() == [10.4]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"point": "A", "other_names": "X"}, {"point": "B", "other_names": "X"}], "Give each name to one point"),
        ([{"point": "A", "replaces": "B"}], "was not read before"),
    ],
)
def test_a_register_that_contradicts_itself_is_refused(wide, rows, words):
    with pytest.raises(truegauge.InputError, match=words):
        check(wide, *rows)
