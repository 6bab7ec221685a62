"""The three outputs agree with the archive, and survive what users do to them."""

import os
from pathlib import Path

import pandas as pd
import pytest

from truegauge.archive.export import flags_file, flags_query, in_order, require_writable, write_table
from truegauge.archive.publication import Scope
from truegauge.archive.series import DAM
from truegauge.archive.store import open_archive
from truegauge.detectors.errors import InputError, RunError
from truegauge.tasks import expectations, outputs


def step():
    return pd.read_csv("out/events.csv").query("kind == 'step'").iloc[0]


def test_a_decision_shows_in_every_output(dam, command):
    before, page = step(), Path("out/report.html").read_bytes()
    assert (before.point, round(before["size"]), before.unit, before.state) == ("PZ1", 36, "m", "open")
    command("review", "accept", int(before.matter), "--why", "Confirmed by survey")
    flags = pd.read_csv("out/flags.csv")
    assert flags[(flags.point == "PZ1") & (flags.time == before.start)].reason.item() == "accepted-on-review"
    assert step().state != "open"
    assert Path("out/report.html").read_bytes() != page
    assert sorted(os.listdir("out")) == sorted(outputs.OUTPUTS)


def test_only_what_has_changed_in_the_flags_is_written_again(dam, command, monkeypatch):
    def rows_written(*arguments):
        written.clear()
        command(*arguments, "--why", 'Seen on site,\n"twice"')
        with open_archive(dam.archive) as archive:
            write_table(archive, in_order(DAM, flags_query(archive, DAM, Scope())), Path("all.csv"), dam.timezone)
        assert Path("out/flags.csv").read_bytes() == Path("all.csv").read_bytes()
        return sum(written)

    written, write_rows = [], flags_file.write_rows
    monkeypatch.setattr(flags_file, "write_rows", lambda *arguments: written.append(write_rows(*arguments)))
    monkeypatch.setattr(flags_file, "ROWS_AT_ONCE", 150)
    rows_written("review", "accept", int(step().matter))
    assert rows_written("review", "reject", "--name", "Süd", "--at", "2024-04-10") == 64
    assert rows_written("review", "undo", 2) == 64
    Path("out/flags.csv").write_text("saved from a spreadsheet")
    assert rows_written("review", "undo", 1) == 600
    assert rows_written("correct", "PZ1", "--from", "2024-06-01", "--offset", -36) == 600


@pytest.mark.parametrize(
    "arguments",
    [("correct", "PZ1", "--from", "2024-06-01", "--offset", -36), ("withdraw", "in/dam.csv", "--from", "2024-07")],
    ids=["correct", "withdraw"],
)
def test_a_check_outside_a_flow_publishes_only_what_is_valid(dam, command, monkeypatch, arguments):
    flags = Path("out/flags.csv").read_bytes()
    monkeypatch.setattr(expectations, "FLAG_NAMES", (7, 8))
    with pytest.raises(RunError, match="Validation failed"):
        command(*arguments, "--why", "A test")
    with open_archive(dam.archive) as archive:
        assert archive.column("SELECT run_id FROM checks") == [1]
        assert archive.row("FROM validations WHERE NOT success")
    assert Path("out/flags.csv").read_bytes() == flags


def test_an_output_that_excel_holds_is_named_and_written_later(dam, monkeypatch):
    def as_on_windows(draft, path, replace=os.replace):
        if Path(path).name == "flags.csv":
            raise PermissionError(13, "Access is denied")
        replace(draft, path)

    for name in outputs.OUTPUTS:
        Path("out", name).write_text("old")
        os.utime(f"out/{name}", (0, 0))
    with open_archive(dam.archive, write=True) as archive:
        with monkeypatch.context() as windows:
            windows.setattr(os, "replace", as_on_windows)
            (problem,) = outputs.refresh_stale(dam, archive)
        assert "flags.csv could not be replaced" in problem
        assert [path.name for path in dam.out.iterdir() if path.read_bytes() == b"old"] == ["flags.csv"]
        assert outputs.refresh_stale(dam, archive) == []
        assert not outputs.are_stale(archive, DAM, dam.out)
    assert len(pd.read_csv("out/flags.csv")) == 600


def test_excel_is_told_that_the_tables_are_utf8(dam):
    for name in ("flags.csv", "events.csv"):
        assert Path("out", name).read_bytes().startswith(b"\xef\xbb\xbfpoint,")


def test_the_draft_of_a_killed_run_is_removed_but_not_one_in_progress(dam):
    for name in ("flags.csv.0123abcd.part", "flags.csv.4567abcd.part"):
        Path("out", name).touch()
    os.utime("out/flags.csv.0123abcd.part", (0, 0))
    with open_archive(dam.archive, write=True) as archive:
        outputs.refresh(dam, archive, DAM)
    assert [path.name for path in dam.out.glob("*.part")] == ["flags.csv.4567abcd.part"]


def test_a_folder_that_denies_writing_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def denied(*arguments):
        tries.append(arguments)
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as windows, pytest.raises(InputError, match="cannot write here"):
        windows.setattr(os, "open", denied)
        require_writable(tmp_path)
    assert len(tries) == 1


def test_a_fleet_beside_a_dam_has_its_own_outputs(dam, add_fleet):
    add_fleet()
    assert "point" in pd.read_csv("out/flags.csv")
    assert {"position", "position_time", "heading", "knots"} <= set(pd.read_csv("out/buoys/events.csv"))
