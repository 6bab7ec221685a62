"""Common rounds: one grid of times on which points that are read at different times can be compared."""

from collections.abc import Sequence

import numpy as np

MOST_ROUNDS = 2048


def common_rounds(times: Sequence[np.ndarray], most: int = MOST_ROUNDS) -> np.ndarray:
    """At most `most` times, as dense as the readings are. Points that are read together keep their own times."""
    sample = np.unique(np.concatenate([evenly(time, most) for time in times]))
    return evenly(sample, min(most, 2 * max(len(time) for time in times)))


def on_rounds(rounds: np.ndarray, time: np.ndarray, value: np.ndarray) -> np.ndarray:
    """A series at each round: on the line between its readings, and level before the first and after the last."""
    return np.interp(rounds - time[0], time - time[0], value)


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """Every n-th item, where n is the least power of two that leaves at most `most`.

    A longer record thus keeps the items chosen from a shorter one, or half of them.
    """
    return items[:: 1 << max(0, (len(items) - 1) // most).bit_length()]
