"""A fleet's buoys: checking again those whose fixes, weather or register have changed, a group at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from truegauge.archive import inputs
from truegauge.archive.inputs import among
from truegauge.archive.publication import Publication, Scope, digest, latest, recording_changes
from truegauge.archive.series import BUOY
from truegauge.detectors.buoy import pipeline
from truegauge.detectors.buoy.fleet import fleet_events
from truegauge.detectors.buoy.identity import aid_names
from truegauge.detectors.stages import Runner, in_batches

FIXES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Aids:
    """Buoys that must be checked together, as they have shared a name or a transponder. Mostly there is just one."""

    names: list[str]
    """As the files and the register give them."""
    fixes: int
    fingerprint: str


def publish_fleet(out: Publication, scope: Scope, run: Runner) -> None:
    archive, settings = out.archive, out.site.buoy.settings
    moorings, service = (inputs.load_register(archive, BUOY, role) for role in BUOY.registers)
    fleet = list(_aids(out, moorings, service))
    stored = dict(archive.rows("SELECT name, fingerprint FROM checked WHERE kind = 'buoy'"))
    if whole := scope == Scope():
        current = {aids.fingerprint for aids in fleet}
        stale = [name for name, fingerprint in stored.items() if fingerprint not in current]
        due = [aids for aids in fleet if aids.fingerprint not in stored.values()]
    else:  # A backfill is an order to check again, so it does not ask whether anything has changed.
        due = [aids for aids in fleet if scope.names is None or any(_is_of(name, aids) for name in scope.names)]
        stale = [name for name in stored if any(_is_of(name, aids) for aids in due)]
    period = Scope(None, scope.start, scope.end)
    kept = [name for name in stored if name not in stale]
    replaced = f"NOT {among('buoy', kept)} AND {period.holds('buoy')}" if whole or due else "false"
    overlapping = period.holds("buoy", "start", '"end"')
    fingerprints: dict[str, str | None] = {} if period.all_time else dict.fromkeys(stale)
    with recording_changes(archive, out.run_id, BUOY, replaced):
        out.drop("results", replaced)
        out.drop("events", f"{among('buoy', stale)} AND {overlapping}")
        for group in _in_groups(due):
            of_raw = {name: aids.fingerprint for aids in group for name in aids.names}
            fixes = inputs.load_readings(archive, BUOY, among("buoy", list(of_raw)), settings.telemetry)
            fixes = fixes.assign(raw=fixes["buoy"], buoy=aid_names(fixes, moorings))
            names = fixes[["buoy", "raw"]].drop_duplicates().astype(str)
            if not names["buoy"].equals(names["raw"]):
                fixes = fixes.sort_values(["buoy", "time"], kind="stable", ignore_index=True)
            weather = inputs.load_context(archive, BUOY, [*of_raw, *names["buoy"]])
            given = fixes.drop(columns=["raw", "reading_id"])
            found = pipeline.check(
                given, moorings=moorings, weather=weather, service=service, settings=settings, run=run
            )
            out.add_flags(fixes, found.flags, period.holds("buoy"))
            out.add_stages(found.tables, fixes)
            out.add("events", found.events, f"{among('buoy', list(names['buoy']))} AND {overlapping}")
            for name, raw in names.itertuples(index=False):
                # A buoy that is left with some flags from other settings has no fingerprint, so the next run checks it.
                fingerprints[name] = of_raw[raw] if period.all_time or stored.get(name) == of_raw[raw] else None
    out.note_checked(fingerprints, [*stale, *fingerprints])
    # One buoy's new fixes can show that another, which was not checked, has fallen silent.
    events, cadences = archive.frame("FROM buoy_events"), archive.frame(latest(BUOY, "cadences"))
    out.drop("events")
    out.add("events", fleet_events(events, cadences, moorings=moorings, service=service, settings=settings))


def _aids(out: Publication, moorings: pd.DataFrame | None, service: pd.DataFrame | None) -> Iterator[Aids]:
    digests = "count(*), bit_xor(hash(reading_id))"
    feeds = out.archive.rows(
        f"SELECT buoy, mmsi, {digests} FROM {inputs.current(BUOY.readings)} GROUP BY ALL ORDER BY ALL"
    )
    weather = out.archive.rows(f"SELECT buoy, {digests} FROM {inputs.current(BUOY.context)} GROUP BY ALL ORDER BY ALL")
    registered = [] if moorings is None else moorings[["buoy", "mmsi"]].dropna().itertuples(index=False)
    linked = DisjointSet()
    for name, mmsi, *_ in (*feeds, *registered):
        linked.add(name)
        if mmsi:
            linked.add(("mmsi", mmsi))
            linked.merge(name, ("mmsi", mmsi))
    registers = digest(moorings, service)
    together: dict[object, list[tuple[str, str, int, int]]] = {}
    for feed in feeds:
        together.setdefault(linked[feed[0]], []).append(feed)
    for root, own in together.items():
        names = sorted(name for name in linked.subset(root) if isinstance(name, str))
        fingerprint = out.fingerprint(own, [row for row in weather if row[0] in ("", *names)], registers)
        yield Aids(names, sum(feed[2] for feed in own), fingerprint)


def _is_of(name: str, aids: Aids) -> bool:
    """Namesakes are checked under their name with the MMSI after it."""
    return name in aids.names or name.rpartition(" (")[0] in aids.names


def _in_groups(fleet: list[Aids]) -> Iterator[list[Aids]]:
    for batch in in_batches([aids.fixes for aids in fleet], FIXES_AT_ONCE):
        if fleet[batch]:
            yield fleet[batch]
