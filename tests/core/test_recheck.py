"""A run that checks only what has changed leaves exactly what one full check gives."""

import numpy as np
import pandas as pd
import pytest

import truegauge
from truegauge.archive import flag_counts, intake, recheck
from truegauge.archive.publication import Scope, latest
from truegauge.archive.runs import logged_run
from truegauge.archive.series import BUOY, DAM
from truegauge.archive.store import open_archive
from truegauge.detectors import blocks, stages
from truegauge.detectors.dam import pipeline
from truegauge.readers.options import ReadOptions
from truegauge.readers.roles import READERS
from truegauge.readers.site import Site


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, readings in {"WHOLE": 1024, "MOST": 512, "LEAST": 400, "MARGIN": 100}.items():
        monkeypatch.setattr(blocks, name, readings)


@pytest.fixture(scope="module")
def record():
    """Three simulated years of four gauges read four times a day, one of which steps, and one read monthly."""
    random, time = np.random.default_rng(5), pd.date_range("2021-01-01", "2023-12-31", freq="6h")
    season = 5 * np.sin(2 * np.pi * np.arange(len(time)) / 1461)
    wide = pd.DataFrame(
        {f"P{n}": 20 + season * (1 + n / 4) + random.normal(0, 0.05, len(time)) for n in range(5)}, time
    )
    wide.loc["2023-06-10 12:00":, "P1"] += 3
    wide.iloc[random.choice(len(time), 12), 2] += 2
    wide["P4"] = wide["P4"][::120]
    return wide.round(2).rename_axis("time").reset_index().melt("time", var_name="point").dropna()


class Keeper:
    """A site that is fed tables, and that counts the readings which each run screens."""

    def __init__(self, archive, folder):
        self.archive, self.folder, self.site = archive, folder, Site(archive=archive.path)

    def run(self, kind, scope=recheck.EVERYTHING, settings=None, **tables):
        self.screened = 0
        with logged_run(self.archive, "test", {}, None) as run_id:
            for role, table in tables.items():
                table.to_csv(path := self.folder / f"{role}-{run_id}.csv", index=False)
                origin = intake.origin_of(role, path, ReadOptions())
                intake.take_in(self.archive, run_id, origin, READERS[role](path, ReadOptions()))
            with self.archive.transaction():
                site = self.site.with_settings(kind.kind, settings or {})
                recheck.publish(self.archive, run_id, kind, site, scope, stages.in_turn, self)

    def see_flags(self, readings, flags):
        self.screened += len(readings)

    def see_stages(self, tables):
        pass

    def holds(self, kind, result):
        name, words = kind.name, ["reason", "explanation"]
        given = result.flags.assign(**{name: result.flags.get("series", result.flags[name])})
        for table, expected, columns in (
            ("flags", given, [name, "time", "flag", *words]),
            ("events", result.events, [name, "start", "kind", "end", "ongoing", "explanation"]),
        ):
            held, full = (
                rows[columns].astype(str).fillna("").sort_values(columns, ignore_index=True)
                for rows in (self.archive.frame(f"FROM {kind.kind}_{table}"), expected)
            )
            pd.testing.assert_frame_equal(held, full)
        counted = f"SELECT name, flag, reason, sum(readings) FROM {flag_counts.of(kind)} GROUP BY ALL ORDER BY ALL"
        stored = f"SELECT {name}, flag, reason, count(*) FROM {kind.kind}_results GROUP BY ALL ORDER BY ALL"
        assert self.archive.rows(counted) == self.archive.rows(stored)
        return True


@pytest.fixture
def site(tmp_path):
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        yield Keeper(archive, tmp_path)


def test_new_days_and_late_old_ones_touch_few_blocks(site, record):
    late = record.time.between("2021-09-01", "2021-09-30") & (record.point == "P3")
    given, edge = ~late & (record.time < "2023-06-12"), pd.Timestamp("2023-06-12")
    site.run(DAM, dam=record[given])
    for days in (1, 20, 100, 100):
        new = ~late & (record.time >= edge) & (record.time < (edge := edge + pd.Timedelta(days=days)))
        site.run(DAM, dam=record[new])
        assert site.screened < len(record) / 2  # a monthly reading bears on the eight before it
        given |= new
        assert site.holds(DAM, truegauge.check_dam(record[given]))
    site.run(DAM, dam=record[late])
    assert site.screened < len(record) / 3
    result = truegauge.check_dam(record)
    assert site.holds(DAM, result)
    assert result.events.query("kind == 'step'").point.tolist() == ["P1"]
    site.run(DAM)
    assert site.screened == 0
    assert site.holds(DAM, result)


def test_cutting_a_record_into_blocks_finds_the_same_errors(record, monkeypatch):
    shuffled = pd.concat([record, record[:50]], ignore_index=True).sample(frac=1, random_state=1)
    in_blocks = truegauge.check_dam(shuffled).flags.flag
    monkeypatch.setattr(blocks, "WHOLE", len(record))
    whole = truegauge.check_dam(shuffled).flags.flag
    assert in_blocks[whole == 4].tolist() == [4] * 12
    assert in_blocks.eq(4).ne(whole == 4).mean() < 1 / 5000  # noise at the very limit can fall either way


def test_a_backfill_changes_its_period_alone_and_the_next_check_takes_it_back(site, record):
    site.run(DAM, dam=record)
    month = Scope(None, *pd.to_datetime(["2022-03-01", "2022-04-01"], utc=True))
    site.run(DAM, month, {"sensitivity": 10})
    changed = site.archive.frame("SELECT time FROM flag_history JOIN dam_readings USING (reading_id) WHERE run_id = 2")
    assert set(changed.time.dt.strftime("%Y-%m")) == {"2022-03"}
    site.run(DAM)
    assert site.screened < len(record) / 3
    assert site.holds(DAM, truegauge.check_dam(record))


def test_a_backfill_with_the_same_settings_judges_its_own_block_alone(site, record, monkeypatch):
    site.run(DAM, dam=record)
    zones, judged, check_block = site.archive.rows(latest(DAM, "zones")), [], pipeline.check_block
    monkeypatch.setattr(pipeline, "check_block", lambda *given: judged.append(given) or check_block(*given))
    for _ in range(site.site.keep_runs):
        site.run(DAM, Scope(None, *pd.to_datetime(["2022-03-01", "2022-03-02"], utc=True)))
    assert len(judged) == site.site.keep_runs
    assert site.archive.rows(latest(DAM, "zones")) == zones
    assert not site.archive.row("FROM flag_history WHERE run_id > 1")


def test_a_new_register_renames_and_joins_series_in_the_archive_too(site, record):
    record = record.copy()
    record.loc[(record.point == "P0") & (record.time >= "2022-02-01"), "point"] = "P0 new"
    record.loc[(record.point == "P3") & (record.time < "2023"), "point"] = "P-3"
    register = pd.DataFrame({"point": ["P0 new", "P3"], "replaces": ["P0", None], "other_names": [None, "P-3"]})
    site.run(DAM, dam=record)
    site.run(DAM, register=register)
    assert site.holds(DAM, truegauge.check_dam(record, register=register))
    assert site.archive.column("SELECT name FROM checked ORDER BY 1") == ["P0 new", "P1", "P2", "P3", "P4"]


def test_a_fleet_checks_only_the_buoys_with_new_fixes(site, fleet):
    fixes, moorings = fleet
    new = (fixes.buoy == fixes.buoy.iloc[0]) & (fixes.time > fixes.time.quantile(0.9))
    site.run(BUOY, buoy=fixes[~new], moorings=moorings)
    site.run(BUOY, buoy=fixes[new])
    assert site.screened == (fixes.buoy == fixes.buoy.iloc[0]).sum()
    assert site.holds(BUOY, truegauge.check_buoys(fixes, moorings))


def test_a_movement_marks_every_reading_up_to_the_newest_and_goes_when_it_is_withdrawn(site, record):
    record = record[record.time <= "2023-03-01 00:00"]  # a day that has only begun
    moving = (record.point == "P3") & (record.time >= "2023-01-15")
    moved = record.assign(value=record.value + moving * (record.time - pd.Timestamp("2023-01-15")).dt.days * 0.1)
    site.run(DAM, dam=moved)
    result = truegauge.check_dam(moved)
    assert site.holds(DAM, result)
    assert result.flags.flag[moving & (record.time >= "2023-01-25")].eq(3).all()
    event = result.events.query("point == 'P3' and ongoing").iloc[0]
    assert event.end == record.time.max()
    said = result.flags.explanation[moving & (record.time >= "2023-01-25")]
    assert (said.iloc[-1], "figures" in said.iloc[0]) == (event.explanation, True)
    site.archive.execute(
        "INSERT INTO superseded SELECT reading_id, 1 FROM dam_readings WHERE point = 'P3' AND time >= '2023-01-15'"
    )
    site.run(DAM)
    assert site.holds(DAM, truegauge.check_dam(record[~moving]))


def test_readings_dated_after_their_run_go_to_review_and_silence_nothing(site, readings):
    ahead = pd.date_range(pd.Timestamp.now().floor("D") + pd.Timedelta("3D"), periods=30)
    shifted = readings.assign(time=readings.time - readings.time.max() + ahead[0] - pd.Timedelta("4D"))
    site.run(DAM, dam=pd.concat([shifted, pd.DataFrame({"point": "PL1-1", "time": ahead, "value": 1.0})]))
    assert site.archive.value("SELECT count(*) FROM dam_flags WHERE reason = 'future-time'") == 30
    assert site.archive.value("SELECT count(*) FROM dam_events WHERE kind = 'silent'") == 1  # as simulated


def test_a_site_opens_in_python(tmp_path, readings, fleet):
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        Keeper(archive, tmp_path).run(DAM, dam=readings)
        Keeper(archive, tmp_path).run(BUOY, buoy=fleet[0])
    opened = truegauge.open(tmp_path)
    march = opened.flags("PL1-*", start="2025-03-01", end="2025-03-31")
    expected = truegauge.check_dam(readings).flags.query("point.str.startswith('PL1') and time.dt.month == 3")
    assert march.flag.tolist() == expected.flag.tolist()
    assert str(march.time.max()) == "2025-03-31 00:00:00+00:00"
    assert "adrift" in set(truegauge.open(tmp_path / "archive.duckdb").events(kind="buoy").kind)
    assert opened.plot("PL1-1").data
    with pytest.raises(truegauge.InputError, match="a dam and a fleet"):
        opened.flags()
    with pytest.raises(truegauge.InputError, match="no archive here"):
        truegauge.open(tmp_path / "elsewhere")
