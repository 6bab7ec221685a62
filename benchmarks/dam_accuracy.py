"""How well the default dam method finds errors added to real series, and what each of its stages earns.

    python benchmarks/dam_accuracy.py FOLDER [draws] [splits] [stages] [steadiness]

FOLDER holds one CSV file for each archive, with the columns point, time and value. Nobody has labelled the archives'
own errors, so finding one counts as false; only flat runs and huge spikes are left unscored.
"""

import argparse
import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import truegauge
from truegauge.detectors.dam import zoned
from truegauge.detectors.dam.score.lof import member_outlier_factor
from truegauge.detectors.dam.settings import CandidateSettings, LimitSettings
from truegauge.simulate.dam import simulate_dam

Archives = dict[str, list[pd.DataFrame]]

ERROR_SHARE = 0.012
ERROR_STEPS = (4, 10)
FLAT_RUN = 5
HUGE_SPIKE = 12  # usual steps
TUNED = ("scatter", "nearby", "habit", "step", "across", "own_roughness", "contrary", "unrest", "line_unrest")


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
        "for review": flags["flag"][~error].eq(3).sum(),
        "false": (rejected & ~error).sum(),
    }
    return pd.Series(figures)


def mean_f1(archives: Archives, **settings: Any) -> float:
    return float(np.mean([score(cases, **settings)["f1"] for cases in archives.values()]))


def draws(archives: Archives) -> pd.DataFrame:
    table = pd.DataFrame({name: score(cases) for name, cases in archives.items()}).T.drop(
        columns=["false", "for review"]
    )
    return pd.concat([table, table.mean().to_frame("mean").T])


def splits(archives: Archives, trials: int = 30) -> pd.Series:
    """Choose among random weights of the limit on half the archives, and score them on the other half."""
    random, defaults = np.random.default_rng(0), LimitSettings()
    limits = [{key: getattr(defaults, key) * 2 ** random.uniform(-1, 1) for key in TUNED} for _ in range(trials)]
    f1 = pd.DataFrame({name: [score(cases, limit=one)["f1"] for one in limits] for name, cases in archives.items()})
    halves = [list(half) for half in itertools.combinations(archives, len(archives) // 2)]
    chosen = [(f1.loc[f1[half].mean(axis=1).idxmax()], half) for half in halves]
    figures = {
        "on the half tuned on": np.mean([row[half].mean() for row, half in chosen]),
        "on the other half": np.mean([row.drop(half).mean() for row, half in chosen]),
        "worst random weights": f1.mean(axis=1).min(),
    }
    return pd.Series(figures, name="mean F1")


def stages(archives: Archives) -> pd.DataFrame:
    small = [small_errors(seed) for seed in range(3)]
    surges = [zone_surges(seed) for seed in range(8)]
    table = {}
    for name, settings, patch in switched_off():
        with patch:
            surge = score(surges, **settings)
            table[name] = {
                "real, mean F1": mean_f1(archives, **settings),
                "simulated small errors, F1": score(small, **settings)["f1"],
                "simulated surges, rejected": surge["false"],
                "for review": surge["for review"],
            }
    return pd.DataFrame(table).T


def switched_off() -> Iterator[tuple[str, dict[str, Any], AbstractContextManager[Any]]]:
    def among_all(plane: np.ndarray, chosen: np.ndarray, _: np.ndarray, settings: CandidateSettings) -> np.ndarray:
        """With no candidates set apart, a reading's LOF is taken against all the others, errors included."""
        return member_outlier_factor(plane, np.flatnonzero(chosen), k=settings.min_samples, floor=settings.cell)

    yield "nothing", {}, nullcontext()
    yield "FCM", {"witnesses": {"fewest_zones": 1, "most_zones": 1}}, nullcontext()
    yield "witnesses", {"witnesses": {"pool": 0}}, nullcontext()
    yield "OPTICS", {}, mock.patch.object(zoned, "confirm", among_all)
    yield "LOF", {"candidates": {"least_lof": 0, "lof_weight": 0}}, nullcontext()


def small_errors(seed: int) -> pd.DataFrame:
    """A simulated dam with errors of 3 to 5 times each point's median second difference: near the limit."""
    readings = simulate_dam(seed=seed, clean=True).readings.sort_values(["point", "time"], ignore_index=True)
    random = np.random.default_rng(seed)
    bend = readings.groupby("point")["value"].transform(lambda value: value.diff().diff().abs().median())
    wrong = random.random(len(readings)) < ERROR_SHARE
    error = wrong * bend * random.uniform(3, 5, len(readings)) * random.choice([-1, 1], len(readings))
    return readings.assign(value=readings["value"] + error, truth=np.where(wrong, "error", "good"))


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
    parser.add_argument("parts", nargs="*", default=["draws", "splits", "stages", "steadiness"])
    parser.add_argument("--draws", type=int, default=5, help="draws of errors for each archive")
    parser.add_argument("--seed", type=int, default=100, help="of the first draw")
    arguments = parser.parse_args()
    originals = {
        path.name.split(".")[0]: pd.read_csv(path, parse_dates=["time"]).dropna().sort_values(["point", "time"])
        for path in sorted(arguments.folder.glob("*.csv*"))
    }
    if not originals:
        parser.error(f"{arguments.folder} holds no CSV file")
    seeds = range(arguments.seed, arguments.seed + arguments.draws)
    archives = {name: [add_errors(readings, seed) for seed in seeds] for name, readings in originals.items()}
    parts = {"draws": draws, "splits": splits, "stages": stages, "steadiness": lambda _: steadiness(originals)}
    for part in arguments.parts:
        print(f"\n{part}\n{parts[part](archives).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
