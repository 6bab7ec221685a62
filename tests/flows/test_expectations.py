"""Each expectation can fail: break one thing, and exactly its expectation must say so."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from truegauge.archive import flag_counts, intake, recheck
from truegauge.archive.runs import logged_run
from truegauge.archive.series import BUOY, DAM
from truegauge.archive.store import open_archive
from truegauge.readers.options import ReadOptions
from truegauge.readers.roles import READERS
from truegauge.readers.site import Site
from truegauge.tasks.expectations import Audit
from truegauge.tasks.validation import run_suites


class Seen:
    """What a check showed to its auditor."""

    def see_flags(self, readings, flags):
        self.readings, self.flags = readings, flags

    def see_stages(self, tables):
        self.tables = getattr(self, "tables", {}) | {name: rows for name, rows in tables.items() if len(rows)}


@pytest.fixture(scope="module")
def results(readings, fleet, tmp_path_factory):
    """Validate a check of simulated data after some damage: a function of what was seen, or SQL."""
    folder, seen = tmp_path_factory.mktemp("expectations"), {DAM: Seen(), BUOY: Seen()}
    site = Site(archive=folder / "archive.duckdb")
    with open_archive(site.archive, write=True, create=True) as archive:
        with logged_run(archive, "test", {}, None) as run_id:
            for kind, table in ((DAM, readings), (BUOY, fleet[0])):
                table.to_csv(path := folder / f"{kind.kind}.csv", index=False)
                origin = intake.origin_of(kind.kind, path, ReadOptions())
                intake.take_in(archive, run_id, origin, READERS[kind.kind](path, ReadOptions()))
                recheck.publish(archive, run_id, kind, site, recheck.EVERYTHING, auditor=seen[kind])

        def validate(kind, damage):
            run, audit = deepcopy(seen[kind]), Audit(kind, site.section(kind.kind).settings)
            with recheck.rolled_back(archive):
                archive.rows(damage) if isinstance(damage, str) else damage(run)
                flag_counts.recount(archive, kind, everything=True)
                audit.see_flags(run.readings, run.flags)
                audit.see_stages(run.tables)
                return run_suites(audit.suites(archive, whole=True))

        yield validate


def put(table, rows, **values):
    for column, value in values.items():
        table[column] = table[column].astype(object) if isinstance(value, str) else table[column].copy()
        table.loc[table.index[rows], column] = value


def two_passes(run):
    put(run.readings, [1], time=run.readings.time[0])
    put(run.flags, [0, 1], flag=1)


def confirm_an_ordinary_reading(run):
    ordinary = run.tables["reachability"].query("~candidate").row.iloc[0]
    put(run.tables["lof"], [0], row=ordinary, confirmed=True)


def flag_one_point(flag, explanation="Made up."):
    return f"UPDATE dam_results SET flag = {flag}, reason = 'made-up', explanation = '{explanation}' WHERE {SOME}"


SOME = "point = 'PL1-1' AND month(time) < 11"
BREAKS = [
    (DAM, "has a name and a time", lambda run: put(run.readings, [0], time=pd.NaT)),
    (DAM, "is there twice", lambda run: put(run.readings, [0], reading_id=run.readings.reading_id[1])),
    (DAM, "weights sum to 1", lambda run: put(run.tables["weights"], [0], weight=0.99)),
    (DAM, "weights sum to 1", lambda run: put(run.tables["weights"], [0], weight=np.nan)),
    (DAM, "distance is negative", lambda run: put(run.tables["distances"], [0], comprehensive=np.nan)),
    (DAM, "memberships sum to 1", lambda run: put(run.tables["memberships"], [0], membership=2.0)),
    (DAM, "memberships sum to 1", lambda run: put(run.tables["memberships"], slice(None), membership=np.nan)),
    (DAM, "was a candidate", confirm_an_ordinary_reading),
    (DAM, "band above zero", lambda run: put(run.tables["behaviour"], [0], band=0.0)),
    (DAM, "sum of its parts", lambda run: put(run.tables["behaviour"], [0], season=99.0)),
    (DAM, "share from 0 to 1", lambda run: put(run.tables["models"], [0], explained=1.5)),
    (DAM, "one flag for each reading", f"DELETE FROM dam_results WHERE {SOME}"),
    (DAM, "no earlier end", """UPDATE dam_events SET "end" = '1990-01-01'"""),
    (DAM, "that was checked", "UPDATE dam_events SET point = 'stranger'"),
    (DAM, "QARTOD", flag_one_point(7)),
    (DAM, "says why", flag_one_point(3, explanation="")),
    (DAM, "do not both pass", two_passes),
    (DAM, "are blank", flag_one_point(9)),
    (DAM, "are rejected", flag_one_point(4)),
    (DAM, "go unevaluated", flag_one_point(2)),
    (BUOY, "radius above zero", lambda run: put(run.tables["neighbourhoods"], [0], epsilon=0.0)),
    (BUOY, "core and noise", lambda run: put(run.tables["neighbourhoods"], [0], core=True, noise=True)),
    (BUOY, "at least 80%", lambda run: put(run.tables["offsets"], [0], envelope_share=0.7)),
]


@pytest.mark.parametrize(("kind", "words", "damage"), BREAKS, ids=[words for _, words, _ in BREAKS])
def test_an_expectation_fails_when_broken(results, kind, words, damage):
    failed = results(kind, damage).query("~success")
    assert [words in expectation for expectation in failed.expectation] == [True]
    assert failed.observed.iloc[0]


@pytest.mark.parametrize("kind", [DAM, BUOY], ids=["dam", "buoy"])
def test_sound_results_meet_every_expectation_and_each_is_broken_above(results, kind):
    met = results(kind, "SELECT 1")
    assert met.success.all()
    assert [says for says in met.expectation if not any(words in says for _, words, _ in BREAKS)] == []
