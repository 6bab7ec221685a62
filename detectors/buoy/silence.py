import pandas as pd

from truegauge.detectors.buoy.fleet import fleet_events
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import DETAILS
from truegauge.detectors.verdicts import events_table


def fallen_silent(cadences: pd.DataFrame, settings: BuoySettings) -> pd.DataFrame:
    return fleet_events(events_table("buoy", [], DETAILS), cadences, settings=settings)
