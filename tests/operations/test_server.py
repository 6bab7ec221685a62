"""A Prefect server that cannot be used, and Ctrl-C."""

import os
import signal
import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest
from prefect import flow
from prefect.settings import temporary_settings

from truegauge.archive.store import open_archive
from truegauge.detectors.errors import InputError, RunError
from truegauge.flows.server import prefect_api
from truegauge.tasks.retrying import retryable


@pytest.fixture
def start_own_server(monkeypatch):
    def start(home):
        monkeypatch.delenv("PREFECT_API_URL")
        monkeypatch.setenv("PREFECT_HOME", str(home))
        with temporary_settings({"api.url": None, "home": home}), prefect_api(lambda: None):
            pass

    return start


def test_a_home_that_cannot_be_written_to_is_named(start_own_server, tmp_path):
    (tmp_path / "file").touch()  # permissions would not stop root
    with pytest.raises(RunError, match=r"file.home, which cannot be written to.*PREFECT_HOME"):
        start_own_server(tmp_path / "file" / "home")


def test_a_newer_prefects_database_is_named(start_own_server, tmp_path):
    with closing(sqlite3.connect(tmp_path / "prefect.db")) as database:
        database.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('f0f0')"
        )
    with pytest.raises(RunError, match=r"newer Prefect.*PREFECT_HOME"):
        start_own_server(tmp_path)


def test_the_users_server_is_named_if_it_does_not_answer(tools):
    nowhere = temporary_settings({"api.url": f"http://127.0.0.1:{tools.free_port()}/api"})
    with nowhere, pytest.raises(RunError, match="does not answer"), prefect_api(lambda: None):
        pass


def test_a_socks_proxy_is_no_obstacle_and_an_unknown_kind_is_named(server, tools, monkeypatch):
    port = tools.free_port()
    monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{port}")
    with prefect_api(lambda: None):
        assert flow(lambda: 1, name="beside-a-proxy")() == 1
    monkeypatch.setenv("all_proxy", f"socks4://127.0.0.1:{port}")
    with pytest.raises(InputError, match="ALL_PROXY"), prefect_api(lambda: None):
        pass


def test_ctrl_c_during_a_query_ends_the_run_and_rolls_it_back(server, tmp_path, request):
    attempts = []
    # A job that a shell starts in the background ignores Ctrl-C.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )

    @retryable("publish")
    def publish(archive):
        attempts.append(1)
        if len(attempts) == 1:
            with archive.transaction():
                archive.record("notices", matter=1)
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                for _ in range(100):
                    archive.value("SELECT max(hash(n)) FROM range(100_000_000) numbers(n)")

    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        with pytest.raises(KeyboardInterrupt):
            flow(lambda: publish(archive), name="interrupted")()
        assert (attempts, archive.rows("FROM notices")) == ([1], [])
