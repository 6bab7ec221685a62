"""A k-d tree for OPTICS and LOF.

OPTICS has to walk the tree itself, which no library's tree allows. Nodes are numbered from 1, and the children of
node i are 2i and 2i + 1. Every split is at the median, so masses of duplicates leave the tree balanced.
"""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.kernel import kernel

LEAF_SIZE = 16
# A depth-first walk holds at most one waiting node for each level.
MOST_LEVELS = 64


class Tree(NamedTuple):
    points: np.ndarray  # the features, leaf by leaf
    rows: np.ndarray  # the input row of each of `points`
    spans: np.ndarray  # each node's first position in `points`, and the one after its last
    boxes: np.ndarray  # each node's lowest coordinates, then its highest
    axes: tuple[int, ...]  # a tuple's length is known when compiling, so the loops over it unroll


def build_tree(features: np.ndarray) -> Tree:
    """Index a table that has a row for each point."""
    points = as_points(features)
    count, dimensions = points.shape
    nodes = 2 << (max(count - 1, 0) // LEAF_SIZE).bit_length()
    spans, boxes = np.zeros((nodes, 2), np.int64), np.empty((nodes, 2 * dimensions))
    spans[1, 1] = count
    tree = Tree(points, np.arange(count), spans, boxes, tuple(range(dimensions)))
    _split_nodes(tree)
    return tree


def as_points(features: np.ndarray) -> np.ndarray:
    """Copy features to the one array type for which the kernels are compiled."""
    points = np.array(features, np.float64, order="C")
    if points.ndim != 2 or not points.shape[1] or not np.isfinite(points).all():
        raise ValueError("Features must be a table of finite numbers with a row for each point.")
    return points


def nearest(tree: Tree, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the squared distances to each query's k nearest points, nearest first, and their positions in the tree."""
    squares, positions = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), np.int64)
    _find_nearest(tree, queries, squares, positions, np.empty(MOST_LEVELS, np.int64), np.empty(MOST_LEVELS))
    return squares, positions


@kernel
def square_to_point(tree: Tree, position: int, queries: np.ndarray, query: int) -> float:
    square = 0.0
    for axis in range(len(tree.axes)):
        gap = tree.points[position, axis] - queries[query, axis]
        square += gap * gap
    return square


@kernel
def square_to_box(tree: Tree, node: int, queries: np.ndarray, query: int) -> float:
    square = 0.0
    for axis in range(len(tree.axes)):
        value = queries[query, axis]
        gap = value - min(max(value, tree.boxes[node, axis]), tree.boxes[node, len(tree.axes) + axis])
        square += gap * gap
    return square


@kernel
def _split_nodes(tree: Tree) -> None:
    points, rows, spans, boxes, axes = tree
    for node in range(1, len(spans)):
        start, end = spans[node, 0], spans[node, 1]
        widest, width = 0, 0.0
        for axis in range(len(axes)):
            lowest, highest = np.inf, -np.inf
            for position in range(start, end):
                lowest, highest = min(lowest, points[position, axis]), max(highest, points[position, axis])
            boxes[node, axis], boxes[node, len(axes) + axis] = lowest, highest
            if highest - lowest > width:
                widest, width = axis, highest - lowest
        if 2 * node >= len(spans):
            continue
        middle = (start + end) // 2
        spans[2 * node, 0], spans[2 * node, 1] = start, middle
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, end
        # Hoare's selection. The pivot's place is scrambled, since readings in time order are seldom in random order.
        first, last = start, end - 1
        while first < last:
            pivot = points[first + (first * 40503 + last * 48271 + 12345) % 2147483647 % (last - first + 1), widest]
            left, right = first, last
            while left <= right:
                while points[left, widest] < pivot:
                    left += 1
                while points[right, widest] > pivot:
                    right -= 1
                if left <= right:
                    rows[left], rows[right] = rows[right], rows[left]
                    for axis in range(len(axes)):
                        points[left, axis], points[right, axis] = points[right, axis], points[left, axis]
                    left, right = left + 1, right - 1
            if right < middle:
                first = left
            if middle < left:
                last = right


@kernel
def _find_nearest(
    tree: Tree, queries: np.ndarray, squares: np.ndarray, positions: np.ndarray, waiting: np.ndarray, bounds: np.ndarray
) -> None:
    last = squares.shape[1] - 1
    for query in range(len(queries)):
        waiting[0], bounds[0], depth, farthest = 1, 0.0, 1, np.inf
        while depth:
            depth -= 1
            node = waiting[depth]
            if bounds[depth] >= farthest:
                continue
            if 2 * node < len(tree.spans):
                left = square_to_box(tree, 2 * node, queries, query)
                right = square_to_box(tree, 2 * node + 1, queries, query)
                nearer = 2 * node + (right < left)
                waiting[depth], bounds[depth] = nearer ^ 1, max(left, right)
                waiting[depth + 1], bounds[depth + 1] = nearer, min(left, right)
                depth += 2
                continue
            for position in range(tree.spans[node, 0], tree.spans[node, 1]):
                square = square_to_point(tree, position, queries, query)
                if square < farthest:
                    rank = last
                    while rank and squares[query, rank - 1] > square:
                        squares[query, rank] = squares[query, rank - 1]
                        positions[query, rank] = positions[query, rank - 1]
                        rank -= 1
                    squares[query, rank], positions[query, rank] = square, position
                    farthest = squares[query, last]
