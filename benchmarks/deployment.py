"""The group that times runs through a Prefect server and a process worker, both on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from statistics import median
from typing import TYPE_CHECKING

import httpx
import psutil
from commands import EMPTY_FLOW, Site
from measure import HERE, Bench

from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.fleet import simulate_fleet

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

POLL_SECONDS, PATIENCE_SECONDS = 0.2, 600


def deployment(bench: Bench) -> None:
    """`reprocess` of a new site from prefect.yaml, beside an empty flow's deployment and the command line"""
    from prefect.client.orchestration import SyncPrefectClient  # once the run has set Prefect's environment

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    folder = bench.folder / "deployment"
    folder.mkdir()
    (folder / "empty.py").write_text(EMPTY_FLOW)
    empty = "  - {name: empty, entrypoint: empty.empty, work_pool: *pool}\n"
    (folder / "prefect.yaml").write_text((HERE.parent / "prefect.yaml").read_text() + empty)
    env = {
        "PREFECT_HOME": str(folder / "home"),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_WORKER_QUERY_SECONDS": str(POLL_SECONDS),
        "PYTHONPATH": str(folder),
        "TRUEGAUGE_SITE": str(folder / "truegauge.toml"),
    }
    with (
        _prefect("/health", env, "server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-ui"),
        _prefect("/work_pools/truegauge", env, "worker", "start", "--pool", "truegauge", "--type", "process"),
        SyncPrefectClient(env["PREFECT_API_URL"]) as api,
    ):
        bench.python("-m", "prefect", "--no-prompt", "deploy", "--all", cwd=folder, env=env)
        idle = median(_seconds(api, "empty/empty") for _ in range(3))
        bench.row("An empty flow's deployment", idle)
        for table in (simulate_dam().readings, simulate_fleet(20, bench.size(50_000, 5000), minutes=10).fixes):
            command, site = Site.of(bench, table).run("reprocess").seconds, Site.of(bench, table)
            seconds = _seconds(api, "truegauge-reprocess/nightly", site=str(site.folder / "truegauge.toml"))
            note = f"{seconds / idle:.2f} times the empty flow, {seconds / command:.2f} times the command line"
            bench.row(f"`reprocess`, {site.label()}", seconds, site.accuracy(), note)


@contextmanager
def _prefect(ready: str, env: dict[str, str], *arguments: str) -> Iterator[None]:
    """Keep a Prefect command running, from when the API answers at `ready`."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", "prefect", *arguments], env=os.environ | env, **quiet) as process:
        try:
            for _ in _polls():
                with suppress(httpx.TransportError):
                    if httpx.get(env["PREFECT_API_URL"] + ready, trust_env=False).is_success:
                        break
            yield
        finally:
            # A worker turns SIGTERM into SIGINT, which a job in the background ignores.
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def _seconds(api: "SyncPrefectClient", name: str, **parameters: str) -> float:
    """From asking for a run until it has completed."""
    found, start = api.read_deployment_by_name(name), time.perf_counter()
    run = api.create_flow_run_from_deployment(found.id, parameters=parameters)
    for _ in _polls():
        if (state := api.read_flow_run(run.id).state).is_final():
            break
    if not state.is_completed():
        raise RuntimeError(f"{name}: {state.message}")
    return time.perf_counter() - start


def _polls() -> Iterator[None]:
    for _ in range(int(PATIENCE_SECONDS / POLL_SECONDS)):
        time.sleep(POLL_SECONDS)
        yield
    raise RuntimeError("Prefect did not answer in time.")
