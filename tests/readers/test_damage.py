"""Times and files that were damaged on their way."""

import datetime
import os
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from truegauge.detectors.errors import InputError
from truegauge.readers.dam import read_dam
from truegauge.readers.options import ReadOptions


def series(times, values=None):
    values = values or [1.5] * len(times)
    return "time,P1\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=True))


HOURS = list(pd.date_range("2021-04-14", periods=60, freq="h"))


def test_midnight_on_the_old_date_moves_for_every_point_of_the_round(read):
    hours = HOURS[:46] + HOURS[48:]  # the second evening has a gap
    written = [time - pd.Timedelta(days=int(time.hour == 0)) for time in hours]
    table = read("point,time,value\n" + "".join(f"{point},{time},1\n" for time in written for point in "AB"))
    assert list(table.rows["time"][::2]) == list(table.rows["time"][1::2]) == hours
    assert "24:00" in table.layout.notes[0]


def test_a_date_with_no_clock_time_after_a_timed_reading_stays(read):
    times = pd.to_datetime(["2021-04-13 08:00", "2021-04-14 09:00", "2021-04-14 00:00", "2021-04-16 09:00"])
    assert list(read(series(times)).rows["time"]) == list(times)


@pytest.mark.parametrize(("year", "aside"), [(2012, [12]), (2031, [])])
def test_a_date_far_behind_its_neighbours_is_set_aside_and_one_ahead_left_to_the_checks(read, year, aside):
    table = read(series([*HOURS[:10], HOURS[10].replace(year=year), *HOURS[11:]]))
    assert list(table.set_aside["line"]) == aside
    assert len(table.rows) == 60 - len(aside)


def test_a_reading_entered_late_stays(read):
    days = list(pd.date_range("2021-01-01", periods=200))
    assert len(read(series([*days[:10], *days[11:150], days[10], *days[150:]])).rows) == 200


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("clocks", "utc", "doubtful"),
    [
        (["02:30", "02:45", "03:00"], ["01:30", "01:45", "02:00"], 2),
        (["02:30", "02:45", "02:00", "02:15", "03:00"], ["00:30", "00:45", "01:00", "01:15", "02:00"], 0),
        (["01:45", "02:00", "02:15"], ["23:45", "00:00", "00:15"], 0),
        (["02:15", "02:30"], ["00:15", "00:30"], 2),
    ],
)
def test_a_file_may_start_inside_the_hour_that_autumn_repeats(read, clocks, utc, doubtful, order):
    rows = read(series([f"2020-10-25 {clock}" for clock in clocks[::order]]), timezone="Europe/Berlin").rows
    assert list(rows["time"].dt.strftime("%H:%M"))[::order] == utc
    others = rows.get("other_time", rows["time"].where(rows["time"].isna()))
    assert list((others - rows["time"]).abs().dropna()) == [pd.Timedelta("1h")] * doubtful


@pytest.mark.parametrize(
    ("last", "cut"),
    [
        *((text, True) for text in ("1", "10", "102", "102.", "102.7", "102.77")),
        ("102.779", False),
        ("0", False),
        ("55.5", False),
    ],
)
def test_a_last_line_cut_inside_its_number_is_no_reading(read, last, cut):
    table = read(series(HOURS[:6], ["102.771", "102.780", "102.775", "102.773", "102.776", last]).rstrip())
    assert (len(table.rows), list(table.set_aside["line"])) == (6 - cut, [7] * cut)
    assert table.layout.sheets[0].unfinished_line == 7


def test_a_last_number_is_whole_where_zeros_at_the_end_are_dropped(read):
    assert len(read(series(HOURS[:5], [3.101, 3.12, 3.115, 3.1, 3.2]).rstrip()).rows) == 5


def test_a_last_line_cut_inside_its_date_is_no_reading(read):
    assert len(read("P1,time\n1,2021-04-11\n2,2021-04-12\n3,2021-04-13\n4,2021-04-1").rows) == 3


def test_a_parquet_period_is_its_first_moment(rows, tmp_path):
    pd.DataFrame({"P1": [1.5, 2.5]}, pd.period_range("2020-03", periods=2, freq="M")).to_parquet(tmp_path / "a.parquet")
    assert rows(tmp_path / "a.parquet") == [("P1", "2020-03-01", 1.5), ("P1", "2020-04-01", 2.5)]


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("form", ["hh:mm", "[h]:mm", "General"])
def test_a_workbook_has_24_00_and_may_count_from_1904(rows, tmp_path, from_1904, form):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Date", "Time", "P1"])
        for row, fraction in ((1, 0.5), (2, 1)):
            sheet.write_row(row, 0, [43905 - 1462 * from_1904, None, row])
            sheet.write(row, 1, fraction, book.add_format({"num_format": form}))
    assert rows(tmp_path / "a.xlsx") == [("P1", "2020-03-15 12:00:00", 1), ("P1", "2020-03-16", 2)]


def test_formulas_with_no_saved_value_are_refused_unless_they_only_sum_up(read, workbook, tmp_path):
    cells = [["Date", "P1", "P2"], [datetime.date(2020, 3, 15), 1.5, 2], ["Mean", "=AVERAGE(B2:B2)"]]
    assert len(read(workbook({"Sheet1": cells})).rows) == 2
    cells[1][2] = "=B2*2"
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save(tmp_path / "blank.xlsx")
    for path in (tmp_path / "blank.xlsx", workbook({"Sheet1": cells})):
        with pytest.raises(InputError, match="row 2: the formulas under 'P2' have no saved value"):
            read(path)


def test_a_stray_cell_at_the_end_of_a_sheet_is_named(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("Good", "Bad"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["Date", "P1"])
            sheet.write_row(1, 0, ["2020-03-15", 1])
        sheet.write(1_048_575, 90, "x")
    with pytest.raises(InputError, match=r"'Bad'.*CM1048576"):
        read(tmp_path / "a.xlsx")
    assert len(read(tmp_path / "a.xlsx", sheet="Good").rows) == 1


def test_a_stray_cell_in_an_opendocument_sheet_is_named(read, tmp_path):
    stray = (
        '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="90"/><table:table-cell office:value-type="float" '
        'office:value="1"/></table:table-row>'
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("content.xml", f'<table:table table:name="A">{stray}</table:table>')
    with pytest.raises(InputError, match="row 900,001 and column 91"):
        read(tmp_path / "a.ods")


def test_a_file_name_in_latin_1_names_its_point(tmp_path):
    path = tmp_path / os.fsdecode("Süd.csv".encode("latin-1"))
    assert read_dam(path, ReadOptions(), b"time,value\n2020-03-15,1\n").rows["point"][0] == "Süd"
