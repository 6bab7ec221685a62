import io
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from truegauge.archive.series import BUOY
from truegauge.simulate.dam import simulate_dam

AWKWARD, STEP = "-PL 1's $HOME", "2025-06-01"
SIGNED = ("--who", "duty engineer", "--why", "checked on site", "--out", "the results")


@pytest.fixture(scope="module")
def made(tmp_path_factory, desk_at):
    """A simulated dam in which one point steps by 6 mm, one reading is blank, and one point has fallen silent."""
    table = simulate_dam(points=6, days=800, seed=1, clean=True).readings.drop(columns="truth")
    table["point"] = table["point"].cat.rename_categories({"PL1-1": AWKWARD})
    table.loc[(table.point == AWKWARD) & (table.time >= STEP), "value"] += 6
    table.loc[(table.point == "PL1-2") & (table.time == STEP), "value"] = np.nan
    table = table[(table.point != "PL1-3") | (table.time < "2025-10-01")]
    with desk_at(folder := tmp_path_factory.mktemp("made")) as dam:
        dam.take("dam.csv", table.round({"value": 2}).to_csv(index=False))
        dam.check()
    return folder


@pytest.fixture
def ask(made, cli, sql):
    shutil.copytree(made, "the results")
    return lambda query: sql(query, "the results/archive.duckdb")


def test_a_steps_correction_works_as_typed_and_the_outputs_follow_it_and_its_undo(cli, ask):
    (number,) = ask("FROM matters WHERE reason = 'step'").matter
    (command,) = (line for line in cli("review", "show", number, *SIGNED[-2:]).out.splitlines() if "truegauge" in line)
    assert command in cli("review", *SIGNED[-2:]).out
    assert f"Matters closed: {number}." in cli(*shlex.split(command)[1:]).out
    flags = pd.read_csv("the results/flags.csv").query("point.str.endswith(@AWKWARD)")
    assert (flags.value - flags.corrected).tolist() == pytest.approx(6 * (flags.time >= STEP), abs=0.3)
    assert set(flags.flag) == {1}
    assert f"Matters opened: {number}." in cli("review", "undo", 1, *SIGNED).out
    flags = pd.read_csv("the results/flags.csv").query("point.str.endswith(@AWKWARD)")
    assert flags.value.equals(flags.corrected)
    assert "undone" in cli("review", "log", *SIGNED[-2:]).out


def test_what_is_acknowledged_stays_in_the_list_and_does_not_fail_a_run(cli, ask):
    hint = cli("review", "--fail-on-review", *SIGNED[-2:], status=3).out.splitlines()[-1]
    numbers = " ".join(map(str, ask("FROM matters").matter))
    cli(*shlex.split(hint.replace("accept|reject|acknowledge MATTER", f"acknowledge {numbers} --who Ana"))[3:])
    (line,) = (line for line in cli("review", "--fail-on-review", *SIGNED[-2:]).out.splitlines() if "silent" in line)
    assert "Acknowledged by Ana: TEXT" in line


def test_bulk_review_shows_what_it_would_cover_and_asks(cli, ask, monkeypatch):
    bulk = ("review", "accept", "--only", "*PL*", "--reason", "step", "--to", "2025", *SIGNED)
    assert AWKWARD in cli(*bulk, "--dry-run").out
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "Nothing was logged" in cli(*bulk).out
    assert "--yes" in cli(*bulk, status=2).err
    assert "would acknowledge 1 " in cli("review", "acknowledge", "--reason", "silent", "--dry-run", *SIGNED).out
    assert ask("FROM decisions").empty
    cli(*bulk, "--yes")
    assert "step" not in set(pd.read_csv("the results/flags.csv").reason)


def test_a_decision_that_cannot_stand_is_refused_and_leaves_no_trace(cli, ask):
    for arguments, words in [
        (["999999"], "no matter 999999"),
        (["--name", "PL1-2"], "Give either"),
        (["1", "--to", "2025"], "Give either"),
        (["1", "2", "--revision", "1"], "one matter"),
        (["--name", "nobody", "--at", STEP], "names no point"),
        (["--name", "PL1-2", "--at", STEP, "--flag", "9"], "no value to accept"),
        (["--name", "PL1-2", "--at", "2025-01-01", "--why", " "], "who made it and why"),
        (["--reason", "stepp"], "no reason 'stepp'"),
        (["--only", "X*"], "No undecided reading"),
    ]:
        assert words in cli("review", "accept", *SIGNED, *arguments, status=2).err
    assert "No decision 1 stands" in cli("review", "undo", 1, *SIGNED, status=2).err
    assert ask("FROM runs WHERE command = 'review'").empty


def test_an_incident_gives_what_a_tender_needs(cli, desk_at):
    with desk_at(Path.cwd(), BUOY) as fleet:
        fleet.feed(9)
        seen = {"position": "24°26.003′N 118°07.335′E", "position_time": fleet.day(8), "heading": 45.2, "knots": 1.26}
        fleet.find(("P", "adrift", 5, 8, 9000, True, seen))
    last = cli("review", "show", 1, "--out", ".").out.splitlines()[-1]
    assert last.split() == ["P", "24°26.003′N", "118°07.335′E", "2020-01-09", "00:00:00", "045°T", "1.3"]
