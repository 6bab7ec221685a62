"""Tracks from AIS logs, netCDF and NDBC, and who sent each fix."""

import netCDF4
import numpy as np
import pyais
import pytest

from truegauge.detectors.errors import InputError
from truegauge.readers.buoy import read_fixes

NINE = 1618390800  # 2021-04-14 09:00 UTC


def aid(mmsi=992351001, name="NO 1", **said):
    fields = {"type": 21, "mmsi": mmsi, "name": name, "lat": 51.5, "lon": -1.25, "second": 5} | said
    (sentence,) = pyais.encode_dict(fields, sentence_type="VDM")
    return sentence


def in_two_parts(sentence):
    *_, payload, fill = sentence.partition("*")[0].split(",")
    parts = (f"AIVDM,2,1,3,A,{payload[:30]},0", f"AIVDM,2,2,3,A,{payload[30:]},{fill}")
    return [f"!{part}*{np.bitwise_xor.reduce(list(part.encode())):02X}" for part in parts]


@pytest.mark.parametrize(
    "form",
    [
        "\\s:rx1,c:{epoch}*00\\{sentence}",
        "\\c:{epoch}000*00\\{sentence}",
        "{epoch},{sentence}",
        "{sentence},rx1,{epoch}",
        '2021-04-14 09:00:00;"{sentence}"',
        "[2021-04-14T11:00:00+02:00] {sentence}",
        "14/04/2021\t09:00:00\t{sentence}",
    ],
)
def test_the_time_of_a_sentence_may_stand_on_either_side(rows, form):
    line = form.format(epoch=NINE, sentence=aid())
    assert rows(f"{line}\n", read_fixes) == [("NO 1", "2021-04-14 09:00:00", 51.5, -1.25)]


def test_an_ais_log_gives_its_real_aids_and_accounts_for_the_rest(read):
    (ship,) = pyais.encode_dict({"type": 1, "mmsi": 235000001})
    first, second = in_two_parts(aid(992351003, "LONG", lat=91, lon=181, second=63))
    sentences = [aid(), aid(992351002, off_position=True), ship, first, ship, second, aid(virtual_aid=True)]
    sentences += [aid()[:-2] + "00", first]
    content = "epoch,sentence\n" + "".join(f"{NINE + at},{sentence}\n" for at, sentence in enumerate(sentences))
    table = read(content, read_fixes)
    assert table.rows[["buoy", "mmsi", "lat", "off_position", "line"]].fillna({"off_position": -1}).values.tolist() == [
        ["NO 1 (992351001)", "992351001", 51.5, 0, 2],
        ["NO 1 (992351002)", "992351002", 51.5, 1, 3],
        ["LONG", "992351003", 91, -1, 5],
    ]
    assert {reason: text[0] for _, _, reason, text in table.set_aside.values} == {
        "not an AIS sentence": "1",
        "not from an aid": "2",
        "the virtual aid NO 1 (992351001)": "1",
        "a damaged or incomplete sentence": "2",
    }
    assert len(read(content, read_fixes, virtual_aids=True).rows) == 4


@pytest.mark.parametrize(
    ("content", "message"), [(aid() + "\n", "no times"), (f"{NINE},{aid(virtual_aid=True)}\n", "--virtual-aids")]
)
def test_an_ais_log_that_gives_no_fix_says_why(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, read_fixes)


@pytest.mark.parametrize("form", ["rows", "contiguous", "indexed"])
def test_cf_tracks_are_read_in_each_form(read, rows, tmp_path, form):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format="NETCDF4" if form == "rows" else "NETCDF3_CLASSIC") as file:

        def add(name, kind, dimensions, values, **attributes):
            variable = file.createVariable(name, kind, dimensions)
            variable.setncatts(attributes)
            variable[:] = values

        for name, size in (("track", 2), ("obs", 2 if form == "rows" else 3), ("letters", 2)):
            file.createDimension(name, size)
        add("id", "S1", ("track", "letters"), [[b"A", b""], [b"B", b"2"]], cf_role="trajectory_id")
        if form == "contiguous":
            add("count", "i4", ("track",), [2, 1], sample_dimension="obs")
        if form == "indexed":
            add("index", "i4", ("obs",), [0, 0, 1], instance_dimension="track")
        for name, values, attributes in (
            ("t", [9, 10, 9], {"units": "hours since 2021-04-14 00:00:00"}),
            ("y", [51.5, 51.6, 52.1], {"standard_name": "latitude"}),
            ("x", [-1.25, -1.3, 2], {"units": "degrees_east"}),
            ("u", [18, 18, 18], {"standard_name": "wind_speed", "units": "knots"}),
        ):
            padded = np.ma.masked_invalid([*values, np.nan]).reshape(2, 2)
            add(name, "f4", *((("track", "obs"), padded) if form == "rows" else (("obs",), values)), **attributes)
    assert rows(tmp_path / "a.nc", read_fixes, timezone="+08:00") == [
        ("A", "2021-04-14 09:00:00", 51.5, -1.25),
        ("A", "2021-04-14 10:00:00", 51.6, -1.3),
        ("B2", "2021-04-14 09:00:00", 52.1, 2),
    ]
    assert read(tmp_path / "a.nc", read_fixes).rows["wind_speed"][0] == pytest.approx(9.26)


def test_an_ndbc_drift_file_is_in_utc(rows):
    content = "#YY  MM DD hhmm  LAT  LON WSPD\n#yr  mo dy hrmn  deg  deg m/s\n2021 04 14 0030 33.08 -126.03 MM\n"
    assert rows(content, read_fixes, file="22101.drift", timezone="+08:00") == [
        ("22101", "2021-04-14 00:30:00", 33.08, -126.03)
    ]


def test_feeds_transponders_and_states_are_kept(read):
    content = "name,Kanal,MMSI,time,lat,lon,Off position,lamp\n"
    content += "A,ais,992351001,2021-04-14,51.5,1,yes,OK\nA,gsm,,2021-04-14,51.5,1,,FAIL\n"
    fixes = read(content, read_fixes, map={"source": "Kanal"}).rows
    assert fixes[["buoy", "source", "mmsi", "off_position", "lamp"]].astype(object).fillna("").values.tolist() == [
        ["A", "ais", "992351001", 1, "OK"],
        ["A", "gsm", "", "", "FAIL"],
    ]
    by_number = read("mmsi,time,lat,lon\n992351001,2021-04-14,51.5,1\n", read_fixes).rows
    assert by_number["buoy"][0] == by_number["mmsi"][0] == "992351001"
