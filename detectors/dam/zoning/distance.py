"""How unlike two points' series are: the paper's equations 1 to 4.

The comprehensive distance is a weighted sum of three Euclidean distances: between the values, between their
increments, and between their growth rates. A distance that tells the pairs apart more sharply gets more weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from truegauge.detectors.dam.zoning.blas import one_blas_thread

DISTANCES = ("absolute", "increment", "growth_rate")
# Past this many points, each is compared with a sample of the others, so that the work stays linear.
MOST_LANDMARKS = 1000
NEAREST_LISTED = 50
# Squares are found from dot products, whose rounding would leave identical points this far apart, relatively.
ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class Distances:
    """Distances from each point (rows) to each landmark (columns).

    Up to `MOST_LANDMARKS` points, all are landmarks and the matrices are square.
    """

    landmarks: np.ndarray
    parts: np.ndarray  # a matrix for each of DISTANCES
    weights: np.ndarray
    comprehensive: np.ndarray

    def tables(self, names: Sequence[str] | np.ndarray | pd.Index) -> dict[str, pd.DataFrame]:
        """The `distances` table, with each point's nearest others, and the `weights` table."""
        nearest = np.argsort(self.comprehensive, axis=1, kind="stable")[:, : NEAREST_LISTED + 1]
        listed = self.landmarks[nearest] != np.arange(len(nearest))[:, None]
        listed &= listed.cumsum(axis=1) <= NEAREST_LISTED
        point, other = np.nonzero(listed)[0], nearest[listed]
        labels = pd.CategoricalDtype(pd.Index(names, dtype="str"))
        distances = {
            "point": pd.Categorical.from_codes(point, dtype=labels),
            "other": pd.Categorical.from_codes(self.landmarks[other], dtype=labels),
            **dict(zip(DISTANCES, self.parts[:, point, other], strict=True)),
            "comprehensive": self.comprehensive[point, other],
        }
        weights = {"distance": DISTANCES, "weight": self.weights}
        return {"distances": pd.DataFrame(distances), "weights": pd.DataFrame(weights)}


@one_blas_thread()
def comprehensive_distance(series: np.ndarray, *, divisor: np.ndarray | float, balance: bool = False) -> Distances:
    """Compare the rows of a finite matrix of points by rounds.

    Args:
        series: A row for each point, with no gaps.
        divisor: What each increment is divided by to give a growth rate; never zero. In the paper, the value before.
        balance: Divide each of the three distances by its mean, so that the weights alone decide what counts.
    """
    increments = np.diff(series, axis=1)
    landmarks = _choose_landmarks(series)
    parts = np.empty((len(DISTANCES), len(series), len(landmarks)))
    parts[0] = _euclidean(series, landmarks)
    parts[1] = _euclidean(increments, landmarks)
    parts[2] = _euclidean(increments / divisor, landmarks)
    if balance:
        for part in parts:
            if part.any():
                part /= part.mean()
    weights = entropy_weights(parts.reshape(len(DISTANCES), -1), pairs=(len(series) - 1) * len(landmarks))
    return Distances(landmarks, parts, weights, np.tensordot(weights, parts, 1))


def entropy_weights(parts: np.ndarray, *, pairs: int) -> np.ndarray:
    """Weigh each row by how far its entropy falls short of the most that this many pairs can have.

    A row may also hold the zeros from each point to itself, which add nothing.
    """
    shortfalls, used = np.zeros(len(parts)), parts.any(axis=1)
    for index in np.flatnonzero(used):
        shares = parts[index] / parts[index].max()
        shares = shares[shares > ROUNDING_ERROR] / shares.sum()
        shortfalls[index] = np.log(pairs) + shares @ np.log(shares)
    shortfalls[shortfalls < ROUNDING_ERROR] = 0
    if not shortfalls.any():
        # Nothing tells the pairs apart, as with two points.
        return np.full(len(parts), 1 / len(parts))
    return shortfalls / shortfalls.sum()


@one_blas_thread()
def align_signs(series: np.ndarray) -> np.ndarray:
    """Turn over the centred series that mirror their likest neighbour, so that no distance depends on sign conventions.

    Signs spread along the strongest correlations first (Prim's algorithm), so each group of like points agrees
    within itself, however weakly it is tied to the rest.
    """
    if len(series) < 2:
        return series
    landmarks = _choose_landmarks(series)
    likeness = _cosines(series, landmarks) + _cosines(np.diff(series, axis=1), landmarks)
    among = likeness[landmarks]
    signs, ties = np.zeros(len(landmarks)), np.zeros(len(landmarks))
    for _ in landmarks:
        joined = np.where(signs == 0, np.abs(ties), -1).argmax()
        signs[joined] = -1 if ties[joined] < 0 else 1
        ties = np.where(np.abs(among[joined]) > np.abs(ties), signs[joined] * among[joined], ties)
    likest = np.abs(likeness).argmax(axis=1)
    mirrored = signs[likest] * likeness[np.arange(len(series)), likest] < 0
    return np.where(mirrored[:, None], -series, series)


def _choose_landmarks(series: np.ndarray) -> np.ndarray:
    if len(series) <= MOST_LANDMARKS:
        return np.arange(len(series))
    # Spread evenly over a ranking that neither the order of the points nor their signs can change.
    ranking = np.argsort(np.abs(series) @ np.linspace(1, 2, series.shape[1]), kind="stable")
    return np.sort(ranking[np.linspace(0, len(series) - 1, MOST_LANDMARKS).astype(int)])


def _dot_products(features: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's dot product with each landmark, and with itself."""
    others = features if len(landmarks) == len(features) else features[landmarks]
    return features @ others.T, np.einsum("ij,ij->i", features, features)


def _largest(features: np.ndarray) -> float:
    """A scale by which to divide, so that no square overflows."""
    return max(features.max(initial=0), -features.min(initial=0)) or 1.0


def _euclidean(features: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    scale = _largest(features)
    features = features / scale
    features -= features.sum(axis=0) / max(len(features), 1)
    products, lengths = _dot_products(features, landmarks)
    sizes = lengths[:, None] + lengths[landmarks]
    squares = sizes - 2 * products
    squares[squares <= ROUNDING_ERROR * sizes] = 0
    return np.sqrt(squares) * scale


def _cosines(features: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    products, lengths = _dot_products(features / _largest(features), landmarks)
    lengths = np.sqrt(np.where(lengths > 0, lengths, 1))
    return products / lengths[:, None] / lengths[landmarks]
