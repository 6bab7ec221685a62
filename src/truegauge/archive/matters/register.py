"""What the register, the files' names and the witnesses say that bears on matters and corrections."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from truegauge.archive.inputs import among, load_register, load_units, names_checked
from truegauge.archive.publication import latest
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.dam.lives import Lives, lives_of, main_names_of
from truegauge.detectors.dam.points import describe_points
from truegauge.detectors.tables import TIME

Renames = dict[int, dict[str, str]]
"""For each run in order, the new names that corrected files or options gave."""


class Relations(NamedTuple):
    lines: Mapping[str, str]
    """Each point's line."""
    twins: Sequence[tuple[str, str]]
    """Pairs of points that are one gauge."""
    swaps: Sequence[tuple[str, str, str]]
    """A buoy, the other buoy that its event names, and the kind of that event."""


def relations_of(archive: Archive, kind: Kind) -> Relations:
    if kind is not DAM:
        return Relations({}, [], archive.rows("SELECT DISTINCT buoy, other, kind FROM buoy_events WHERE other <> ''"))
    lines = {
        point.name: point.line for point in describe_points(names_checked(archive, DAM), load_register(archive, DAM))
    }
    twins = archive.rows(f"""SELECT point, same_as {_register(DAM)} WHERE same_as <> ''
        UNION SELECT point, witness FROM ({latest(DAM, "witnesses")}) WHERE twin""")
    return Relations(lines, twins, [])


def retired_names(archive: Archive, kind: Kind) -> set[str]:
    """A buoy that is laid again after it was retired is in service."""
    laid = "" if kind is DAM else "AND coalesce(max(laid) <= max(retired), true)"
    return set(archive.column(f"SELECT {kind.name} {_register(kind)} GROUP BY ALL HAVING max(retired) <= now() {laid}"))


def lives_in(archive: Archive) -> Lives:
    register, first_times = load_register(archive, DAM), {}
    if register is not None and register["replaces"].notna().any():
        main = main_names_of(register)
        joined = register.loc[register["replaces"].notna(), ["point", "replaces"]].to_numpy().ravel()
        gauges = {main.get(name, name) for name in joined}
        raw = sorted(gauges | {other for other, name in main.items() if name in gauges})
        first_times = dict(
            archive.rows(f"""SELECT point, min(epoch_us(time)) FROM dam_readings ANTI JOIN superseded USING (reading_id)
                WHERE {among("point", raw)} AND time IS NOT NULL GROUP BY ALL""")
        )
    return lives_of(register, first_times, load_units(archive))


def renames_in(archive: Archive, kind: Kind) -> Renames:
    rows = archive.rows("SELECT run_id, name, new_name FROM renamed WHERE role = $role ORDER BY ALL", role=kind.kind)
    return {run_id: {old: new for _, old, new in own} for run_id, own in groupby(rows, key=lambda row: row[0])}


def renamed_since(renames: Renames, run_id: int, names: Iterable[str]) -> set[str]:
    """Where the readings are now that had these names in a run. A file may have renamed only some of them."""
    now = set(names)
    for moved in (moved for later, moved in renames.items() if later > run_id):
        now = (now - (moved.keys() & moved.values())) | {moved[name] for name in now & moved.keys()}
    return now


def checked_names(archive: Archive, kind: Kind) -> dict[str, str]:
    """The present name of each point or buoy that a file or the register has renamed, or that has been replaced."""
    names: dict[str, str] = {}
    for moved in renames_in(archive, kind).values():
        names = moved | {old: moved.get(new, new) for old, new in names.items()}
    in_use = set(names_checked(archive, kind))
    names = {old: new for old, new in names.items() if old not in in_use}
    if kind is not DAM:
        return names
    lives = lives_in(archive)
    earlier = (*names, *lives.main_names, *(join.old for join in lives.joins))
    return {old: lives.latest_name(names.get(old, old)) for old in earlier}


def read_as(lives: Lives, point: str) -> list[str]:
    """The names that a point's readings came under, with those of the gauges before it, but not of any after it."""
    gauges = {lives.main_names.get(point, point)}
    for join in reversed(lives.joins):
        if join.new in gauges:
            gauges.add(join.old)
    return sorted(gauges | {other for other, name in lives.main_names.items() if name in gauges})


def next_reset(lives: Lives, point: str, after: datetime) -> datetime | None:
    """When a series was next set to a new zero, or given a new gauge."""
    if lives.register is None:
        return None
    resets = lives.register.loc[lives.register["point"] == point, "reset"].dropna().astype(TIME).dt.tz_localize("UTC")
    return min((reset.to_pydatetime() for reset in resets if reset > after), default=None)


def _register(kind: Kind) -> str:
    return f"FROM {kind.kind}_{kind.register} SEMI JOIN registers USING (file_id)"
