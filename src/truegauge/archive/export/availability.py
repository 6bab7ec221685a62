"""A fleet's position availability, from the archive."""

import pandas as pd

from truegauge.archive.inputs import among
from truegauge.archive.publication import Scope, latest
from truegauge.archive.series import BUOY
from truegauge.archive.store import Archive


def availability_tables(archive: Archive, scope: Scope) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each aid's share of the period on station, planned work aside; and its outages."""
    from truegauge.detectors.buoy.availability import position_availability

    events, cadences, planned = (
        archive.frame(f"FROM ({table}) WHERE {among('buoy', scope.names)} ORDER BY buoy")
        for table in ("FROM buoy_events", latest(BUOY, "cadences"), latest(BUOY, "planned"))
    )
    start, end = (pd.Timestamp(moment).tz_convert(None) if moment else None for moment in (scope.start, scope.end))
    shares, outages = position_availability(events, cadences, planned, start, end)
    hours = {column: 2 for column in shares if column.endswith("hours")}
    return shares.round(hours | {"availability": 5}), outages.round({"hours": 2})
