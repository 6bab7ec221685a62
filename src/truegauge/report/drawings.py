"""All that the report takes from each point's or buoy's readings. Reading and drawing them is most of its time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from truegauge.archive.editions import edition, editions_of, in_parts
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import MISSING, REVIEW
from truegauge.detectors.stages import on_threads
from truegauge.report.agenda import Item, spark
from truegauge.report.columns import Columns, each_subject
from truegauge.report.completeness import Rhythm, rhythm_of
from truegauge.report.findings import findings_of
from truegauge.report.packing import pack
from truegauge.report.period import Period

# Readings drawn, besides the flagged ones: in the whole file, and the bounds for one series.
DRAWN, FEWEST_DRAWN, MOST_DRAWN = 1_200_000, 300, 10_000


class Details(Protocol):
    """What differs between a dam's points and a fleet's buoys."""

    def query(self, names: Sequence[str]) -> str:
        """For the readings, with `value` as the series to draw."""

    def figures(self, name: str, readings: Columns, most: int) -> dict[str, Any]: ...

    def last_value(self, name: str, readings: Columns, row: int) -> str: ...

    def overview(self, names: Sequence[str]) -> dict[str, Any]:
        """What the template shows of them all, once each has been seen."""


class Drawing(NamedTuple):
    counts: list[int]
    """Of each flag, by its number."""
    last: int | None
    """The time of its last reading that was kept, up to the end of the period."""
    last_value: str
    packed: str
    rhythm: Rhythm


def drawings_of(
    archive: Archive, kind: Kind, period: Period, details: Details, pictured: list[Item], earlier: Mapping[str, Any]
) -> tuple[dict[str, Drawing], dict[str, Drawing]]:
    """Each one's drawing, in order of name; and by edition, those worth keeping as `earlier` for the next report.

    The `pictured` items get their small pictures on the way.
    """
    editions, places = editions_of(archive, kind), _places_in(archive, kind, period)
    most = int(np.clip(DRAWN // max(len(editions), 1), FEWEST_DRAWN, MOST_DRAWN))
    common = edition(most, str(period.zone), period.scope)
    editions = {name: edition(common, own, places.get(name)) for name, own in editions.items()}
    sizes = {name: places.get(name, [0])[0] for name in editions}
    drawings = {name: _recalled(*earlier[own]) for name, own in editions.items() if own in earlier}
    episodes = archive.frame("SELECT reading_id, episode FROM episode_readings WHERE kind = $kind", kind=kind.kind)

    def draw(names: list[str]) -> None:
        with archive.for_another_thread() as own:
            frame = own.frame(details.query(names))
        for name, history in _histories(frame, episodes, kind, period, names):
            for item in pictured:
                if item.name == name:
                    item.spark = spark(history, item, period)
            if name not in drawings:
                drawings[name] = _drawing(name, history, kind, period, details, most)

    shown = {item.name for item in pictured}
    wanted = {name: size for name, size in sizes.items() if name in shown or name not in drawings}
    on_threads("report", draw, [(names,) for names in in_parts(wanted)])
    # A point's figures show its witnesses' flags, so only a buoy's hold until its own flags change.
    lasting = kind.independent and len(in_parts(sizes)) > 1
    return {name: drawings[name] for name in editions}, {editions[name]: drawings[name] for name in drawings if lasting}


def _places_in(archive: Archive, kind: Kind, period: Period) -> dict[str, list[int]]:
    """Each one's readings in all, and beyond each of the period's bounds, which the others' readings may move."""
    beyond = [f"< {period.earliest}", f"< {period.first}", f"> {period.last}", f"> {period.newest}"]
    counts = ", ".join(f"count(*) FILTER (epoch_us(time) {bound})" for bound in beyond)
    return dict(archive.rows(f"SELECT {kind.name}, [count(*), {counts}] FROM {kind.kind}_results GROUP BY ALL"))


def _recalled(counts: list[int], last: int | None, last_value: str, packed: str, rhythm: list[Any]) -> Drawing:
    return Drawing(counts, last, last_value, packed, Rhythm(*rhythm))


def _histories(
    frame: pd.DataFrame, episodes: pd.DataFrame, kind: Kind, period: Period, names: list[str]
) -> Iterator[tuple[str, Columns]]:
    """Each one's whole history, which sets its pace."""
    episode, review = np.zeros(len(frame), np.int64), frame["flag"].to_numpy() == REVIEW
    episode[review] = episodes.set_index("reading_id")["episode"].reindex(frame.pop("reading_id")[review]).to_numpy()
    return each_subject(frame.assign(episode=episode), kind.name, period.zone, names)


def _drawing(name: str, history: Columns, kind: Kind, period: Period, details: Details, most: int) -> Drawing:
    readings, time = period.cut(history), history["time"]
    dated = (time >= period.earliest) & (time <= period.newest)
    kept = np.flatnonzero((history["flag"] <= REVIEW) & (time <= period.last))
    return Drawing(
        np.bincount(readings["flag"], minlength=MISSING + 1).tolist(),
        int(time[kept[-1]]) if len(kept) else None,
        details.last_value(name, history, kept[-1]) if len(kept) else "",
        pack({"findings": findings_of(readings, kind.values)} | details.figures(name, readings, most)),
        rhythm_of(time[dated], history["flag"][dated] != MISSING, period.first, period.last),
    )
