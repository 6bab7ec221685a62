"""Times in which a buoy's position is not known: it is silent, it has no fix, or its receiver is frozen."""

from collections.abc import Iterable

import numpy as np

from truegauge.detectors.buoy.moorings import Moorings
from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.screen.reports import Screened
from truegauge.detectors.buoy.sentences import length, located
from truegauge.detectors.buoy.service import PlannedWork, unexplained
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, changes, episodes
from truegauge.detectors.flags import REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.silence import past_silences
from truegauge.detectors.times import HOUR, duration, usual_interval
from truegauge.detectors.verdicts import Event, Outcome, Verdict
from truegauge.detectors.wording import counted

HABIT = 10  # gaps of about one length, which show that such gaps are usual


def lapses(
    screened: Screened,
    track: Track,
    incidents: list[Event],
    planned: list[PlannedWork],
    moorings: Moorings | None,
    settings: BuoySettings,
) -> Outcome:
    """`track` has the believed fixes. A lapse that began and ended during an incident is part of that incident."""
    # A buoy may be switched off on the day on which it is laid.
    slack, laid = round(settings.laid_hours * HOUR), moorings.laid.tolist() if moorings else []
    planned = sorted([*planned, *(PlannedWork(time, time + slack, "") for time in laid)])
    outcome = _frozen(screened, track, settings)
    unknown = [*outcome.events, *_no_fix(screened, track, settings)]
    silences = _outside(_silent(heard(screened), settings), unknown)
    found = (event for lapse in (*unknown, *silences) for event in unexplained(lapse, planned, settings))
    outcome.events = [_located(event, track) for event in _outside(found, incidents)]
    return outcome


def heard(screened: Screened) -> np.ndarray:
    """The distinct times of a buoy's reports."""
    time = screened.reports.time[screened.timed]
    return time[changes(time)]


def _outside(events: Iterable[Event], others: list[Event]) -> list[Event]:
    return [
        event
        for event in events
        if event.ongoing or not any(other.start <= event.start and event.end <= other.end for other in others)
    ]


def _silent(time: np.ndarray, settings: BuoySettings) -> list[Event]:
    """A feed that waits for satellites has long gaps every few days, so up to twice as long is allowed for those."""
    patience, gaps = settings.patience, np.diff(time)
    if len(gaps) > HABIT and gaps.max() > patience.least:
        usual = 1.5 * quantile(gaps, min(0.99, 1 - HABIT / len(gaps)))
        patience = patience._replace(least=np.clip(usual, patience.least, 2 * patience.least))
    return past_silences("", time, patience)


def _frozen(screened: Screened, track: Track, settings: BuoySettings) -> Outcome:
    reports, outcome = screened.reports, Outcome()
    for feed in reports.feeds if screened.frozen.any() else []:
        own = feed & (screened.frozen | screened.usable)
        fixes = reports[own]
        for spell in episodes(screened.frozen[own], fixes.time, settings.episode_hours * HOUR):
            start, end = int(fixes.time[spell[0]]), int(fixes.time[spell[-1]])
            said = f"The receiver gave exactly the same position for {duration(end - start)}"
            said += f", at {counted(len(spell), 'fix')}."
            before = track.places[: np.searchsorted(track.time, start)][-1:]
            if len(before) and (leap := abs(fixes.places[spell[0]] - before[0])) > settings.ordinary_swing:
                said += f" That position is {length(leap)} from the fix before, so the buoy may be ashore."
            why = "The receiver repeats one position, so it is not known where the buoy is."
            outcome.verdicts.append(Verdict(fixes.rows[spell], REVIEW, "frozen", why))
            ongoing = bool(spell[-1] == len(fixes) - 1)
            outcome.events.append(Event("", "frozen", start, end, (end - start) / HOUR, ongoing, said))
    return outcome


def _no_fix(screened: Screened, track: Track, settings: BuoySettings) -> list[Event]:
    """Runs of reports whose positions are all missing, rejected, or from a feed that never varies."""
    reports = screened.reports
    time = reports.time[screened.timed]
    lost = ~(screened.planned | screened.frozen)[screened.timed]
    lost[np.searchsorted(time, track.time)] = False
    time, lost = time[changes(time)], lost[changes(time)]
    runs, events = runs_of(lost), []
    for first, stop in runs[time[runs[:, 1] - 1] - time[runs[:, 0]] > settings.patience.least]:
        start, end, at = int(time[first]), int(time[stop - 1]), np.searchsorted(track.time, time[first])
        interval = np.fmax(usual_interval(time[first:stop]), usual_interval(track.time[: max(at, 2)]))
        if stop - first > 2 and settings.patience.runs_out(end - start, interval):
            said = f"The buoy reported {stop - first:,} times in {duration(end - start)} without a usable position."
            events.append(Event("", "no-fix", start, end, (end - start) / HOUR, bool(stop == len(time)), said))
    return events


def _located(event: Event, track: Track) -> Event:
    at = np.searchsorted(track.time, event.start, "right") - 1
    return event if at < 0 else located(event, track.lat[at], track.lon[at], track.time[at])
