"""Groups that time whole processes, through the command line."""

import logging
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import duckdb
import httpx
import numpy as np
import pandas as pd
import pyais
from measure import Bench, Process, accuracy, fastest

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
NIGHTS = 3  # kept back from a site's first run


@dataclass(frozen=True)
class Site:
    """A folder with a truegauge.toml and simulated data, a file for each year."""

    bench: Bench
    kind: str
    folder: Path
    key: pd.DataFrame  # each reading's name, time and truth
    nights: list[pd.DataFrame]  # the days that are still to come, each as a new file

    @classmethod
    def of(cls, bench: Bench, table: pd.DataFrame, *, toml: str = "", period: str = "Y") -> "Site":
        kind, folder = "dam" if "point" in table else "buoy", Path(mkdtemp(dir=bench.folder))
        (folder / "incoming").mkdir()
        days_left = (table["time"].max() - table["time"]) // A_NIGHT
        new = days_left < NIGHTS
        for name, rows in table[~new].groupby(table["time"].dt.to_period(period)):
            _write_csv(rows, folder / "incoming" / f"{name}.csv")
        nights = [rows for _, rows in table[new].groupby(days_left[new])]
        site = cls(bench, kind, folder, table.loc[~new, [table.columns[0], "time", "truth"]], nights)
        site.configure(toml)
        return site

    def configure(self, toml: str) -> None:
        """The simulated record lies in the past, so nothing is overdue."""
        section = f'[{self.kind}]\nsources = "incoming/*.csv"\noverdue_days = 0\n'
        (self.folder / "truegauge.toml").write_text(f"{toml}\n{section}")

    def run(self, *arguments: object) -> Process:
        return self.bench.truegauge(*arguments, cwd=self.folder)

    def check(self) -> Process:
        return self.run(self.kind, "incoming")

    def one_more_day(self) -> Process:
        _write_csv(self.nights.pop(), self.folder / "incoming" / f"night-{len(self.nights)}.csv")
        return self.run("reprocess")

    def timed(self, *arguments: object, note: str = "") -> None:
        done = self.run(*arguments)
        self.bench.row(f"`{' '.join(map(str, arguments))}`{note}", done.seconds, note=done.use)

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
        count, name = len(self.key), self.key.columns[0]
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
    shutil.rmtree(site.folder)


def daily_dam(bench: Bench) -> None:
    """10 million readings as daily rounds of many points, which blocks of time do little for"""
    _warm_up(bench)
    site = Site.of(bench, simulate_dam(*bench.size((1000, 10_000), (50, 1000))).readings, toml=NO_OUTPUTS)
    first, night = site.run("reprocess"), site.one_more_day()
    bench.row(f"The first `reprocess`, {site.label()}", first.seconds, note=first.use)
    note = f"{night.use}; {night.seconds / first.seconds:.2f} of the first run"
    bench.row("`reprocess`, one more day", night.seconds, note=note)


def buoy_scale(bench: Bench) -> None:
    """10 million fixes, night by night"""
    fleet = simulate_fleet(*bench.size((200, 50_000), (20, 10_000)), minutes=30)
    _nightly(bench, fleet.fixes, simulate_fleet(2, 400).fixes)


def small_files(bench: Bench) -> None:
    """a folder with a file for each day, beside the same readings in a file for each year"""
    _warm_up(bench)
    readings = simulate_dam(29, bench.size(5000, 200)).readings
    daily = Site.of(bench, readings, period="D")
    _beside(daily, "in daily files", Site.of(bench, readings), "in yearly files")
    daily.timed("reprocess", note=", nothing new")


def ais(bench: Bench) -> None:
    """a receiver's log in which one sentence in fifty comes from an aid"""
    fixes, folder = simulate_fleet(10, bench.size(2000, 200)).fixes.dropna(subset="lat"), bench.folder / "ais"
    (ship,) = pyais.encode_dict({"type": 1, "mmsi": 235000001})
    mmsi = {name: 992351001 + number for number, name in enumerate(fixes["buoy"].unique())}
    folder.mkdir()
    with (folder / "receiver.log").open("w") as log:
        for name, moment, lat, lon in fixes.sort_values("time")[["buoy", "time", "lat", "lon"]].to_numpy():
            said = {"type": 21, "mmsi": mmsi[name], "name": name, "lat": lat, "lon": lon}
            for sentence in (*pyais.encode_dict(said, sentence_type="VDM"), *[ship] * 49):
                log.write(f"{moment.timestamp():.0f},{sentence}\n")
    done = bench.truegauge("buoy", "receiver.log", cwd=folder)
    bench.row(f"`truegauge buoy`, {50 * len(fixes):,} sentences", done.seconds, note=done.use)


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
    small, site = Site.of(bench, tiny, toml=NO_OUTPUTS), Site.of(bench, table)
    small.run("reprocess")
    first = site.check()
    bench.row(f"`truegauge {site.kind}`, {site.label()}", first.seconds, site.accuracy(), first.use)
    night = site.one_more_day()
    bench.row("`reprocess`, one more day, with the outputs", night.seconds, note=night.use)
    name, month = site.key.iloc[0, 0], f"{site.key['time'].mean():%Y-%m}"
    period = "--from", month, "--to", month
    site.timed("review", "accept", "--name", name, "--at", f"{month}-10", "--why", "Test", note=", with the outputs")

    # The small site takes turns with the large one, so that both meet the same load.
    site.configure(NO_OUTPUTS)
    turns = [(small.one_more_day(), site.one_more_day(), site.run("backfill", *period)) for _ in range(NIGHTS - 1)]
    start_up, *routine = (min(done.seconds for done in alike) for alike in zip(*turns, strict=True))
    bench.row(f"Start-up: one more day on {small.label()}", start_up)
    full = site.run("backfill", "--from", "1905")
    changed = site.query("SELECT count(*) FROM flag_history WHERE run_id = (SELECT max(run_id) FROM checks)")[0][0]
    same = bench.require("it changes no flag or sentence of the nightly runs", not changed)
    bench.row("A full check: `backfill` of all years", full.seconds, note=f"{full.use}; {same}")
    for work, seconds in zip(("`reprocess`, one more day", "`backfill`, one month"), routine, strict=True):
        share = (seconds - start_up) / (full.seconds - start_up)
        bench.row(work, seconds, note=bench.target("{} of a full check, start-up aside", share, most=0.1))

    if site.kind == "dam":
        site.timed("correct", name, *period, "--offset", 1, "--why", "Test")
    site.timed("withdraw", "incoming/night-0.csv", "--why", "Test")
    site.timed("review")
    _web(site, name)
    site.timed("report")
    shutil.rmtree(site.folder)
    return first


def _web(site: Site, name: str) -> None:
    command, started = [sys.executable, "-u", "-m", "truegauge", "web", "--no-browser"], time.perf_counter()
    with subprocess.Popen(command, cwd=site.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"{server.stdout.readline().removeprefix('Open ').strip()}{site.kind}/"
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                client.get("").raise_for_status()
                site.bench.row("`web`, from the command to the overview", time.perf_counter() - started)
                seconds, _ = fastest(lambda: client.get("subject", params={"name": name}).raise_for_status(), 1)
                site.bench.row(f"`web`, the view of {name}", seconds)
        except httpx.HTTPError as error:
            raise RuntimeError(f"`truegauge web` did not answer: {error}") from None
        finally:
            server.terminate()


def _beside(site: Site, way: str, usual_site: Site, usual_way: str) -> None:
    done, usual = site.check(), usual_site.check()
    note = f"{done.use}; {done.seconds / usual.seconds:.2f} times the {usual.seconds:.1f} s {usual_way}"
    site.bench.row(f"`truegauge dam`, {site.label()}, {way}", done.seconds, site.accuracy(), note)


def _warm_up(bench: Bench, toml: str = "") -> None:
    Site.of(bench, simulate_dam(6, 200).readings, toml=toml).check()


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    duckdb.from_df(table.drop(columns="truth")).write_csv(str(path))
