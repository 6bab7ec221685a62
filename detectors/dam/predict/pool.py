"""A point's pool, brought to the times at which that point was read."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.screen.scaled import Pool, Scaled
from truegauge.detectors.kernel import kernel


class PoolReadings(NamedTuple):
    """A row for each member of the pool, the nearest of the point's zone first."""

    changes: np.ndarray  # from each round to the next; NaN where it was not read in both
    smooth: np.ndarray  # its smooth level in each round; NaN outside its record
    same_line: np.ndarray
    in_zone: int  # so many of the first rows share the point's zone


def company_of(track: Scaled, pool: Pool) -> PoolReadings:
    time, line = track.series.time.copy(), track.series.point.line
    changes, smooth = np.empty((len(pool.tracks), len(time) - 1)), np.empty((len(pool.tracks), len(time)), np.float32)
    for row, other in enumerate(pool.tracks):
        _match(time, other.series.time.copy(), other.level, other.smooth, changes[row], smooth[row])
    same_line = np.array([other.series.point.line == line for other in pool.tracks], bool)
    return PoolReadings(changes, smooth, same_line, pool.in_zone)


@kernel
def _match(
    time: np.ndarray,
    theirs: np.ndarray,
    level: np.ndarray,
    smooth: np.ndarray,
    changes: np.ndarray,
    smooth_then: np.ndarray,
) -> None:
    """Two readings are of one round if they are nearer in time than half the way to this point's next or last."""
    later, last, previous = 0, len(theirs) - 1, np.nan
    for reading, now in enumerate(time):
        while later < last and theirs[later] < now:
            later += 1
        if theirs[later] == now:
            matched, smooth_then[reading] = level[later], smooth[later]
        else:
            earlier = max(later - 1, 0)
            nearest = later if theirs[later] - now < now - theirs[earlier] else earlier
            before = now - time[reading - 1] if reading else time[1] - now
            after = time[reading + 1] - now if reading < len(changes) else before
            matched = level[nearest] if 2 * abs(theirs[nearest] - now) <= min(before, after) else np.nan
            # The smooth level holds for one interval beyond each end of the record.
            share = min((now - theirs[earlier]) / (theirs[later] - theirs[earlier]), 1) if later else 0
            within = 2 * theirs[0] - theirs[1] <= now <= 2 * theirs[last] - theirs[last - 1]
            smooth_then[reading] = (1 - share) * smooth[earlier] + share * smooth[later] if within else np.nan
        if reading:
            changes[reading - 1] = matched - previous
        previous = matched
