"""However a table was saved, it gives the same readings or a message that names the cause."""

import csv
import gzip
import io
import zipfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from truegauge.detectors.errors import InputError
from truegauge.readers import sheet
from truegauge.readers.buoy import read_fixes
from truegauge.readers.dam import read_dam, read_loads
from truegauge.readers.decisions import read_decisions
from truegauge.readers.registers import read_moorings, read_register
from truegauge.readers.weather import read_weather

CLEAN = "point,time,value\n007,2020-03-15,1.5\nP2,2020-03-16,-2.25\n"
READINGS = [("007", "2020-03-15", 1.5), ("P2", "2020-03-16", -2.25)]
quick = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", "   ", " , ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Readings, as exported\nDate:,2020-04-01\nSite,North dam\n\n" + CLEAN + "\nChecked by the engineer\n",
        CLEAN.replace("point,time,value", " POINT ,Date/Time (local),Value [mm]"),
        CLEAN.replace("point,time,value", "测点编号,观测时间,测值（mm）").encode("gbk"),
        CLEAN.replace("value\n", "value\n,yyyy-mm-dd,mm\n"),
        CLEAN + "point,time,value\n",
        '"point","time","value"\n"007","2020-03-15","1,5"\n"P2","2020-03-16","-2,25"\n',
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(rows, content):
    assert rows(content) == READINGS


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Moë Lülâ-Neçdérä", "utf-8"),
        ("P−1", "utf-8"),
        ("Süd", "cp1252"),
        ("Cota Piezométrica", "cp1252"),
        ("Seção 1", "cp1252"),
        ("Böschung Nord", "cp1252"),
        ("上游水位", "gbk"),
        ("壩頂水位", "big5"),
        ("ダム水位", "cp932"),
        ("Пьезометр", "cp1251"),
    ],
)
def test_names_keep_their_letters(rows, name, encoding):
    assert rows(CLEAN.replace("P2", name).encode(encoding))[1][0] == name


def test_a_named_encoding_is_used_and_checked(rows):
    content = CLEAN.replace("P2", "Пьезометр").encode("cp1251")
    assert rows(content, encoding="cp1251")[1][0] == "Пьезометр"
    with pytest.raises(InputError, match="--encoding"):
        rows(content, encoding="utf-8")


def test_the_first_accent_may_come_late_in_a_large_file(read):
    content = CLEAN + "P2,2020-03-16,-2.25\n" * 150_000 + "Piézomètre,2020-03-17,1\n"
    last = read(content.encode("cp1252")).rows.iloc[-1]
    assert (last["point"], last["line"]) == ("Piézomètre", 150_004)


def test_a_ragged_row_deep_in_a_large_file_keeps_its_line(read):
    filler = "P2,2020-03-16,-2.25\n" * 120_000
    assert read(CLEAN + filler * 2).rows["line"].iloc[-1] == 240_003
    table = read(CLEAN + filler + "\nP3,2020-03-17\n" + filler)
    assert list(table.rows.query("point == 'P3'")["line"]) == [120_005]
    assert len(table.rows) == 240_003


def test_parquet_keeps_zones_and_short_floats(rows, tmp_path):
    times = pd.to_datetime(["2020-03-15 08:00", "2020-03-16 08:00"]).tz_localize("Asia/Shanghai").as_unit("ns")
    frame = pd.DataFrame({"point": pd.Categorical(["007", "P2"]), "value": [1.1, -2.25], "tags": [[1], [2]]}, times)
    frame.astype({"value": "float32"}).to_parquet(tmp_path / "a.parquet")
    assert rows(tmp_path / "a.parquet") == [("007", "2020-03-15", 1.1), READINGS[1]]


def test_the_format_goes_by_content_not_by_name(rows, workbook):
    cells = [["point", "time", "value"], ["007", date(2020, 3, 15), 1.5], ["P2", "2020-03-16", "-2,25"]]
    assert rows(workbook({"Sheet1": cells}, file="book.csv")) == READINGS
    assert rows(CLEAN.replace(",", "\t"), file="export.xls") == READINGS


@pytest.mark.parametrize("file", ["survey.xls", "survey.ods"])
def test_other_workbooks_keep_their_types(read, rows, file):
    """Invented readings under a title. The .xls merges a name over two rows; the .ods is padded to a full sheet."""
    path = Path(__file__).with_name(file)
    assert rows(path) == [
        ("007", "2020-03-15 08:30:00", 1.5),
        ("坝顶", "2020-03-16 17:00:00", -2.25),
        ("坝顶", "2020-03-17 17:00:00", None),
    ]
    assert read(path).rows[["line", "dry"]].to_numpy().tolist() == [[3, False], [4, False], [5, True]]


@pytest.mark.parametrize(
    ("reader", "content", "options"),
    [
        (read_dam, "time,P1\n2020-03-15,1.5\n2020-03-16,2.5\n", {"header_row": 2}),
        (read_dam, "time,P1,P2\n2020-03-15,1.5,<4\n2020-03-16,2.5,5\n", {"header_row": [1, 2]}),
        (read_dam, "\n1600000000,1.5\n1600003600,2.5\n", {"header_row": 2, "map": {"time": "#1"}}),
    ],
)
def test_an_entry_is_never_taken_for_headings(read, reader, content, options):
    with pytest.raises(InputError, match="line 2: this row holds entries"):
        read(content, reader, **options)


@pytest.mark.parametrize("corner", ["time", ""])
def test_points_may_be_headed_by_numbers(rows, corner):
    assert rows(f"{corner},1,2\n2020-03-15,5,6\n", header_row=1) == [("1", "2020-03-15", 5), ("2", "2020-03-15", 6)]


def test_a_logger_file_gives_its_instruments_only(read):
    table = read(
        '"TOA5","Crest","CR1000","1","OS","CPU:a.CR1","1","hourly"\n"TIMESTAMP","RECORD","BattV_Min","PTemp_C","Crack"\n'
        '"TS","RN","Volts","Deg C","mm"\n"","","Min","Smp","Smp"\n'
        '"2020-03-15 10:00:00",0,13.1,20.1,4.5\n"2020-03-15 11:00:00",1,13.0,20.2,"NAN"\n'
    )
    assert list(table.rows["point"]) == ["Crack", "Crack"]
    assert list(table.rows["line"]) == [5, 6]
    assert table.rows["text"][1] == "NAN"
    assert set(table.layout.ignored) == {"RECORD", "BattV_Min", "PTemp_C"}


def test_every_row_is_read_or_set_aside_with_its_true_line(read):
    table = read(
        'Title\n\npoint,time,value,note\nP1,2020-03-15,1,"two\nlines"\n\nP1,soon,2,\n,2020-03-17,3,\nP1,,4,\n'
        "P1,2020-03-18,5,5,\nP1,2020-03-19,6,,x\nP1,2020-03-20,7\nMean,2020-03-20,4,\nP1,2020-03-21,8,\n"
    )
    assert list(table.rows["line"]) == [4, 12, 14]
    assert table.set_aside[["line", "reason"]].to_numpy().tolist() == [
        [7, "not a date"],
        [8, "no name"],
        [9, "no time"],
        [10, "more cells than headings"],
        [11, "more cells than headings"],
        [13, "a summary row"],
    ]
    assert table.set_aside["text"][0] == "P1,soon,2"


def test_a_row_cut_off_by_the_end_of_the_file_is_no_reading(read):
    table = read("time,P1,P2\n2020-03-15,12.5,13.5\n2020-03-16,1")
    assert list(table.rows["value"]) == [12.5, 13.5]
    assert "ends in the middle" in table.set_aside["reason"][0]


def _zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ("\n \n", "empty"),
        ("point,time,value\n", "line 1: there are headings but no rows"),
        ("point,time,value\nP1,soon,1\n", "line 2: 'soon'.*no date"),
        ("point,time,value\nP1,2020-03-15,high\n", "holds no number"),
        ("point,time,value\nP1,2020-03-15,1,5\nP1,2020-03-16,2,5\n", "line 2: most rows have more cells"),
        ('point,time,value,note\nP1,2020-03-15,1,"8 inch\nP1,2020-03-16,2,\nP1,2020-03-17,3,\n', "line 2: a quotation"),
        ('point,time,value\nP1,2020-03-14,1\n"P1,2020-03-15,1\nP1,2020-03-16,2\n', "line 3: a quotation"),
        ("time,P1,P2\n2020-03-15,1,2\ntime,P2,P1\n2020-03-16,2,1\n", "line 3: another table"),
        ("time,P1\n2020-03-14,1\n2020-03-15,1\ntime,P1,P2\n2020-03-16,2,1\n", "line 4: another table"),
        ("P1\ntime,value\n2020-03-15,1\n\nP2\ntime,value\n2020-03-15,5\n", "line 6: another table"),
        ("<html><table><tr><td>1</td></tr></table></html>", "HTML"),
        (gzip.compress(CLEAN.encode() * 50)[:-20], "gzip"),
        (b"PK\x03\x04 and no more", "workbook"),
        (_zipped(CLEAN), "workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook"),
        (b"PAR1 and no more", "Parquet"),
        (bytes(range(256)) * 20, "--encoding"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"file.csv.*{message}"):
        read(content)


def test_a_missing_file_is_refused(read, tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read(tmp_path / "absent.csv")


def test_input_past_a_limit_is_refused(read, workbook, monkeypatch):
    with pytest.raises(InputError, match="limit of 16,384 columns"):
        read("time" + ",P" * 20_000 + "\n2020-03-15" + ",1" * 20_000)
    with pytest.raises(InputError, match="line is longer than the limit"):
        read("x" * 3_000_000)
    monkeypatch.setattr(sheet, "MOST_BYTES", 10_000)
    monkeypatch.setattr(sheet, "MOST_WORKBOOK_BYTES", 10_000)
    for content in (CLEAN * 1000, gzip.compress(CLEAN.encode() * 1000), _zipped(CLEAN * 1000)):
        with pytest.raises(InputError, match="limit of 10,000 bytes"):
            read(content)


@quick
@given(
    readings=st.lists(
        st.tuples(
            st.text('P07é坝-,;" ', max_size=6).map(lambda text: " ".join(f"P{text}".split())),
            st.dates(date(1950, 1, 1), date(2049, 1, 1)),
            st.floats(-1e6, 1e6),
        ),
        min_size=1,
        max_size=8,
    ),
    delimiter=st.sampled_from(",;\t"),
    form=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y %H:%M", "%d %b %Y", "%Y%m%d"]),
    decimal=st.sampled_from(["point", "comma"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    title=st.integers(0, 3),
)
def test_what_is_written_is_read_back(read, rows, readings, delimiter, form, decimal, quoting, title):
    text = io.StringIO("Monitoring report\r\n" * title)
    text.seek(0, io.SEEK_END)
    mark = "," if decimal == "comma" else "."
    cells = [(point, day.strftime(form), repr(value).replace(".", mark)) for point, day, value in readings]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("point", "time", "value"), *cells])
    options = {"date_order": "dmy", "decimal": decimal}
    assert rows(text.getvalue(), **options) == [(point, str(day), value) for point, day, value in readings]
    assert list(read(text.getvalue(), **options).rows["line"]) == [title + 2 + row for row in range(len(readings))]


CELLS = ["", "time", "date", "point", "buoy", "value", "lat", "lon", "wind", "P1", "mm", "1", "1,234", "-2.5", "1e999"]
CELLS += ["2020-03-15", "03/04/20", "31.02.2020 25:00", "10:30", "1600000000", "24°18'N", '"', "#", "dry", "laid", "\0"]


@settings(quick, max_examples=200)
@given(
    header=st.sampled_from(["", "point,time,value", "time,P1,P2", "buoy,time,lat,lon", "date,time,wind", "point,unit"]),
    body=st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=5),
    reader=st.sampled_from(
        [read_dam, read_loads, read_register, read_fixes, read_moorings, read_weather, read_decisions]
    ),
)
def test_any_content_is_read_or_refused_without_a_traceback(read, header, body, reader):
    try:
        table = read("\n".join([header, *map(",".join, body)]), reader)
    except InputError as error:
        assert "file.csv" in str(error)
    else:
        assert len(table.rows)
        assert "time" not in table.rows or table.rows["time"].notna().all()
