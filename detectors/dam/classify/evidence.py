"""All that the stages have found about one point, and the rows that it adds to their tables."""

from typing import Any, NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.score.candidates import Candidates

LIMIT = 7  # times the scale: about five standard deviations of normal scatter


class Evidence(NamedTuple):
    predictions: Predictions
    shapes: np.ndarray
    candidates: Candidates
    lof: np.ndarray  # of each candidate

    def witness_rows(self) -> list[tuple[Any, ...]]:
        """Gains are in the point's unit for each unit of the witness."""
        point, rows = self.predictions.point, []
        for row, (gain, correlation) in self.predictions.witnesses.items():
            witness = self.predictions.pool.members[row]
            units = point.unit / witness.unit
            rows.append((point.point.name, witness.point.name, gain * units, correlation * np.sign(units), False))
        return rows

    def stage_columns(self, confirmed: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
        point, own, best = self.predictions.point, self.predictions.own, self.predictions.best
        rows, chosen, limit = point.series.rows.astype(np.int64), self.candidates.chosen, LIMIT * best.scale
        reachability = {
            "row": rows,
            "position": self.candidates.position.astype(np.int64),
            "own": np.sign(point.unit) * own.residual / limit,
            "corrected": np.sign(point.unit) * best.residual / limit,
            "reachability": self.candidates.reachability,
            "candidate": chosen,
        }
        lof = {"row": rows[chosen], "lof": self.lof, "confirmed": confirmed[chosen]}
        return {"reachability": reachability, "lof": lof}
