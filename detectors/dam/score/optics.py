"""OPTICS (Ankerst, Breunig, Kriegel and Sander, 1999) with no limit on the radius, in near-linear time.

OPTICS always takes next the point that is easiest to reach from those already taken, so it is Prim's algorithm.
scikit-learn has each taken point offer its distance to all the others at once. Here it makes offers only nearby,
then waits in the queue at the least distance that it has not yet offered, and goes on if the ordering gets that far.
Short series skip the queue: the processor's vector instructions make all their offers in less time than it takes.
"""

import numpy as np

from truegauge.detectors.dam.score.kdtree import MOST_LEVELS, Tree, build_tree, nearest, square_to_box, square_to_point
from truegauge.detectors.kernel import kernel

# scikit-learn rounds reachability to 15 decimals, which decides its ties.
ROUNDING = 1e15
ROUNDS_TO_ZERO = (0.4 / ROUNDING) ** 2
TAKEN = -1.0
# Measured: the tree and the queue take less time than offering to all from about this many points.
SHORT_SERIES = 4000
# A walk that meets no point stops at this many times the distance already offered.
STRIDE = 4.0


def optics(features: np.ndarray, min_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Give scikit-learn's `ordering_` and `reachability_`: the rows in the order taken, and each row's reachability.

    Row 0 is taken first, so its reachability is infinite. `min_samples` counts the point itself, and is cut to the
    number of points.

    >>> optics(np.array([[0.0], [9.0], [1.0], [3.0]]), 2)
    (array([0, 2, 3, 1]), array([inf,  6.,  1.,  2.]))
    """
    if min_samples < 1:
        raise ValueError("min_samples must be at least 1.")
    tree = build_tree(features)
    count = len(tree.rows)
    ordering, reachability = np.empty(count, np.int64), np.empty(count)
    if not count:
        return ordering, reachability
    cores = np.maximum(nearest(tree, tree.points, min(min_samples, count))[0][:, -1], ROUNDS_TO_ZERO)
    positions = np.empty(count, np.int64)
    positions[tree.rows] = np.arange(count)
    if count <= SHORT_SERIES:
        columns, best = tree.points.T.copy(), np.full(count, np.inf)
        _offer_to_all(tree, columns, tree.rows.copy(), cores, positions, best, ordering, reachability)
        return ordering, reachability
    first_leaf = len(tree.spans) // 2
    leaves = np.repeat(np.arange(first_leaf, 2 * first_leaf), np.diff(tree.spans[first_leaf:]).ravel())
    offers = np.full(count, np.inf), np.full(len(tree.spans), np.inf), cores.copy()
    queue = np.full(2 * count, np.inf), np.full(2 * count, count)
    walk = np.empty(MOST_LEVELS, np.int64), np.empty(MOST_LEVELS)
    _offer_nearby(tree, cores, positions, leaves, *offers, *queue, *walk, ordering, reachability)
    return ordering, reachability


@kernel
def _rounded(square: float) -> float:
    return np.rint(np.sqrt(square) * ROUNDING) / ROUNDING


@kernel
def _offer_to_all(
    tree: Tree,
    columns: np.ndarray,  # with `rows` and `best`, holds the points not yet taken at its front
    rows: np.ndarray,
    cores: np.ndarray,
    positions: np.ndarray,
    best: np.ndarray,
    ordering: np.ndarray,
    reachability: np.ndarray,
) -> None:
    chosen, key = positions[0], np.inf
    for taken in range(len(rows)):
        row, left = rows[chosen], len(rows) - taken - 1
        ordering[taken], reachability[row] = row, key
        rows[chosen], best[chosen] = rows[left], best[left]
        for axis in range(len(tree.axes)):
            columns[axis, chosen] = columns[axis, left]
        source = positions[row]
        # Positive floats sort as their bits do, and only a minimum of integers compiles to vector instructions.
        core, least = cores[source], np.float64(np.inf).view(np.int64)
        for other in range(left):
            square = 0.0
            for axis in range(len(tree.axes)):
                gap = columns[axis, other] - tree.points[source, axis]
                square += gap * gap
            offer = min(max(square, core), best[other])
            best[other] = offer
            least = min(least, np.float64(offer).view(np.int64))
        key = _rounded(np.int64(least).view(np.float64))
        may_tie, lowest_row = (key + (1 + key) / ROUNDING) ** 2, len(rows)
        for other in range(left):
            if best[other] <= may_tie and rows[other] < lowest_row and _rounded(best[other]) == key:
                chosen, lowest_row = other, rows[other]


@kernel
def _offer_nearby(
    tree: Tree,
    cores: np.ndarray,  # each point's core distance; distances are squared, except in `keys` and `reachability`
    positions: np.ndarray,  # each input row's position in the tree
    leaves: np.ndarray,  # each point's leaf
    best: np.ndarray,  # the best offer that each point has had, or TAKEN
    worst: np.ndarray,  # the largest of `best` within each node: no offer above it is of use there
    horizons: np.ndarray,  # the least distance that each point has yet to offer
    keys: np.ndarray,
    ranks: np.ndarray,
    waiting: np.ndarray,
    bounds: np.ndarray,
    ordering: np.ndarray,
    reachability: np.ndarray,
) -> None:
    count = len(cores)
    # Ties go to the lowest rank: first taken points with offers to make (negative), then the others by input row.
    for position in range(count):
        _enqueue(keys, ranks, position, np.inf, tree.rows[position])
    taken = 0
    while taken < count:
        rank = ranks[1]
        source = rank + count if rank < 0 else positions[rank]
        if rank >= 0:
            ordering[taken], reachability[rank], best[source] = rank, keys[1], TAKEN
            _refresh_worst(tree.spans, best, worst, leaves[source])
            taken += 1

        # Walk out as far as the nearest point at or past the horizon, and note the nearest node left unopened.
        core, radius, horizon = cores[source], STRIDE**2 * horizons[source], np.inf
        waiting[0], bounds[0], depth = 1, core, 1
        while depth:
            depth -= 1
            node, bound = waiting[depth], bounds[depth]
            if bound >= worst[node]:
                continue
            if bound > radius:
                horizon = min(horizon, bound)
            elif 2 * node < len(worst):
                left = square_to_box(tree, 2 * node, tree.points, source)
                right = square_to_box(tree, 2 * node + 1, tree.points, source)
                nearer = 2 * node + (right < left)
                waiting[depth], bounds[depth] = nearer ^ 1, max(max(left, right), core)
                waiting[depth + 1], bounds[depth + 1] = nearer, max(min(left, right), core)
                depth += 2
            else:
                for position in range(tree.spans[node, 0], tree.spans[node, 1]):
                    offer = max(square_to_point(tree, position, tree.points, source), core)
                    if best[position] != TAKEN and offer >= horizons[source]:
                        radius = min(radius, offer)
                    if offer < best[position]:
                        best[position] = offer
                        _enqueue(keys, ranks, position, offer, tree.rows[position])
                _refresh_worst(tree.spans, best, worst, node)
        horizons[source] = horizon
        _enqueue(keys, ranks, source, horizon, source - count if horizon < np.inf else count)


@kernel
def _enqueue(keys: np.ndarray, ranks: np.ndarray, position: int, square: float, rank: int) -> None:
    """Set a point's place in the queue: a tournament, with the points in its second half and the winner at 1."""
    key = _rounded(square)
    match = len(keys) // 2 + position
    while match and (keys[match] != key or ranks[match] != rank):
        keys[match], ranks[match] = key, rank
        rival_key, rival_rank = keys[match ^ 1], ranks[match ^ 1]
        beaten = (rival_key < key) | ((rival_key == key) & (rival_rank < rank))
        key, rank = min(key, rival_key), rival_rank if beaten else rank
        match >>= 1


@kernel
def _refresh_worst(spans: np.ndarray, best: np.ndarray, worst: np.ndarray, node: int) -> None:
    largest = TAKEN
    for position in range(spans[node, 0], spans[node, 1]):
        largest = max(largest, best[position])
    while node and worst[node] != largest:
        worst[node] = largest
        largest = max(largest, worst[node ^ 1])
        node >>= 1
