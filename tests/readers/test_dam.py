"""Long and wide tables, workbooks, and which point each reading belongs to."""

from datetime import date

import pytest

from truegauge.detectors.errors import InputError
from truegauge.readers.dam import read_loads

DAY, NEXT = "2020-03-15", "2020-03-16"


@pytest.fixture
def points(read):
    return lambda *arguments, **options: list(read(*arguments, **options).rows["point"].unique())


def test_the_tidy_table_has_the_agreed_types(read):
    for content in (f"point,time,value\nP1,{DAY},1\n", f"time,P1,P2\n{DAY},1,2\n"):
        assert read(content).rows.dtypes.astype(str).to_dict() == {
            "point": "category",
            "time": "datetime64[us]",
            "value": "float64",
            "dry": "bool",
            "unit": "category",
            "sheet": "category",
            "line": "int64",
            "text": "str",
        }


def test_a_blank_is_no_reading_when_wide_and_a_missing_one_when_long(read, rows):
    wide = f"time,P1,P2\n{DAY},1,\n{NEXT},/,2\n2020-03-17,,\n"
    assert rows(wide) == [("P1", DAY, 1), ("P1", NEXT, None), ("P2", NEXT, 2)]
    assert list(read(wide).set_aside["reason"]) == ["no value"]
    assert rows(f"point,time,value\nP1,{DAY},\nP1,{NEXT},2\n") == [("P1", DAY, None), ("P1", NEXT, 2)]


def test_a_dry_piezometer_is_not_missing(read):
    content = f"point,time,value,estado\nP1,{DAY},,SECO\nP2,{DAY},,not read\nP3,{DAY},dry,\nP4,{DAY},4,dry\n"
    assert list(read(content, map={"status": "estado"}).rows["dry"]) == [True, False, True, False]
    assert list(read(f"time,P1,P2\n{DAY},1,2\n{NEXT},干,3\n").rows["dry"]) == [False, True, False, False]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Date,007,12", "1,2", ["007", "12"]),
        ("Date,P1 (mm),P1 (left)", "1,2", ["P1", "P1 (left)"]),
        ("Date,P1 (mm),P1 (°C)", "1,2", ["P1 (mm)", "P1 (°C)"]),
        ("Date,Point A,Point C", "1,2", ["Point A", "Point C"]),
        ("Datum,A,C,V", "1,2,3", ["A", "C", "V"]),
        ("Date,No.,P1,P1 flag,Battery (V),Notes,Observer", "1,2,0,12.5,rain,Li", ["P1"]),
        ("Date,Site,P1,P2", "North,1,2", ["P1", "P2"]),
        ("Date,P1,Reservoir level", "1,2", ["P1", "Reservoir level"]),
        ("Date,P1,P2\n,mm,kPa", "1,2", ["P1", "P2"]),
        ("Crest survey\nDate,P1,P2", "1,2", ["P1", "P2"]),
        (",Block 1,,Block 2\nDate,P1,P2,P3", "1,2,3", ["P1", "P2", "P3"]),
        (",IP1,,IP2,\nDate,X,Y,X,Y", "1,2,3,4", ["IP1 X", "IP1 Y", "IP2 X", "IP2 Y"]),
        ("Date,IP1,,IP2,\n,X,Y,X,Y", "1,2,3,4", ["IP1 X", "IP1 Y", "IP2 X", "IP2 Y"]),
        ("Date,IP1,\n,X,Y", "1,2", ["IP1 X", "IP1 Y"]),
        ("Instrument,P1,P2\nDate,mm,mm", "1,2", ["P1", "P2"]),
        ("Instrument,P1,P2\nDate,Displacement,Displacement", "1,2", ["P1 Displacement", "P2 Displacement"]),
        ("time,'=P1,'-2", "1,2", ["=P1", "-2"]),
        ("Date,PZ-4", "1", ["PZ-4"]),
        ("Date,Value", "1", ["PZ-9"]),
        ("Date,Nível (m)", "1", ["PZ-9"]),
        ("Date,X,Y,Rain", "1,2,3", ["PZ-9 X", "PZ-9 Y", "Rain"]),
        ("Date,Level,Temperature", "1,2", ["PZ-9 Level", "PZ-9 Temperature"]),
        ("Date,Sensor,dX,dY", "IP1,1,2", ["IP1 dX", "IP1 dY"]),
        ("Date,Sensor ID,Sensor name,Value", "17,Crest,1", ["Crest"]),
        ("Date,Sensor,Pressão", "P1,1", ["P1"]),
        ("Date,Sensor,Value", "1.10,1", ["1.10"]),
        ("Date,Year,Days,P1,Value", "2020,1,1,1", ["P1", "PZ-9 Value"]),
    ],
)
def test_points_are_named(points, header, row, expected):
    assert points(f"{header}\n{DAY},{row}\n{NEXT},{row}\n", file="PZ-9.csv") == expected


def test_a_file_with_no_names_takes_the_given_name_or_its_stem(read):
    content = f"time,value\n{DAY},1\n"
    stem, given = read(content, file="P.1.csv"), read(content, name="P2")
    assert (stem.rows["point"][0], stem.layout.named) == ("P.1", False)
    assert (given.rows["point"][0], given.layout.named) == ("P2", True)


def test_a_row_number_is_no_name(points):
    assert points(f"id,time,value\n1,{DAY},1\n2,{NEXT},2\n") == ["file"]
    assert points(f",time,P1,P2\n0,{DAY},1,2\n1,{NEXT},2,3\n") == ["P1", "P2"]


def _rounds(header, *names):
    return header + "\n" + "".join(f"{day},{name},1.5\n" for day in (DAY, NEXT) for name in names)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (_rounds("time,Geber,value", "A", "B"), "--map point=Geber"),
        (_rounds("time,Geber,Wert", "101", "102"), "--map point=Geber"),
        (_rounds("time,sensor,Richtung,value", "A,x", "A,y"), r"--map point=sensor\+Richtung"),
        (f"time,Geber,value\n{DAY},A,1\n{NEXT},B,2\n", "--map point=Geber"),
        (
            "time,point,unit,value\n" + "".join(f"2020-03-1{n},P1,{'mm' if n < 3 else 'm'},1\n" for n in range(6)),
            "unit",
        ),
        (_rounds("time,point,order,Wert", "A,1", "B,2"), "--map value=COLUMN"),
        (f"time,P1,P1\n{DAY},1,2\n", "#2 and #3 are both headed 'P1'"),
        (f"time,P1,time,P2\n{DAY},1,{NEXT},2\n", "--map time=#1"),
        (f"point,time,value,value\nP1,{DAY},1,2\n", "--map value=#3 or --map value=#4"),
        (f"Section,S1,S2\nDate,P1,P2\n{DAY},1,2\n", r"1: S1, S2; 2: P1, P2.*--header-row"),
        (f"point,time,value\nP1,{DAY},1\n,{NEXT},2\n,2020-03-17,3\n", "line 3: most rows have no name"),
        (f"buoy,time,lat,lon\nA,{DAY},24.3,118.2\n", "truegauge buoy"),
    ],
)
def test_doubt_about_the_points_is_refused_with_the_option_that_settles_it(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_columns_can_be_mapped_and_joined(rows, read):
    content = f"Gerät;Achse;Tag;Uhr;Nr;Wert (mm)\nA;x;{DAY};08:30;1;1,5\nA;;{DAY};08:30;2;2,5\n"
    columns = {"point": "gerät+Achse", "time": "Tag+Uhr", "value": "Wert"}
    assert rows(content, map=columns) == [("A x", f"{DAY} 08:30:00", 1.5), ("A", f"{DAY} 08:30:00", 2.5)]
    assert [row[2] for row in rows(content, map=columns | {"value": "#5"})] == [1, 2]
    with pytest.raises(InputError, match=r"no column is headed 'Valor'\. The headings are: Gerät, Achse"):
        read(content, map=columns | {"value": "Valor"})


def test_only_chooses_points_and_accounts_for_the_rest(read, points):
    long = _rounds("time,point,value", "PZ1", "EX1")
    assert points(long, only="pz*") == ["PZ1"]
    assert list(read(long, only="PZ*").set_aside["line"]) == [3, 5]
    assert read(f"time,PZ1,EX1\n{DAY},1,2\n", only="PZ*").layout.ignored == {"EX1": "left out by --only"}
    for content in (long, f"time,PZ1,EX1\n{DAY},1,2\n"):
        with pytest.raises(InputError, match="--only"):
            read(content, only="Q*")


def test_our_own_flags_read_back(read):
    table = read(
        "point,time,value,flag,reason,explanation,expected,deviation,line\n"
        f"'=P1,{DAY}T08:00:00+08:00,1.5,1,,,1.4,0.1,2\n007,{DAY}T08:00:00+08:00,,1,dry,It was dry.,,,3\n"
    )
    assert list(table.rows["point"]) == ["=P1", "007"]
    assert list(table.rows["dry"]) == [False, True]
    assert str(table.rows["time"][0]) == f"{DAY} 00:00:00"


def test_loads_keep_their_headings(rows):
    assert rows(f",H\n{DAY},1\n", read_loads) == [("H", DAY, 1)]
    assert rows(f"date,level,temperature\n{DAY},1,2\n", read_loads, file="dam1.csv") == [
        ("level", DAY, 1),
        ("temperature", DAY, 2),
    ]
    assert rows(f"load,time,value\nlevel,{DAY},1\n", read_loads) == [("level", DAY, 1)]


SURVEY = [
    ["部位", "库水位（m）", "1号坝段", None, "2号坝段", None],
    ["埋设时间", None, date(2011, 3, 26), None, date(2011, 3, 26), None],
    ["仪器编号", None, "IP1", None, "IP2", None],
    ["观测时间", None, "左右岸", "上下游", "左右岸", "上下游"],
    [date(2020, 3, 15), 140.5, 1.234, 2, 3, None],
    ["#REF!", 141, 1, 2, 3, 4],
    [date(2020, 3, 16), "＜45.0", "1,5", None, None, 4],
    [],
    ["2020最大值", 141, 1.5, 2, 3, 4],
    ["出现时间", *[date(2020, 3, 16)] * 5],
]


def test_a_workbook_with_many_header_rows_needs_them_named(workbook, read, rows):
    path = workbook({"倒垂线": SURVEY}, merges=["B1:B4", "C1:D1", "E1:F1", "C3:D3", "E3:F3"])
    with pytest.raises(InputError, match=r"sheet '倒垂线', row 1: .*--header-row"):
        read(path)
    assert rows(path, header_row=(3, 4)) == [
        ("库水位", DAY, 140.5),
        ("库水位", NEXT, None),
        ("IP1 左右岸", DAY, 1.234),
        ("IP1 左右岸", NEXT, 1.5),
        ("IP1 上下游", DAY, 2),
        ("IP2 左右岸", DAY, 3),
        ("IP2 上下游", NEXT, 4),
    ]
    aside = read(path, header_row=(3, 4)).set_aside
    assert list(aside["line"]) == [6, 9, 10]
    assert (aside["sheet"][0], aside["text"][0]) == ("倒垂线", "#REF!|141|1|2|3|4")


def test_merged_cells_join_header_rows_and_carry_names_down(workbook, points, rows):
    cells = [["观测时间", "河水位"], [None, "上游", "下游"], [date(2020, 3, 15), 1, 2]]
    assert points(workbook({"水位": cells}, merges=["A1:A2", "B1:C1"])) == ["河水位 上游", "河水位 下游"]
    cells = [["point", "time", "value"], ["P1", DAY, 1], [None, NEXT, 2]]
    assert rows(workbook({"Sheet1": cells}, merges=["A2:A3"])) == [("P1", DAY, 1), ("P1", NEXT, 2)]


def test_a_sheet_for_each_point(workbook, read, points):
    sheet = [["Date", "Reading (mm)"], [DAY, 1], [NEXT, 2]]
    notes = [["Version", DAY, 3], ["By", "the site office"]]
    installed = [["Point", "Date installed", "Elevation"], ["P1", DAY, 153]]
    path = workbook({"P1": sheet, "Notes": notes, "Instruments": installed, "P2": sheet, "Old": sheet}, hidden=["Old"])
    table = read(path)
    assert list(table.rows["point"]) == list(table.rows["sheet"]) == ["P1", "P1", "P2", "P2"]
    assert set(table.layout.ignored) == {"sheet Notes", "sheet Instruments", "sheet Old"}
    assert points(path, sheet=("p2", "Old")) == ["P2", "Old"]
    with pytest.raises(InputError, match=r"no sheet 'P3'\. Give --sheet one of: P1, Notes"):
        read(path, sheet="P3")


def test_sheets_of_different_periods_continue_a_point(workbook, points):
    for heading, point in (("P1", "P1"), ("value", "book")):
        years = {str(year): [["Date", heading], [f"{year}-01-15", 1], [f"{year}-06-15", 2]] for year in (2019, 2020)}
        assert points(workbook(years)) == [point]


def test_one_heading_on_two_sheets_at_once_is_two_points_unless_it_is_a_copy(workbook, points):
    sheets = {name: [["Date", "CH1", "库水位"], [DAY, n, 140], [NEXT, n, 141]] for n, name in enumerate(["IP1", "IP2"])}
    assert points(workbook(sheets)) == ["IP1 CH1", "库水位", "IP2 CH1"]
