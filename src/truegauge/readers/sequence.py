"""What the order of the rows shows of their times: the hour that autumn repeats, midnight, and a mistyped date."""

import datetime

import numpy as np
import pandas as pd

from truegauge.readers.times import NOT_A_TIME, Stamps

HOUR, DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")
FAR = np.timedelta64(25, "D")  # a wrong month, at least
MOST_STRAYS = 100


def to_utc(stamps: Stamps, zone: datetime.tzinfo) -> np.ndarray:
    """NaT for a local time that the zone skipped."""
    return placed(stamps, zone, np.zeros(len(stamps.times), np.int8))[0]


def placed(stamps: Stamps, zone: datetime.tzinfo, series: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's instant, and the other one that it could be where the file starts inside the repeated hour.

    `series` tells apart the points or buoys that share the rows.
    """
    if stamps.absolute.all():
        return stamps.times, None
    if isinstance(zone, datetime.timezone):
        ahead = np.timedelta64(zone.utcoffset(None))
        return np.where(stamps.absolute, stamps.times, stamps.times - ahead) if ahead else stamps.times, None
    local = pd.DatetimeIndex(np.where(stamps.absolute, NOT_A_TIME, stamps.times))
    instants = local.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").tz_convert(None).to_numpy(copy=True)
    unsure, others = np.flatnonzero(np.isnat(instants) & local.notna()), None
    if len(unsure):
        readings = [local[unsure].tz_localize(zone, ambiguous=summer, nonexistent="NaT") for summer in (True, False)]
        earlier, later = np.sort([reading.tz_convert(None).to_numpy() for reading in readings], axis=0)
        second_pass, doubtful = _passes(local.to_numpy(), series, unsure)
        instants[unsure] = np.where(second_pass, later, earlier)
        if (doubtful := doubtful & ~np.isnat(later)).any():
            others = np.full(len(local), NOT_A_TIME)
            others[unsure[doubtful]] = np.where(second_pass, earlier, later)[doubtful]
    return np.where(stamps.absolute, stamps.times, instants), others


def _passes(times: np.ndarray, series: np.ndarray, unsure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the repeated hour: whether it is of the second pass, and whether nothing before it shows so."""
    forwards = _forwards(times)
    hour = pd.DataFrame({"name": series[unsure], "time": times[unsure]}, unsure)[forwards]
    night = [hour["name"], hour["time"].dt.year]
    went_back = (hour["time"].groupby(night).diff() < pd.Timedelta(0)).groupby(night).cummax()
    second = went_back | hour.duplicated()
    last = hour["time"].groupby(night).transform("max")
    firsts = pd.Series(times).groupby(series).transform("min").to_numpy()[hour.index]
    opens = (hour["time"].groupby(night).transform("min") == firsts) & ~second.groupby(night).transform("any")
    # Rows that run on past the hour, with no going back, were already in its second pass.
    for name, end in set(zip(hour["name"][opens], last[opens], strict=True)):
        wait = times[series == name] - end.to_datetime64()
        if ((wait > np.timedelta64(0)) & (wait <= HOUR)).any():
            second |= opens & (hour["name"] == name)
    return second[forwards].to_numpy(), opens[forwards].to_numpy()


def _forwards(times: np.ndarray) -> slice:
    """Some files have their newest row first."""
    steps = np.diff(times[~np.isnat(times)].view(np.int64))
    return slice(None, None, -1 if (steps < 0).sum() > (steps > 0).sum() else 1)


def midnights_on_old_date(times: np.ndarray) -> np.ndarray:
    """Rows at 00:00 that follow the last reading of their own date, one more step later: they mean 24:00."""
    back = np.flatnonzero(times[1:] < times[:-1]) + 1
    back = back[(times[back] == times[back - 1].astype("datetime64[D]")) & (back > 1)]
    if not len(back):
        return back
    starts = np.flatnonzero(np.r_[True, times[1:] != times[:-1]])  # several points may share each time
    rounds, ends = np.append(times[starts], NOT_A_TIME), np.append(starts[1:], len(times))
    at = np.searchsorted(starts, back)
    midnight = rounds[at] + DAY
    step = rounds[at - 1] - rounds[at - 2]
    step = np.where(step > DAY, step % DAY, step)  # it may itself start from such a midnight, a day too early
    follows = np.isnat(rounds[at + 1]) | (rounds[at + 1] > midnight) | (rounds[at + 1] < rounds[at])
    in_step = follows & (np.abs(midnight - rounds[at - 1] - step) <= step / 20)
    # Where most show the habit, it holds also after a gap in the evening.
    at = at[follows if in_step.mean() >= 0.5 else in_step]
    if len(at) and rounds[0] == rounds[0].astype("datetime64[D]") and DAY < rounds[1] - rounds[0] < 2 * DAY:
        at = np.r_[0, at]
    return np.concatenate([at[:0], *map(np.arange, starts[at], ends[at])])


def strays(times: np.ndarray, series: np.ndarray) -> list[int]:
    """Rows of a file in order of time that leap far away and straight back, and leave a gap where they stand.

    A time later than all the others is left for the checks, which send it to review.
    """
    steps = np.diff(times)
    leaps = np.flatnonzero((steps > FAR) | (steps < -FAR))
    rows = leaps[1:][np.diff(leaps) == 1]
    rows = rows[5 * np.abs(times[rows + 1] - times[rows - 1]) < np.abs(steps[rows])]
    if not 0 < len(rows) <= min(MOST_STRAYS, max(1, len(times) // 50)):
        return []
    found = []
    for row in rows:
        own = np.flatnonzero((series == series[row]) & ~np.isnat(times))
        rest = np.setdiff1d(own, rows, assume_unique=True)
        usual, place = np.diff(times[rest]).astype(float), np.searchsorted(rest, row)
        if len(rest) < 5 or not 0 < place < len(rest) or min((usual < 0).mean(), (usual > 0).mean()) > 0.02:
            continue
        gap = abs(usual[place - 1]) >= 1.5 * np.median(np.abs(usual))
        if times[row] <= times[rest].max() and (gap or times[row] < times[rest].min()):
            found.append(int(row))
    return found
