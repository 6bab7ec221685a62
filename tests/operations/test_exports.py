"""Wide tables, the hand-over workbook and availability."""

from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from truegauge.archive.export import excel, wide, write_wide
from truegauge.archive.series import DAM
from truegauge.archive.store import open_archive
from truegauge.detectors.errors import InputError
from truegauge.readers.folders import is_raw

READ = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": partial(pd.read_excel, engine="openpyxl")}


def by_day(table):
    return table.set_index(table.pop("time").astype(str).str[:10])


@pytest.mark.parametrize("name", ["wide.csv", "wide.parquet", "wide.xlsx"])
def test_a_wide_table_marks_doubt_dryness_and_the_join(dam, command, name):
    command("export", name, "--wide")
    table = by_day(READ[Path(name).suffix](name))
    assert list(table) == ["PZ1 (m)", "PZ1 note", "PZ2a (m)", "PZ2a note", "Süd (m)", "Süd note"]
    assert table["PZ1 note"]["2024-06-01"] == "for review: step"
    assert table["PZ1 note"]["2024-02-20"] == "gross error: spike"
    assert table["Süd note"].dropna().to_dict() == {"2024-03-01": "dry", "2024-03-02": "missing: blank"}
    assert table["PZ2a (m)"].count() == 200
    assert table["PZ2a note"].dropna().to_dict() == {"2024-04-01": "join: PZ2a follows PZ2"}


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_table_made_in_small_parts_holds_each_reading_once(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(wide, "READINGS_AT_ONCE", 7)
    monkeypatch.setattr(wide, "CELLS_AT_ONCE", 20)
    random = np.random.default_rng(seed)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(30, size=150), "D")
    long = pd.DataFrame({"point": random.choice(["a", "A", "b"], 150), "time": times, "value": np.arange(150.0)})
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive, archive.holding("long", long):
        rows = write_wide(archive, DAM, "SELECT *, 1 AS flag, '' AS reason FROM long", tmp_path / "wide.parquet", "UTC")
    table = pd.read_parquet(tmp_path / "wide.parquet")
    assert table.time.is_monotonic_increasing
    assert rows == long.groupby(["time", "point"]).size().groupby("time").max().sum()
    back = table.melt("time", ["a", "A", "b"], "point").dropna().sort_values("value")
    assert (back.point.tolist(), back.time.dt.tz_localize(None).tolist()) == (long.point.tolist(), long.time.tolist())


def test_the_handover_has_the_series_to_use_and_all_that_explains_it(dam, command):
    command("correct", "PZ1", "--from", "2024-06-01", "--offset", -36, "--why", "=New datum")
    command("review", "reject", "--name", "Süd", "--at", "2024-05-05", "--why", "Wrong tube")
    command("export", "in/handover.xlsx", "--handover")
    assert not is_raw(Path("in/handover.xlsx"))
    sheets = READ[".xlsx"]("in/handover.xlsx", sheet_name=None)
    assert set(sheets) - {"truegauge"} < set(sheets["truegauge"].iloc[:, 0])
    series, flags = by_day(sheets["Series"]), by_day(sheets["Flags"])
    assert series["PZ1 corrected (m)"].max() < 102 < series["PZ1 (m)"].max()
    assert pd.isna(series["PZ1 (m)"]["2024-02-20"])
    assert flags.value["2024-02-20"] > 104
    assert "Wrong tube" in flags.explanation["2024-05-05"]
    assert {*flags.reason, *sheets["Events"].kind, "dry"} <= set(sheets["Legend"].word)
    assert sheets["Corrections"][["point", "offset", "why"]].to_numpy().tolist() == [["PZ1", -36, "=New datum"]]
    assert sheets["Decisions"].decision.tolist() == ["correct", "reject"]
    assert sheets["Register"].replaces.tolist() == ["PZ2"]
    assert sheets["Summary"].set_index("point")["gross error"].to_dict() == {"PZ1": 1, "PZ2a": 0, "Süd": 1}
    cell = openpyxl.load_workbook("in/handover.xlsx")["Series"].cell(series.index.get_loc("2024-02-20") + 2, 2)
    assert cell.fill.fgColor.rgb.endswith(excel.FILLS["gross error"][1:])


def test_a_past_state_has_the_corrections_and_names_of_its_time(dam, command):
    columns = ["point", "time", "value", "flag", "reason", "explanation", "corrected", "unit", "dry", "read_as"]
    first = pd.read_csv("out/flags.csv")[columns]
    command("correct", "PZ1", "--from", "2024-06-01", "--offset", -36, "--why", "New datum")
    second = pd.read_csv("out/flags.csv")[columns]
    assert not first.corrected.equals(second.corrected)
    with open_archive(dam.archive) as archive:
        latest = archive.value("SELECT max(run_id) FROM runs")
    command("review", "undo", 1, "--why", "Slip")
    for run, state in ((1, first), (latest, second)):
        command("export", "then.csv", "--as-of", run)
        pd.testing.assert_frame_equal(pd.read_csv("then.csv")[columns], state)


def test_availability_and_outages_agree_with_each_other_and_the_handover(dam, add_fleet, command):
    add_fleet()
    for name, form in (("shares.csv", "--availability"), ("outages.csv", "--outages"), ("fleet.xlsx", "--handover")):
        command("export", name, form, "--kind", "buoy", "--from", "2024-01-05")
    shares, outages = pd.read_csv("shares.csv", index_col="buoy"), pd.read_csv("outages.csv")
    assert shares.availability.min() < 1
    assert shares.outages[shares.outages > 0].to_dict() == outages.buoy.value_counts().to_dict()
    assert outages.start.min() >= "2024-01-05T00:00:00+01:00"
    assert READ[".xlsx"]("fleet.xlsx", sheet_name="Availability").availability.tolist() == shares.availability.tolist()


def test_no_export_replaces_a_raw_file_or_becomes_one(dam, command):
    Path("in/unread.csv").write_text(raw := "point,time,value\nPZ1,2024-08-01,1\n")
    for arguments in (["export", "in/unread.csv"], ["diff", 1, 1, "--save", "in/unread.csv"], ["export", "in/dam.csv"]):
        with pytest.raises(InputError, match="holds raw readings"):
            command(*arguments)
    with pytest.raises(InputError, match="would be read as raw"):
        command("export", "in/wide.csv", "--wide")
    assert Path("in/unread.csv").read_text() == raw
    assert sorted(path.name for path in Path("in").iterdir()) == ["dam.csv", "unread.csv"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["all.csv", "--handover"], "must end in .xlsx"),
        (["all.xlsx", "--handover", "--as-of", 1], "--as-of cannot be used with --handover"),
        (["all.xlsx", "--wide", "--outages"], "--outages cannot be used with --wide"),
        (["all.csv", "--availability"], "no buoy"),
        (["all.xlsx", "--wide"], "200 rows by 7 columns do not fit"),
    ],
)
def test_what_cannot_be_exported_says_why(dam, command, monkeypatch, arguments, words):
    monkeypatch.setattr(excel, "MOST_ROWS", 199)
    with pytest.raises(InputError, match=words):
        command("export", *arguments)
    assert not Path(arguments[0]).exists()
