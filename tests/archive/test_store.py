import gc
import gzip
import subprocess
import weakref
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import truegauge
from truegauge import InputError
from truegauge.archive import store
from truegauge.archive.store import open_archive
from truegauge.detectors.errors import RunError


@pytest.fixture
def format_1(tmp_path):
    """A simulated dam and fleet with a correction and a decision, as the first release stored them."""
    path = tmp_path / "archive.duckdb"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("format-1.duckdb.gz").read_bytes()))
    return path


def test_an_archive_of_format_1_opens_whole_and_can_be_checked_again(format_1, cli, sql):
    counts = "SELECT (SELECT count(*) FROM dam_readings), (SELECT count(*) FROM dam_flags), count(*) FROM buoy_flags"
    assert "float stuck" in cli("review", "log", "--archive", format_1).out
    assert sql(counts).iloc[0].tolist() == [361, 360, 200]
    past = [
        cli("export", f"{run}.csv", "--as-of", run, "--kind", "dam", "--archive", format_1)
        for run in sql("FROM runs").run_id
    ]
    assert all("Wrote 360 rows" in done.out for done in past)
    assert sql("SELECT count(*) FROM successors").iloc[0, 0] == 1
    cli("backfill", "--archive", format_1)
    assert sql(counts).iloc[0].tolist() == [361, 360, 200]
    assert sql("SELECT flag FROM dam_flags WHERE reason = 'rejected-on-review'").flag.tolist() == [4]


def test_a_telemetry_event_of_format_1_gets_the_channel_that_a_check_gives(format_1):
    with duckdb.connect(format_1) as old:
        old.execute(
            """INSERT INTO buoy_events BY NAME
            SELECT buoy, 'limit-exceeded' AS kind, time AS start, time AS "end", true AS ongoing, $said AS explanation
            FROM buoy_results LIMIT 1""",
            {"said": "Telemetry 'voltage' was below its limit of 11.5 at 1 fix, and reached 11."},
        )
    assert truegauge.open(format_1).events(kind="buoy")["channel"].tolist() == ["voltage"]


def test_python_reads_an_archive_of_format_1_and_leaves_it_as_it_is(format_1):
    before, site = format_1.read_bytes(), truegauge.open(format_1)
    assert (len(site.flags(kind="dam")), len(site.flags(kind="buoy"))) == (360, 200)
    assert format_1.read_bytes() == before
    assert list(format_1.parent.iterdir()) == [format_1]


@pytest.mark.parametrize("write", [False, True])
def test_an_older_archive_is_migrated(format_1, tmp_path, monkeypatch, write):
    script = tmp_path / "next.sql"
    script.write_text("ALTER TABLE runs ADD COLUMN machine VARCHAR DEFAULT 'unknown'")
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, [script]])
    with open_archive(format_1, write=write) as archive:
        assert archive.column("FROM truegauge") == [len(store.MIGRATIONS)]
        assert archive.column("SELECT DISTINCT machine FROM runs") == ["unknown"]


def test_a_migration_that_fails_changes_nothing(format_1, tmp_path, monkeypatch, sql):
    script = tmp_path / "next.sql"
    script.write_text("DELETE FROM dam_readings; SELECT error('halfway')")
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, [script]])
    with pytest.raises(duckdb.Error, match="halfway"), open_archive(format_1):
        pass
    assert len(sql("FROM dam_readings", format_1)) == 361


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("CREATE TABLE truegauge AS SELECT 99 AS format_version", "newer release"),
        ("CREATE TABLE accounts (balance DOUBLE)", "not a truegauge archive"),
        (b"point,time,value\n" * 2000, "not a truegauge archive"),
        (b"", "not a truegauge archive"),
    ],
    ids=["newer", "other database", "text", "empty"],
)
def test_a_file_that_is_not_ours_to_write_is_refused_untouched(tmp_path, content, message):
    path = tmp_path / "archive.duckdb"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        with duckdb.connect(path) as connection:
            connection.execute(content)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message), open_archive(path, write=True, create=True):
        pass
    assert path.read_bytes() == before


def test_a_writer_waits_for_another_program_and_gives_up_in_time(tmp_path, tools, caplog, monkeypatch):
    path = tmp_path / "it's main.duckdb"
    with open_archive(path, write=True, create=True):
        pass
    (tmp_path / "holder.py").write_text(
        f"import duckdb; held = duckdb.connect({str(path)!r}); print(flush=True); input()"
    )
    monkeypatch.setattr(store.log, "handlers", [caplog.handler])
    with tools.background("holder", cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(RunError, match=r"still in use .* after 0\.5 s"), open_archive(path, write=True, wait=0.5):
            pass
        assert "waiting up to 0.5 s" in caplog.text
        holder.stdin.write(b"\n")
        holder.stdin.flush()
        with open_archive(path, write=True, wait=60) as archive:
            assert archive.column("FROM truegauge") == [len(store.MIGRATIONS)]


def test_a_stored_table_is_let_go_before_its_transaction_ends(tmp_path):
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive, archive.transaction():
        numbers = np.arange(1000)
        held = weakref.ref(numbers)
        archive.insert("superseded", pd.DataFrame({"reading_id": numbers}, copy=False))
        del numbers
        gc.collect()
        assert held() is None
