"""Offsets, scales and drifts that people apply to a point's readings. The raw values stay as they are."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from truegauge.archive.inputs import among
from truegauge.archive.matters import selection
from truegauge.archive.matters.register import lives_in, next_reset, read_as, renamed_since, renames_in
from truegauge.archive.matters.requests import Overtaken, Request
from truegauge.archive.series import DAM
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.times import DAY
from truegauge.readers.options import zone_of
from truegauge.readers.period import INSTANT

YEAR = 365.25 * DAY
FOR_EVER = int(pd.Timestamp("9999-01-01").to_datetime64().astype("datetime64[us]").astype(int))
OFFER_DIGITS = 4


class Span(NamedTuple):
    """From `start` to before `until`, a value becomes `scale` × value + `offset` + `drift` × years since `start`."""

    start: int
    until: int
    scale: float
    offset: float
    drift: float

    def added_at(self, moment: int) -> float:
        return self.offset + self.drift * (moment - self.start) / YEAR


def correctable(archive: Archive, request: Request) -> str:
    """The point that a correction is for, if the correction can stand."""
    assert request.name and request.start
    if selection.named(archive, request.name)[0] is not DAM:
        raise InputError(f"{request.name} is a buoy. Only a dam's readings can be corrected.")
    lives = lives_in(archive)
    name = lives.main_names.get(request.name, request.name)
    same = archive.row(
        """SELECT decision_id, who, why FROM standing WHERE decision = 'correct' AND name = $name AND start = $start
        AND ("end", "offset", scale, drift) IS NOT DISTINCT FROM
            ($end::TIMESTAMPTZ, $offset::DOUBLE, $scale::DOUBLE, $drift::DOUBLE)""",
        name=name,
        **request.model_dump(include={"start", "end", "offset", "scale", "drift"}),
    )
    if same:
        raise Overtaken(f"{same[1]} has already made this correction, as decision {same[0]} ({same[2]}).")
    if request.matter is not None:
        selection.current_matter(archive, request)
        unchecked = """SELECT who, decision_id FROM standing WHERE decision = 'correct' AND matter = $matter
            AND name = $name AND run_id > (SELECT max(run_id) FROM checks WHERE kind = 'dam')"""
        if first := archive.row(unchecked, matter=request.matter, name=name):
            raise Overtaken(f"{first[0]} has just corrected {name}, as decision {first[1]}. Wait for the next check.")
    last = archive.value(f"SELECT max(time) FROM dam_readings WHERE {among('point', read_as(lives, name))}")
    if last is None or last < request.start:
        raise InputError(f"{name} has no reading from {request.start.isoformat()} on, so nothing would be corrected.")
    return name


def align_corrections(archive: Archive, run_id: int) -> None:
    """Bring `adjustments` into line with the log and the register, and mark the points that change as pending."""
    wanted = _adjustments(archive)
    in_force = 'SELECT point, epoch_us(start), epoch_us(until), scale, "offset", drift FROM adjustments'
    changed = sorted({row[0] for row in wanted ^ set(archive.rows(f"{in_force} WHERE replaced_in IS NULL"))})
    if not changed:
        return
    archive.execute(
        f"UPDATE adjustments SET replaced_in = $run_id WHERE replaced_in IS NULL AND {among('point', changed)}",
        run_id=run_id,
    )
    if rows := sorted(row for row in wanted if row[0] in changed):
        table = pd.DataFrame(rows, columns=["point", *Span._fields])
        archive.insert("adjustments", table.astype(dict.fromkeys(["start", "until"], "M8[us]")), run_id=run_id)
    archive.execute(f"UPDATE subjects SET pending = true WHERE kind = 'dam' AND {among('name', changed)}")


def corrected_as_of(run_id: int) -> str:
    """A query for the `reading_id` and `corrected` value of each reading that was corrected as of a run."""
    return f"""SELECT reading_id, corrected FROM dam_corrected_history
        WHERE run_id <= {run_id:d} AND coalesce(replaced_in > {run_id:d}, true)"""


def combined(spans: Sequence[Span]) -> Iterator[Span]:
    """Spans that do not overlap. Each given one works on the result of those before it, as its maker saw that."""
    for start, until in pairwise(sorted({edge for span in spans for edge in span[:2]})):
        covering = [span for span in spans if span.start <= start < span.until]
        scale, offset, drift = 1.0, 0.0, 0.0
        for span in covering:
            scale, offset, drift = (
                span.scale * scale,
                span.scale * offset + span.added_at(start),
                span.scale * drift + span.drift,
            )
        if covering:
            yield Span(start, until, scale, offset, drift)


def _adjustments(archive: Archive) -> set[tuple[str, int, int, float, float, float]]:
    rows = archive.rows(f"""
        SELECT point, run_id, hold, epoch_us(start), coalesce(epoch_us("end") + 1, {FOR_EVER}),
               coalesce(scale, 1), coalesce("offset", 0), coalesce(drift, 0)
        FROM corrections ORDER BY decision_id
    """)
    if not rows:
        return set()
    lives, renames = lives_in(archive), renames_in(archive, DAM)
    by_name: dict[str, list[Span]] = defaultdict(list)
    for point, run_id, hold, *fields in rows:
        span = Span(*fields)
        held = Span(span.until, FOR_EVER, span.scale, span.added_at(span.until), 0)
        names = renamed_since(renames, run_id, read_as(lives, point))
        for raw in {raw for name in names for raw in read_as(lives, name)}:
            by_name[raw] += [span, held] if hold else [span]
    return {(name, *span) for name, spans in by_name.items() for span in combined(spans)}


def offers(archive: Archive, number: int) -> list[Request]:
    """For each of a matter's points, the correction that would remove its first step or drift.

    It ends where the gauge was next set anew.
    """
    rows = archive.rows(
        """SELECT revision, point, e.kind, e.start, e."end", e.size, rate, ongoing
        FROM matters m JOIN matter_parts p USING (matter)
        JOIN dam_events e ON e.point = p.name AND e.kind = p.reason AND e.start = p.start
        WHERE matter = $number AND m.kind = 'dam' AND found AND event AND e.kind IN ('step', 'drift')
        QUALIFY row_number() OVER (PARTITION BY point ORDER BY e.start, e."end" DESC) = 1
        ORDER BY p.name <> m.name, p.name""",
        number=number,
    )
    found, lives = [], lives_in(archive)
    for revision, point, reason, start, end, size, rate, ongoing in rows:
        reset = next_reset(lives, point, start)
        about = {"action": "correct", "matter": number, "revision": revision, "name": point, "start": start}
        last = reset - INSTANT if reset else None
        if reason == "step" and size:
            found.append(Request.of(**about, end=last, offset=-_rounded(size)))
        elif reason == "drift" and rate:
            stopped = not ongoing and not reset
            found.append(Request.of(**about, end=end if stopped else last, drift=-_rounded(rate), hold=stopped))
    return found


def offer(archive: Archive, number: int) -> Request | None:
    """The correction for a matter's main point."""
    return next(iter(offers(archive, number)), None)


def command_for(request: Request, timezone: str, where: str = "") -> str:
    """The command that makes a correction. `where` holds any options that name the archive."""
    assert request.name and request.start
    words = ["--from", _written(request.start, timezone)]
    if request.end:
        words += ["--to", _written(request.end, timezone, is_end=True)]
    words += [f"--{name}={amount:.12g}" for name, amount in request.amounts.items()] + ["--hold"] * request.hold
    why = request.why or f"Removes matter {request.matter}"
    quoted = " ".join(shell_word(word) for word in [*words, "--why", why]) + where
    if request.name.startswith("-"):
        return f"truegauge correct {quoted} -- {shell_word(request.name)}"
    return f"truegauge correct {shell_word(request.name)} {quoted}"


def change_of(scale: float | None, offset: float | None, drift: float | None, hold: bool | None) -> str:
    terms = [(scale, "× {:.12g}"), (offset, "{:+.12g}"), (drift, "{:+.12g} a year" + ", then held" * bool(hold))]
    return ", ".join(form.format(amount) for amount, form in terms if amount is not None)


def shell_word(word: str) -> str:
    """In double quotes where those are safe, as they also work on Windows."""
    plain = shlex.quote(word)
    return f'"{word}"' if plain != word and not set(word) & set('"$`\\!%') else plain


def _written(moment: datetime, timezone: str, *, is_end: bool = False) -> str:
    local = moment.astimezone(zone_of(timezone))
    whole_day = (local + INSTANT if is_end else local).time() == time()
    return local.date().isoformat() if whole_day else local.isoformat()


def _rounded(amount: float) -> float:
    return float(f"{amount:.{OFFER_DIGITS}g}")
