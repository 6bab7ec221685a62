"""Zone consensus: which confirmed readings are errors, which its witnesses explain, and which may be movement."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.dam import sentences
from truegauge.detectors.dam.departures import Departure
from truegauge.detectors.dam.drift import SHORTEST_SPAN
from truegauge.detectors.dam.findings import Event, Outcome, Verdict
from truegauge.detectors.dam.residuals import Residuals
from truegauge.detectors.dam.series import DAY, runs_of
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tracks import Track
from truegauge.detectors.flags import GROSS_ERROR, PASSED, REVIEW

ONGOING_MARKS = 10  # times as many readings are marked of a movement that goes on


@dataclass(frozen=True)
class Hearing:
    """All the evidence on one point. `lof` has a value for each reading that is a `candidate`."""

    track: Track
    residuals: Residuals
    candidate: np.ndarray
    lof: np.ndarray


def judge(hearing: Hearing, settings: DamSettings) -> Outcome:
    """Give the verdicts on one point. The later ones replace the earlier, so each is the most exact that applies."""
    judgement = _Judgement(hearing, settings)
    judgement.zone_responses()
    judgement.drifts()
    for departure in hearing.residuals.departures:
        judgement.departure(departure)
    judgement.single_readings()
    judgement.joint_jumps()
    return judgement.outcome


class _Judgement:
    def __init__(self, hearing: Hearing, settings: DamSettings) -> None:
        self.track, self.residuals, self.settings = hearing.track, hearing.residuals, settings
        self.series = self.track.series
        self.words = sentences.Wording(self.track, self.residuals)
        self.outcome = Outcome()
        self.outcome.expected.append(
            (self.series.rows, self.series.value - self.residuals.corrected * self.track.scale)
        )
        self.settled = np.zeros(len(self.series), bool)

        lof, rule = np.ones(len(self.series)), settings.candidates
        lof[hearing.candidate] = hearing.lof
        self.confirmed = hearing.candidate & (lof >= rule.least_lof)
        # A reading that stands well clear of all the point's others needs to be less far off to be an error.
        clearness = (np.minimum(lof, 2 * rule.clear_lof) / rule.clear_lof) ** rule.lof_weight
        self.score = np.abs(self.residuals.corrected) / self.residuals.limit * clearness * self.confirmed

    def zone_responses(self) -> None:
        own, corrected = np.abs(self.residuals.own), np.abs(self.residuals.corrected)
        explained = self.confirmed & (own > self.residuals.calm_limit) & (corrected < own / 2)
        explained &= self.score < self.settings.candidates.borderline
        for start, stop in runs_of(explained):
            for reading in range(start, stop):
                self._verdict(reading, reading + 1, PASSED, "zone-response", self.words.zone_response(reading))
            peak = start + int(own[start:stop].argmax())
            self._event("zone-response", start, stop, self.residuals.own[peak], self.words.zone_response(peak))

    def drifts(self) -> None:
        for drift in self.residuals.drifts:
            sentence = self.words.drift(drift)
            time, rule = self.series.time, self.settings.movement
            # It is reviewed as one event, so only its last readings are marked: more while it goes on.
            marked = max(rule.review_readings, round(rule.review_share * len(time)))
            if drift.stop == len(time):
                recent = int((time > time[-1] - rule.review_days * DAY).sum())
                marked = max(marked, min(recent, ONGOING_MARKS * marked))
            first = max(drift.start, drift.stop - marked)
            self._verdict(first, drift.stop, REVIEW, "local-movement", sentence)
            self._event("local-movement", drift.start, drift.stop, drift.size, sentence)

    def departure(self, departure: Departure) -> None:
        start, stop = departure.start, departure.stop
        sentence = self.words.departure(departure)
        if departure.brief:
            wrong = self.confirmed[start:stop].all()
            self._verdict(start, stop, GROSS_ERROR if wrong else REVIEW, "burst", sentence)
        else:
            kind = "local-movement" if departure.returns else "step"
            clear = abs(departure.size) > self.settings.movement.offset_limits * self.residuals.calm_limit[start]
            marked = stop if (departure.returns and clear) or stop == len(self.series) else start + 1
            self._verdict(start, marked, REVIEW, kind, sentence)
            self._event(kind, start, stop, departure.size, sentence)
        expected = self.series.value[start:stop] - departure.offsets * self.track.scale
        self.outcome.expected.append((self.series.rows[start:stop], expected))
        self.settled[start:stop] = departure.brief
        self.settled[[start, stop - 1 if departure.returns else start]] = True

    def single_readings(self) -> None:
        suspect = (self.score > self.settings.candidates.borderline) & ~self.settled
        for reading in np.flatnonzero(suspect).tolist():
            if doubt := self._doubt(reading):
                self._verdict(reading, reading + 1, REVIEW, doubt, self.words.doubt(reading, doubt))
            else:
                reason = self.words.kind_of_error(reading)
                self._verdict(reading, reading + 1, GROSS_ERROR, reason, self.words.error(reading, reason))

    def joint_jumps(self) -> None:
        """Many points jump and come back, neither in their usual proportions nor wildly out of them."""
        doubtful = self.residuals.doubtful
        for reading in np.flatnonzero(doubtful[:-1] & doubtful[1:]).tolist():
            if abs(self.residuals.own[reading]) > self.residuals.calm_limit[reading]:
                sentence = self.words.joint_jump(reading)
                self._verdict(reading, reading + 1, REVIEW, "shared-fault", sentence)
                self._event("shared-fault", reading, reading + 1, self.residuals.own[reading], sentence)

    def _doubt(self, reading: int) -> str:
        """Why a suspect reading cannot be rejected, if it cannot."""
        residuals = self.residuals
        corrected = residuals.corrected[reading]
        if reading == len(self.series) - 1:
            return "newest-reading"
        if reading == 0:
            return "first-reading"
        if self.score[reading] <= 1:
            return "borderline"
        if residuals.own[reading] / corrected < self.settings.movement.own_share:
            return "did-not-follow"
        moving = any(drift.start - SHORTEST_SPAN <= reading < drift.stop + SHORTEST_SPAN for drift in residuals.drifts)
        if moving and self.score[reading] < self.settings.movement.moving_limits:
            return "while-moving"
        beside = [reading - 1, reading + 1]
        lasts = (~residuals.kept[beside] & (residuals.corrected[beside] / corrected > 1 / 2)).any()
        lingers = residuals.roughness[reading] > max(
            self.settings.movement.return_share * abs(corrected), residuals.calm_limit[reading] / 2
        )
        return "no-clean-return" if lasts or lingers else ""

    def _verdict(self, start: int, stop: int, flag: int, reason: str, sentence: str) -> None:
        witnesses = self.words.witnesses(start)
        self.outcome.verdicts.append(Verdict(self.series.rows[start:stop], flag, reason, sentence, witnesses))

    def _event(self, kind: str, start: int, stop: int, size: float, sentence: str) -> None:
        time, name = self.series.time, self.series.point.name
        ongoing = stop == len(time)
        self.outcome.events.append(
            Event(name, kind, time[start], time[stop - 1], size * self.track.scale, ongoing, sentence)
        )
