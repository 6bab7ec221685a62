"""Zones for the default method, and from them each point's pool of possible witnesses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from truegauge.detectors.dam.points import Point
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.dam.tables import table_of
from truegauge.detectors.dam.zoning.distance import Distances, align_signs, comprehensive_distance
from truegauge.detectors.dam.zoning.fcm import Zoning, fuzzy_zones
from truegauge.detectors.dam.zoning.rounds import common_rounds, on_rounds

SHARED_MEMBERSHIP = 0.5  # two points with this much membership in common are of one zone
FUZZINESS = 2.0  # the usual exponent of fuzzy c-means
MOST_LOADS = 4  # where many points are loads, such as thermometers, each pool takes the nearest


def shapes_of(points: Sequence[Scaled]) -> np.ndarray:
    """Points by rounds, with no gross spikes, and with the size of each point's swing taken out."""
    rounds = common_rounds([one.time for one in points])
    shapes = np.array([on_rounds(rounds, one.time, one.smooth) for one in points])
    shapes -= shapes.mean(axis=1, keepdims=True)
    return shapes / (shapes.std(axis=1, keepdims=True) + 1e-9)


def measure_distances(shapes: np.ndarray) -> Distances:
    """A growth rate is an increment over the point's usual one: unlike the paper's, it needs no datum."""
    increments = np.abs(np.diff(shapes, axis=1))
    usual = np.array([quantile(row[row > 1e-9], 0.5) or 1.0 for row in increments])
    # Adding the increment itself keeps each rate below 1, so that one step does not outweigh all other rounds.
    return comprehensive_distance(align_signs(shapes), divisor=usual[:, None] + increments, balance=True)


def find_zones(distances: Distances, settings: WitnessSettings) -> Zoning:
    return fuzzy_zones(distances, fewest=settings.fewest_zones, most=settings.most_zones, fuzziness=FUZZINESS)


def pools_of(
    points: Sequence[Scaled],
    loads: Sequence[Scaled],
    distances: Distances,
    zoning: Zoning,
    gauge: np.ndarray,
    size: int,
) -> list[list[Scaled]]:
    """For each point, the nearest of those that share its zones, then the nearest others, then the loads.

    `gauge` has the number of each point's first twin, or its own. No gauge is in its own pool, or twice in another's.
    """
    landmarks, is_load = distances.landmarks, np.array([bool(one.point.load) for one in points])
    pools = []
    for number, distance in enumerate(distances.comprehensive):
        shared = np.minimum(zoning.memberships[number], zoning.memberships[landmarks]).sum(axis=1)
        order = landmarks[np.lexsort((distance.round(9), shared < SHARED_MEMBERSHIP))]
        order = order[(gauge[order] == order) & (order != gauge[number])]
        others = [points[other] for other in (*order[:size], *order[size:][is_load[order[size:]]][:MOST_LOADS])]
        pools.append([*others, *(load for load in loads if load.point.load != points[number].point.load)])
    return pools


def zones_table(points: Sequence[Point], zoning: Zoning) -> pd.DataFrame:
    zones = zip(points, zoning.zone + 1, zoning.memberships.max(axis=1), strict=True)
    return table_of("zones", [(point.name, point.line, zone, share, point.unit) for point, zone, share in zones])
