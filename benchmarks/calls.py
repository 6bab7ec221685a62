"""Groups that time calls within one process."""

from collections.abc import Callable
from functools import partial

import duckdb
import pandas as pd
from measure import Bench, Unavailable, accuracy, fastest, shown

import truegauge
from truegauge import check_buoys, check_dam
from truegauge.detectors.buoy.projection import Plane
from truegauge.evaluate import REJECTED
from truegauge.results import Result
from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.fleet import simulate_fleet

# Ten times the data may take this many times as long. A stage that grew with the square would take a hundred.
LINEAR = 11
AS_FAST = "truegauge is {} times as fast"


def dam(bench: Bench) -> None:
    """check_dam with loads on a dam of the paper's size, warm, beside its peers"""
    points = bench.size(29, 6)
    readings, loads = simulate_dam(points)
    ours, result = fastest(partial(check_dam, readings.drop(columns="truth"), loads=loads), 10)
    note = bench.target("{} s", ours, most=0.25)
    bench.row(f"`check_dam`, {points} points by 1,218 days", ours, _accuracy(readings, result), note)
    with_level = readings.assign(level=readings["time"].map(loads.set_index("time")["reservoir_level"]))
    _peer(bench, "A model of each point in pastas", "pastas_models", with_level, ours, least=10, repeats=1)
    _peer(bench, "Robust regression, tuned, on statsmodels", "statsmodels_regression", readings, ours, least=2)
    _peer(bench, "SaQC, point by point (UniLOF, z-score)", "saqc_by_point", readings, ours)
    _peer(bench, "SaQC, across points (z-score)", "saqc_across_points", readings, ours)
    _peer(bench, "ioos_qc (range, flat line, spike)", "ioos_dam", readings, ours)


def buoy(bench: Bench) -> None:
    """check_buoys on a fleet with incidents, warm, beside its peers"""
    fixes, moorings = simulate_fleet(12, bench.size(2000, 500))
    ours = _check(bench, f"`check_buoys`, {len(fixes):,} fixes", partial(check_buoys, moorings=moorings), fixes, 10)
    _peer(bench, "SaQC (rolling z-score)", "saqc_buoys", _in_metres(fixes), ours, least=2)
    _peer(bench, "scikit-learn DBSCAN", "scikit_learn_dbscan", _in_metres(fixes), ours)
    _peer(bench, "ioos_qc (location, spike)", "ioos_buoys", _in_metres(fixes), ours)
    fixes, moorings = simulate_fleet(12, bench.size(50_000, 6000))
    ours = _check(bench, f"`check_buoys`, {len(fixes):,} fixes", partial(check_buoys, moorings=moorings), fixes, 2)
    _peer(bench, "SaQC (rolling z-score)", "saqc_buoys", _in_metres(fixes), ours, repeats=2)


def shapes(bench: Bench) -> None:
    """ten times the points, and one point with ten times the readings"""
    check_dam(simulate_dam(8, 800).readings)  # loads the kernels
    days, points = bench.size((10_000, 870), (1000, 100))
    for work, tenth, whole in (
        (f"{points:,} points by 1,218 days", *(simulate_dam(n) for n in (points // 10, points))),
        (f"One point, {100 * days:,} readings", *(simulate_dam(1, n, per_day=100) for n in (days // 10, days))),
    ):
        small = fastest(partial(check_dam, tenth.readings, loads=tenth.loads), 3)[0]
        large, result = fastest(partial(check_dam, whole.readings, loads=whole.loads), 2)
        note = bench.target("{} times a tenth of the size", large / small, most=LINEAR)
        bench.row(work, large, _accuracy(whole.readings, result), note)


def csv(bench: Bench) -> None:
    """reading a long CSV file beside DuckDB, which is told the columns' types"""
    readings, path = simulate_dam(100, bench.size(50_000, 2000), clean=True).readings, bench.folder / "long.csv"
    columns = {"point": "VARCHAR", "time": "TIMESTAMP", "value": "DOUBLE"}
    for name, written in (("ISO", "%Y-%m-%d %H:%M:%S"), ("day-first", "%d/%m/%Y %H:%M")):
        duckdb.from_df(readings.drop(columns="truth")).write_csv(str(path), timestamp_format=written)
        told = partial(duckdb.read_csv, str(path), header=True, columns=columns, timestamp_format=written)
        ours = fastest(partial(truegauge.read, path), 3)[0]
        theirs = fastest(lambda told=told: told().to_arrow_table(), 3)[0]
        note = bench.target("{} times DuckDB", ours / theirs, most=3)
        bench.row(f"Reading {len(readings):,} rows with {name} times", ours, note=note)


def _check(
    bench: Bench, work: str, check: Callable[[pd.DataFrame], Result], table: pd.DataFrame, repeats: int
) -> float:
    seconds, result = fastest(partial(check, table.drop(columns="truth")), repeats)
    bench.row(work, seconds, _accuracy(table, result))
    return seconds


def _peer(
    bench: Bench, work: str, name: str, table: pd.DataFrame, ours: float, *, least: float = 0, repeats: int = 3
) -> None:
    try:
        seconds, rejected = bench.peer(name, table, repeats)
    except Unavailable as cause:
        bench.row(work, None, str(cause), bench.target(AS_FAST, None, least=least) if least else "")
        return
    note = bench.target(AS_FAST, seconds / ours, least=least) if least else AS_FAST.format(shown(seconds / ours))
    bench.row(work, seconds, accuracy(table["truth"], rejected), note)


def _accuracy(table: pd.DataFrame, result: Result) -> str:
    return accuracy(table["truth"], result.flags["flag"].isin(REJECTED))


def _in_metres(fixes: pd.DataFrame) -> pd.DataFrame:
    places = Plane(fixes["lat"].median(), fixes["lon"].median()).project(*fixes[["lat", "lon"]].to_numpy().T)
    return fixes.assign(east=places.real, north=places.imag)
