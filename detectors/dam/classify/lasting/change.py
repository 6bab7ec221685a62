"""A lasting change at one point, as the checks hand it on."""

from dataclasses import dataclass

import numpy as np


@dataclass(eq=False)
class Change:
    """It covers a point's readings from `first` on, and `departure` says how far each is from what was expected."""

    point: int
    kind: str
    first: int
    departure: np.ndarray
    offset: float = 0.0
    """What remains of it in all later readings."""
    size: float = np.nan
    """Where it does not follow from the departure: the new scatter, or the new response over the old."""
    usual: float = np.nan
    """The old scatter."""
    shared: bool = False
    """Whether the witnesses moved too."""
    quiet: bool = False
    """Whether the point moves less than it did, whatever its model says."""

    @property
    def stop(self) -> int:
        return self.first + len(self.departure)

    @property
    def height(self) -> float:
        """The greatest departure, with its sign."""
        return float(self.departure[np.abs(self.departure).argmax()])

    def effect(self, readings: int) -> np.ndarray:
        """What it adds to each of the point's readings."""
        return np.r_[np.zeros(self.first), self.departure, np.full(readings - self.stop, self.offset)]
