"""Groups that time whole processes, through the command line."""

import logging
from collections.abc import Callable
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
# How we read the targets "both cores busy" and "little more than start-up".
BUSY_CORES, LITTLE_MORE = 1.5, 1.5


@dataclass(frozen=True)
class Site:
    """A folder with a truegauge.toml and one file of simulated data."""

    bench: Bench
    kind: str
    folder: Path
    file: Path
    key: pd.DataFrame  # each reading's name, time and truth
    later: pd.DataFrame  # readings of the last point or buoy, kept back to be a new file

    @classmethod
    def of(cls, bench: Bench, table: pd.DataFrame, *, toml: str = "", excel: bool = False) -> "Site":
        kind, folder = "dam" if "point" in table else "buoy", Path(mkdtemp(dir=bench.folder))
        table, later = table[:-10], table[-10:]
        file = folder / "incoming" / f"first.{'xlsx' if excel else 'csv'}"
        file.parent.mkdir()
        if excel:
            table.pivot(index="time", columns="point", values="value").to_excel(file)
        else:
            _write_csv(table, file)
        (folder / "truegauge.toml").write_text(f'{toml}\n[[{kind}.sources]]\nfiles = "incoming/*{file.suffix}"\n')
        return cls(bench, kind, folder, file, table[[table.columns[0], "time", "truth"]], later)

    def run(self, *arguments: object) -> Process:
        return self.bench.truegauge(*arguments, cwd=self.folder)

    def check(self) -> Process:
        return self.run(self.kind, self.file)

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
        count, name = len(self.key) + len(self.later), self.key.columns[0]
        return f"{count:,} {'readings' if self.kind == 'dam' else 'fixes'} of {self.key[name].nunique():,} {name}s"


def start(bench: Bench) -> None:
    """start-up, and `truegauge dam` on a dam of the paper's size beside an empty Prefect flow"""
    repeats = bench.size(3, 1)
    pandas = min(bench.python("-c", "import pandas").seconds for _ in range(2 * repeats))
    bench.row("`import pandas`", pandas)
    for work, *arguments in (
        ("import truegauge", "-c", "import truegauge"),
        ("truegauge --help", "-m", "truegauge", "--help"),
    ):
        seconds = min(bench.python(*arguments).seconds for _ in range(2 * repeats))
        bench.row(f"`{work}`", seconds, note=bench.target("{} times `import pandas`", seconds / pandas, most=1))

    readings, stock, empty, ours = simulate_dam().readings, {"PREFECT_HOME": str(bench.folder / "stock")}, [], []
    # They take turns, so that both meet the same load. The first turn warms them and is not counted.
    for _ in range(1 + repeats):
        site = Site.of(bench, readings)
        empty.append(bench.python("-c", EMPTY_FLOW, env=stock).seconds)
        ours.append(site.check().seconds)
    bench.row("An empty flow on stock Prefect, telemetry off", median(empty[1:]))
    note = bench.target("{} times the empty flow", median(ours[1:]) / median(empty[1:]), most=1)
    bench.row(f"`truegauge dam`, {site.label()}, with the report", median(ours[1:]), site.accuracy(), note)


def first_run(bench: Bench) -> None:
    """`truegauge demo` with no compiled kernels, beside a warm run"""

    def demo(cache: str) -> Process:
        return bench.truegauge(
            "demo", cwd=Path(mkdtemp(dir=bench.folder)), env={"NUMBA_CACHE_DIR": str(bench.folder / cache)}
        )

    _warm_up(bench)  # so that the first run's extra time is the compiling alone
    first, warm = demo("kernels"), demo("kernels")
    bench.row("`truegauge demo`, warm", warm.seconds)
    notes = (
        bench.target("{} s more", first.seconds - warm.seconds, most=20),
        bench.require("says that it is compiling", "compiling" in first.printed.lower()),
    )
    bench.row("`truegauge demo`, first run", first.seconds, note="; ".join(notes))


def dam_scale(bench: Bench) -> None:
    """1 and 10 million readings; reprocess, backfill, report, export, diff and evaluate, small and large"""
    points, days = bench.size((1000, 10_000), (100, 2000))
    _scale(bench, simulate_dam().readings, lambda part: simulate_dam(points, days // part).readings, "--sensitivity=2")


def buoy_scale(bench: Bench) -> None:
    """the same for 1 and 10 million fixes"""
    buoys, fixes = bench.size((200, 50_000), (20, 10_000))
    _scale(
        bench,
        simulate_fleet().fixes,
        lambda part: simulate_fleet(buoys, fixes // part, minutes=10).fixes,
        "--method=dbscan",
    )


def excel(bench: Bench) -> None:
    """a workbook with a column for each point, beside the same readings as CSV"""
    _warm_up(bench)
    for size in ((29, 1218), bench.size((100, 10_000), (50, 2000))):
        readings = simulate_dam(*size).readings
        _beside(Site.of(bench, readings, excel=True), "from Excel", Site.of(bench, readings), "from CSV")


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
        for size in ((29, 1218), bench.size((1000, 10_000), (100, 3000))):
            readings = simulate_dam(*size).readings
            _beside(Site.of(bench, readings, toml=toml), "on Dask", Site.of(bench, readings), "on threads")


def _scale(bench: Bench, small: pd.DataFrame, part_of_large: Callable[[int], pd.DataFrame], other_setting: str) -> None:
    site = Site.of(bench, small)
    site.check()
    start_up = site.run("reprocess").seconds
    bench.row(f"Start-up: `reprocess` with nothing new, {site.label()}", start_up)
    _time_other_commands(site, other_setting)

    site = Site.of(bench, part_of_large(10))
    tenth = site.check()
    bench.row(f"`truegauge {site.kind}`, {site.label()}", tenth.seconds, site.accuracy(), tenth.use)
    site = Site.of(bench, part_of_large(1))
    whole = site.check()
    notes = (
        bench.target("{} times a tenth of the size", whole.seconds / tenth.seconds, most=12),
        bench.target("{} GB", whole.gigabytes, most=4),
        bench.target("{} cores", whole.cores, least=BUSY_CORES),
    )
    bench.row(f"`truegauge {site.kind}`, {site.label()}", whole.seconds, site.accuracy(), "; ".join(notes))

    idle = site.run("reprocess").seconds
    bench.row(
        "`reprocess`, nothing new", idle, note=bench.target("{} times start-up", idle / start_up, most=LITTLE_MORE)
    )
    usual = (site.folder / "truegauge.toml").read_text()
    for number, (setting, outputs) in enumerate((("refresh_outputs = false", "left"), ("", "written again"))):
        (site.folder / "truegauge.toml").write_text(setting + usual)
        _write_csv(site.later[5 * number : 5 * number + 5], site.file.with_stem(f"later-{number}"))
        busy = site.run("reprocess")
        # A point's new readings bear on its witnesses, so a dam is checked again whole and has no such target.
        ratio, targeted = busy.seconds / start_up, site.kind == "buoy"
        note = bench.target("{} times start-up", ratio, most=LITTLE_MORE) if targeted else busy.use
        bench.row(f"`reprocess`, one {site.key.columns[0]}'s new file, outputs {outputs}", busy.seconds, note=note)
    _time_other_commands(site, other_setting)


def _time_other_commands(site: Site, other_setting: str) -> None:
    def timed(*arguments: object) -> None:
        done = site.run(*arguments)
        site.bench.row(f"`{' '.join(map(str, arguments))}`, {site.label()}", done.seconds, note=done.use)

    month = f"{site.key['time'].mean():%Y-%m}"
    timed("backfill", "--from", month, "--to", month, other_setting)
    timed("diff", 1, site.query("SELECT max(run_id) FROM runs")[0][0])
    for page in (site.folder / "out").glob("*.html"):
        page.unlink()  # or a fleet's report would reuse its drawings
    timed("report")
    timed("export", "flags.parquet")
    timed("export", "flags.csv")
    timed("evaluate", "--method", "zoned" if site.kind == "dam" else "adaptive")


def _beside(site: Site, way: str, usual_site: Site, usual_way: str) -> None:
    done, usual = site.check(), usual_site.check()
    note = f"{done.use}; {done.seconds / usual.seconds:.2f} times the {usual.seconds:.1f} s {usual_way}"
    site.bench.row(f"`truegauge dam`, {site.label()}, {way}", done.seconds, site.accuracy(), note)


def _warm_up(bench: Bench, toml: str = "") -> None:
    Site.of(bench, simulate_dam(6, 200).readings, toml=toml).check()


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    duckdb.from_df(table.drop(columns="truth")).write_csv(str(path))
