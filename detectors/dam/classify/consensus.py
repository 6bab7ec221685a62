"""Zone consensus: which confirmed readings are errors, which the witnesses explain, and which may be movement."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.dam.classify.departures import Departure
from truegauge.detectors.dam.classify.sentences import Wording
from truegauge.detectors.dam.classify.slow_movement import SHORTEST_SPAN, Drift
from truegauge.detectors.dam.predict.residuals import Residuals
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import GROSS_ERROR, PASSED, REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import Event, Outcome, Verdict

ONGOING_MARKS = 10  # at most so many times more readings are marked of a movement that goes on


@dataclass(frozen=True)
class Evidence:
    """All the evidence on one point. `lof` has a value for each reading that is a `candidate`."""

    track: Scaled
    residuals: Residuals
    candidate: np.ndarray
    lof: np.ndarray


def judge(hearing: Evidence, settings: DamSettings) -> Outcome:
    """Give the verdicts on one point. A later one replaces an earlier, so each reading keeps the most exact."""
    judgement = _Judgement(hearing, settings)
    judgement.zone_responses()
    judgement.doubtful_readings()
    for drift in hearing.residuals.drifts:
        judgement.drift(drift)
    for departure in hearing.residuals.departures:
        judgement.departure(departure)
    judgement.errors()
    judgement.joint_jumps()
    return judgement.outcome


class _Judgement:
    def __init__(self, hearing: Evidence, settings: DamSettings) -> None:
        self.track, self.series, self.residuals = hearing.track, hearing.track.series, hearing.residuals
        self.rule, self.borderline = settings.movement, settings.candidates.borderline
        self.words = Wording(self.track, self.residuals)
        self.outcome = Outcome()
        self._expect(slice(None), self.residuals.corrected)

        lof, rule = np.ones(len(self.series)), settings.candidates
        lof[hearing.candidate] = hearing.lof
        self.confirmed = hearing.candidate & (lof >= rule.least_lof)
        # A reading that stands well clear of all the point's others needs to be less far off to be an error.
        clearness = (np.minimum(lof, 2 * rule.clear_lof) / rule.clear_lof) ** rule.lof_weight
        self.score = np.abs(self.residuals.corrected) / self.residuals.limit * clearness * self.confirmed
        self.score[np.abs(self.residuals.corrected) < self.series.point.least_error / abs(self.track.scale)] = 0
        self.openings = {departure.start for departure in self.residuals.departures if not departure.brief}
        self.moving = np.zeros(len(self.series), bool)
        for drift in self.residuals.drifts:
            self.moving[max(drift.start - SHORTEST_SPAN, 0) : drift.stop + SHORTEST_SPAN] = True
        self.doubts = {one: self._doubt(one) for one in np.flatnonzero(self.score > self.borderline).tolist()}

    def zone_responses(self) -> None:
        own, corrected = np.abs(self.residuals.own), np.abs(self.residuals.corrected)
        explained = (
            (own > self.rule.step_limits * self.residuals.calm_limit)
            & (corrected < own / 2)
            & (self.score <= self.borderline)
        )
        for start, stop in runs_of(explained & self.confirmed).tolist():
            sentences = [self.words.zone_response(reading) for reading in range(start, stop)]
            for reading, sentence in enumerate(sentences, start):
                self._verdict(reading, reading + 1, PASSED, "zone-response", sentence)
            peak = int(own[start:stop].argmax())
            self._event("zone-response", start, stop, self.residuals.own[start + peak], sentences[peak])

    def doubtful_readings(self) -> None:
        for reading, doubt in self.doubts.items():
            if doubt:
                self._verdict(reading, reading + 1, REVIEW, doubt, self.words.doubt(reading, doubt))

    def drift(self, drift: Drift) -> None:
        """A slow movement is reviewed as one event, so only its last readings are marked: more while it goes on."""
        time, sentence = self.series.time, self.words.drift(drift)
        marked = max(self.rule.review_readings, round(self.rule.review_share * len(time)))
        if drift.stop == len(time):
            recent = int((time > time[-1] - self.rule.review_days * DAY).sum())
            marked = max(marked, min(recent, ONGOING_MARKS * marked))
        self._verdict(max(drift.start, drift.stop - marked), drift.stop, REVIEW, "local-movement", sentence)
        self._event("local-movement", drift.start, drift.stop, drift.size, sentence)

    def departure(self, departure: Departure) -> None:
        start, stop, sentence = departure.start, departure.stop, self.words.departure(departure)
        if departure.brief:
            self._verdict(start, stop, GROSS_ERROR if self.confirmed[start:stop].all() else REVIEW, "burst", sentence)
            for reading in range(start, stop):
                self.doubts.pop(reading, None)
        else:
            kind = "local-movement" if departure.returns else "step"
            start += self.doubts.get(start) == ""  # an error on top of it
            clear = abs(departure.size) > self.rule.offset_limits * self.residuals.calm_limit[start]
            clear |= stop - start <= self.rule.burst_readings
            stop_marking = stop if (departure.returns and clear) or stop == len(self.series) else start + 1
            self._verdict(start, stop_marking, REVIEW, kind, sentence)
            self._event(kind, start, stop, departure.size, sentence)
            stop = stop_marking
        self._expect(slice(start, stop), departure.offsets[start - departure.start : stop - departure.start])

    def errors(self) -> None:
        for reading, doubt in self.doubts.items():
            if not doubt:
                reason = self.words.kind_of_error(reading)
                self._verdict(reading, reading + 1, GROSS_ERROR, reason, self.words.error(reading, reason))

    def joint_jumps(self) -> None:
        """Many points jump and come back, neither in their usual proportions nor wildly out of them."""
        for reading in np.flatnonzero(self.residuals.doubtful).tolist():
            if abs(self.residuals.own[reading]) > self.residuals.calm_limit[reading]:
                sentence = self.words.joint_jump(reading)
                self._verdict(reading, reading + 1, REVIEW, "shared-fault", sentence)
                self._event("shared-fault", reading, reading + 1, self.residuals.own[reading], sentence)

    def _doubt(self, reading: int) -> str:
        """Why a suspect reading cannot be rejected, if it cannot."""
        residuals, corrected = self.residuals, self.residuals.corrected[reading]
        if reading == len(self.series) - 1:
            return "newest-reading"
        if reading == 0:
            return "first-reading"
        if self.score[reading] <= 1:
            return "borderline"
        if residuals.seconded[reading]:
            return "not-alone"
        if residuals.own[reading] / corrected < self.rule.own_share:
            return "did-not-follow"
        if self.score[reading] < self.rule.moving_limits and self.moving[reading]:
            return "while-moving"
        lasts = any(
            not residuals.kept[beside] and residuals.corrected[beside] / corrected > self.rule.return_share
            for beside in (reading - 1, reading + 1)
        )
        left = max(self.rule.return_share * abs(corrected), residuals.calm_limit[reading] / 2)
        return "no-clean-return" if lasts or residuals.roughness[reading] > left or self._overshoots(reading) else ""

    def _overshoots(self, reading: int) -> bool:
        """Whether a lasting departure opens here and goes the same way, as when a joint slips and partly rebounds."""
        if reading not in self.openings:
            return False
        # What stays is the change across the reading, less what the slopes on both sides account for.
        before, across, after = np.diff(self.track.level.take(reading + np.array([-2, -1, 1, 2]), mode="clip"))
        corrected = self.residuals.corrected[reading]
        return bool((across - before - after) / corrected * self.rule.overshoot > 1)

    def _expect(self, readings: slice, deviation: np.ndarray) -> None:
        expected = self.series.value[readings] - deviation.astype(np.float64) * self.track.scale
        self.outcome.evidence.append(("expected", self.series.rows[readings], expected))

    def _verdict(self, start: int, stop: int, flag: int, reason: str, sentence: str) -> None:
        witnesses = self.words.witnesses(start)
        self.outcome.verdicts.append(Verdict(self.series.rows[start:stop], flag, reason, sentence, witnesses))

    def _event(self, kind: str, start: int, stop: int, steps: float, sentence: str) -> None:
        time, size = self.series.time, float(steps) * self.track.scale
        event = Event(self.series.point.name, kind, time[start], time[stop - 1], size, stop == len(time), sentence)
        self.outcome.events.append(event)
