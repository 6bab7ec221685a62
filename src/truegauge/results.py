"""What `check_dam` and `check_buoys` return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from truegauge.detectors.catalogue import entry_of
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

EVENTS_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Result:
    """`flags` is the input plus flag, reason and evidence; `tables` holds each stage's table."""

    flags: pd.DataFrame
    events: pd.DataFrame
    tables: dict[str, pd.DataFrame]

    _kind: ClassVar[str]
    _name: ClassVar[str]
    _item: ClassVar[str]

    def __repr__(self) -> str:
        return self._summary("result.txt")

    def _repr_html_(self) -> str:
        return self._summary("result.html")

    def _summary(self, form: str) -> str:
        from truegauge.report.templating import template

        flag, counts = self.flags["flag"], self.flags["flag"].value_counts()
        rejected = self.flags["reason"][flag.to_numpy() == GROSS_ERROR].value_counts()
        notable = self.events.loc[[entry_of(self._kind, kind).urgency > 0 for kind in self.events["kind"]]]
        facts: dict[str, Any] = {
            "title": type(self).__name__,
            "name": self._name,
            "item": self._item,
            "subjects": self.flags[self._name].nunique(),
            "counts": {each: int(counts.get(each, 0)) for each in FLAG_NAMES},
            "rejected": {reason: count for reason, count in rejected.items() if count},
            "kinds": {kind: count for kind, count in self.events["kind"].value_counts().items() if count},
            "events": notable.sort_values(["ongoing", "end"], ascending=False)[:EVENTS_SHOWN].to_dict("records"),
            "more": max(len(notable) - EVENTS_SHOWN, 0),
        }
        return template(form).render(facts)

    def _readings_of(self, name: object, **numbers: str) -> pd.DataFrame:
        """One point's or buoy's rows, with times and numbers as the check read them."""
        from truegauge.report.notebook import rows_of

        rows = self.flags[rows_of(self.flags, "series" if "series" in self.flags else self._name, name)].reset_index(
            drop=True
        )
        floats = {role: pd.to_numeric(rows[column]).astype("float64") for role, column in numbers.items()}
        return rows[["flag", "reason"]].assign(time=pd.to_datetime(rows["time"], format="ISO8601"), **floats)


class DamResult(Result):
    _kind, _name, _item = "dam", "point", "reading"

    @property
    def zones(self) -> pd.DataFrame:
        """Each point's line, zone and membership of that zone."""
        return self.tables["zones"]

    def plot(self, name: object) -> "Figure":
        """A Plotly figure of one point's readings and flags."""
        from truegauge.report.notebook import plot_point

        return plot_point(name, self._readings_of(name, value="value", expected="expected"), self.zones)


class BuoyResult(Result):
    _kind, _name, _item = "buoy", "buoy", "fix"

    @property
    def offsets(self) -> pd.DataFrame:
        """Offset statistics for each buoy and station."""
        return self.tables["offsets"]

    def plot(self, name: object) -> "Figure":
        """A Plotly figure of one buoy: its positions in metres, and its distance from station over time."""
        from truegauge.report.notebook import plot_buoy

        return plot_buoy(name, self._readings_of(name, value="distance", lat="lat", lon="lon"), self.tables)
