"""Put a buoy's reports in order, and set aside those that cannot show where it is."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors import times
from truegauge.detectors.buoy import weather
from truegauge.detectors.buoy.projection import Plane
from truegauge.detectors.buoy.screen import positions, repeats
from truegauge.detectors.buoy.screen.planned import after_any_drift
from truegauge.detectors.buoy.screen.telemetry import alarms
from truegauge.detectors.buoy.service import PlannedWork
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.flags import NOT_EVALUATED
from truegauge.detectors.verdicts import Outcome, Verdict

FAR_AHEAD = 6  # usual intervals


@dataclass(frozen=True)
class Reports:
    """One buoy's rows as they came, the weather that may fill their blanks, and its planned work."""

    rows: np.ndarray
    columns: dict[str, np.ndarray]
    weather: dict[str, list[weather.Observations]]
    planned: list[PlannedWork]


@dataclass(frozen=True)
class Screened:
    """The buoy's distinct reports, and masks over them. `stands_for` has the row that is judged for each row given."""

    reports: Track
    stands_for: np.ndarray
    timed: np.ndarray
    planned: np.ndarray
    fixed: np.ndarray
    frozen: np.ndarray
    second: np.ndarray
    usable: np.ndarray
    """The fixes that make the track: with a time and a position, and in none of the four masks above."""
    works: list[PlannedWork]
    outcome: Outcome


def screen(given: Reports, settings: BuoySettings) -> Screened:
    reports, report_of_row, verdicts = _distinct(given, settings)
    ahead = np.bincount(report_of_row, given.columns["ahead"]) > 0
    doubts, timed = times.doubtful_times(reports.time, reports.rows, ahead)
    time = reports.time[timed]
    newest, timed[timed.copy()] = times.far_ahead(time, reports.rows[timed], times.settled_until([time]), FAR_AHEAD)
    verdicts += [*doubts, *newest]

    planned = np.zeros(len(reports), bool)
    works = sorted(
        after_any_drift(work, reports, timed & ~np.isnan(reports.places), settings) for work in given.planned
    )
    for work in works:
        during = timed & (reports.time >= work.start) & (reports.time <= work.end)
        planned |= during
        said = f"The aid was not expected on station at this time: {work.state}."
        verdicts.append(Verdict(reports.rows[during], NOT_EVALUATED, "planned-work", said))

    usable = timed & ~planned & ~np.isnan(reports.places)
    fixed, frozen, second = np.zeros((3, len(reports)), bool)
    fixed[usable] = repeats.fixed_position(reports[usable])
    usable &= ~fixed
    for feed in reports.feeds:
        own = usable & feed
        second[own] = repeats.second_position(reports[own])
        own &= ~second
        frozen[own] = repeats.frozen(reports[own], settings)
    usable &= ~second & ~frozen

    watched = (timed & ~planned)[report_of_row]
    events = alarms(
        {name: given.columns[name][watched] for name in {"time", *settings.telemetry} & {*given.columns}}, settings
    )
    outcome = Outcome(verdicts, events, [("wind_used", reports.rows, reports.wind)])
    outcome.evidence.append(("wave_used", reports.rows, reports.wave))
    return Screened(reports, reports.rows[report_of_row], timed, planned, fixed, frozen, second, usable, works, outcome)


def _distinct(given: Reports, settings: BuoySettings) -> tuple[Track, np.ndarray, list[Verdict]]:
    """The distinct reports, each row's place among them, and the verdicts on those that have no position."""
    keys = [given.columns[column] for column in ("lon", "lat", "feed", "time")]
    order = np.argsort(keys[-1], kind="stable")
    new = np.ones(len(order), bool)
    if (np.diff(keys[-1][order]) == 0).any():
        order = np.lexsort(keys)
        new[1:] = np.any([(key[1:] != key[:-1]) & ~np.isnan(key[:-1]) for key in (key[order] for key in keys)], axis=0)
    starts = np.flatnonzero(new)
    report_of_row = np.empty(len(order), np.intp)
    report_of_row[order] = np.cumsum(new) - 1
    rows, lon, lat, feed, time = (column[order[starts]] for column in (given.rows, *keys))

    def highest(values: np.ndarray) -> np.ndarray:
        return values[order] if len(starts) == len(order) else np.fmax.reduceat(values[order], starts)

    wind, wave = (
        weather.filled(highest(weather.believable(given.columns[name], name)), time, given.weather[name], settings)
        for name in weather.HIGHEST
    )
    placed = positions.is_position(lat, lon)
    plane = Plane.around(lat[placed], lon[placed]) if placed.any() else Plane(np.nan, np.nan)
    places = plane.project(np.where(placed, lat, np.nan), np.where(placed, lon, np.nan))
    track = Track(plane, rows, time, feed, lat, lon, places, highest(given.columns["off_position"]) > 0, wind, wave)
    return track, report_of_row, positions.without_position(track[~placed])
