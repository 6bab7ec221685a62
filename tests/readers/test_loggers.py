"""What loggers and agencies write. All files here are invented, in the habits of real ones."""

import json
from pathlib import Path

import pandas as pd
import pytest

import truegauge
from truegauge.detectors.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LOGGERS = Path(__file__).with_name("loggers")
CASES = list(pd.read_csv(LOGGERS / "expected.csv", keep_default_na=False).itertuples())
NINE = pd.Timestamp("2021-04-14 09:00")


def hourly(row, count=12):
    """`row` is a format of the time `t`, the row's number `i`, `odd` and the values `v` and `w`."""
    times = pd.date_range(NINE, periods=count, freq="h")
    cells = (
        {"t": t, "i": i, "odd": i % 2, "v": f"{3.1 + i / 77:.3f}", "w": f"{8 + i / 9:.2f}"} for i, t in enumerate(times)
    )
    return "".join(row.format(**given) + "\n" for given in cells)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.file)
def test_each_habit_gives_its_readings(case):
    table = truegauge.read(LOGGERS / case.file, **json.loads(case.options or "{}")).dropna(subset="value")
    assert (table["point"].nunique(), len(table.drop_duplicates(["point", "time"]))) == (case.points, case.readings)
    first = table[(table["time"] == pd.Timestamp(case.first_time, tz="UTC")) & table["point"].str.contains(case.name)]
    assert first["time"].min() == table["time"].min()
    assert case.first_value in list(first["value"])


DIVER = (
    "Data file for DataLogger.\n[Logger settings]\n  Serial number =..00-R2717  215.\n  Instrument number =  UTC+1\n"
    "  Location =pb1\n[Channel 1]\n  Identification =PRESSURE\n  Range =1750,000  cm\n"
    "[Channel 2]\n  Identification =TEMPERATURE\n  Range =100,000 °C\n\n"
)
END = "END OF DATA FILE OF DATALOGGER FOR WINDOWS\n"
# The content, each point with its unit, and the hour in UTC of the first reading, which is written as 09:00.
HABITS = {
    "Diver MON": (
        (DIVER + "[Data]\n12\n" + hourly("{t:%Y/%m/%d %H:%M:%S}   {v}   {w}").replace(".", ",") + END).encode("cp1252"),
        {"pb1 (R2717) PRESSURE": "cm", "pb1 (R2717) TEMPERATURE": "°C"},
        8,
    ),
    "Diver CSV": (
        (DIVER + "Date/time;Pressure[cm];Temperature[°C]\n" + hourly("{t};{v};{w}") + END).encode("cp1252"),
        {"pb1 (R2717) Pressure": "cm", "pb1 (R2717) Temperature": "°C"},
        8,
    ),
    "Solinst with no location": (
        "Serial_number:\n77\nLocation:\n\nLEVEL\nUNIT: ft\nDate,Time,ms,LEVEL\n" + hourly("{t:%Y/%m/%d,%X},0,{v}"),
        {"77 LEVEL": "ft"},
        9,
    ),
    "HOBO": (
        'Plot Title: 3\n#,"Date Time, GMT-07:00","Temp, °C (LGR S/N: 1)",Stopped (LGR S/N: 1)\n'
        + hourly("{i},{t},{v},"),
        {"Temp, °C (LGR S/N: 1)": "°C"},
        16,
    ),
    "In-Situ": (
        "Site,MW-1\nSerial Number,41\n\nDate and Time,Note\n4/14/2021 8:00:00 AM,Started\n\n"
        "Time Zone: Pacific Daylight Time\n\n,Elapsed Time,SN#: 41,SN#: 41,\n"
        "Date and Time,Seconds,Pressure (PSI),Depth (ft),\n" + hourly("{t:%m/%d/%Y %I:%M:%S %p},{i}.001,{v},{w},"),
        {"MW-1 (41) Pressure": "PSI", "MW-1 (41) Depth": "ft"},
        16,
    ),
    "Open-Meteo": (
        "latitude,longitude,utc_offset_seconds,timezone\n52.5,13.4,7200,Europe/Berlin\n\n"
        "time,temperature_2m (°C),rain (mm)\n" + hourly("{t},{v},0.00"),
        {"temperature_2m": "°C", "rain": "mm"},
        7,
    ),
    "RDB of two sites": (
        "".join(
            "# A comment, of which there are many\n" * 200
            + f"#    4{site}  00065  Gage height, feet\n"
            + f"agency_cd\tsite_no\tdatetime\ttz_cd\t4{site}_00065\t4{site}_00065_cd\n"
            + "5s\t15s\t20d\t6s\t14n\t10s\n"
            + hourly(f"USGS\t0{site}\t{{t}}\tCST\t{{v}}\tA")
            for site in (1, 2)
        ),
        {"01 41_00065": "ft", "02 42_00065": "ft"},
        15,
    ),
    "ZRXP of two stations": (
        "".join(
            f"#SANR{number}|*|SNAMEZell|*|CNAMEW|*|\n#TZMEZ|*|CUNITcm|*|LAYOUT(timestamp,value,status,remark)|*|\n"
            + hourly('{t:%Y%m%d%H%M%S} {v} 200 "a remark"')
            for number in (1, 2)
        ),
        {"Zell (1) W": "cm", "Zell (2) W": "cm"},
        8,
    ),
    "two arrays": (
        hourly("101,2021,104,{t.hour}00,{v}\n102,2021,104,{t.hour}00,{v},{w}"),
        {"file 101#5": None, "file 102#5": None, "file 102#6": None},
        9,
    ),
    "day of the year": ("Year,Julian Day,Time,P1\n" + hourly("2021,104,{t.hour}00,{v}"), {"P1": None}, 9),
    "station above": ("#station_name;Ammer\n#station_no;12\nTime;Value\n" + hourly("{t};{v}"), {"Ammer (12)": None}, 9),
    "the whole dam above": ("Location: North dam\nTime,Value\n" + hourly("{t},{v}"), {"file": None}, 9),
    "no headings": ("Pool level at the site in feet\n" + hourly("{t} {v}"), {"file": None}, 9),
    "no headings, two columns": (hourly("{t},{v},{w}"), {"file #2": None, "file #3": None}, 9),
    "an id for each row": (
        "id,well_id,time,value,unit\n" + hourly("u{i},W{odd},{t},{v},ft"),
        {"W0": "ft", "W1": "ft"},
        9,
    ),
    "an unknown id": ("name,gw_id,date,level\n" + hourly("Mill,5{odd},{t},{v}"), {"Mill 50": None, "Mill 51": None}, 9),
    "one name at two sites": ("site,sensor,time,value\n" + hourly("S{odd},A,{t},{v}"), {"A S0": None, "A S1": None}, 9),
    "numbers that are no readings": (
        "Date,Level_m,Offset,Easting,Batt_V,Logger SN,qual,O or I,Ground (m)\n"
        + hourly("{t},{v},0.5,600100.5,{w},1234,{i},{odd},101.2"),
        {"file": "m"},
        9,
    ),
    "a stuck instrument": ("Date,Crest,Toe,P3\n" + hourly("{t},{v},4.2,0"), dict.fromkeys(["Crest", "Toe", "P3"]), 9),
    "points named like codes": (
        "Date,CD-1,BAT 3,Long,Groundwater\n" + hourly("{t},{v},{w},{w},4.2"),
        dict.fromkeys(["CD-1", "BAT 3", "Long", "Groundwater"]),
        9,
    ),
    "a row of formats": ("Date,P1,P2\n%Y-%m-%d,%.2f,%.2f\n" + hourly("{t},{v},{w}"), {"P1": None, "P2": None}, 9),
    "a column of offsets": ("Time,Offset,P1\n" + hourly("{t},-05:00,{v}"), {"P1": None}, 14),
    "a zone in the title": ("All times are in UTC+8\nTime,P1\n" + hourly("{t},{v}"), {"P1": None}, 1),
    "summer time in a heading": ("Zeit (MEZ/MESZ),P1\n" + hourly("{t},{v}"), {"P1": None}, 7),
}


@pytest.mark.parametrize("habit", HABITS)
def test_names_units_and_zones_come_from_the_file(read, habit):
    content, units, hour = HABITS[habit]
    rows = read(content, timezone="Asia/Tokyo" if hour != 9 else "UTC").rows
    assert {
        point: None if pd.isna(unit) else unit for point, unit in zip(rows["point"], rows["unit"], strict=True)
    } == units
    assert (rows["time"].min(), rows["value"][0]) == (NINE.replace(hour=hour), 3.1)
    assert rows["time"].nunique() == 12


def test_a_zone_with_several_meanings_is_asked_for_and_a_wrong_one_can_be_overridden(read):
    content = "Time (CST),P1\n" + hourly("{t},{v}")
    with pytest.raises(InputError, match=r"line 1: the time zone 'CST'.*--timezone"):
        read(content)
    assert read(content, timezone="+08:00").rows["time"][0].hour == 1
    assert read(content.replace("CST", "EST"), timezone="+08:00", override_zone=True).rows["time"][0].hour == 1


def test_the_code_for_no_value_that_a_zrxp_file_states_is_no_number(read):
    rows = read("#RINVAL-777|*|\n20210414090000 -777.0\n20210414100000 -777.5\n").rows
    assert list(rows["value"].isna()) == [True, False]
    assert "-777.0" in rows["text"][0]


def test_a_broken_xle_file_is_refused_with_its_line(read):
    content = (LOGGERS / "levelogger.xle").read_text()
    assert read(content.replace("well_k4", "A & B")).rows["point"][0] == "A & B LEVEL"
    with pytest.raises(InputError, match=r"line \d+: its XML is broken"):
        read(content[:1000])


def test_the_options_that_a_file_with_no_headings_asks_for_work(read, rows):
    content = hourly("P{odd},{t},{v}")
    with pytest.raises(InputError, match="--map point=#1"):
        read(content)
    assert rows(content, map={"point": "#1"})[:1] == [("P0", str(NINE), 3.1)]
    assert rows("1618390800,3.1\n1618394400,3.2\n", map={"time": "#1"})[0] == ("file", str(NINE), 3.1)


def test_dates_may_run_across(read, rows):
    content = "Unit: mm\nNo.,Mark,Chainage,14/04/2021,14/05/2021,Total\n1,A1,100,0,-1.2,-1.2\n2,A2,120,,-3,-3\n"
    assert rows(content) == [("A1", "2021-04-14", 0), ("A1", "2021-05-14", -1.2), ("A2", "2021-05-14", -3)]
    assert read(content).rows[["line", "unit"]].to_numpy().tolist() == [[3, "mm"], [3, "mm"], [4, "mm"]]
    assert rows(content.replace("/", ".")) == rows(content)
    with pytest.raises(InputError, match="line 6: another row of dates"):
        read(content * 2)
    with pytest.raises(InputError, match="several columns for each"):
        read("Mark,2021-04-14,,2021-05-14,\n,dX,dY,dX,dY\nA1,1,2,3,4\n")


def _toa5(station, value):
    return f"TOA5,{station},CR6,1\nTIMESTAMP,Piezometer(1)\nTS,m\n,Smp\n" + hourly(f"{{t}},{value}")


@pytest.mark.parametrize(
    ("files", "name", "points"),
    [
        ((_toa5("A", "{v}"), _toa5("B", "{w}")), "{logger}", {"A (1)", "B (1)"}),
        ([f"Location: Block 7\nTime,Value\n{hourly(row)}" for row in ("{t},{v}", "{t},{w}")], "{file}", {"a", "b"}),
        (
            [f"Time,Head,Warmth\n{hourly(row)}" for row in ("{t},{v},{w}", "{t},{w},{v}")],
            "{file}",
            {"a Head", "a Warmth", "b Head", "b Warmth"},
        ),
    ],
)
def test_two_instruments_under_one_heading_are_refused_until_they_are_named(write, tmp_path, files, name, points):
    for stem, content in zip("ab", files, strict=True):
        write(content, f"{stem}.csv")
    with pytest.raises(InputError, match=rf'a\.csv and .*b\.csv both give.*--name "{name}"'):
        truegauge.read(tmp_path)
    assert set(truegauge.read(tmp_path, name=name)["point"]) == points
    write(files[0], "b.csv")  # the same download twice
    assert len(truegauge.read(tmp_path)) == 2 * len(truegauge.read(tmp_path / "a.csv"))


def test_any_column_of_words_may_say_dry(read):
    rows = read("point;time;value;leitura\nP1;2020-03-15;;SECO\nP1;2020-03-16;;obstruido\nP1;2020-03-17;4;\n").rows
    assert list(rows["dry"]) == [True, False, False]
    assert list(read("time,P1,Remarks\n2020-03-15,,dry\n2020-03-16,4,\n").rows["dry"]) == [True, False]


def test_read_gives_what_the_checks_take_and_says_what_it_left(write):
    path = write(("Time,Скважина 1,Battery\n" + hourly("{t},{v},{w}") + "Mean,3,\n").encode("cp1251"))
    with pytest.warns(UserWarning, match="names Скважина 1.*--encoding"):
        table = truegauge.read(path, timezone="+08:00")
    assert str(table["time"][0]) == "2021-04-14 09:00:00+08:00"
    assert (list(table.attrs["not_read"]), table.attrs["set_aside"][0]["line"]) == (["Battery"], 14)
    assert len(truegauge.check_dam(table).flags) == 12
    for wrong in ({"kind": "dams"}, {"time_zone": "UTC"}):
        with pytest.raises(InputError, match=r"dams|time_zone"):
            truegauge.read(path, **wrong)
