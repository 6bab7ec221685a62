"""Options, folders, and what `truegauge inspect` says."""

import gzip
import tomllib

import pytest
from pydantic import ValidationError

from truegauge.detectors.errors import InputError
from truegauge.readers.folders import files_in, is_raw
from truegauge.readers.inspection import describe
from truegauge.readers.options import ReadOptions
from truegauge.readers.site import Site


def _source(text, kind):
    return tomllib.loads(text[text.index("[[") :])[kind]["sources"][0]


def test_a_dam_file_is_described_with_lines_that_read_it_again(write, rows):
    path = write('Crest\nDatum;Wert "roh";Nr\n15.03.2020;1,5;1\n16.03.2020;<1;2\nMittel;1,5;\n', "P1.csv")
    text = describe(path, ReadOptions(map={"value": 'Wert "roh"'}, timezone="Europe/Berlin"))
    for fact in (
        "semicolon-separated",
        "headings in line 2",
        "1: P1 (named after the file)",
        "2020-03-15 00:00 to 2020-03-16 00:00 (Europe/Berlin)",
        "2 readings; 0 repeated, 1 without a number",
        "1 not a date, from line 5: 'Mittel;1,5'",
    ):
        assert fact in text
    source = _source(text, "dam")
    assert source.pop("files") == path.as_posix()
    assert rows('Datum;Wert "roh"\n01.04.2020;1,234\n', file="april.csv", **source) == [
        ("P1", "2020-03-31 22:00:00", 1.234)
    ]


def test_the_kind_of_file_is_told(write):
    fixes = describe(write("time,lat,lon,voltage\n2020-03-15,24.3,118.2,12.5\n", "No.1.csv"), ReadOptions())
    assert _source(fixes, "buoy")["name"] == "No.1"
    assert "Telemetry:  voltage" in fixes
    assert "[[buoy.weather]]" in describe(write("time,wave_height\n2020-03-15,1\n"), ReadOptions())
    assert "[[dam.sources]]" in describe(write("time,wave_height\n2020-03-15,1\n"), ReadOptions(), "dam")


@pytest.mark.parametrize(
    ("kind", "content", "fact"),
    [
        ("loads", "date,level\n2020-03-15,630.5\n", "value from 630.5"),
        ("register", "point,action_max\nP1,12\n", "action_max from 12"),
        ("moorings", "buoy,lat,lon,chain (ft)\nA,24.3,118.2,100\n", "chain_length from 30.48"),
        ("moorings", "buoy,lat,lon,chain,laid\nA,24.3,118.2,30,2020-03-15\n", "laid = laid"),
    ],
)
def test_the_files_beside_the_readings_are_described_too(write, kind, content, fact):
    text = describe(write(content), ReadOptions(), kind)
    assert fact in text
    site = Site.model_validate(tomllib.loads(text.partition("# For truegauge.toml")[2]))
    assert len((site.dam.by_role | site.buoy.by_role)[kind]) == 1
    if kind != "loads":
        with pytest.raises(InputError, match=f"--kind {kind}"):
            describe(write(content), ReadOptions())


def test_a_packed_file_names_the_same_points_in_a_site(write):
    text = describe(write(gzip.compress(b"time,X,Y\n2020-03-15,1,2\n"), "IP1.csv.gz"), ReadOptions())
    assert "IP1 X, IP1 Y" in text
    assert _source(text, "dam")["name"] == "IP1"


def test_an_encoding_that_was_guessed_is_said_to_be(write):
    content = "point,time,value\nПЗ-1,2020-03-15,1\n"
    assert "give --encoding" in describe(write(content.encode("cp1251")), ReadOptions())
    for encoding, options in (("cp1251", ReadOptions(encoding="cp1251")), ("utf-8", ReadOptions())):
        text = describe(write(content.encode(encoding)), options)
        assert "ПЗ-1" in text
        assert "guess" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_only_the_start_of_a_large_file_is_read(write, encoding):
    content = "测点,时间,测值\n" + "坝顶测点,2020-03-15,1.5\n" * 120_000 + "late,2020-03-15,1\n"
    text = describe(write(content.encode(encoding)), ReadOptions())
    assert "the file is large" in text
    assert "1: 坝顶测点\n" in text
    assert "Set aside:  0 rows" in text


def test_a_folder_stands_for_its_tables(write, tmp_path):
    wanted = [write("", name) for name in ("2020/a.XLSX", "a.csv.gz", "b.dat")]
    for name in (".a.csv", "~$a.xlsx", "README.txt", "a.pdf", "flags.csv", ".git/a.csv"):
        write("", name)
    for name in ("flags.csv", "events.csv", "export.csv"):
        write("", f"out/{name}")
    write("\ufeffpoint,time,value,flag,reason,explanation\n", "2020/march.csv")
    assert not is_raw(write("", "b.dat.filepart"))
    assert files_in([tmp_path, wanted[1]]) == wanted
    assert files_in([tmp_path / "flags.csv"]) == [tmp_path / "flags.csv"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty: this folder holds no file"):
        files_in([tmp_path / "empty"])


@pytest.mark.parametrize(
    "options",
    [
        {"map": {"pont": "A"}},
        {"timezone": "Mars/Olympus"},
        {"timezone": "+25:00"},
        {"encoding": "hex"},
        {"header_row": 0},
    ],
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_a_single_value_stands_for_several():
    assert ReadOptions(sheet=2020, only="P*", header_row=3) == ReadOptions(sheet=["2020"], only=["P*"], header_row=[3])
