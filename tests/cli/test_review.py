import re
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("checked")
SPIKE, CONFLICT, STEP = "2024-02-20", "2024-01-20", "2024-05-30"
SIGNED = ("--who", "duty engineer", "--why", "checked on site")


def correct(old, new):
    text = Path("dam.csv").read_text()
    assert old in text
    Path("dam.csv").write_text(text.replace(old, new))


def test_an_episode_is_accepted_outlives_reprocessing_and_can_be_undone(cli, flags_on, sql):
    (step,) = (line for line in cli("review", "--fail-on-review", status=3).out.splitlines() if " step " in line)
    assert STEP in step
    cli("review", "accept", step.split()[0], *SIGNED)
    cli("backfill")
    assert flags_on(STEP) == [1]
    assert " step " not in cli("review").out
    assert set(sql("FROM dam_flags WHERE reason = 'accepted-on-review'").explanation) == {
        "Accepted by duty engineer: checked on site"
    }
    cli("review", "undo", 1, *SIGNED)
    assert flags_on(STEP) == [3]
    assert sql("FROM decisions ORDER BY decision_id").decision.tolist() == ["accept", "undo"]
    assert "undo 1" in cli("review", "log").out
    assert "No decision 1 stands" in cli("review", "undo", 1, *SIGNED, status=2).err


def test_missing_readings_do_not_split_an_episode(cli, sql):
    text = re.sub(r"(P,2024-06-1\d,).*", r"\1", Path("dam.csv").read_text())
    Path("dam.csv").write_text(text)
    Path("points.csv").write_text("point,action_max\nP,6.8\n")
    cli("dam", "dam.csv", "--register", "points.csv")
    (readings,) = sql("FROM episodes WHERE reason = 'limit-exceeded' AND start > '2024-05-01'").readings
    assert readings > 30


def test_a_decision_reopens_when_its_value_changes_and_holds_again_if_it_returns(cli, flags_on, sql):
    cli("review", "--archive", "archive.duckdb", "accept", "--point", "P", "--at", SPIKE, *SIGNED)
    assert flags_on(SPIKE) == [1]
    correct(f"P,{SPIKE},9.0", f"P,{SPIKE},9.5")
    assert "1 decision-reopened" in cli("reprocess").out
    assert flags_on(SPIKE) == [3]
    correct(f"P,{SPIKE},9.5", f"P,{SPIKE},9.0")
    cli("reprocess")
    assert flags_on(SPIKE) == [1]
    assert sql("FROM dam_readings WHERE value >= 9 AND month(time) = 2 ORDER BY reading_id").value.tolist() == [
        9,
        9.5,
        9,
    ]


def test_two_values_at_one_time_cannot_both_be_accepted(cli, flags_on):
    before = flags_on(CONFLICT)
    assert "cannot both pass" in cli("review", "accept", "--name", "P", "--at", CONFLICT, *SIGNED, status=2).err
    assert flags_on(CONFLICT) == before
    cli("review", "reject", "--name", "P", "--at", CONFLICT, *SIGNED)
    cli("review", "accept", "--name", "P", "--at", CONFLICT, "--value", 7.5, *SIGNED)
    assert flags_on(CONFLICT) == [4, 1]


def test_an_accepted_value_keeps_a_later_conflicting_one_from_passing_beside_it(cli, flags_on):
    cli("review", "accept", "--name", "P", "--at", SPIKE, *SIGNED)
    Path("late.csv").write_text(f"point,time,value\nP,{SPIKE},6.0\n")
    cli("reprocess")
    assert flags_on(SPIKE) == [3, 1]


def test_decisions_are_imported_all_or_none(cli, flags_on):
    rows = ["point,start,end,decision,who,why", f"P,{SPIKE},,accept,duty engineer,real"]
    Path("decisions.csv").write_text("\n".join([*rows, "P,1999-01-01,,reject,duty engineer,wrong"]))
    assert "line 3" in cli("review", "import", "decisions.csv", status=2).err
    assert flags_on(SPIKE) == [4]
    Path("decisions.csv").write_text("\n".join([*rows, "P,2024-01-01,2024-01-03,reject,duty engineer,wrong"]))
    cli("review", "import", "decisions.csv")
    assert [flags_on(day) for day in (SPIKE, "2024-01-03", "2024-01-04")] == [[1], [4], [1]]


def test_a_decision_made_on_an_old_report_does_not_reach_a_corrected_value(cli):
    correct(f"P,{SPIKE},9.0", f"P,{SPIKE},19.0")
    cli("reprocess")
    Path("decisions.csv").write_text(f"point,start,decision,who,why,run\nP,{SPIKE},accept,duty engineer,real,1")
    assert "corrected since" in cli("review", "import", "decisions.csv", status=2).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["999999"], "No episode"),
        (["--name", "P"], "Give either"),
        (["--name", "nobody", "--at", SPIKE], "names no point"),
        (["--name", "P", "--at", "2024-03-01", "--flag", "9"], "no value to accept"),
        (["--name", "P", "--at", SPIKE, "--why", " "], "who made it and why"),
    ],
)
def test_a_decision_that_cannot_stand_is_refused(cli, sql, arguments, words):
    assert words in cli("review", "accept", *SIGNED, *arguments, status=2).err
    assert sql("FROM decisions").empty


def test_the_hint_for_deciding_works_where_there_is_no_site(cli, checked):
    Path("truegauge.toml").unlink()
    assert "--out" in cli("review", status=2).err
    *_, first, hint = cli("review", "--out", ".").out.splitlines()
    cli(*shlex.split(hint.replace("accept|reject EPISODE", f"accept {first.split()[0]}"))[3:])
