"""The first stage: put a buoy's reports in order, and set aside those that hold no usable position or time."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors import times
from truegauge.detectors.buoy import sentences, weather
from truegauge.detectors.buoy.projection import SAME_WATERS, Plane, course
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, episodes
from truegauge.detectors.flags import GROSS_ERROR, MISSING, NO_DATA_CODES
from truegauge.detectors.silence import past_silences
from truegauge.detectors.verdicts import Event, Verdict

# AIS sends 91 and 181 for "not available".
NO_LATITUDE = 91
FAR_AHEAD = 6  # usual intervals


@dataclass(frozen=True)
class Reports:
    """One buoy's rows as they came, and the weather that may fill their blanks."""

    rows: np.ndarray
    columns: dict[str, np.ndarray]
    sources: dict[str, list[weather.Observations]]


@dataclass(frozen=True)
class Screened:
    """`stands_for` gives, for each row, the row that is judged in its place: repeated rows share one."""

    track: Track
    stands_for: np.ndarray
    usable: np.ndarray
    verdicts: list[Verdict]
    events: list[Event]
    last: int
    cadence: float


def screen(reports: Reports, settings: BuoySettings) -> Screened:
    track, fix_of_row = _distinct(reports, settings)
    time = track.time.view(np.int64)
    verdicts, timed = times.doubtful_times(time, track.rows, np.zeros(len(track), bool))
    ahead, timed[timed] = times.far_ahead(time[timed], track.rows[timed], times.settled_until([time[timed]]), FAR_AHEAD)
    verdicts += [*ahead, *_without_position(track)]
    usable = ~np.isin(track.rows, np.concatenate([verdict.rows for verdict in verdicts]))
    heard = np.unique(time[timed])
    events = past_silences("", heard, settings.patience)
    last, cadence = heard[-1] if len(heard) else times.NO_TIME, times.usual_interval(heard) / times.SECOND
    for column in settings.limits.keys() & reports.columns.keys():
        events += _outside_limits(reports.columns["time"], reports.columns[column], column, settings)
    return Screened(
        track, track.rows[fix_of_row], usable, verdicts, sorted(events, key=lambda e: e.explanation), last, cadence
    )


def _distinct(reports: Reports, settings: BuoySettings) -> tuple[Track, np.ndarray]:
    time, lat, lon = (reports.columns[column] for column in ("time", "lat", "lon"))
    time = time.view(np.int64)
    order = np.argsort(time, kind="stable")
    new = np.ones(len(order), bool)
    if not (time[order][1:] > time[order][:-1]).all():
        order = np.lexsort((lon, lat, time))
        keys = [key[order] for key in (time, lat, lon)]
        new[1:] = np.any([(key[1:] != key[:-1]) & ~np.isnan(key[:-1]) for key in keys], axis=0)
    starts = np.flatnonzero(new)
    first = order[starts]
    fix_of_row = np.empty(len(order), np.intp)
    fix_of_row[order] = np.cumsum(new) - 1

    def matched(variable: str) -> np.ndarray:
        own = np.fmax.reduceat(weather.believable(reports.columns[variable][order], variable), starts)
        return weather.filled(own, reports.columns["time"][first], reports.sources[variable], settings)

    wind, wave = matched("wind_speed"), matched("wave_height")
    return Track(reports.rows[first], reports.columns["time"][first], lat[first], lon[first], wind, wave), fix_of_row


def _without_position(track: Track) -> list[Verdict]:
    lat, lon = track.lat, track.lon
    blank = ~(np.isfinite(lat) & np.isfinite(lon))
    # Longitudes may run from 0 to 360, and -99.9 is a code only where it cannot be a coordinate.
    bad_lat, bad_lon = np.abs(lat) > 90, (lon < -180) | (lon > 360)
    coded = (lat == 0) & (lon == 0)
    coded[bad_lat] |= np.isin(lat[bad_lat], (NO_LATITUDE, *NO_DATA_CODES))
    coded[bad_lon] |= np.isin(lon[bad_lon], NO_DATA_CODES)
    coded &= ~blank
    impossible = (bad_lat | bad_lon) & ~coded & ~blank
    swapped = impossible & (np.abs(lon) <= 90) & (np.abs(lat) <= 180)
    if swapped.any() and (valid := ~(blank | coded | impossible)).any():
        home = Plane.around(lat[valid], lon[valid])
        swapped[swapped] = course(home.lat, home.lon, lon[swapped], lat[swapped])[0] < SAME_WATERS

    def verdict(which: np.ndarray, flag: int, reason: str, ending: str) -> Verdict:
        said = [f"Latitude {y:g}° and longitude {x:g}° {ending}." for y, x in zip(lat[which], lon[which], strict=True)]
        return Verdict(track.rows[which], flag, reason, said)

    return [
        Verdict(track.rows[blank], MISSING, "no-position", "The latitude or the longitude is blank or unreadable."),
        verdict(coded, MISSING, "no-position", "are what a receiver sends when it has no fix"),
        verdict(impossible & ~swapped, GROSS_ERROR, "impossible-position", "are no place on Earth"),
        verdict(swapped, GROSS_ERROR, "swapped-coordinates", "are a position only when exchanged"),
    ]


def _outside_limits(time: np.ndarray, values: np.ndarray, column: str, settings: BuoySettings) -> list[Event]:
    """An event for each spell beyond a limit. Its size is the worst value's excess, negative below the low limit."""
    known = np.flatnonzero(np.isfinite(values) & ~np.isin(values, NO_DATA_CODES) & ~np.isnat(time))
    known = known[np.lexsort((values[known], time[known]))]
    time, values = time[known], values[known]
    seconds = (time - time[:1]) / np.timedelta64(1, "s")
    events = []
    for limit, sign, side in zip(settings.limits[column], (-1, 1), ("below", "above"), strict=True):
        if limit is None:
            continue
        for spell in episodes(sign * (values - limit) > 0, seconds, settings.episode_hours):
            worst = sign * np.max(sign * values[spell])
            start, end = time[spell[0]], time[spell[-1]]
            count = sentences.counted(len(np.unique(time[spell])))
            said = f"Telemetry {column!r} was {side} its limit of {limit:g} at {count}, and reached {worst:g}."
            events.append(
                Event(
                    "",
                    "limit-exceeded",
                    start.view(np.int64),
                    end.view(np.int64),
                    worst - limit,
                    bool(end == time[-1]),
                    said,
                )
            )
    return events
