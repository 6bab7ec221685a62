"""Groups that time whole processes, through the command line."""

import logging
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import duckdb
import numpy as np
import pandas as pd
from measure import Bench, Process, accuracy

from truegauge.evaluate import REJECTED
from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.fleet import simulate_fleet

EMPTY_FLOW = """
from prefect import flow

@flow
def empty():
    pass

if __name__ == "__main__":
    empty()
"""
NO_OUTPUTS = "refresh_outputs = false"
A_NIGHT = pd.Timedelta("1D")


@dataclass(frozen=True)
class Site:
    """A folder with a truegauge.toml and simulated data, a file for each year."""

    bench: Bench
    kind: str
    folder: Path
    key: pd.DataFrame  # each reading's name, time and truth
    last_day: pd.DataFrame  # kept back, to be a night's new file

    @classmethod
    def of(cls, bench: Bench, table: pd.DataFrame, *, toml: str = "", period: str = "Y") -> "Site":
        kind, folder = "dam" if "point" in table else "buoy", Path(mkdtemp(dir=bench.folder))
        (folder / "incoming").mkdir()
        new = table["time"] > table["time"].max() - A_NIGHT
        for name, rows in table[~new].groupby(table["time"].dt.to_period(period)):
            _write_csv(rows, folder / "incoming" / f"{name}.csv")
        (folder / "truegauge.toml").write_text(f'{toml}\n[[{kind}.sources]]\nfiles = "incoming/*.csv"\n')
        return cls(bench, kind, folder, table.loc[~new, [table.columns[0], "time", "truth"]], table[new])

    def run(self, *arguments: object) -> Process:
        return self.bench.truegauge(*arguments, cwd=self.folder)

    def check(self) -> Process:
        return self.run(self.kind, "incoming")

    def one_more_day(self) -> Process:
        _write_csv(self.last_day, self.folder / "incoming" / "night.csv")
        return self.run("reprocess")

    def timed(self, *arguments: object) -> None:
        done = self.run(*arguments)
        self.bench.row(f"`{' '.join(map(str, arguments))}`, {self.label()}", done.seconds, note=done.use)

    def query(self, sql: str) -> list[tuple]:
        with duckdb.connect(self.folder / "archive.duckdb", read_only=True) as archive:
            return archive.sql(sql).fetchall()

    def accuracy(self) -> str:
        name = self.key.columns[0]
        rejected = self.query(
            f"SELECT {name}, make_timestamp(epoch_us(time)) FROM {self.kind}_flags WHERE flag IN {REJECTED}"
        )
        found = (
            pd.MultiIndex.from_frame(self.key[[name, "time"]]).isin(rejected)
            if rejected
            else np.zeros(len(self.key), bool)
        )
        return accuracy(self.key["truth"], found)

    def label(self) -> str:
        count, name = len(self.key) + len(self.last_day), self.key.columns[0]
        return f"{count:,} {'readings' if self.kind == 'dam' else 'fixes'} of {self.key[name].nunique():,} {name}s"


def start(bench: Bench) -> None:
    """start-up, and `truegauge dam` on a dam of the paper's size beside an empty Prefect flow"""
    repeats = bench.size(3, 1)
    pandas = min(bench.python("-c", "import pandas").seconds for _ in range(2 * repeats))
    bench.row("`import pandas`", pandas)
    seconds = min(bench.truegauge("--help").seconds for _ in range(2 * repeats))
    bench.row("`truegauge --help`", seconds, note=bench.target("{} times `import pandas`", seconds / pandas, most=1))

    readings, stock, empty, ours = simulate_dam().readings, {"PREFECT_HOME": str(bench.folder / "stock")}, [], []
    # They take turns, so that both meet the same load. The first turn warms them and is not counted.
    for _ in range(1 + repeats):
        site = Site.of(bench, readings)
        empty.append(bench.python("-c", EMPTY_FLOW, env=stock).seconds)
        ours.append(site.check().seconds)
    bench.row("An empty flow on stock Prefect, telemetry off", median(empty[1:]))
    note = bench.target("{} times the empty flow", median(ours[1:]) / median(empty[1:]), most=1)
    bench.row(f"`truegauge dam`, {site.label()}, with the report", median(ours[1:]), site.accuracy(), note)
    site.run("reprocess")
    idle = min(site.run("reprocess").seconds for _ in range(2 * repeats))
    bench.row("`reprocess`, nothing new", idle, note=bench.target("{} times `import pandas`", idle / pandas, most=3))


def first_run(bench: Bench) -> None:
    """`truegauge demo` with no compiled kernels, beside a warm run"""
    env = {"NUMBA_CACHE_DIR": str(bench.folder / "kernels")}
    _warm_up(bench)  # so that the first run's extra time is the compiling alone
    first, warm = (bench.truegauge("demo", cwd=Path(mkdtemp(dir=bench.folder)), env=env).seconds for _ in range(2))
    bench.row("`truegauge demo`, first run", first, note=f"{first - warm:.0f} s more than the next")


def dam_scale(bench: Bench) -> None:
    """a decade of hourly readings: 10 million, night by night, and 50 million"""
    points, days = bench.size((114, 3652), (10, 1000))
    ten_million = _nightly(bench, simulate_dam(points, days, per_day=24).readings, simulate_dam(6, 200).readings)
    site = Site.of(bench, simulate_dam(5 * points, days, per_day=24).readings)
    whole = site.check()
    notes = (
        bench.target("{} times a fifth of the size", whole.seconds / ten_million.seconds, most=6),
        bench.target("{} GB", whole.gigabytes, most=4),
    )
    bench.row(f"`truegauge dam`, {site.label()}", whole.seconds, note="; ".join(notes))


def buoy_scale(bench: Bench) -> None:
    """10 million fixes, night by night"""
    fleet = simulate_fleet(*bench.size((200, 50_000), (20, 10_000)), minutes=30)
    _nightly(bench, fleet.fixes, simulate_fleet(2, 200).fixes)


def small_files(bench: Bench) -> None:
    """a folder with a file for each day, beside the same readings in a file for each year"""
    _warm_up(bench)
    readings = simulate_dam(29, bench.size(5000, 200)).readings
    _beside(Site.of(bench, readings, period="D"), "in daily files", Site.of(bench, readings), "in yearly files")


def dask(bench: Bench) -> None:
    """two Dask workers on this machine, beside threads; memory and cores leave out the workers"""
    try:
        from distributed import LocalCluster
    except ModuleNotFoundError:
        bench.row("Dask", None, "not installed; install the `dask` extra")
        return
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    quiet = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
    with LocalCluster(n_workers=2, threads_per_worker=1, env=quiet, **local) as cluster:
        toml = f'dask_scheduler = "{cluster.scheduler_address}"'
        _warm_up(bench, toml)
        readings = simulate_dam(*bench.size((300, 5000), (30, 1000))).readings
        _beside(Site.of(bench, readings, toml=toml), "on Dask", Site.of(bench, readings), "on threads")


def _nightly(bench: Bench, table: pd.DataFrame, tiny: pd.DataFrame) -> Process:
    """Time a large site's first run and its routine work. Return the first run."""
    small, site = Site.of(bench, tiny, toml=NO_OUTPUTS), Site.of(bench, table, toml=NO_OUTPUTS)
    small.run("reprocess")
    start_up = small.one_more_day().seconds
    bench.row(f"Start-up: one more day on {small.label()}", start_up)
    first = site.check()
    bench.row(f"`truegauge {site.kind}`, {site.label()}", first.seconds, site.accuracy(), first.use)
    site.run("reprocess")

    month = f"{site.key['time'].mean():%Y-%m}"
    night, backfill = site.one_more_day(), site.run("backfill", "--from", month, "--to", month)
    full = site.run("backfill", "--from", "1905")
    changed = site.query("SELECT count(*) FROM flag_history WHERE run_id = (SELECT max(run_id) FROM checks)")[0][0]
    same = bench.require("it changes no flag or sentence of the nightly runs", not changed)
    bench.row("A full check: `backfill` of all years", full.seconds, note=f"{full.use}; {same}")
    for work, done in (("`reprocess`, one more day", night), ("`backfill`, one month", backfill)):
        share = (done.seconds - start_up) / (full.seconds - start_up)
        bench.row(work, done.seconds, note=bench.target("{} of a full check, start-up aside", share, most=0.1))

    if site.kind == "dam":
        site.timed("correct", site.key["point"].iloc[0], "--from", month, "--to", month, "--offset", 1, "--why", "Test")
    site.timed("withdraw", "incoming/night.csv", "--why", "Test")
    site.timed("review")
    site.timed("report")
    site.timed("export", "all.csv")
    return first


def _beside(site: Site, way: str, usual_site: Site, usual_way: str) -> None:
    done, usual = site.check(), usual_site.check()
    note = f"{done.use}; {done.seconds / usual.seconds:.2f} times the {usual.seconds:.1f} s {usual_way}"
    site.bench.row(f"`truegauge dam`, {site.label()}, {way}", done.seconds, site.accuracy(), note)


def _warm_up(bench: Bench, toml: str = "") -> None:
    Site.of(bench, simulate_dam(6, 200).readings, toml=toml).check()


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    duckdb.from_df(table.drop(columns="truth")).write_csv(str(path))
