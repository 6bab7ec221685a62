"""What only the whole fleet can show. It needs the small tables alone, so it can follow a check of a few buoys."""

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import DETAILS
from truegauge.detectors.silence import Cadence, fallen_silent
from truegauge.detectors.times import SECOND
from truegauge.detectors.verdicts import events_table


def fleet_events(
    events: pd.DataFrame,
    cadences: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    service: pd.DataFrame | None = None,
    settings: BuoySettings,
) -> pd.DataFrame:
    """The whole table of events, with the silences that still last found anew."""
    heard = cadences.dropna(subset="last")
    last = heard["last"].to_numpy("datetime64[us]").view(np.int64)
    each = map(Cadence, heard["buoy"], last, heard["cadence"] * SECOND)
    silent = events_table("buoy", fallen_silent(each, last.max(initial=0), settings.patience), DETAILS)
    own = events[~((events["kind"] == "silent") & events["ongoing"])]
    return pd.concat([own, silent]).sort_values(["buoy", "start", "kind"], ignore_index=True)
