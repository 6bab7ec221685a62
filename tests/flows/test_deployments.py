"""Workers, schedules and Dask, as real processes on loopback."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from prefect.deployments import run_deployment

import truegauge
from truegauge.tasks import stages

ROOT = Path(__file__).parents[2]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def test_each_deployment_runs_to_completion_on_a_process_worker(server, site, tools, readings, assert_flags_equal):
    readings.to_csv("dam/a.csv", index=False)
    shutil.copy(ROOT / "prefect.yaml", ".")
    environment = os.environ | {"TRUEGAUGE_SITE": str(site()), "PREFECT_WORKER_QUERY_SECONDS": "1"}
    worker = ("prefect", "worker", "start", "--pool", "truegauge", "--type", "process")
    with tools.background(*worker, env=environment, **QUIET):
        tools.wait_until(lambda: server.get("/work_pools/truegauge").is_success)
        deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
        subprocess.run(deploy, env=environment, check=True, capture_output=True)
        for name in ("reprocess/nightly", "backfill/on-request", "report/monthly"):
            state = run_deployment(f"truegauge-{name}", timeout=300, poll_interval=0.5).state
            assert state.is_completed(), state.message
    assert_flags_equal(truegauge.check_dam(readings))
    assert len(list(Path("out").glob("report-*.html"))) == 1


def test_serve_runs_the_schedule_with_a_server_of_its_own(site, tools, readings, tmp_path):
    readings.to_csv("dam/a.csv", index=False)
    site("timezone = 'Asia/Shanghai'\nschedule.reprocess = '* * * * *'")
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect"), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    del environment["PREFECT_API_URL"]
    with tools.background("truegauge", "serve", env=environment, **QUIET) as serving:
        tools.wait_until(lambda: Path("out/report.html").exists() or serving.poll() is not None, 300)
        assert serving.poll() is None
        children = psutil.Process(serving.pid).children(recursive=True)
        serving.terminate()
        serving.wait(120)
        assert psutil.wait_procs(children, 70)[1] == []


@pytest.fixture(scope="module")
def cluster(tools):
    """A Dask scheduler's address, and its two worker processes."""
    from distributed import Client

    address = f"tcp://127.0.0.1:{(port := tools.free_port())}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = ("distributed.cli.dask_worker", address, *local, "--no-nanny", "--nthreads", 1)
    environment = {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}
    with (
        tools.background("distributed.cli.dask_scheduler", "--port", port, *local, **QUIET),
        tools.background(*worker, env=environment, **QUIET) as first,
        tools.background(*worker, env=environment, **QUIET) as second,
    ):
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, (first, second)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dask_workers_give_the_same_flags_even_when_one_is_killed_midway(
    cli, site, cluster, readings, fleet, assert_flags_equal, monkeypatch, tmp_path
):
    readings.to_csv("dam/a.csv", index=False)
    fleet[0].to_csv("fleet/a.csv", index=False)
    (address, workers), make_call, fuse = cluster, stages.Call, tmp_path / "fuse"
    site(f"dask_scheduler = '{address}'")
    fuse.touch()
    here, calls = os.getpid(), []

    def dying_once(work, *batch):
        assert os.getpid() != here
        if fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), 9)
        return work(*batch)

    def call(work, *batch):
        calls.append(work)
        return make_call(dying_once, work, *batch) if len(calls) == 3 else make_call(work, *batch)

    monkeypatch.setattr(stages, "Call", call)
    cli("reprocess")
    assert {worker.poll() for worker in workers} == {None, -9}
    assert_flags_equal(truegauge.check_dam(readings))
    assert_flags_equal(truegauge.check_buoys(fleet[0]), "buoy")
    assert Path("out/buoys/flags.csv").exists()


def test_dask_workers_report_to_each_commands_own_server_in_turn(site, cluster, readings, tmp_path):
    readings.to_csv("dam/a.csv", index=False)
    site(f"dask_scheduler = '{cluster[0]}'\nrefresh_outputs = false")
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    del environment["PREFECT_API_URL"]
    for command in ("reprocess", "backfill"):
        subprocess.run([sys.executable, "-m", "truegauge", command], env=environment, check=True, capture_output=True)
    with closing(sqlite3.connect("prefect/prefect.db")) as history:
        states = history.execute("SELECT state_type FROM task_run WHERE name LIKE 'consensus-%'").fetchall()
    assert states == [("COMPLETED",)] * 2
