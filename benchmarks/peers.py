"""Other tools, each with the settings that scored best on simulated data. Imports nothing of truegauge.

Run by the peers' Python:  peers.py NAME INPUT.parquet OUTPUT.npz REPEATS
Each peer takes a table and says which rows it rejects. Fixes come with `east` and `north` in metres.
"""

import resource
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

ABSENT, OUT_OF_MEMORY = 3, 4  # exit statuses
# scikit-learn's DBSCAN stores every neighbourhood, and must not take the machine down.
MOST_MEMORY = 6 * 2**30
WARM_UP_ROWS = 2000
FLAT_READINGS = 5
NORMAL_SPREAD = 1.4826


def biweight(design: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The residuals after ten rounds of reweighting."""
    weights = np.ones(len(value))
    for _ in range(10):
        weighted = design.T * weights
        residual = value - design @ np.linalg.solve(weighted @ design, weighted @ value)
        weights = np.maximum(1 - (residual / (4.685 * _sigma(residual))) ** 2, 0) ** 2
    return residual


def statsmodels_regression(readings: pd.DataFrame) -> np.ndarray:
    from statsmodels.api import RLM, robust

    return regression(readings, lambda design, value: RLM(value, design, robust.norms.TukeyBiweight()).fit(10).resid)


def regression(readings: pd.DataFrame, fit: Callable[[np.ndarray, np.ndarray], np.ndarray] = biweight) -> np.ndarray:
    """Hydrostatic-season-time regression by Tukey's biweight, less a 7-reading median, at 6 sigma."""
    from scipy.ndimage import median_filter

    values, cells = _wide(readings)
    years = ((values.index - values.index[0]) / pd.Timedelta(days=365.25)).to_numpy()
    filled = values.interpolate(limit_direction="both").to_numpy()
    # The load is what the points have in common: the sum of their median moves.
    swings = np.median(np.abs(filled - np.median(filled, axis=0)), axis=0)
    load = np.r_[0, np.median(np.diff(filled, axis=0) / swings, axis=1).cumsum()]
    seasons = [wave(2 * np.pi * harmonic * years) for wave in (np.sin, np.cos) for harmonic in (1, 2)]
    design = np.column_stack([*(load**power for power in range(4)), *seasons, years, np.log1p(years)])
    rejected, unfilled = _flat(values), values.to_numpy()
    for point, value in enumerate(filled.T):
        residual = fit(design, value)
        read = ~np.isnan(unfilled[:, point])
        residual = residual[read] - median_filter(residual[read], 7)
        # A reading that is its window's median says nothing of the scatter.
        rejected[read, point] |= np.abs(residual) > 6 * _sigma(residual[residual != 0])
    return rejected[cells]


def pastas_models(readings: pd.DataFrame) -> np.ndarray:
    """A model of each point from the reservoir `level`, the season and a trend, judged like the regression."""
    import pastas
    from scipy.ndimage import median_filter

    pastas.set_log_level("ERROR")
    values, cells = _wide(readings)
    level = readings.groupby("time")["level"].first()
    season = pd.Series(np.cos(2 * np.pi * level.index.dayofyear / 365.25), level.index)
    rejected = _flat(values)
    for point, name in enumerate(values):
        model = pastas.Model(values[name].dropna())
        for stress, label in ((level - level.mean(), "level"), (season, "season")):
            pastas.StressModel(model, stress, pastas.Exponential(), label, up=None, settings="waterlevel")
        pastas.LinearTrend(model, level.index[0], level.index[-1])
        model.solve(report=False)
        residual = model.residuals().reindex(values.index).to_numpy()
        read = ~np.isnan(residual)
        residual = residual[read] - median_filter(residual[read], 7)
        rejected[read, point] |= np.abs(residual) > 6 * _sigma(residual[residual != 0])
    return rejected[cells]


def saqc_by_point(readings: pd.DataFrame) -> np.ndarray:
    values, cells = _wide(readings)
    qc = _saqc(values).flagUniLOF(list(values), n=5, thresh=3)
    qc = qc.flagZScore(list(values), method="modified", window=5, thresh=4, min_residuals=0.3)
    return (_flagged(qc) | _flat(values))[cells]


def saqc_across_points(readings: pd.DataFrame) -> np.ndarray:
    values, cells = _wide(readings)
    residuals = values - values.rolling(3, center=True, min_periods=1).median()
    residuals /= values.diff().abs().median()
    qc = _saqc(residuals).flagZScore(list(values), method="modified", window=1, axis=1, thresh=6, min_residuals=3.5)
    return (_flagged(qc) | _flat(values))[cells]


def ioos_dam(readings: pd.DataFrame) -> np.ndarray:
    from ioos_qc import qartod

    rejected = np.zeros(len(readings), bool)
    for _, point in readings.groupby("point", observed=True):
        value = point["value"].to_numpy()
        limit = max(0.3, 2.5 * _sigma(np.diff(value)))
        flags = [
            qartod.gross_range_test(value, (-500, 500)),
            qartod.flat_line_test(value, np.arange(len(value)), FLAT_READINGS - 1, FLAT_READINGS - 1, 1e-9),
            qartod.spike_test(value, limit, limit, method="differential"),
        ]
        rejected[point.index] = (np.array(flags) == qartod.QartodFlags.FAIL).any(axis=0)
    return rejected


def ioos_buoys(fixes: pd.DataFrame) -> np.ndarray:
    from ioos_qc import qartod

    def rejects(buoy: pd.DataFrame) -> np.ndarray:
        flags = [qartod.location_test(buoy["lon"].to_numpy(), buoy["lat"].to_numpy())]
        flags += [qartod.spike_test(buoy[axis].to_numpy(), 100, 100, "differential") for axis in ("east", "north")]
        return (np.array(flags) == qartod.QartodFlags.FAIL).any(axis=0)

    return _by_buoy(fixes, rejects)


def saqc_buoys(fixes: pd.DataFrame) -> np.ndarray:
    def rejects(buoy: pd.DataFrame) -> np.ndarray:
        qc = _saqc(buoy.set_index("time")[["east", "north"]])
        return _flagged(qc.flagZScore(["east", "north"], method="modified", window=11, min_residuals=70)).any(axis=1)

    return _by_buoy(fixes, rejects)


def scikit_learn_dbscan(fixes: pd.DataFrame) -> np.ndarray:
    from sklearn.cluster import DBSCAN

    return _by_buoy(fixes, lambda buoy: DBSCAN(40, min_samples=15).fit_predict(buoy[["east", "north"]]) < 0)


def _wide(readings: pd.DataFrame) -> tuple[pd.DataFrame, tuple[np.ndarray, np.ndarray]]:
    """A column for each point, and each reading's cell."""
    (row, times), (column, points) = pd.factorize(readings["time"], sort=True), pd.factorize(readings["point"])
    values = np.full((len(times), len(points)), np.nan)
    values[row, column] = readings["value"]
    return pd.DataFrame(values, times, list(points)), (row, column)


def _flat(values: pd.DataFrame) -> np.ndarray:
    """The repeats in runs of one value."""
    from scipy.ndimage import binary_opening

    return binary_opening((values.diff() == 0).to_numpy(), np.ones((FLAT_READINGS - 1, 1)))


def _sigma(residual: np.ndarray) -> float:
    return NORMAL_SPREAD * np.median(np.abs(residual))


def _saqc(values: pd.DataFrame) -> Any:
    from saqc import SaQC

    return SaQC(values)


def _flagged(qc: Any) -> np.ndarray:
    return (qc.flags.to_pandas() > 0).to_numpy()


def _by_buoy(fixes: pd.DataFrame, rejects: Callable[[pd.DataFrame], np.ndarray]) -> np.ndarray:
    rejected = fixes["east"].isna().to_numpy(copy=True)
    for _, buoy in (fixes[~rejected] if rejected.any() else fixes).groupby("buoy", observed=True):
        rejected[buoy.index] = rejects(buoy)
    return rejected


def main(name: str, source: str, target: str, repeats: str) -> None:
    warnings.simplefilter("ignore")
    peer, table, seconds = globals()[name], pd.read_parquet(source), []
    if peer is scikit_learn_dbscan and sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    try:
        peer(table[:WARM_UP_ROWS])  # pays for imports and compiling
        for _ in range(int(repeats)):
            start = time.perf_counter()
            rejected = peer(table)
            seconds.append(time.perf_counter() - start)
    except ModuleNotFoundError:
        sys.exit(ABSENT)
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    np.savez(target, rejected=rejected, seconds=min(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
