"""The default method: zones, residuals against witnesses, OPTICS candidates, LOF confirmation, zone consensus."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from truegauge.detectors.dam.classify.consensus import Evidence, judge
from truegauge.detectors.dam.predict.residuals import residuals_of
from truegauge.detectors.dam.score.candidates import Candidates, confirm, find_candidates
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import table_of
from truegauge.detectors.dam.zoning import pools
from truegauge.detectors.stages import Batched, Runner
from truegauge.detectors.verdicts import Outcome, Verdict


def check(tracks: Sequence[Scaled], loads: Sequence[Scaled], settings: DamSettings, run: Runner) -> Outcome:
    """Judge the readings of `tracks`. The `loads` only bear witness."""
    if not tracks:
        return Outcome()
    points, stage = [track.series.point for track in tracks], Batched(run, [len(track.level) for track in tracks])

    (distances,) = run("distance", pools.measure_distances, [(pools.shapes_of(tracks),)])
    (zoning,) = run("zoning", pools.find_zones, [(distances, settings.witnesses)])
    others = pools.pools_of(tracks, loads, distances, zoning, settings.witnesses.pool)

    residuals = stage("residuals", residuals_of, tracks, others, settings=settings)
    planes = [point.plane() for point in residuals]
    candidates = stage("candidates", find_candidates, planes, settings=settings.candidates)
    chosen, sampled = [found.chosen for found in candidates], [found.sampled for found in candidates]
    lofs = stage("confirmation", confirm, planes, chosen, sampled, settings=settings.candidates)
    hearings = [Evidence(*evidence) for evidence in zip(tracks, residuals, chosen, lofs, strict=True)]
    outcome = Outcome().add(*stage("consensus", judge, hearings, settings=settings))
    pairs = zip(points, residuals, strict=True)
    witnesses = table_of("witnesses", [(point.name, *witness) for point, found in pairs for witness in found.witnesses])
    del residuals, hearings  # make room for the tables, which are as large

    names = [point.name for point in points]
    outcome.tables = distances.tables(names) | zoning.tables(names) | {"zones": pools.zones_table(points, zoning)}
    outcome.tables |= {"witnesses": witnesses} | _stage_tables(tracks, planes, candidates, lofs, settings)
    return outcome


def _stage_tables(
    tracks: Sequence[Scaled],
    planes: Sequence[np.ndarray],
    candidates: Sequence[Candidates],
    lofs: Sequence[np.ndarray],
    settings: DamSettings,
) -> dict[str, pd.DataFrame]:
    rows = np.concatenate([track.series.rows for track in tracks], dtype=np.int64)
    chosen, lof = np.concatenate([found.chosen for found in candidates]), np.concatenate(lofs)
    signed = list(zip(planes, [np.sign(track.scale) for track in tracks], strict=True))
    reachability = {
        "row": rows,
        "position": np.concatenate([found.position for found in candidates], dtype=np.int64),
        "own": np.concatenate([sign * plane[:, 0] for plane, sign in signed], dtype=np.float64),
        "corrected": np.concatenate([sign * plane[:, 1] for plane, sign in signed], dtype=np.float64),
        "reachability": np.concatenate([found.reachability for found in candidates], dtype=np.float64),
        "candidate": chosen,
    }
    return {
        "reachability": pd.DataFrame(reachability, copy=False),
        "lof": pd.DataFrame({"row": rows[chosen], "lof": lof, "confirmed": lof >= settings.candidates.least_lof}),
    }


def verdicts_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    last = {row: verdict for verdict in verdicts for row in verdict.rows.tolist()}
    return table_of("verdicts", [(row, verdict.reason, verdict.witnesses) for row, verdict in last.items()])
