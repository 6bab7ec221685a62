"""Gathers what the stages found for each buoy into the tables of the whole fleet."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.cleaning import Cleaned
from truegauge.detectors.buoy.incidents import Incidents
from truegauge.detectors.buoy.offsets import Offsets
from truegauge.detectors.buoy.projection import distances_from
from truegauge.detectors.buoy.screen import Screened
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.silence import fallen_silent
from truegauge.detectors.buoy.tables import events_table, table
from truegauge.detectors.buoy.track import Event, Track, Verdict
from truegauge.detectors.flags import MISSING, PASSED
from truegauge.detectors.stages import Findings

EVIDENCE = ("distance", "jump", "epsilon", "wind_used", "wave_used")
# Each column's type, and its value where no stage sets one. Reasons and explanations are codes into a list of texts.
BLANKS = {
    "flag": np.int8(PASSED),
    "reason": np.int8(-1),
    "explanation": np.int32(-1),
    "station": np.int32(0),
    "core": np.False_,
    "noise": np.False_,
    **dict.fromkeys(EVIDENCE, np.float64("nan")),
}


class Ledger:
    def __init__(self, rows: int) -> None:
        self.columns = {column: np.full(rows, blank) for column, blank in BLANKS.items()}
        self.texts: dict[str, dict[str, int]] = {"reason": {}, "explanation": {}}
        self.events: list[tuple[str, Event]] = []
        self.parts: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def enter(
        self, buoy: str, rows: np.ndarray, screened: Screened, cleaned: Cleaned, incidents: Incidents, offsets: Offsets
    ) -> None:
        track, usable = screened.track, np.flatnonzero(screened.usable)
        own = {column: np.full(len(track), blank) for column, blank in BLANKS.items()}
        own["wind_used"], own["wave_used"] = track.wind, track.wave
        for column in ("epsilon", "core", "noise", "jump"):
            own[column][usable] = getattr(cleaned, column)
        own["station"][usable[cleaned.kept]] = incidents.station
        # A later verdict replaces an earlier one. Only conflicts overlap with incidents, and the incident says more.
        for verdict in (*screened.verdicts, *cleaned.verdicts, *incidents.verdicts):
            self._record(verdict, own)
        if len(offsets.centres):
            own["distance"] = _distances(track, own["station"], offsets.centres, own["flag"] != MISSING)
        for column, values in own.items():
            self.columns[column][rows] = values[screened.fix_of_row]

        self.events += [(buoy, event) for event in (*screened.events, *incidents.events)]
        self.parts["cadences"].append({"buoy": buoy, "last": screened.last, "cadence": screened.cadence})
        for name, parts in offsets.tables.items():
            self.parts[name] += [{"buoy": buoy, **part} for part in parts]

    def _record(self, verdict: Verdict, own: dict[str, np.ndarray]) -> None:
        if not len(verdict.fixes):
            return
        own["flag"][verdict.fixes] = verdict.flag
        for column, texts in (("reason", verdict.reason), ("explanation", verdict.explanation)):
            codes = self.texts[column]
            each = [texts] if isinstance(texts, str) else texts
            own[column][verdict.fixes] = [codes.setdefault(text, len(codes)) for text in each]

    def findings(self, settings: BuoySettings) -> Findings:
        columns = self.columns
        flags = {
            "flag": columns["flag"],
            **{
                column: pd.Categorical.from_codes(columns[column], pd.Index(list(texts), dtype="str"))
                for column, texts in self.texts.items()
            },
            "station": pd.arrays.IntegerArray(columns["station"], columns["station"] == 0),
            **{column: columns[column] for column in EVIDENCE},
        }
        rows = np.flatnonzero(np.isfinite(columns["epsilon"]))
        neighbourhoods = {"row": rows} | {column: columns[column][rows] for column in ("epsilon", "core", "noise")}
        tables = {"neighbourhoods": pd.DataFrame(neighbourhoods, copy=False)}
        tables |= {name: table(name, self.parts[name]) for name in ("cadences", "offsets", "envelopes", "frequency")}
        events = events_table([*self.events, *fallen_silent(tables["cadences"], settings)])
        return Findings(pd.DataFrame(flags, copy=False), events, tables)


def _distances(track: Track, station: np.ndarray, centres: np.ndarray, positioned: np.ndarray) -> np.ndarray:
    """Metres from the centre of each fix's station; off station, from the one that the buoy was last on."""
    latest = np.maximum.accumulate(station).clip(1)[positioned] - 1
    distances = np.full(len(track), np.nan)
    lat, lon = centres.T
    distances[positioned] = distances_from(lat, lon, latest, track.lat[positioned], track.lon[positioned])
    return distances
