"""The log of runs: when, by which release, with what settings, and how each ended."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import duckdb
import pandas as pd

from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError


@contextmanager
def logged_run(
    archive: Archive, command: str, settings: Mapping[str, Any] | None = None, flow_run_id: str | None = None
) -> Iterator[int]:
    """Log a run from start to end, and give its number."""
    mark_killed(archive)
    run_id: int = archive.value("SELECT coalesce(max(run_id), 0) + 1 FROM runs")
    archive.record(
        "runs",
        run_id=run_id,
        command=command,
        status="running",
        started=datetime.now(UTC),
        version=version("truegauge"),
        settings=json.dumps(settings or {}),
        flow_run_id=flow_run_id,
    )
    try:
        yield run_id
    except BaseException as error:
        archive.connection.interrupt()  # after Ctrl-C, DuckDB would go on with the query
        with suppress(duckdb.Error):  # on a full disk this fails too, and the next run marks this one killed
            _end(archive, run_id, "failed" if isinstance(error, Exception) else "killed", str(error))
        raise
    _end(archive, run_id, "finished", None)


def mark_killed(archive: Archive) -> list[str]:
    """Close the runs that never ended, and give their flow runs. Whoever holds the archive knows they are dead."""
    unended = archive.column("SELECT flow_run_id FROM runs WHERE status = 'running'")
    if unended:
        archive.execute("UPDATE runs SET status = 'killed' WHERE status = 'running'")
    return [flow_run_id for flow_run_id in unended if flow_run_id]


def list_runs(archive: Archive) -> pd.DataFrame:
    return archive.frame("""
        SELECT run_id AS run, command, if(status = 'running', 'killed', status) AS status, started,
               round(epoch(finished - started), 1) AS seconds, coalesce(files, 0) AS files,
               coalesce(added, 0)::BIGINT AS added, coalesce(changed, 0) AS changed, version, message
        FROM runs
        LEFT JOIN (SELECT run_id, count(*) AS files, sum(added) AS added FROM files GROUP BY ALL) USING (run_id)
        LEFT JOIN (
            SELECT run_id, count(*) AS changed FROM flag_history WHERE previous <> flag GROUP BY ALL
        ) USING (run_id)
        ORDER BY run_id
    """)


def require_run(archive: Archive, run_id: int) -> None:
    latest = archive.value("SELECT coalesce(max(run_id), 0) FROM runs")
    if not 1 <= run_id <= latest:
        raise InputError(f"{archive.path} has no run {run_id}; its latest is {latest}. `truegauge runs` lists them.")


def _end(archive: Archive, run_id: int, status: str, message: str | None) -> None:
    archive.execute(
        "UPDATE runs SET status = $status, finished = now(), message = $message WHERE run_id = $run_id",
        status=status,
        message=message,
        run_id=run_id,
    )
