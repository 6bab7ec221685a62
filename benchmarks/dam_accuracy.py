"""How well the default dam method finds errors added to real series, and what each of its stages earns.

    python benchmarks/dam_accuracy.py FOLDER [draws] [stages] [steadiness]
    python benchmarks/dam_accuracy.py WELLS storms

FOLDER holds one CSV file for each archive, with the columns point, time and value. Nobody has labelled the archives'
own errors, so finding one counts as false; only flat runs and huge spikes are left unscored. A file in WELLS has the
columns time, head and rainfall (mm a day), and perhaps temperature and river level.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import truegauge
from truegauge.detectors.dam import record, zoned
from truegauge.detectors.dam.classify import departures, shapes
from truegauge.detectors.dam.score import candidates, network
from truegauge.detectors.dam.score.features import Features, features_of
from truegauge.detectors.verdicts import Outcome
from truegauge.simulate import training
from truegauge.simulate.dam import simulate_dam

Archives = dict[str, list[pd.DataFrame]]

ERROR_SHARE = 0.012
ERROR_STEPS = (4, 10)
FLAT_RUN = 5
HUGE_SPIKE = 12  # usual steps
SENSITIVITIES = (0.85, 1, 1.15)  # each variant is scored at its best
SITES = 500  # to which each variant's score is fitted again
LOF = -1  # its place among the features


def add_errors(readings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Add errors of a few usual steps, and a column `truth`."""
    random, points = np.random.default_rng(seed), readings.groupby("point")
    into, out_of = points["value"].diff(), points["value"].diff(-1)
    steps = into.abs().groupby(readings["point"])
    usual = np.fmax(
        steps.transform(lambda step: step[step > 0].median()),
        steps.transform(lambda step: step.rolling(41, center=True, min_periods=1).median()),
    )
    flat = into.groupby((into != 0).cumsum()).transform("size") >= FLAT_RUN
    unscored = flat | ((into * out_of > 0) & (np.minimum(into.abs(), out_of.abs()) > HUGE_SPIKE * usual))
    wrong = (random.random(len(readings)) < ERROR_SHARE) & ~unscored & into.notna() & out_of.notna() & (usual > 0)
    error = usual * random.uniform(*ERROR_STEPS, len(readings)) * random.choice([-1, 1], len(readings))
    truth = np.select([wrong, unscored], ["error", "unknown"], "good")
    return readings.assign(value=readings["value"].mask(wrong, readings["value"] + error), truth=truth)


def score(cases: list[pd.DataFrame], **settings: Any) -> pd.Series:
    flags = pd.concat([truegauge.check_dam(case, **settings).flags for case in cases])
    flags = flags[flags["truth"] != "unknown"]
    error, rejected = flags["truth"].astype(str).str.startswith("error"), flags["flag"].isin([4, 9])
    found = (error & rejected).sum()
    figures = {
        "f1": 2 * found / max(error.sum() + rejected.sum(), 1),
        "precision": found / max(rejected.sum(), 1),
        "recall": found / max(error.sum(), 1),
        "good not passed, %": 100 * flags["flag"][~error].isin([2, 3]).mean(),
        "false": (rejected & ~error).sum(),
    }
    return pd.Series(figures)


def mean_f1(archives: Archives, **settings: Any) -> float:
    return float(np.mean([score(cases, **settings)["f1"] for cases in archives.values()]))


def draws(archives: Archives) -> pd.DataFrame:
    table = pd.DataFrame({name: score(cases) for name, cases in archives.items()}).T.drop(columns="false")
    return pd.concat([table, table.mean().to_frame("mean").T])


def stages(archives: Archives) -> pd.DataFrame:
    small, surges = [small_errors(0)], [zone_surges(seed) for seed in range(4)]
    weirs, like = [weekly_weir(seed) for seed in range(20)], [like_errors(0)]
    table = {}
    for name, settings, patches in switched_off():
        with ExitStack() as stack:
            for patch in [mock.patch.object(record, "_lasting", lambda *_: Outcome()), *patches]:
                stack.enter_context(patch)
            f1 = {level: mean_f1(archives, sensitivity=level, **settings) for level in SENSITIVITIES}
            best = max(f1, key=lambda level: f1[level])
            surge = score(surges, sensitivity=best, **settings)
            table[name] = {
                "real, mean F1": f1[best],
                "at sensitivity": best,
                "simulated small errors, F1": score(small, sensitivity=best, **settings)["f1"],
                "simulated surges, rejected": surge["false"],
                "simulated weirs, rejected": score(weirs, sensitivity=best, **settings)["false"],
                "simulated like errors, recall": score(like, sensitivity=best, **settings)["recall"],
            }
    return pd.DataFrame(table).T


def switched_off() -> Iterator[tuple[str, dict[str, Any], list[Any]]]:
    features, labels = map(np.concatenate, zip(*map(training.examples, range(SITES)), strict=True))
    whole = training.fit(features, labels)
    features[:, LOF] = 0
    blind = training.fit(features, labels)
    blind[0][0][:, LOF] = 0

    def by_size(plane: np.ndarray, settings: Any) -> candidates.Candidates:
        found = candidates.find_candidates(plane, settings)
        return found._replace(chosen=np.abs(plane[:, 0] - plane[:, 1]) > candidates.FAR, gap=0 * found.gap)

    def by_limit(predictions: Any, readings: np.ndarray, lof: np.ndarray) -> Features:
        """Log odds that are 0 at the best of the fixed limits that were tried."""
        limit = np.hypot(5 * predictions.best.scale, 2.5 * predictions.point.step)
        odds = departures.BAR_SLOPE * np.log(np.abs(predictions.best.residual / limit)[readings] + 1e-9)
        return features_of(predictions, readings, lof)._replace(table=odds)

    fitted, without_lof = (mock.patch.object(network, "_layers", lambda own=layers: own) for layers in (whole, blind))
    yield "nothing", {}, [fitted]
    yield "FCM", {"witnesses": {"most_zones": 1}}, [fitted]
    yield "witnesses", {"witnesses": {"pool": 0}}, [fitted]
    yield "LOF", {}, [without_lof]
    yield "OPTICS", {}, [fitted, mock.patch.object(zoned, "find_candidates", by_size)]
    yield "one-sidedness", {}, [fitted, mock.patch.object(shapes, "one_sidedness", lambda *_: 0)]
    yield "learned score", {}, [mock.patch.multiple(departures, features_of=by_limit, log_odds=lambda odds: odds)]


def storms(folder: Path, seed: int) -> pd.Series:
    """Each well and river alone. A storm reading is a rise after 20 mm of rain in two days."""
    rows = []
    for path in sorted(folder.glob("*.csv*")):
        wide = pd.read_csv(path, parse_dates=["time"], index_col="time")
        for name in wide.columns.intersection(["head", "river level"]):
            level, loads = wide[name].dropna(), wide.drop(columns=["head", name]).reset_index()
            readings = level.rename("value").reset_index().assign(point="P1")
            storm = (wide["rainfall"].rolling("2D").sum()[level.index] >= 20) & (level.diff() > 0)
            recedes = storm & (level.shift(-1) - level.shift() >= level.diff() / 4)
            told, blind = (
                truegauge.check_dam(readings, loads=given).flags["flag"].eq(4).to_numpy() for given in (loads, None)
            )
            row = {"storm readings": storm.sum(), "rejected": (storm & told).sum()}
            row |= {"rejected without loads": (storm & blind).sum(), "of which recede": (recedes & blind).sum()}
            if name == "head":
                row |= {"heads rejected in 10,000": 1e4 * told.mean()}
                row |= {"F1": score([add_errors(readings, seed)], loads=loads)["f1"]}
            rows.append(row)
    table = pd.DataFrame(rows)
    return pd.concat([table.iloc[:, :4].sum(), table.iloc[:, 4:].mean()])


def small_errors(seed: int) -> pd.DataFrame:
    """A simulated dam with errors of 3 to 5 times each point's median second difference: near the limit."""
    readings = simulate_dam(seed=seed, clean=True).readings.sort_values(["point", "time"], ignore_index=True)
    random = np.random.default_rng(seed)
    bend = readings.groupby("point")["value"].transform(lambda value: value.diff().diff().abs().median())
    wrong = random.random(len(readings)) < ERROR_SHARE
    error = wrong * bend * random.uniform(3, 5, len(readings)) * random.choice([-1, 1], len(readings))
    return readings.assign(value=readings["value"] + error, truth=np.where(wrong, "error", "good"))


def like_errors(seed: int) -> pd.DataFrame:
    """A simulated dam at which a logger adds 1 mm to 2% of the readings."""
    readings = simulate_dam(8, seed=seed, clean=True).readings
    wrong = np.random.default_rng(seed).random(len(readings)) < 0.02
    return readings.assign(value=readings["value"] + wrong, truth=np.where(wrong, "error", "good"))


def weekly_weir(seed: int, days: int = 2200) -> pd.DataFrame:
    """A simulated weir with no errors, which is read once a week and has no rain gauge."""
    random = np.random.default_rng(seed)
    rain = random.exponential(11, days) * (random.random(days) < 0.25)
    flow = 2 + np.sin(np.arange(days) / 58) / 2 + lfilter([0.08], [1, -0.4], rain) + random.normal(0, 0.04, days)
    time = pd.date_range("2015-01-01", periods=days)
    return pd.DataFrame({"point": "Weir", "time": time, "value": flow.round(2), "truth": "good"})[::7]


def zone_surges(seed: int, zones: int = 6, size: int = 5, days: int = 400) -> pd.DataFrame:
    """Simulated zones of loosely tied points. Each zone surges for one day, which is real: 30 readings in all."""
    random, points = np.random.default_rng(seed), []
    for zone in range(zones):
        season = 10 * np.sin(2 * np.pi * np.arange(days) / random.uniform(150, 500) + random.uniform(0, 7))
        load = season + random.normal(0, random.choice([0.02, 0.12, 0.25]), days).cumsum()
        surge = np.arange(days) == (zone + 1) * days // (zones + 1)
        load, truth = load + surge * random.uniform(2, 8), np.where(surge, "good", "unknown")
        for line in range(size):
            value = (
                random.uniform(0.4, 1.4) * load + random.normal(0, 0.1, days).cumsum() + random.normal(0, 0.05, days)
            )
            time = pd.date_range("2021-01-01", periods=days)
            points.append(
                pd.DataFrame({"point": f"L{line}-{zone}", "time": time, "value": value.round(2), "truth": truth})
            )
    return pd.concat(points, ignore_index=True)


def steadiness(originals: dict[str, pd.DataFrame], months: int = 24) -> pd.DataFrame:
    """Flags older than 90 days that one more month of data changes, for each 500."""
    table = {}
    for name, readings in originals.items():
        ends = [readings["time"].max() - pd.Timedelta(days=30 * month) for month in range(months + 1)]
        flags = [truegauge.check_dam(readings[readings["time"] <= end]).flags for end in ends]
        changed = []
        for end, later, earlier in zip(ends, flags, flags[1:], strict=False):
            old = earlier[earlier["time"] < end - pd.Timedelta(days=90)]
            changed.append(500 * (old["flag"] != later["flag"][old.index]).mean())
        table[name] = {"last month": changed[0], "worst of 6": max(changed[:6]), f"worst of {months}": max(changed)}
        table[name]["months over 1"] = sum(change > 1 for change in changed)
    return pd.DataFrame(table).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["draws", "stages", "steadiness"])
    parser.add_argument("--draws", type=int, default=5, help="draws of errors for each archive")
    parser.add_argument("--seed", type=int, default=100, help="of the first draw")
    arguments = parser.parse_args()
    if arguments.parts == ["storms"]:
        print(storms(arguments.folder, arguments.seed).round(3).to_string())
        return
    originals = {
        path.name.split(".")[0]: pd.read_csv(path, parse_dates=["time"]).dropna().sort_values(["point", "time"])
        for path in sorted(arguments.folder.glob("*.csv*"))
    }
    if not originals:
        parser.error(f"{arguments.folder} holds no CSV file")
    seeds = range(arguments.seed, arguments.seed + arguments.draws)
    archives = {name: [add_errors(readings, seed) for seed in seeds] for name, readings in originals.items()}
    parts = {"draws": draws, "stages": stages, "steadiness": lambda _: steadiness(originals)}
    for part in arguments.parts:
        print(f"\n{part}\n{parts[part](archives).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
