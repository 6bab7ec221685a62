"""The one plain sentence that goes with each verdict of the default method."""

from truegauge.detectors.dam.classify.departures import Departure
from truegauge.detectors.dam.classify.slow_movement import Drift
from truegauge.detectors.dam.predict.residuals import Residuals
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.times import duration

DOUBTS = {
    "newest-reading": "only later readings can tell an error from the start of a movement",
    "first-reading": "no earlier reading can tell an error from a movement",
    "borderline": "that is too near the limit to decide",
    "not-alone": "the points most like it jumped too, though its zone as a whole did not",
    "did-not-follow": "it was mostly the witnesses that moved",
    "while-moving": "the point was moving on its own, so this may be part of that",
    "no-clean-return": "the readings beside it are off too, so the point may have moved",
}
SLIPS = {
    "spike": "the next reading is back",
    "sign-slip": "with the other sign it would fit",
    "decimal-slip": "with the decimal point moved it would fit",
}


class Wording:
    """Sentences on the readings of one point, in its own unit."""

    def __init__(self, track: Scaled, residuals: Residuals) -> None:
        self.track, self.residuals = track, residuals

    def witnesses(self, reading: int) -> str:
        heard = zip(self.residuals.witnesses, self.residuals.present[:, reading].tolist(), strict=True)
        return ", ".join([witness.name for witness, present in heard if present])

    def kind_of_error(self, reading: int) -> str:
        value, deviation = self.track.series.value[reading], self.residuals.corrected[reading] * self.track.scale
        near = min(self.residuals.calm_limit[reading] * abs(self.track.scale), abs(deviation) / 20)
        for kind, factors in (("sign-slip", [-1]), ("decimal-slip", [10, 0.1, 100, 0.01, 1000, 0.001])):
            if any(
                abs(value * factor - (value - deviation)) < min(near, abs(value * factor) / 5) for factor in factors
            ):
                return kind
        return "spike"

    def error(self, reading: int, kind: str) -> str:
        return f"{self._deviation(reading)}; {SLIPS[kind]}."

    def doubt(self, reading: int, doubt: str) -> str:
        return f"{self._deviation(reading)}; {DOUBTS[doubt]}."

    def zone_response(self, reading: int) -> str:
        own, left = self._side(self.residuals.own[reading]), self._amount(self.residuals.corrected[reading])
        return f"{own} the readings around it, but its witnesses moved with it and explain all but {left}."

    def joint_jump(self, reading: int) -> str:
        own = self._side(self.residuals.own[reading])
        return f"{own} the readings around it; most like points jumped too, but not in their usual proportions."

    def departure(self, departure: Departure) -> str:
        off = f"{self._side(departure.size)} {self._basis(departure.start)}"
        count, lasts = departure.stop - departure.start, self._duration(departure.start, departure.stop)
        if departure.brief:
            return f"{count} readings within {lasts} jump to {off}, and the next is straight back."
        if departure.returns:
            return f"The point stays about {off} for {count} readings over {lasts}, which may be real movement."
        return f"The point steps to {off} and does not come straight back: it moved, or its gauge was disturbed."

    def drift(self, drift: Drift) -> str:
        way = "rises" if drift.size * self.track.scale > 0 else "falls"
        beyond = " more than like points explain" if self.residuals.witnesses else ""
        lasts, usual = self._duration(drift.start - 1, drift.stop), self._amount(drift.usual)
        return f"Over {lasts} the point {way} by {self._amount(drift.size)}{beyond}, where about {usual} is usual."

    def _deviation(self, reading: int) -> str:
        off, limit = self._side(self.residuals.corrected[reading]), self._amount(self.residuals.limit[reading])
        return f"{off} {self._basis(reading)}, where the limit is about {limit}"

    def _basis(self, reading: int) -> str:
        witnesses = " and its witnesses" if self.residuals.present[:, reading].any() else ""
        return f"what the readings around it{witnesses} predict"

    def _amount(self, steps: float) -> str:
        return self.track.series.point.amount(float(steps) * self.track.scale)

    def _side(self, steps: float) -> str:
        return f"{self._amount(steps)} {'above' if steps * self.track.scale > 0 else 'below'}"

    def _duration(self, start: int, stop: int) -> str:
        time = self.track.series.time
        return duration(time[stop - 1] - time[max(start, 0)])
