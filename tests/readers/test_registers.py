"""Registers and decisions, in which any bad row stops the file."""

import pandas as pd
import pytest

from truegauge.detectors.errors import InputError
from truegauge.readers.decisions import read_decisions
from truegauge.readers.registers import read_moorings, read_register, read_service

DECISIONS = "point,start,end,decision,who,why\n"


def test_a_register_gives_every_column_whichever_it_has(read):
    content = (
        "Register\nPoint;Line;Unit;Range max (mm);Reset\n007;A;mm;1,5;15/03/2020\n# a note; of sorts\n007;;;;1/4/2021\n"
    )
    first, second = read(content, read_register).rows.to_dict("records")
    assert [first[key] for key in ("point", "line", "unit", "range_max", "file_line")] == ["007", "A", "mm", 1.5, 3]
    assert (first["reset"], second["reset"]) == (pd.Timestamp("2020-03-15"), pd.Timestamp("2021-04-01"))
    assert all(pd.isna(first[key]) for key in ("kind", "range_min", "least_error", "action_min", "action_max"))


def test_a_first_entry_that_gives_only_a_unit_is_no_row_of_units(read):
    assert list(read("point,unit\nP1,mm\nP2,m\n", read_register).rows["point"]) == ["P1", "P2"]


def test_a_replaced_instrument_may_have_another_range(read):
    register = read("point,range_max,reset\nP1,25,\nP1,50,2020-03-15\n", read_register).rows
    assert list(register["range_max"]) == [25, 50]


def test_moorings_are_dated_and_metric(read):
    content = "浮标,纬度,经度,Chain length (ft),水深,Date\n"
    content += "No.1,24°18'N,118°12'E,100,10,\nNo.1,24.4,118.2,,,2020-03-15 08:00\n"
    first, second = read(content, read_moorings, timezone="+08:00").rows.to_dict("records")
    assert [first[key] for key in ("lat", "lon", "chain_length", "depth")] == pytest.approx([24.3, 118.2, 30.48, 10])
    assert pd.isna(first["laid"])
    assert second["laid"] == pd.Timestamp("2020-03-15")


def test_a_register_tells_of_a_point_s_life_and_names_the_columns_that_it_does_not_know(read):
    table = read(
        "point,Other names,replaces,retired,same as,dry level,limit\nP1,A; B,P0,2020-03-15,P2,4.5,3\n", read_register
    )
    row = table.rows.loc[0, ["other_names", "replaces", "retired", "same_as", "dry_level"]]
    assert list(row) == ["A; B", "P0", pd.Timestamp("2020-03-15"), "P2", 4.5]
    assert "no effect: limit" in table.layout.notes[0]


def test_an_aid_may_have_only_an_assigned_position(read):
    content = "buoy,MMSI,Assigned lat,Assigned lon,Radius (ft),retired\nA,992351001,24.3,118.2,100,2020-03-15\n"
    row = read(content, read_moorings).rows.loc[0, ["buoy", "mmsi", "lat", "assigned_lon", "radius", "retired"]]
    assert list(row) == ["A", "992351001", 24.3, 118.2, pytest.approx(30.48), pd.Timestamp("2020-03-15")]


def test_planned_work_lasts_to_the_end_of_its_last_day_or_is_open(read):
    log = read("Buoy,From,To,State\nA,2020-03-15,2020-03-16,In Yard\nB,2020-03-15 08:00,,\n", read_service).rows
    assert list(log.loc[0, ["end", "state"]]) == [pd.Timestamp("2020-03-16 23:59:59.999999"), "in yard"]
    assert log.loc[1, ["end", "state"]].isna().all()


def test_decisions_are_read(read):
    content = "buoy,start,end,decision,who,why,flag,value,run\n'=B,2020-03-15T08:00+08:00,,Reject,Li,'-2 m,3,1.5,7\n"
    decision = read(content + "007,2020-03-15,2020-03-16,accept,Li,storm,,,\n", read_decisions).rows
    assert list(decision["name"]) == ["=B", "007"]
    assert decision["start"][0] == decision["end"][0] == pd.Timestamp("2020-03-15")
    assert list(decision.loc[0, ["decision", "why", "flag", "value", "run"]]) == ["reject", "-2 m", 3, 1.5, 7]
    assert decision.loc[1, ["flag", "value", "run"]].isna().all()


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_register, "point,range_min\nP1,low\n", "line 2: .*range_min is no number"),
        (read_register, "point,range_min,range_max\nP1,5,1\n", "line 2: .*above range_max"),
        (read_register, "point,range_min\nP1,1\nP2,1\nP3,1,5\n", "line 4: more cells"),
        (read_register, "point,unit\nP1,mm\nP1,m\n", "line 3: .*another unit"),
        (read_register, "point,unit\nP1,mm\n,m\n", "line 3: .*no point"),
        (read_register, "point,reset\nP1,spring\n", "line 2: .*no date"),
        (read_register, "point,unit,actoin_max\nP1,mm,3\n", "Write action_max"),
        (read_register, "point,colour\nP1,red\n", "found no line or kind"),
        (read_moorings, "buoy,lat,lon\nA,24.3,118.2\nB,,118.2\n", "line 3: .*no valid position"),
        (read_moorings, "buoy,lat,lon,depth\nA,24.3,118.2,-5\n", "line 2: .*negative"),
        (read_moorings, "buoy,lat,lon\nA,24.3,118.2\nA,24.4,118.2\n", "line 3: .*Date each"),
        (read_moorings, "lat,lon\n24.3,118.2\n", "no buoy column"),
        (read_moorings, "buoy,lat,lon,mmsi\nA,24.3,118.2,9.92E+08\n", "line 2: .*MMSI is not nine digits"),
        (read_moorings, "buoy,lat,lon,raduis\nA,24.3,118.2,50\n", "Write radius"),
        (read_service, "buoy,from,to\nA,2020-03-15,2020-03-14\n", "line 2: .*end is before the start"),
        (read_service, "buoy,from,back\nA,2020-03-15,2020-03-16\n", "no end column"),
        (read_decisions, DECISIONS + "P1,2020-03-15,,maybe,Li,x\n", "line 2: .*not accept, reject"),
        (read_decisions, DECISIONS + "P1,2020-03-15,2020-03-14,accept,Li,x\n", "end is before the start"),
        (read_decisions, DECISIONS + "P1,,,accept,Li,x\n", "no start"),
        (read_decisions, DECISIONS + "P1,2020-03-15,,accept,,x\n", "who is blank"),
        (read_decisions, "point,start,who,why\nP1,2020-03-15,Li,x\n", "no decision column"),
    ],
)
def test_a_bad_row_is_an_error(read, reader, content, message):
    with pytest.raises(InputError, match=message):
        read(content, reader)


@pytest.mark.parametrize(
    ("start", "end", "last"),
    [
        ("2020-03-28", "2020-03-29", "2020-03-29 21:59:59.999999"),  # a day of 23 hours
        ("28/03/2020", "", "2020-03-28 22:59:59.999999"),
        ("2020-03-28 10:00", "2020-03-28", "2020-03-28 22:59:59.999999"),
        ("2020-03-27", "2020-03-28 00:00", "2020-03-27 23:00"),
        ("2020-03-28T01:00:00+01:00", "", "2020-03-28 00:00"),
    ],
)
def test_a_decision_covers_the_whole_of_a_day_with_no_clock_time(read, start, end, last):
    table = read(f"{DECISIONS}P1,{start},{end},accept,Li,Flood\n", read_decisions, timezone="Europe/Berlin")
    assert table.rows["end"][0] == pd.Timestamp(last)


@pytest.mark.parametrize("headings", ["chain (shackle),depth (fathom)", "chain_length_shackles,depth_fathoms"])
def test_a_mooring_may_be_in_a_seaman_s_units(read, headings):
    mooring = read(f"buoy,lat,lon,{headings}\nA,24.3,118.2,2,10\n", read_moorings).rows
    assert list(mooring.loc[0, ["chain_length", "depth"]]) == pytest.approx([55, 18.288])
