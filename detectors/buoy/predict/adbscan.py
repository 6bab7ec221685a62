"""ADBSCAN: DBSCAN in which each fix has its own ε (Xu, Jin, Xue and Zhou, 2021, doi:10.1155/2021/5522107).

A fix is a core point if MinPts fixes, itself included, lie within its ε, and noise if no core point does.
Neighbours are counted on a grid and never stored, so a dense track takes linear memory. Clusters are not numbered.
"""

import numpy as np

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.weather import severity
from truegauge.detectors.kernel import kernel

# A cell's key is its row times this, plus its column.
ROW = 2**32


def adaptive_epsilon(span: np.ndarray, wind: np.ndarray, wave: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """ε = share × span × (1 + (wind / max wind + wave / max wave) / 2), in metres."""
    calm = np.maximum(settings.epsilon_share * span, settings.least_epsilon)
    return calm * (1 + (severity(wind) + severity(wave)) / 2)


def adbscan(places: np.ndarray, epsilon: np.ndarray | float, min_fixes: int) -> tuple[np.ndarray, np.ndarray]:
    """Which fixes are core points, and which are noise.

    >>> adbscan(np.array([0, 1, 2, 9]) + 0j, 1.0, 3)
    (array([False,  True, False, False]), array([False, False, False,  True]))
    """
    epsilon = np.broadcast_to(np.asarray(epsilon, float), places.shape)
    # No two fixes of a cell are farther apart than the least ε, so a full cell is all core points.
    side = epsilon.min() / 1.4143
    keys = np.floor(places.imag / side).astype(np.int64) * ROW + np.floor(places.real / side).astype(np.int64)
    order = np.argsort(keys)
    keys, places, epsilon = keys[order], places[order], epsilon[order]
    sizes = np.diff(np.flatnonzero(np.diff(keys, prepend=keys[0] - 1, append=keys[-1] + 1)))
    core = np.repeat(sizes >= min_fixes, sizes)
    unsure = np.flatnonzero(~core)
    core[unsure] = _has_neighbours(places[unsure], keys[unsure], epsilon[unsure], places, keys, side, min_fixes)
    rest = np.flatnonzero(~core)
    reached = _has_neighbours(places[rest], keys[rest], epsilon[rest], places[core], keys[core], side, 1)
    is_core, is_noise = np.zeros((2, len(order)), bool)
    is_core[order] = core
    is_noise[order[rest[~reached]]] = True
    return is_core, is_noise


@kernel
def _has_neighbours(
    places: np.ndarray,
    keys: np.ndarray,
    epsilon: np.ndarray,
    others: np.ndarray,
    other_keys: np.ndarray,
    side: float,
    wanted: int,
) -> np.ndarray:
    """Whether `wanted` of the others, which are sorted by key, lie within each place's ε."""
    enough = np.empty(len(places), np.bool_)
    for fix in range(len(places)):
        reach, found = int(epsilon[fix] / side) + 1, 0
        for turn in range(2 * reach + 1):
            # The nearest rows come first (0, 1, -1, 2, ...), since the count stops as soon as it is enough.
            middle = keys[fix] + ROW * ((turn + 1) // 2 if turn % 2 else -turn // 2)
            other, stop = 0, len(others)
            while other < stop:  # Bisection by hand: np.searchsorted is slow to compile.
                half = (other + stop) // 2
                other, stop = (half + 1, stop) if other_keys[half] < middle - reach else (other, half)
            while found < wanted and other < len(others) and other_keys[other] <= middle + reach:
                apart = others[other] - places[fix]
                found += apart.real * apart.real + apart.imag * apart.imag <= epsilon[fix] * epsilon[fix]
                other += 1
            if found >= wanted:
                break
        enough[fix] = found >= wanted
    return enough
