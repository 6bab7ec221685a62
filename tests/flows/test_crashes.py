"""Whole processes, each with a Prefect server of its own, under kills, rivals and a full disk."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import truegauge

# Set TRUEGAUGE_KILLS=20 for the full test.
KILLS = int(os.environ.get("TRUEGAUGE_KILLS", 3))
STAY_HOME = """
import pathlib, sys

def stop(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in ("127.0.0.1", b"127.0.0.1", "localhost"):
            pathlib.Path(__file__).with_name("called-out").write_text(str(host))
            raise OSError("no network")

sys.addaudithook(stop)
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A user's environment: no Prefect server, and nothing said of telemetry. Calls off the machine are stopped."""
    home = tmp_path_factory.mktemp("prefect")
    (home / "sitecustomize.py").write_text(STAY_HOME)
    plain = {key: value for key, value in os.environ.items() if not key.startswith(("PREFECT_", "GX_", "DO_NOT_TRACK"))}
    return plain | {"PREFECT_HOME": str(home), "PYTHONPATH": str(home)}


def start(environment, *arguments, **options):
    command = [sys.executable, "-m", "truegauge", *arguments]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def servers(environment):
    found = psutil.process_iter(["environ", "status"])
    home = environment["PREFECT_HOME"]
    return [each for each in found if (each.info["environ"] or {}).get("PREFECT_HOME") == home]


def test_two_runs_started_together_both_finish_and_leave_only_their_history(
    alone, site, readings, assert_flags_equal, sql
):
    readings.to_csv("dam.csv", index=False)
    for run in [start(alone, "dam", "dam.csv", "--out", ".") for _ in range(2)]:
        messages = run.communicate()[1]
        assert run.returncode == 0, messages
    assert servers(alone) == []
    assert not (Path(alone["PREFECT_HOME"]) / "called-out").exists()
    assert_flags_equal(truegauge.check_dam(readings))
    assert len(sql("FROM dam_readings")) == len(readings.drop_duplicates())
    with closing(sqlite3.connect(Path(alone["PREFECT_HOME"]) / "prefect.db")) as history:
        states = history.execute("SELECT state_type FROM task_run WHERE name LIKE 'report-%'").fetchall()
    assert states == [("COMPLETED",)] * 2


def test_a_run_killed_at_any_moment_loses_nothing(alone, cli, site, readings, assert_flags_equal, sql, tools):
    early = readings[readings.time < "2025-07"]
    before, after = truegauge.check_dam(early), truegauge.check_dam(readings)
    early.to_csv("dam/early.csv", index=False)
    cli("reprocess")
    shutil.copy("archive.duckdb", "good.duckdb")
    readings.to_csv("dam/all.csv", index=False)

    def at_work():
        """Start from the good archive, and return once the run has begun to change it."""
        shutil.copy("good.duckdb", "archive.duckdb")
        run = start(alone, "reprocess")
        assert any("ingest" in line for line in run.stderr)
        return run

    run, began = at_work(), time.monotonic()
    assert any("report" in line for line in run.stderr)
    length = time.monotonic() - began
    run.communicate()
    statuses = []
    for moment in range(KILLS):
        run = at_work()
        time.sleep(length * (moment + 0.5) / KILLS)
        run.send_signal(signal.SIGKILL)
        run.communicate()
        assert_flags_equal(after if len(sql("FROM checks")) == 2 else before)
        cli("reprocess")
        assert_flags_equal(after)
        assert len(Path("out/flags.csv").read_text().splitlines()) == len(readings.drop_duplicates()) + 1
        statuses += sql("FROM runs WHERE run_id = 2").status.tolist()
        tools.wait_until(lambda: not servers(alone), 70)
    assert "killed" in statuses
    assert "running" not in statuses


@pytest.mark.parametrize("seconds", [0.5, 3])
def test_a_run_killed_while_starting_leaves_no_server(alone, site, tools, seconds):
    run = start(alone, "reprocess")
    tools.wait_until(lambda: len(servers(alone)) == 2)
    time.sleep(seconds)
    run.kill()
    run.communicate()
    tools.wait_until(lambda: not servers(alone), 70)


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(cli, site, readings, assert_flags_equal):
    early = readings[readings.time < "2025-02"]
    early.to_csv("dam/early.csv", index=False)
    cli("reprocess")
    readings.to_csv("dam/all.csv", index=False)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    run = start(os.environ, "reprocess", preexec_fn=no_room)
    message = run.communicate()[1]
    assert run.returncode == 1
    assert "File too large" in message
    assert "Traceback" not in message
    assert_flags_equal(truegauge.check_dam(early))
    cli("reprocess")
    assert_flags_equal(truegauge.check_dam(readings))
