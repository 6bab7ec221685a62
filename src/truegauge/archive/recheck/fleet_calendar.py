"""What the archive holds of each aid on each day, from which its blocks are cut and their changes are seen."""

import numpy as np
import pandas as pd

from truegauge.archive import inputs
from truegauge.archive.inputs import DAY_OF_TIME
from truegauge.archive.recheck.calendar import calendar_of
from truegauge.archive.series import BUOY
from truegauge.archive.store import Archive
from truegauge.detectors.buoy.identity import aid_names, handovers
from truegauge.detectors.times import DAY


class DailySums:
    """For each name of a calendar: its days, its readings on each, and their digests combined from the first day."""

    def __init__(self, calendar: pd.DataFrame) -> None:
        day, readings, digests = (calendar[column].to_numpy() for column in ("day", "readings", "digest"))
        self.of: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        for name, rows in calendar.groupby("name", observed=True).indices.items():
            rows = rows[np.argsort(day[rows], stable=True)]
            combined = np.bitwise_xor.accumulate(np.insert(digests[rows], 0, 0))
            self.of[str(name)] = day[rows].astype(np.int64), readings[rows], combined

    def digest(self, name: str, since: int, until: int) -> int:
        if name not in self.of:
            return 0
        days, _, combined = self.of[name]
        return int(combined[days.searchsorted(since)] ^ combined[days.searchsorted(until)])


def calendar_of_aids(archive: Archive, register: pd.DataFrame | None) -> pd.DataFrame:
    """The calendar of the fixes, in which `name` is the aid, and `buoy` is the name that the files give."""
    calendar = calendar_of(archive, BUOY.readings).rename(columns={"name": "buoy"})
    calendar["time"] = (calendar["day"].to_numpy(np.int64) * DAY).view("datetime64[us]")
    if shared := [(mmsi, time // DAY) for mmsi, time in handovers(register)]:
        # A day on which a transponder went to another aid is taken fix by fix.
        with archive.holding("shared", pd.DataFrame(shared, columns=["mmsi", "day"])):
            each = archive.frame(f"""
                SELECT buoy, mmsi, {DAY_OF_TIME} AS day, 1 AS readings, hash(reading_id) AS digest, time
                FROM {inputs.current(BUOY.readings)} WHERE (mmsi, day) IN (SELECT (mmsi, day) FROM shared)""")
        calendar = pd.concat([calendar[~pd.MultiIndex.from_frame(calendar[["mmsi", "day"]]).isin(shared)], each])
    return calendar.assign(name=aid_names(calendar, register))
