"""Accuracy of the buoy check on fresh draws of simulated fleets and, if a folder is given, of real tracks.

    python benchmarks/buoy_accuracy.py [FOLDER] [--draws 20] [--seed 3000]

FOLDER holds CSV files of tracks with no bad fix and no incident: buoy, time, lat, lon, and optionally weather.
Each draw adds jumps to every track, and a drag or a break-away to some. Each variant that leaves out a part of the
method is tuned again on the same draws, and shown at its best.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import truegauge
from truegauge.detectors.buoy.projection import Plane
from truegauge.detectors.buoy.score import cleaning
from truegauge.simulate.fleet import TRUTHS, Fleet, add_drift, add_move, simulate_fleet

INCIDENTS = {"adrift": "adrift", "dragged": "moved", "relocated": "moved"}
WEATHER = ["wind_speed", "wave_height"]
Draw = Fleet | tuple[pd.DataFrame, None]


def spoiled(track: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Jumps of 0.7 to 2.5 spans at 1% of fixes; one track in three is dragged 1.3 to 3 spans, and one breaks away."""
    plane, count = Plane.around(track["lat"].to_numpy(), track["lon"].to_numpy()), len(track)
    places, truth = plane.project(track["lat"].to_numpy(), track["lon"].to_numpy()), np.zeros(count, int)
    span = np.hypot(*np.ptp(np.quantile([places.real, places.imag], [0.02, 0.98], axis=1), axis=0))
    before = places - complex(np.median(places.real), np.median(places.imag))
    fate = rng.choice(["none", "dragged", "adrift"])
    if fate == "dragged":
        add_move(places, truth, int(count * rng.uniform(0.3, 0.8)), span * rng.uniform(1.3, 3), "dragged", rng)
    elif fate == "adrift":
        hours = ((track["time"] - track["time"].iloc[0]) / pd.Timedelta("1h")).to_numpy()
        add_drift(places, truth, slice(count - rng.integers(20, 40), count), hours, rng.uniform(0.2, 0.5), rng)
    jumps = rng.choice(np.flatnonzero(truth != TRUTHS.index("adrift"))[1:-1], count // 100, replace=False)
    # Half of the jumps start from the fix, and half from the middle of the swing, which can leave them near the track.
    origins = np.where(rng.random(len(jumps)) < 0.5, places[jumps], places[jumps] - before[jumps])
    places[jumps] = origins + span * rng.uniform(0.7, 2.5, len(jumps)) * np.exp(2j * np.pi * rng.random(len(jumps)))
    truth[jumps] = TRUTHS.index("error:jump")
    lat, lon = plane.unproject(places)
    return track.assign(lat=lat, lon=lon, truth=np.array(TRUTHS)[truth])


def real_draws(tracks: pd.DataFrame, seeds: range) -> Iterator[Draw]:
    for seed in seeds:
        rng = np.random.default_rng(seed)
        yield pd.concat([spoiled(track, rng) for _, track in tracks.groupby("buoy")], ignore_index=True), None


def tally(fixes: pd.DataFrame, moorings: pd.DataFrame | None, **settings: Any) -> Counter[str]:
    result = truegauge.check_buoys(fixes, moorings, **settings)
    flag, truth = result.flags["flag"], fixes["truth"].astype(str)
    wrong, rejected, good = truth.str.startswith("error"), flag.isin([4, 9]), truth.isin(["good", "storm"])
    counts = Counter(
        found=(wrong & rejected).sum(),
        missed=(wrong & ~rejected).sum(),
        false=(~wrong & rejected).sum(),
        movement=(truth.isin(INCIDENTS) & rejected).sum(),
        good=good.sum(),
        review=(good & flag.isin([2, 3])).sum(),
        good_noise=good.iloc[result.tables["neighbourhoods"].query("noise")["row"]].sum(),
    )
    events = result.events[result.events["kind"].isin(INCIDENTS.values())]
    for buoy, own in fixes.groupby("buoy", observed=True):
        told, incident = events[events["buoy"] == buoy], own[own["truth"].isin(INCIDENTS)]
        if incident.empty:
            counts.update(quiet=1, false_incidents=int(not told.empty))
            continue
        on_time = (told["start"] - incident["time"].min()).abs() <= 12 * own["time"].diff().median()
        counts.update(incidents=1, named=int((on_time & (told["kind"] == INCIDENTS[incident["truth"].iloc[0]])).any()))
    return counts


def summary(draws: Iterable[Draw], **settings: Any) -> dict[str, Any]:
    each = [tally(*draw, **settings) for draw in draws]
    scores = [2 * c["found"] / max(2 * c["found"] + c["missed"] + c["false"], 1) for c in each]
    total: Counter[str] = sum(each, Counter())
    return {
        "F1": f"{np.mean(scores):.4f}",
        "lowest F1": f"{min(scores):.4f}",
        "good rejected": total["false"] - total["movement"],
        "movement rejected": total["movement"],
        "good to review": f"{total['review'] / total['good']:.2%}",
        "incidents named": f"{total['named']}/{total['incidents']}",
        "false incidents": f"{total['false_incidents']}/{total['quiet']}",
        "good as noise": total["good_noise"],
    }


def best(draws: list[Draw], setting: str, values: Iterable[Any], **settings: Any) -> dict[str, Any]:
    """The summary at whichever value of one setting gives the highest F1."""
    rows = [summary(draws, **{setting: value}, **settings) | {"tuned": f"{setting} {value}"} for value in values]
    return max(rows, key=lambda row: row["F1"])


def one_cluster(places: np.ndarray, *_: Any) -> tuple[np.ndarray, np.ndarray]:
    return np.ones(len(places), bool), np.zeros(len(places), np.int32)


def compare(title: str, draws: list[Draw]) -> None:
    """The default, the default without one of its parts, and basic DBSCAN."""
    calm = [(fixes.drop(columns=WEATHER, errors="ignore"), moorings) for fixes, moorings in draws]
    limits, jumps = [(spans, spans) for spans in (0.4, 0.55, 0.7, 0.9)], cleaning.jumps
    rows = {"adaptive": summary(draws), "no weather": best(calm, "epsilon_share", (0.2, 0.3))}
    if draws[0][1] is not None:
        rows["no register"] = summary([(fixes, None) for fixes, _ in draws])
    with patch.object(cleaning, "adbscan", one_cluster):
        rows["no ADBSCAN"] = best(draws, "jump_spans", limits)
    with patch.object(cleaning, "jumps", lambda *given: jumps(*given[:4], np.ones_like(given[4]), given[5])):
        rows["every fix a candidate"] = best(draws, "jump_spans", limits)
    rows["basic DBSCAN"] = best(draws, "dbscan_epsilon", (20, 40), method="dbscan", dbscan_fixes=5)
    print(f"\n{title}\n{pd.DataFrame(rows).T.fillna('').to_string()}", flush=True)


def hot_spots(title: str, fixes: pd.DataFrame) -> None:
    """The paper's claim: basic DBSCAN takes water that the buoy frequents for noise. The tracks hold no bad fix."""
    default = truegauge.check_buoys(fixes)
    flags, hot = default.flags, np.zeros(len(fixes), bool)
    for (buoy, station), cells in default.tables["frequency"].groupby(["buoy", "station"], observed=True):
        own = np.flatnonzero((flags["buoy"] == buoy) & (flags["station"] == station).fillna(False))
        cells = cells.sort_values("fixes", ascending=False)
        busiest = cells[cells["fixes"].cumsum() - cells["fixes"] < 0.8 * len(own)]
        for cell in busiest.itertuples():
            apart = Plane(cell.lat, cell.lon).project(flags["lat"].to_numpy()[own], flags["lon"].to_numpy()[own])
            hot[own] |= np.maximum(np.abs(apart.real), np.abs(apart.imag)) <= cell.cell / 2
    results = {"adaptive": default}
    for metres, least in ((5, 15), (10, 15), (20, 5), (40, 15)):
        settings = {"method": "dbscan", "dbscan_epsilon": metres, "dbscan_fixes": least}
        results[f"dbscan {metres} m, {least}"] = truegauge.check_buoys(fixes, **settings)
    rows = {}
    for name, result in results.items():
        noise = np.isin(np.arange(len(fixes)), result.tables["neighbourhoods"].query("noise")["row"])
        rejected = (result.flags["flag"] == 4).sum()
        rows[name] = {"noise": noise.sum(), "noise in hot spots": (noise & hot).sum(), "rejected": rejected}
    incidents = default.events["kind"].isin(INCIDENTS.values()).sum()
    print(f"\n{title}: {len(fixes):,} fixes, {incidents} false incidents\n{pd.DataFrame(rows).T.to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=3000, help="of the first draw")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.draws)
    compare("Simulated fleets", [simulate_fleet(seed=seed) for seed in seeds])
    hot_spots("A clean simulated fleet", simulate_fleet(clean=True).fixes)
    if arguments.folder:
        for path in sorted(arguments.folder.glob("*.csv*")):
            tracks = pd.read_csv(path, parse_dates=["time"]).sort_values(["buoy", "time"], ignore_index=True)
            compare(f"{path.name}, with faults added", list(real_draws(tracks, seeds)))
            hot_spots(f"{path.name}, untouched", tracks)


if __name__ == "__main__":
    main()
