"""The default method: zones, predictions, OPTICS candidates, LOF confirmation, and the consensus of all these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam.classify.consensus import judge
from truegauge.detectors.dam.classify.evidence import Evidence
from truegauge.detectors.dam.classify.shared_faults import find_shared_faults
from truegauge.detectors.dam.predict.causes import rain_of
from truegauge.detectors.dam.predict.predictions import predict
from truegauge.detectors.dam.score.candidates import confirm, find_candidates, shapes_of
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.screen.site import ScreenedSite
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import table_of
from truegauge.detectors.dam.zoning import pools
from truegauge.detectors.dam.zoning.twins import Twin, as_its_twin, find_twins
from truegauge.detectors.stages import Batched, Runner, in_batches
from truegauge.detectors.verdicts import Outcome

BATCHES_HELD = 4  # the evidence is some 300 bytes a reading, so it is gathered and judged for so many at a time


class Zones(NamedTuple):
    pools: list[list[Scaled]]
    twins: list[Twin]
    tables: dict[str, pd.DataFrame]


def check(series: Sequence[Series], site: ScreenedSite, settings: DamSettings, run: Runner) -> Outcome:
    """Judge the screened `site`. `series` are its points as they were read."""
    zones, names = zone(site, settings, run), [one.point.name for one in site.points]
    outcomes, witnesses, columns = site.outcomes, [], []
    for part in in_batches([len(one) // BATCHES_HELD for one in site.points]):
        evidence = gather_evidence(site.points[part], zones.pools[part], site.rains, settings, run)
        judged = Batched(run, list(map(len, site.points[part])))("consensus", judge, evidence, settings=settings)
        for name, one, (outcome, confirmed) in zip(names[part], evidence, judged, strict=True):
            outcomes[name] = Outcome().add(outcomes[name], outcome)
            witnesses += one.witness_rows()
            columns.append(one.stage_columns(confirmed))

    as_read = {one.point.name: one for one in series}
    for twin in zones.twins:
        first, second = names[twin.first], names[twin.second]
        outcomes[second] = as_its_twin(twin, as_read[first], as_read[second], outcomes[first], outcomes[second])
        witnesses.append((second, first, twin.gain, np.sign(twin.gain), True))
    outcome = Outcome().add(*outcomes.values())
    seconds = {names[twin.second] for twin in zones.twins}
    outcome.add(find_shared_faults(series, outcome, seconds))

    outcome.tables = zones.tables | {"witnesses": table_of("witnesses", witnesses)}
    for table, first_columns in columns[0].items():
        joined = {name: np.concatenate([one[table][name] for one in columns]) for name in first_columns}
        outcome.tables[table] = pd.DataFrame(joined, copy=False)
    last = {row: verdict for verdict in outcome.in_rising_precedence("dam") for row in verdict.rows.tolist()}
    judged_rows = np.array(list(last), np.int64)
    judged_rows = judged_rows[np.isin(judged_rows, outcome.tables["reachability"]["row"])].tolist()
    outcome.tables["verdicts"] = table_of(
        "verdicts", [(row, last[row].reason, last[row].witnesses) for row in judged_rows]
    )
    return outcome


def zone(site: ScreenedSite, settings: DamSettings, run: Runner) -> Zones:
    """Find the zones and the twins, and from them each point's pool of possible witnesses."""
    (distances,) = run("distance", pools.measure_distances, [(pools.shapes_of(site.points),)])
    (zoning,) = run("zoning", pools.find_zones, [(distances, settings.witnesses)])
    twins, gauge = find_twins(site.points, distances), np.arange(len(site.points))
    for twin in twins:
        gauge[twin.second] = twin.first
    points = [one.point for one in site.points]
    names = [point.name for point in points]
    tables = distances.tables(names) | zoning.tables(names) | {"zones": pools.zones_table(points, zoning)}
    return Zones(
        pools.pools_of(site.points, site.loads, distances, zoning, gauge, settings.witnesses.pool), twins, tables
    )


def gather_evidence(
    points: Sequence[Scaled],
    members: Sequence[list[Scaled]],
    rain: Sequence[Series],
    settings: DamSettings,
    run: Runner,
) -> list[Evidence]:
    stage = Batched(run, list(map(len, points)))
    rains = [rain_of(series, settings.movement.storm_rain) for series in rain]
    predictions = stage("predict", predict, points, members, [rains] * len(points), settings=settings)
    shapes = list(map(shapes_of, predictions))
    candidates = stage("candidates", find_candidates, shapes, settings=settings.candidates)
    lofs = stage("confirmation", confirm, shapes, candidates, settings=settings.candidates)
    return list(map(Evidence, predictions, shapes, candidates, lofs))
