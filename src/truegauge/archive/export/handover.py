"""The workbook that an engineer sends on: the series, and all that is needed to judge them."""

from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from truegauge.archive.export.availability import availability_tables
from truegauge.archive.export.excel import DRY, MOST_ROWS, Sheet, write_workbook
from truegauge.archive.export.queries import events_query, flags_query, in_order
from truegauge.archive.export.tables import minutes_ahead
from truegauge.archive.export.wide import wide_sheet
from truegauge.archive.inputs import among
from truegauge.archive.matters import decision_log
from truegauge.archive.publication import Scope
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import CATALOGUE, entry_of
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW
from truegauge.readers.options import zone_of

CONTENTS = {
    "Summary": "Each {name}: its period, and how many of its {noun} have each flag.",
    "Series": "The values to use. Gross errors are left out, and any correction is applied in a column of its own. "
    "A note and a colour mark each value that is not plainly good, and the join where one gauge follows another.",
    "Flags": "Each reading that did not pass or that a person decided on, with its raw value and the reason.",
    "Legend": "What the flags, colours, reasons and kinds of event in this workbook mean.",
    "Events": "Movements, faults and silences that lasted. The state says whether a person has dealt with each.",
    "Decisions": "Who accepted, rejected or acknowledged what, when and why. Undone decisions are listed too.",
    "Corrections": "The corrections in force: corrected = value × scale + offset + drift × years since the start.",
    "Availability": "Each aid's share of time known to be on station, planned work aside.",
    "Outages": "The periods in which an aid was off station or its position was unknown.",
    "Register": "The register of points.",
    "Moorings": "The register of moorings.",
    "Service": "The log of planned work.",
}
IN_ROUNDS = {
    "Series": f"{CONTENTS['Series']} Each row is one day's round.",
    "Flags": "Every reading with its time of day, its raw value, its flag and the reason.",
}
STATES = {
    PASSED: "The reading is good.",
    NOT_EVALUATED: "There was too little data to judge it. It has not passed.",
    REVIEW: "It may be real, or it may be wrong, and nobody has decided yet. Use it with care.",
    GROSS_ERROR: "The reading is wrong. It is left out of Series, and its raw value is in Flags.",
    MISSING: "No value was recorded.",
}


def write_handover(archive: Archive, kind: Kind, scope: Scope, path: Path, zone: str) -> int:
    """Write the workbook. Return the number of readings that it covers."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path}: a hand-over is a workbook, so its name must end in .xlsx.")
    flags, events = flags_query(archive, kind, scope), events_query(kind, scope)
    noted = f"FROM ({flags}) WHERE flag <> {PASSED} OR reason = 'accepted-on-review'"
    values = [*kind.values, *["corrected"] * (kind is DAM)]
    blanked = ", ".join(f"if(flag IN ({GROSS_ERROR}, {MISSING}), NULL, {value}) AS {value}" for value in values)
    series, contents = f"SELECT * REPLACE ({blanked}) FROM ({flags})", CONTENTS
    day = f"(make_timestamp(epoch_us(time)) + to_minutes({minutes_ahead('time', zone)}))::DATE"
    if _is_read_in_rounds(archive, kind, flags, day):
        series = f"SELECT * REPLACE ({day} AS time), time AS moment FROM ({series})"
        noted, contents = flags, CONTENTS | IN_ROUNDS
    with ExitStack() as stack:

        def of_frame(title: str, frame: pd.DataFrame) -> str:
            stack.enter_context(archive.holding(f"sheet_{title}", frame))
            return f"FROM sheet_{title}"

        shown = f"{kind.name}, time, {', '.join(values)}, {'unit, ' * (kind is DAM)}flag, reason, explanation, text"
        sheets = [
            Sheet("Summary", _summary(kind, flags)),
            stack.enter_context(wide_sheet(archive, kind, series, path, "Series")),
            Sheet("Flags", f"SELECT {shown} FROM ({in_order(kind, noted)})"),
            Sheet("Legend", of_frame("legend", _legend(archive, kind, noted, events)), notes={0: [0]}),
            Sheet("Events", events),
            Sheet("Decisions", _decisions(of_frame("log", decision_log(archive)), kind, scope)),
        ]
        if kind is DAM:
            sheets.append(Sheet("Corrections", _corrections(scope)))
        else:
            tables = zip(("Availability", "Outages"), availability_tables(archive, scope), strict=True)
            sheets += [Sheet(title, of_frame(title, table)) for title, table in tables]
        sheets += [Sheet(role.title(), _register(kind, role)) for role in kind.registers]
        guide = {
            sheet.name: contents[sheet.name] + ("" if archive.row(f"FROM ({sheet.query}) LIMIT 1") else " It is empty.")
            for sheet in sheets
        }
        cover = _cover(archive, kind, flags, zone, guide)
        # By this sheet's name, the readers know not to take the workbook for raw readings.
        first = Sheet("truegauge", of_frame("cover", cover), ["Hand-over of", archive.site_name], is_table=False)
        write_workbook(archive, [first, *sheets], path, zone)
    readings: int = archive.value(f"SELECT count(*) FROM ({flags})")
    return readings


def _is_read_in_rounds(archive: Archive, kind: Kind, flags: str, day: str) -> bool:
    """Someone who walks from gauge to gauge reads each at another minute, which would leave Series nearly empty."""
    readings, times, days, visits = archive.rows(
        f"""SELECT count(*), count(DISTINCT time), count(DISTINCT day), count(DISTINCT (day, {kind.name}))
        FROM (SELECT {kind.name}, time, {day} AS day FROM ({flags}) LIMIT {MOST_ROWS + 1})"""
    )[0]
    # A few gauges are read twice on one day, and the Flags sheet must have room for all the times.
    return bool(0 < readings <= min(MOST_ROWS, 1.2 * visits) and times >= 2 * days)


def _cover(archive: Archive, kind: Kind, flags: str, zone: str, contents: dict[str, str]) -> pd.DataFrame:
    from truegauge.readers.open_meteo import CREDIT

    def day(moment: datetime) -> str:
        return f"{moment.astimezone(zone_of(zone)):%Y-%m-%d}"

    counts = dict(archive.rows(f"SELECT flag, count(*) FROM ({flags}) GROUP BY ALL"))
    first, last = archive.rows(f"SELECT min(time), max(time) FROM ({flags})")[0]
    run = archive.value("SELECT max(run_id) FROM runs")
    rows = [
        ("Period", f"{day(first)} to {day(last)}" if first else "No readings"),
        ("Time zone", zone),
        (kind.noun.title(), ", ".join(f"{counts.get(flag, 0):,} {state}" for flag, state in FLAG_NAMES.items())),
        ("Made", f"{day(datetime.now(UTC))} by truegauge {version('truegauge')}, from the archive after run {run}"),
        ("", ""),
        *((title, text.format(name=kind.name, noun=kind.noun)) for title, text in contents.items()),
    ]
    if kind is not DAM and archive.row("FROM weather_days WHERE fetched IS NOT NULL LIMIT 1"):
        rows += [("", ""), ("Credit", CREDIT)]
    return pd.DataFrame(rows, columns=["item", "text"])


def _summary(kind: Kind, flags: str) -> str:
    counts = ", ".join(f'count(*) FILTER (flag = {flag}) AS "{state}"' for flag, state in FLAG_NAMES.items())
    return f"""
        SELECT {kind.name}, {"max(unit) AS unit," * (kind is DAM)} min(time) AS first, max(time) AS last,
               count(*) AS {kind.noun}, {counts},
               (SELECT string_agg(matter || ' ' || reason || ' (' || state || ')', ', ' ORDER BY matter) FROM matters m
                WHERE m.kind = '{kind.kind}' AND state <> 'closed' AND list_contains(names, f.{kind.name})
               ) AS "matters not closed"
        FROM ({flags}) f GROUP BY f.{kind.name} ORDER BY 1"""


def _legend(archive: Archive, kind: Kind, noted: str, events: str) -> pd.DataFrame:
    used = archive.column(
        f"SELECT reason FROM ({noted}) WHERE reason <> '{DRY}' UNION SELECT kind FROM ({events}) ORDER BY 1"
    )
    rows = [(FLAG_NAMES[flag], f"flag {flag}", meaning, "") for flag, meaning in STATES.items()]
    if DRY in CATALOGUE[kind.kind]:
        rows.append((DRY, f"flag {PASSED}", f"{CATALOGUE[kind.kind][DRY].meaning} This is not a missing reading.", ""))
    for entry in (entry_of(kind.kind, name) for name in used):
        uses = " or ".join(["reason"] * bool(entry.flags) + ["event"] * bool(entry.size))
        rows.append((entry.name, uses, entry.meaning, entry.size))
    return pd.DataFrame(rows, columns=["word", "used as", "meaning", "an event's size is"])


def _decisions(log: str, kind: Kind, scope: Scope) -> str:
    overlaps = Scope(None, scope.start, scope.end).holds("name", "start", "coalesce(\"end\", 'infinity')")
    return f"""{log} WHERE number IN (
        SELECT decision_id FROM decisions, unnest(names) named(one)
        WHERE kind = '{kind.kind}' AND {overlaps} AND {among("one", scope.names)}) ORDER BY number"""


def _corrections(scope: Scope) -> str:
    return f"""
        SELECT decision_id AS number, point, start, "end", "offset", scale, drift, hold, who, decided, why
        FROM corrections WHERE {among("point", scope.names)} ORDER BY point, start"""


def _register(kind: Kind, role: str) -> str:
    """All of it, as a row for an earlier gauge or another name may bear on those chosen."""
    return f"""SELECT * EXCLUDE file_id FROM {kind.kind}_{role}
        WHERE file_id = (SELECT file_id FROM registers WHERE role = '{role}')"""
