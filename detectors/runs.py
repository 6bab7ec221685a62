"""Unbroken runs in a mask."""

import numpy as np


def runs_of(chosen: np.ndarray) -> np.ndarray:
    """A row (start, stop) for each unbroken run of true values."""
    padded = np.zeros(len(chosen) + 2, bool)
    padded[1:-1] = chosen
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)
