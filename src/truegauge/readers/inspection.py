"""How a file will be read, in words, and its lines for truegauge.toml."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from truegauge.readers import buoy, dam, weather
from truegauge.readers.channels import holds_tracks
from truegauge.readers.grid import Grid
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table, stem_of
from truegauge.readers.roles import READERS
from truegauge.readers.table import NOT_TELEMETRY, Table

LISTED = 12
TIDIERS: dict[str, Callable[[Grid], pd.DataFrame]] = {
    "dam": dam.tidy_readings,
    "loads": dam.tidy_loads,
    "buoy": buoy.tidy_fixes,
    "weather": weather.tidy_weather,
}
REGISTERS = ("register", "moorings", "service")
ROLES = {"dam": dam.ROLES, "loads": dam.LOAD_ROLES, "buoy": buoy.ROLES}


class Words(NamedTuple):
    title: str
    rows: str
    names: str
    source: str  # its table in truegauge.toml


WORDS = {
    "dam": Words("dam readings", "readings", "Points", "[[dam.sources]]"),
    "loads": Words("loads", "readings", "Loads", "[[dam.loads]]"),
    "register": Words("register of points", "rows", "Points", "[dam.register]"),
    "buoy": Words("buoy fixes", "fixes", "Buoys", "[[buoy.sources]]"),
    "weather": Words("weather records", "weather records", "Buoys", "[[buoy.weather]]"),
    "moorings": Words("moorings", "rows", "Buoys", "[buoy.moorings]"),
    "service": Words("service log", "rows", "Buoys", "[buoy.service]"),
}


def describe(path: Path, options: ReadOptions, kind: str | None = None) -> str:
    """Of a large file only the start is read."""

    def tidy(grid: Grid) -> pd.DataFrame:
        nonlocal kind
        chosen = kind or _kind_of(grid)
        rows, kind = TIDIERS[chosen](grid), chosen
        return rows

    if kind in REGISTERS:
        table = READERS[kind](path, options)
    else:
        roles = ROLES.get(kind or "", ("time", "name", "value", "lat", "lon"))
        table = read_table(path, options, roles, tidy, preview=True)
    assert kind is not None
    facts = [
        *_layout(table, "entry" if kind in REGISTERS else "reading"),
        *_content(table, options, kind),
        *_left_out(table),
    ]
    lines = [f"{label + ':' if label else '':<11} {fact}" for label, fact in facts]
    return "\n".join([f"{path}: {WORDS[kind].title}", *lines, "", *_source(path, options, table, kind)])


def _kind_of(grid: Grid) -> str:
    def has(*roles: str) -> bool:
        return any(grid.mapped(role) or grid.find(role) for role in roles)

    if has("value") and not grid.mapped("lat"):
        return "dam"
    positions = holds_tracks(grid) if grid.find("lat") and grid.find("lon") else has("lat", "lon")
    if positions or grid.mapped("buoy") or grid.options.coordinates or buoy.position_pairs(grid):
        return "buoy"
    return "weather" if has("wave_height") or (has("wind_speed") and len(grid.headings) <= 3) else "dam"


def _listed(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    return ", ".join(texts[:LISTED]) + f" and {len(texts) - LISTED:,} more" * (len(texts) > LISTED)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _layout(table: Table, entry: str) -> Iterator[tuple[str, str]]:
    yield "Format", table.layout.format
    for sheet in table.layout.sheets[:LISTED]:
        place = f"sheet {sheet.sheet!r}, " if sheet.sheet else ""
        shape = "a column for each name" if sheet.shape == "wide" else f"a row for each {entry}"
        rows = " and ".join(map(str, sheet.header_rows))
        headed = f", headings in {'row' if sheet.sheet else 'line'} {rows}" * bool(rows)
        yield "Layout", f"{place}{sheet.shape} ({shape}){headed}"
        yield "Columns", ", ".join(f"{role} = {heading}" for role, heading in sheet.columns.items())
        if sheet.zone:
            yield "Time zone", f"{sheet.zone}, as the file states"
        if sheet.found:
            yield "Found", ", ".join(f"{option.replace('_', ' ')} {value}" for option, value in sheet.found.items())
    if len(table.layout.sheets) > LISTED:
        yield "Layout", f"and {len(table.layout.sheets) - LISTED} more sheets"


def _content(table: Table, options: ReadOptions, kind: str) -> Iterator[tuple[str, str]]:
    rows, words = table.rows, WORDS[kind]
    names = rows[rows.columns[0]].unique()
    if any(sheet.partial for sheet in table.layout.sheets):
        yield "Preview", f"the file is large, so what follows is of its first {rows['line'].max():,} rows"
    after = "" if table.layout.named else " (named after the file)"
    yield words.names, f"{len(names):,}: {_listed(names)}{after}" if any(names) else "all"
    if kind in REGISTERS:
        measures = list(rows.select_dtypes("float").columns)
        yield "Read", _rows(len(rows))
    else:
        first, last = (time.tz_localize("UTC").tz_convert(options.zone) for time in rows["time"].agg(["min", "max"]))
        yield "Dates", f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} ({options.timezone})"
        measures = ["value"] if kind in ("dam", "loads") else list(rows.columns[2:4])
        blank = rows[measures].isna().all(axis=1) if kind == "weather" else rows[measures].isna().any(axis=1)
        repeated = rows.duplicated([*rows.columns[:2], *measures]).sum()
        yield "Read", f"{len(rows):,} {words.rows}; {repeated:,} repeated, {blank.sum():,} without a number"
    for measure in measures:
        if len(values := rows[measure].dropna()):
            yield "", f"{measure} from {values.min():.8g} to {values.max():.8g}, median {values.median():.8g}"
    if kind in ("dam", "loads") and len(units := rows["unit"].dropna().unique()):
        yield "Units", _listed(units)
    if len(texts := rows["text"].dropna().unique()):
        yield "As text", _listed(text[:30] for text in texts)
    if kind == "buoy" and len(telemetry := rows.columns.difference(NOT_TELEMETRY, sort=False)):
        yield "Telemetry", _listed(telemetry)


def _left_out(table: Table) -> Iterator[tuple[str, str]]:
    ignored = pd.Series(table.layout.ignored, dtype="str")
    for why, names in ignored.groupby(ignored, sort=False):
        yield "Not read", f"{_listed(names.index)} ({str(why).rstrip('.')})"
    for note in table.layout.notes:
        yield "Note", note
    yield "Set aside", _rows(len(table.set_aside))
    for reason, rows in table.set_aside.groupby("reason", sort=False):
        first = rows.iloc[0]
        place = f"sheet {first['sheet']!r}, row" if first["sheet"] else "line"
        yield "", f"{len(rows):,} {reason}, from {place} {first['line']}: {first['text'][:60]!r}"


def _source(path: Path, options: ReadOptions, table: Table, kind: str) -> list[str]:
    """With what the cells showed, since next month's file may not show it."""
    settings: dict[str, object] = {"files": path.as_posix()}
    if not table.layout.named and kind != "loads":
        settings["name"] = table.rows.iloc[0, 0] if table.layout.sheets[0].shape == "long" else stem_of(path)
    for option in table.layout.sheets[0].found:
        if len(values := {sheet.found.get(option) for sheet in table.layout.sheets}) == 1:
            settings[option] = values.pop()
    settings |= options.model_dump(exclude_defaults=True)
    return ["# For truegauge.toml", WORDS[kind].source, *(f"{key} = {_toml(settings[key])}" for key in settings)]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
