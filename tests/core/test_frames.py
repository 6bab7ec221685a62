"""Data frames as users really hold them."""

import numpy as np
import pandas as pd
import pytest

import truegauge


def test_a_wide_frame_gives_the_flags_of_the_long_one(readings):
    long = readings.dropna().drop_duplicates(["point", "time"]).sort_values(["point", "time"])
    wide, expected = long.pivot(index="time", columns="point", values="value"), truegauge.check_dam(long).flags.flag
    for form in (wide, wide.reset_index()):
        assert truegauge.check_dam(form).flags.flag.tolist() == expected.tolist()


def test_words_for_dry_are_read_as_words(readings):
    flags = truegauge.check_dam(readings.assign(dry=np.where(readings.index == 5, "Yes", "no"))).flags
    assert flags.index[flags.reason == "dry"].tolist() == [5]
    with pytest.raises(truegauge.InputError, match="true or false, and has 'damp'"):
        truegauge.check_dam(readings.assign(dry="damp"))


def test_input_columns_with_our_names_are_kept(fleet):
    fixes = fleet[0].assign(station="North bar", flag="red", input_flag=7)
    flags = truegauge.check_buoys(fixes).flags
    assert flags[["input_station", "input_input_flag", "input_flag"]].iloc[0].tolist() == ["North bar", "red", 7]
    assert flags.flag.equals(truegauge.check_buoys(fleet[0]).flags.flag)


@pytest.mark.parametrize(
    ("row", "words"), [({"acton_max": 1}, "Write action_max"), ({"action_min": 2, "action_max": 1}, "Swap them")]
)
def test_a_register_is_held_to_the_rules_of_its_file(readings, row, words):
    with pytest.raises(truegauge.InputError, match=words):
        truegauge.check_dam(readings, register=pd.DataFrame([{"point": "PL1-1", "unit": "mm", **row}]))


def test_a_name_in_the_register_that_matches_nothing_is_named(readings):
    with pytest.warns(UserWarning, match="no readings for: PL1-l"):
        truegauge.check_dam(readings, register=pd.DataFrame({"point": ["PL1-1", "PL1-l"], "action_max": 1}))


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "+08:00"])
def test_a_registers_times_are_in_the_zone_of_the_readings(readings, zone):
    local = readings.assign(time=readings.time.dt.tz_localize(zone))
    flags = truegauge.check_dam(local, register=pd.DataFrame({"point": ["PL1-1"], "retired": "2025-05-31 20:00"})).flags
    assert str(flags.time[flags.reason == "retired"].min()) == "2025-06-01 00:00:00+08:00"


def test_a_unit_beside_the_readings_reaches_the_sentences(readings):
    flags = truegauge.check_dam(readings.assign(unit="kPa")).flags
    assert flags.explanation[flags.reason == "spike"].str.contains(" kPa").tolist().count(True) > 0


def test_an_aid_may_carry_two_transponders(fleet):
    fixes, mooring = fleet[0].query("buoy == 'B1'"), fleet[1].query("buoy == 'B1'")[:1]
    numbers = ["992351001", "992351002"]
    register = pd.concat([mooring.assign(mmsi=number) for number in numbers])
    result = truegauge.check_buoys(fixes.assign(mmsi=np.resize(numbers, len(fixes))), register)
    assert result.tables["cadences"].buoy.tolist() == ["B1"]
