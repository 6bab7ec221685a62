"""Workers, schedules and Dask, as real processes on loopback."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from prefect.deployments import run_deployment
from prefect.flows import load_flow_from_entrypoint

import truegauge
from truegauge.tasks import stages

ROOT = Path(__file__).parents[2]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def few(readings):
    return readings[readings.time < "2025-03"]


def history(query):
    """Ask the database of a command's own server."""
    with closing(sqlite3.connect("file:prefect/prefect.db?mode=ro", uri=True, timeout=30)) as database:
        return database.execute(query).fetchall()


@pytest.fixture
def own_server(tmp_path):
    """The environment of a user who has no Prefect server."""
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect"), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    del environment["PREFECT_API_URL"]
    return environment


def test_the_deployments_of_prefect_yaml_run(server, site, tools, few, assert_flags_equal):
    few.to_csv("dam/a.csv", index=False)
    shutil.copy(ROOT / "prefect.yaml", ".")
    environment = os.environ | {"TRUEGAUGE_SITE": str(site()), "PREFECT_WORKER_QUERY_SECONDS": "1"}
    worker = ("prefect", "worker", "start", "--pool", "truegauge", "--type", "process")
    with tools.background(*worker, env=environment, **QUIET):
        tools.wait_until(lambda: server.get("/work_pools/truegauge").is_success)
        deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
        subprocess.run(deploy, env=environment, check=True, capture_output=True)
        state = run_deployment("truegauge-reprocess/nightly", timeout=300, poll_interval=0.5).state
        assert state.is_completed(), state.message
    assert_flags_equal(truegauge.check_dam(few))
    # A worker would start the others in the same way, so they run here as the server describes them.
    for name in ("backfill/on-request", "report/monthly"):
        deployment = server.get(f"/deployments/name/truegauge-{name}").json()
        load_flow_from_entrypoint(deployment["entrypoint"])(**deployment["parameters"])
    assert len(list(Path("out").glob("report-*.html"))) == 1


def test_serve_catches_up_fails_a_run_with_a_bad_file_and_outlives_its_server(site, tools, few, own_server):
    few.to_csv("dam/a.csv", index=False)
    Path("dam/b.csv").write_text("no table here")
    site("timezone = '-07:00'")

    def servers():
        return [each for each in psutil.Process(serving.pid).children() if "--scheduling" in each.cmdline()]

    with tools.background("truegauge", "serve", env=own_server, **QUIET) as serving:
        tools.wait_until(lambda: Path("out/report.html").exists() or serving.poll() is not None, 300)
        ended = "SELECT state_type, message FROM flow_run JOIN flow_run_state s ON s.id = state_id WHERE end_time > 0"
        ((state, message),) = tools.wait_until(lambda: history(ended), 60)
        assert state == "FAILED"
        assert "b.csv" in message
        scheduled = "SELECT DISTINCT time(expected_start_time) FROM flow_run WHERE auto_scheduled ORDER BY 1"
        assert tools.wait_until(lambda: history(scheduled)) == [("09:00:00",), ("13:00:00",)]
        (first,) = servers()
        port = next(each.laddr.port for each in first.net_connections() if each.status == "LISTEN")
        first.kill()
        tools.wait_until(lambda: not first.is_running() and answers(port))
        children = psutil.Process(serving.pid).children(recursive=True)
        serving.terminate()
        assert serving.wait(120) == 0
        assert psutil.wait_procs(children, 70)[1] == []


def answers(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/api/health").is_success


@pytest.fixture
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
    cli, site, cluster, few, fleet, assert_flags_equal, monkeypatch, tmp_path, own_server
):
    few.to_csv("dam/a.csv", index=False)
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
    assert_flags_equal(truegauge.check_dam(few))
    assert_flags_equal(truegauge.check_buoys(fleet[0]), "buoy")
    assert Path("out/buoys/flags.csv").exists()
    # The worker that is left must now report to another server, which stops with its command.
    command = [sys.executable, "-m", "truegauge", "backfill", "--sensitivity", "2"]
    subprocess.run(command, env=own_server, check=True, capture_output=True)
    assert set(history("SELECT state_type FROM task_run WHERE name LIKE 'consensus-%'")) == {("COMPLETED",)}
