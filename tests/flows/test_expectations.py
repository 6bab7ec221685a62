"""Each expectation can fail: break one thing, and exactly its expectation must say so."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from truegauge import frames
from truegauge.archive.series import BUOY, DAM
from truegauge.detectors.buoy import pipeline as buoy_pipeline
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.dam import pipeline as dam_pipeline
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.stages import Findings
from truegauge.tasks import expectations
from truegauge.tasks.validation import run_suites


@pytest.fixture(scope="module")
def checked(readings, fleet):
    def check(kind, given, tidy, pipeline, settings):
        given = given.drop_duplicates([kind.name, "time"]).sort_values([kind.name, "time"])
        table = tidy(given, frames.Clock(given, "")).assign(reading_id=range(len(given)))
        return SimpleNamespace(readings=table, settings=settings, **vars(pipeline.check(table, settings=settings)))

    return {
        DAM: check(DAM, readings, frames.tidy_readings, dam_pipeline, DamSettings()),
        BUOY: check(BUOY, fleet[0], frames.tidy_fixes, buoy_pipeline, BuoySettings()),
    }


def results(kind, run):
    found = Findings(run.flags, run.events, run.tables)
    suites = expectations.input_suites(kind, run.readings) + expectations.stage_suites(found, run.settings)
    return run_suites(suites + expectations.output_suites(kind, run.readings, found))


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


def flag_one_point(flag):
    return lambda run: put(run.flags, slice(0, 300), flag=flag, reason="made-up", explanation="Made up.")


BREAKS = [
    (DAM, "has a name and a time", lambda run: put(run.readings, [0], time=pd.NaT)),
    (DAM, "is there twice", lambda run: put(run.readings, [0], reading_id=1)),
    (DAM, "weights sum to 1", lambda run: put(run.tables["weights"], [0], weight=0.99)),
    (DAM, "weights sum to 1", lambda run: put(run.tables["weights"], [0], weight=np.nan)),
    (DAM, "distance is negative", lambda run: put(run.tables["distances"], [0], comprehensive=np.nan)),
    (DAM, "memberships sum to 1", lambda run: put(run.tables["memberships"], [0], membership=2.0)),
    (DAM, "memberships sum to 1", lambda run: put(run.tables["memberships"], slice(None), membership=np.nan)),
    (DAM, "was a candidate", confirm_an_ordinary_reading),
    (DAM, "one flag for each reading", lambda run: setattr(run, "flags", run.flags[1:])),
    (DAM, "no earlier end", lambda run: put(run.events, [0], end=pd.Timestamp("1990"))),
    (DAM, "that was checked", lambda run: put(run.events, [0], point="stranger")),
    (DAM, "QARTOD", lambda run: put(run.flags, [0], flag=7, reason="made-up", explanation="Made up.")),
    (DAM, "says why", lambda run: put(run.flags, [0], flag=4, reason="made-up", explanation="")),
    (DAM, "do not both pass", two_passes),
    (DAM, "have a value", flag_one_point(9)),
    (DAM, "are rejected", flag_one_point(4)),
    (DAM, "go unevaluated", flag_one_point(2)),
    (BUOY, "radius above zero", lambda run: put(run.tables["neighbourhoods"], [0], epsilon=0.0)),
    (BUOY, "core and noise", lambda run: put(run.tables["neighbourhoods"], [0], core=True, noise=True)),
    (BUOY, "at least 80%", lambda run: put(run.tables["offsets"], [0], envelope_share=0.7)),
]


@pytest.mark.parametrize(("kind", "words", "damage"), BREAKS, ids=[words for _, words, _ in BREAKS])
def test_an_expectation_fails_when_broken(checked, kind, words, damage):
    run = deepcopy(checked[kind])
    damage(run)
    failed = results(kind, run).query("~success")
    assert [words in expectation for expectation in failed.expectation] == [True]
    assert failed.observed.iloc[0]


def test_empty_input_fails(checked):
    failed = run_suites(expectations.input_suites(DAM, checked[DAM].readings.head(0))).query("~success")
    assert failed.expectation.tolist() == ["The input is not empty"]


@pytest.mark.parametrize("kind", [DAM, BUOY], ids=["dam", "buoy"])
def test_sound_results_meet_every_expectation_and_each_is_broken_above(checked, kind):
    met = results(kind, checked[kind])
    assert met.success.all()
    proven = [words for _, words, _ in BREAKS] + ["is not empty"]
    assert [says for says in met.expectation if not any(words in says for words in proven)] == []
