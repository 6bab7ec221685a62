"""Groups that time calls within one process."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd
from measure import Bench, Unavailable, accuracy, fastest, shown
from sklearn.cluster import OPTICS
from sklearn.neighbors import LocalOutlierFactor

from truegauge import check_buoys, check_dam
from truegauge.detectors.buoy.adbscan import adbscan as run_adbscan
from truegauge.detectors.buoy.projection import Plane
from truegauge.detectors.dam import paper
from truegauge.detectors.dam.optics import optics as run_optics
from truegauge.evaluate import REJECTED
from truegauge.readers.dam import read_dam
from truegauge.readers.options import ReadOptions
from truegauge.results import Result
from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.fleet import simulate_fleet

# Ten times the data may take this many times as long. A stage that grew with the square would take a hundred.
NEAR_LINEAR = 15
AS_FAST = "truegauge is {} times as fast"


def dam(bench: Bench) -> None:
    """check_dam on a dam of the paper's size, warm, beside its peers"""
    points = bench.size(29, 6)
    readings = simulate_dam(points).readings
    ours = _check(bench, f"`check_dam`, {points} points by 1,218 days", check_dam, readings, 10)
    _check(bench, "The paper's method, on our kernels", partial(check_dam, method="paper"), readings, 3)
    with patch.multiple(paper, optics=_scikit_learn_optics, member_outlier_factor=_scikit_learn_lof):
        seconds, result = fastest(lambda: check_dam(readings, method="paper"), 1)
    note = bench.target(AS_FAST, seconds / ours, least=50)
    bench.row("The paper's method, on scikit-learn's OPTICS and LOF", seconds, _accuracy(readings, result), note)
    _peer(bench, "SaQC, point by point (UniLOF, z-score)", "saqc_by_point", readings, ours, least=10)
    _peer(bench, "SaQC, across points (z-score)", "saqc_across_points", readings, ours)
    _peer(bench, "Robust regression, tuned, on statsmodels", "statsmodels_regression", readings, ours)
    _peer(bench, "Robust regression, tuned, in plain NumPy", "regression", readings, ours, least=2)
    _peer(bench, "ioos_qc (range, flat line, spike)", "ioos_dam", readings, ours)


def buoy(bench: Bench) -> None:
    """check_buoys on a fleet with incidents, warm, beside its peers"""
    fixes, moorings = simulate_fleet(12, bench.size(2000, 500))
    ours = _check(bench, f"`check_buoys`, {len(fixes):,} fixes", partial(check_buoys, moorings=moorings), fixes, 5)
    _peer(bench, "scikit-learn DBSCAN", "scikit_learn_dbscan", _in_metres(fixes), ours)
    _peer(bench, "SaQC (rolling z-score)", "saqc_buoys", _in_metres(fixes), ours)
    _peer(bench, "ioos_qc (location, spike)", "ioos_buoys", _in_metres(fixes), ours)


def optics(bench: Bench) -> None:
    """OPTICS beside scikit-learn's"""
    for count in bench.size((1000, 3000, 10_000), (1000,)):
        features = np.random.default_rng(0).standard_t(4, (count, 2))
        ours, result = fastest(partial(run_optics, features, 5), 10)
        theirs, expected = fastest(partial(_scikit_learn_optics, features, 5), 1)
        bench.row(f"OPTICS, {count:,} points", ours, bench.require("the same result", np.array_equal(result, expected)))
        bench.row("scikit-learn", theirs, note=bench.target(AS_FAST, theirs / ours, least=100))


def adbscan(bench: Bench) -> None:
    """ADBSCAN on one moored buoy beside two DBSCANs, which also number their clusters"""
    count = bench.size(100_000, 10_000)
    fixes = _in_metres(simulate_fleet(1, count, incidents=False, minutes=10).fixes).dropna(ignore_index=True)
    places = (fixes["east"] + 1j * fixes["north"]).to_numpy()
    ours, (_, noise) = fastest(lambda: run_adbscan(places, 40.0, 15), 10)
    growth = _peak_bytes(lambda: run_adbscan(places, 40.0, 15))
    growth /= _peak_bytes(lambda: run_adbscan(places[: len(places) // 10], 40.0, 15))
    note = bench.target("{} times the memory of a tenth of the fixes", growth, most=12)
    bench.row(f"ADBSCAN, {count:,} fixes, at the peers' ε of 40 m", ours, accuracy(fixes["truth"], noise), note)
    _peer(bench, "`dbscan`", "parallel_dbscan", fixes, ours, least=2)
    _peer(bench, "scikit-learn DBSCAN", "scikit_learn_dbscan", fixes, ours, repeats=1)


def shapes(bench: Bench) -> None:
    """one very long point, and very many short ones"""
    check_dam(simulate_dam(2, 100, per_day=100).readings)  # loads the kernels
    days, points = bench.size((10_000, 5000), (1000, 500))
    for work, tenth, whole in (
        (f"One point, {100 * days:,} readings", *(simulate_dam(1, n, per_day=100) for n in (days // 10, days))),
        (f"{points:,} points of 60 readings", *(simulate_dam(n, 60) for n in (points // 10, points))),
    ):
        small = fastest(partial(check_dam, tenth.readings), 2)[0]
        large, result = fastest(partial(check_dam, whole.readings), 2)
        note = bench.target("{} times a tenth of the size", large / small, most=NEAR_LINEAR)
        bench.row(work, large, _accuracy(whole.readings, result), note)


def csv(bench: Bench) -> None:
    """reading a long CSV file beside DuckDB, which is told the columns' types"""
    readings, path = simulate_dam(100, bench.size(50_000, 2000), clean=True).readings, bench.folder / "long.csv"
    duckdb.from_df(readings.drop(columns="truth")).write_csv(str(path))
    columns = {"point": "VARCHAR", "time": "TIMESTAMP", "value": "DOUBLE"}
    ours = fastest(lambda: read_dam(path, ReadOptions()), 3)[0]
    theirs = fastest(lambda: duckdb.read_csv(str(path), header=True, columns=columns).to_arrow_table(), 3)[0]
    bench.row(f"Reading {len(readings):,} rows", ours)
    bench.row("DuckDB", theirs, note=AS_FAST.format(shown(theirs / ours)))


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


def _peak_bytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _scikit_learn_optics(features: np.ndarray, min_samples: int) -> tuple[np.ndarray, np.ndarray]:
    # We need no clusters, so scikit-learn gets its cheapest way of cutting them.
    fitted = OPTICS(min_samples=min_samples, cluster_method="dbscan", eps=1).fit(features)
    return fitted.ordering_, fitted.reachability_


def _scikit_learn_lof(features: np.ndarray, members: np.ndarray, *, k: int) -> np.ndarray:
    return -LocalOutlierFactor(k).fit(features).negative_outlier_factor_[members]
