from pathlib import Path

import openpyxl
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("checked")
FORMULA = '=HYPERLINK("x")'
READ = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": lambda path: pd.read_excel(path, engine="openpyxl")}


@pytest.mark.parametrize("ending", READ)
def test_each_format_holds_every_reading_long_and_wide(cli, sql, ending):
    stored = sql("FROM dam_flags ORDER BY point, time, value")
    cli("export", f"long.{ending}")
    long = READ[ending](f"long.{ending}")
    pd.testing.assert_frame_equal(long[["value", "flag"]], stored[["value", "flag"]], check_dtype=False)
    assert str(long.time[0]).replace("T", " ").startswith("2024-01-01 00:00:00")
    cli("export", f"wide.{ending}", "--wide")
    wide = READ[ending](f"wide.{ending}")
    assert list(wide)[3::2] == ["P", "Q", "p"]
    assert len(wide) == 201  # the conflict has a row of its own
    assert wide.P.dropna().tolist() == stored[stored.point == "P"].value.dropna().tolist()


def test_times_carry_the_sites_offset_through_daylight_saving(cli):
    times = pd.read_csv("out/flags.csv").time
    assert {"2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"} <= set(times)
    Path("west.csv").write_text("point,time,value\nW,2024-01-01 10:00:00.25,1\n")
    cli("dam", "west.csv", "--timezone", "-03:30", "--archive", "west.duckdb", "--out", "west")
    assert pd.read_csv("west/flags.csv").time.tolist() == ["2024-01-01T10:00:00.25-03:30"]


def test_names_that_look_like_formulas_stay_text(cli):
    assert f"'{FORMULA}" in set(pd.read_csv("out/flags.csv").point)
    cli("export", "wide.csv", "--wide")
    assert list(pd.read_csv("wide.csv"))[1] == f"'{FORMULA}"
    cli("export", "long.xlsx")
    cell = openpyxl.load_workbook("long.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")


def test_kept_readings_of_one_point_and_period(cli):
    cli("export", "kept.csv", "--kept", "--only", "P", "--from", "2024-02-19", "--to", "2024-03")
    kept = pd.read_csv("kept.csv")
    assert len(kept) == 11 + 31 - 2  # less the spike and the blank
    assert set(kept.point) == {"P"}
    cli("export", "none.csv", "--from", "2030")
    assert Path("none.csv").read_text().count("\n") == 1


def test_any_past_run_can_be_exported_and_compared(cli):
    columns = ["point", "time", "value", "flag", "reason"]
    states = [pd.read_csv("out/flags.csv")[columns]]
    cli("review", "reject", "--name", "Q", "--at", "2024-01-05", "--why", "float stuck")
    cli("export", "second.csv")
    Path("dam.csv").write_text(Path("dam.csv").read_text().replace("P,2024-02-20,9.0", "P,2024-02-20,6.0"))
    cli("reprocess")
    states += [pd.read_csv(name)[columns] for name in ("second.csv", "out/flags.csv")]
    for run, state in enumerate(states, 1):
        cli("export", "then.csv", "--as-of", run)
        pd.testing.assert_frame_equal(pd.read_csv("then.csv")[columns], state)
    assert cli("diff", 1, 3).out.splitlines()[1].split()[:5] == ["Q", "2024-01-05", "00:00:00", "1", "4"]
    cli("diff", 2, 3, "--new", "--save", "changes.csv")
    assert pd.read_csv("changes.csv")[["before", "after"]].fillna(0).to_numpy().tolist() == [[4, 0], [0, 1]]
    assert [line.split()[1] for line in cli("runs").out.splitlines()[1:]] == ["reprocess", "review", "reprocess"]


def test_evaluate_scores_a_method_and_leaves_the_archive_alone(cli):
    before = Path("archive.duckdb").read_bytes()
    lines = {line.split()[0]: line.split()[1:] for line in cli("evaluate", "--method", "zoned").out.splitlines()}
    assert float(lines["recall"][0]) > 0.5
    assert Path("archive.duckdb").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["export", "flags.pdf"], ".parquet"),
        (["export", "nowhere/flags.csv"], "no folder"),
        (["export", "flags.csv", "--as-of", "9"], "no run 9"),
        (["export", "tracks.geojson"], "no buoy"),
        (["diff", "1", "7"], "no run 7"),
        (["runs", "--archive", "other.duckdb"], "no archive here"),
    ],
)
def test_what_cannot_be_done_says_why(cli, arguments, words):
    assert words in cli(*arguments, status=2).err
