import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil
import pytest

from truegauge.tasks.history import send_what_is_queued  # its package also turns telemetry off


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


# Prefect reads these once, on import. They keep the tests away from the user's own server and history.
PORT = free_port()
HOME = tempfile.TemporaryDirectory(prefix="truegauge-tests-")
os.environ.update(PREFECT_HOME=HOME.name, PREFECT_API_URL=f"http://127.0.0.1:{PORT}/api")


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


@contextmanager
def background(*module, **options):
    """Run a Python module, and end it and its children afterwards."""
    with subprocess.Popen([sys.executable, "-m", *map(str, module)], **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    try:  # noqa: SIM105
                        member.kill()
                    except psutil.NoSuchProcess:
                        pass


@pytest.fixture(scope="session")
def tools():
    """The functions above, which test modules cannot import."""
    return sys.modules[__name__]


@pytest.fixture(scope="session")
def server():
    """A real Prefect server on loopback, and a client of its API."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        background("prefect", "server", "start", "--host", "127.0.0.1", "--port", PORT, "--no-ui", **quiet),
        httpx.Client(base_url=os.environ["PREFECT_API_URL"], timeout=60) as client,
    ):

        def is_up():
            try:
                return client.get("/health").is_success
            except httpx.TransportError:
                return False

        wait_until(is_up)
        yield client
        send_what_is_queued()


@dataclass
class Done:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(server, tmp_path, monkeypatch, capsys):
    """Run the command line in this process, in an empty folder, and hold it to an exit status."""
    from truegauge.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["truegauge", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        done = Done(ended.value.code, *capsys.readouterr())
        assert done.status == status, done.err
        return done

    return run


@pytest.fixture(scope="session")
def readings():
    """A simulated year of a small dam, with errors, a step and a local movement."""
    from truegauge.simulate.dam import simulate_dam

    return simulate_dam(points=10, days=365, seed=3).readings.drop(columns="truth").astype({"point": str})


@pytest.fixture(scope="session")
def fleet():
    """A small simulated fleet with incidents, and its moorings."""
    from truegauge.simulate.fleet import simulate_fleet

    fixes, moorings = simulate_fleet(buoys=6, fixes=600, seed=3)
    return fixes.drop(columns="truth").astype({"buoy": str}).round({"lat": 6, "lon": 6}), moorings.round(6)


@pytest.fixture(scope="session")
def empty_archive(tmp_path_factory):
    """The bytes of a new archive, which are quicker to copy than the migrations are to run."""
    from truegauge.archive.store import open_archive

    path = tmp_path_factory.mktemp("empty") / "archive.duckdb"
    with open_archive(path, write=True, create=True):
        pass
    return path.read_bytes()


@pytest.fixture
def sql():
    """Ask an archive a question as a user would, with plain DuckDB."""
    import duckdb

    def ask(query, archive="archive.duckdb"):
        with duckdb.connect(str(archive), read_only=True) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            return connection.execute(query).df()

    return ask


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time of packing, and every process must give a test the same name."""
    return argname if isinstance(val, bytes) else None
