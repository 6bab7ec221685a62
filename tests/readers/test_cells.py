"""Dates and numbers as people write them."""

from datetime import date, time

import pandas as pd
import pytest

from truegauge.detectors.errors import InputError


@pytest.fixture
def times(rows):
    def read(*cells, heading="time", **options):
        content = f"{heading};P1\n" + "".join(f"{cell};1\n" for cell in cells)
        return [when for _, when, _ in rows(content, **options)]

    return read


@pytest.fixture
def values(rows):
    def read(*cells, delimiter="\t", **options):
        content = "".join(f"P1{delimiter}2020-03-{day + 1:02}{delimiter}{cell}\n" for day, cell in enumerate(cells))
        return [value for *_, value in rows(f"point{delimiter}time{delimiter}value\n{content}", **options)]

    return read


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-03-15T14:30:00", "2020/3/15 14:30", "2020.03.15 14.30", "15/03/2020 14:30", "3/15/2020 2:30 PM"),
        *("15.03.2020 14:30:00,000", "15-Mar-20 14:30", "March 15th, 2020 2:30pm", "Sun, 15 Mar 2020 14:30:00 GMT"),
        *("2020年3月15日14时30分", "2020年3月15日 下午2:30", "２０２０－０３－１５ １４：３０", "15/03/2020 14h30"),
        *("20200315T143000Z", "202003151430", "20200315143000", "15MAR2020:14:30:00", "2020-03-15 14:30:00.000000000"),
        *("2020-03-15T22:30:00+08:00", "2020-03-15 09:00 -0530", "2020-03-15 15:30 CET", "15/03/2020 22:30 UTC+8"),
        *("1584282600", "1584282600000", "1584282600.0", "43905.6041666667", "43905,6041666667"),
    ],
)
def test_one_instant_in_many_spellings(times, cell):
    assert times(cell) == ["2020-03-15 14:30:00"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Date;Time", "15/03/2020;08:30"),
        ("Time;Date", "8:30 AM;2020-03-15 00:00:00"),
        ("日期;时间", "2020-03-15;830"),
        ("date;time", "43905;0.3541666667"),
        ("Year;Month;Day;Hour;Minute", "2020;3;15;8;30"),
        ("Year;Month;Day;Time", "2020;3;15;08:30"),
        ("date;hour;minute", "2020-03-15;8;30"),
        ("date;datetime", "2020-03-15;2020-03-15 08:30"),
        ("Local time;Epoch", "2020-03-15 16:30;1584261000"),
        ("Time (local);Time (UTC)", "2020-03-15 16:30;2020-03-15 08:30"),
        ("Date Time, GMT+08:00", "2020-03-15 16:30"),
        ("time;timezone", "2020-03-15 16:30;Asia/Shanghai"),
        ("Messzeitpunkt", "15.03.2020 08:30"),
        ("Installed;Zeitpunkt", "2001-01-01;15.03.2020 08:30"),
    ],
)
def test_the_time_may_be_in_several_columns(times, heading, cell):
    assert times(cell, heading=heading) == ["2020-03-15 08:30:00"]


def test_a_workbook_may_keep_the_clock_time_apart(rows, workbook):
    path = workbook({"Sheet1": [["Date", "Time", "P1"], [date(2020, 3, 15), time(8, 30), 1]]})
    assert rows(path) == [("P1", "2020-03-15 08:30:00", 1)]


@pytest.mark.parametrize(
    "form",
    ["%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y, %H:%M:%S", "%d-%b-%y %H:%M:%S", "%Y年%m月%d日 %H:%M:%S", "%d %b %Y %H:%M:%S"],
)
def test_many_different_times_read_as_few_do(read, form):
    instants = pd.date_range("2020-03-12", periods=40_000, freq="7s", unit="us")
    cells = [*instants.strftime(form), "20 Mar 2020 08:00 +0800", "Total"]
    table = read("time;P1\n" + "".join(f"{cell};1\n" for cell in cells))
    assert list(table.rows["time"]) == [*instants, pd.Timestamp("2020-03-20")]
    assert list(table.set_aside["line"]) == [40_003]


def test_midnight_noon_and_whole_months(times):
    assert times("2020-03-15 24:00", "2020-03-17 12:00 AM", "2020-03-17 12:00 PM") == [
        "2020-03-16",
        "2020-03-17",
        "2020-03-17 12:00:00",
    ]
    assert times("2020-03", "2020-04") == ["2020-03-01", "2020-04-01"]
    assert times("2020-03-15", "2020-03") == ["2020-03-15"]


def test_one_day_past_the_twelfth_settles_the_order(times):
    assert times("03/04/2020", "13/04/2020") == ["2020-04-03", "2020-04-13"]
    assert times("03/04/2020", "03/14/2020") == ["2020-03-04", "2020-03-14"]
    assert times("03/04/65", "13/04/65") == ["1965-04-03", "1965-04-13"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2020", "04/04/2020"], "line 2: '03/04/2020' could be 3 April 2020 or 4 March 2020. Give --date-order"),
        (["20-03-15", "20-03-16"], "--date-order dmy or ymd"),
        (["13/04/2020", "04/14/2020"], "order day and month differently"),
        (["2020-03-15 10:00 CST"], "several meanings. Give --timezone"),
        (["0", "600", "1200", "36000", "42000"], "no date"),
        (["1 Apr 2020", "1 Mai 2020", "1 Okt 2020", "1 Dez 2020"], "line 3: '1 mai 2020'|'1 Mai 2020' and 2 more"),
        ([*(f"2020-0{day}-03" for day in range(1, 6)), *(f"{day}/03/2020" for day in range(13, 18))], "swapped"),
    ],
)
def test_dates_in_doubt_are_refused(times, cells, message):
    with pytest.raises(InputError, match=message):
        times(*cells)


def test_the_date_order_can_be_given_but_not_against_the_file(times):
    assert times("03/04/2020", date_order="mdy") == ["2020-03-04"]
    assert times("20-03-15", date_order="ymd") == ["2020-03-15"]
    with pytest.raises(InputError, match="not in the order mdy"):
        times("03/04/2020", "13/04/2020", "14/04/2020", date_order="mdy")


def test_an_impossible_date_is_set_aside(read):
    table = read("time,P1\n2020-02-28,1\n2020-02-30,2\n2020-02-28 25:00,3\n" + "1970-01-01,4\n" * 20 + "9999-12-31,5\n")
    assert set(table.rows["value"]) == {1, 4}
    assert list(table.set_aside["line"]) == [3, 4, 25]


def test_the_zone_applies_only_to_times_without_one(times):
    cells = ("2020-03-15 08:00", "2020-03-16T08:00Z", "2020-03-17 08:00 CST")
    assert times(*cells, timezone="Asia/Shanghai") == ["2020-03-15", "2020-03-16 08:00:00", "2020-03-17"]
    assert times("2020-03-15 08:00", heading="Time (UTC)", timezone="+08:00") == ["2020-03-15 08:00:00"]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/Dublin", "America/New_York"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_autumn_repeats_is_told_by_the_order_of_rows(read, zone, order):
    instants = pd.date_range("2020-10-24", "2020-11-02", freq="30min", unit="us")[::order]
    local = instants.tz_localize("UTC").tz_convert(zone).strftime("%Y-%m-%d %H:%M")
    content = "point,time,value\n" + "".join(f"{point},{when},1\n" for when in local for point in "AB")
    assert list(read(content, timezone=zone).rows["time"]) == list(instants.repeat(2))


def test_a_time_that_spring_skips_is_set_aside(read):
    table = read("time,P1\n2020-03-29 01:30,1\n2020-03-29 02:30,2\n", timezone="Europe/Berlin")
    assert list(table.rows["value"]) == [1]
    assert "clocks went forward" in table.set_aside["reason"][0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1,234", "12"], [1.5, 1.234, 12]),
        (["1.234,5", "1.234", "0,25"], [1234.5, 1234, 0.25]),
        (["1,234.5", "1,234", "0.25"], [1234.5, 1234, 0.25]),
        (["1 234,5", "1'234.5", "1,234,567"], [1234.5, 1234.5, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1.25", "1,5"], [1.25, 1.5]),
        (["−1.5", "(1.5)", "1.5-", "+1.5", "１．５", "1.5E-03", ".5"], [-1.5, -1.5, -1.5, 1.5, 1.5, 0.0015, 0.5]),
        (["1.5 mm", "2.5mm", "0.3 cm"], [1.5, 2.5, None]),
        (["-9999", "999.9", "6999"], [-9999, 999.9, 6999]),
        (["1", "<45.0", "/", "NAN", "inf", "1.2.3", "3-4", "1e999", ""], [1, *[None] * 8]),
    ],
)
def test_numbers_in_many_spellings(values, cells, expected):
    assert values(*cells) == expected


def test_semicolons_imply_decimal_commas(values):
    assert values("12,345", "12,346", delimiter=";") == [12.345, 12.346]


@pytest.mark.parametrize(
    ("cells", "delimiter"), [(["1,234", "2,345"], "\t"), (["1.234", "987"], ";"), (["1.234", "12,5"], ";")]
)
def test_a_number_that_reads_two_ways_is_refused(values, cells, delimiter):
    with pytest.raises(InputError, match=r"line 2: '1.234' could be 1.234 or 1234. Give --decimal"):
        values(*cells, delimiter=delimiter)
    assert {values(*cells, delimiter=delimiter, decimal=mark)[0] for mark in ("point", "comma")} == {1.234, 1234}


def test_text_in_place_of_a_number_is_kept(read):
    table = read("point;time;value\nP1;2020-03-15;＜45,0\nP1;2020-03-16;45,5\nP1;2020-03-17;\n")
    assert table.rows["text"].fillna("").tolist() == ["＜45,0", "", ""]
