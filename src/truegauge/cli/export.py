"""The command that writes the archive's readings and flags to a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH
from truegauge.cli.records import apart_from_sources, one_kind, opened
from truegauge.cli.terminal import say
from truegauge.detectors.errors import InputError

if TYPE_CHECKING:
    from truegauge.archive.publication import Scope
    from truegauge.archive.series import Kind
    from truegauge.archive.store import Archive
    from truegauge.readers.site import Site

TRACKS = "a .geojson file"
# Each form of export, and the options that it can follow.
FORMS = {
    "": ("kept", "as_of"),
    "--wide": ("kept", "as_of"),
    TRACKS: ("kept",),
    "--handover": (),
    "--availability": (),
    "--outages": (),
}


@click.command()
@click.argument("file", type=PATH)
@click.option("--wide", is_flag=True, help="Columns for each point, instead of a row for each reading.")
@click.option("--handover", is_flag=True, help="A workbook to send on: series, flags, events, decisions, register.")
@click.option("--availability", is_flag=True, help="Each buoy's share of time on station.")
@click.option("--outages", is_flag=True, help="Each period in which a buoy was off station or unheard.")
@click.option("--kept", is_flag=True, help="Leave out rejected and missing readings.")
@click.option("--as-of", type=int, metavar="RUN", help="Readings and flags as they stood after this run.")
@options.together(options.period, options.only, options.kind, options.place)
def export(
    file: Path, start: str | None, end: str | None, only: tuple[str, ...], kind: str | None, **rest: Any
) -> None:
    """Write readings and flags to a file.

    Its name gives the format: .csv, .parquet, .xlsx or, for tracks, .geojson.
    """
    from truegauge.archive.inputs import matching, names_checked
    from truegauge.archive.publication import Scope
    from truegauge.readers.period import period_of

    choices = options.given(kept=rest.pop("kept"), as_of=rest.pop("as_of"))
    forms = [form for form in FORMS if form.startswith("--") and rest.pop(form[2:])]
    forms += [TRACKS] * (file.suffix.lower() == ".geojson")
    form = forms[0] if forms else ""
    if clashes := forms[1:] + [f"--{choice.replace('_', '-')}" for choice in choices if choice not in FORMS[form]]:
        raise InputError(f"{clashes[0]} cannot be used with {form}.")
    with opened(rest) as (site, archive), apart_from_sources(site, file):
        chosen = one_kind(archive, "buoy" if form in (TRACKS, "--availability", "--outages") else kind)
        names = matching(names_checked(archive, chosen), only) if only else None
        if names == []:
            raise InputError(f"{archive.path} holds no {chosen.name} that matches {' or '.join(only)}.")
        rows = _write(form, site, archive, chosen, Scope(names, *period_of(start, end, site.timezone)), file, choices)
    say(f"Wrote {rows:,} {chosen.noun if form == '--handover' else 'rows'} to {file}.")


def _write(
    form: str, site: "Site", archive: "Archive", kind: "Kind", scope: "Scope", file: Path, choices: dict[str, Any]
) -> int:
    from truegauge.archive.export import flags_query, in_order, write_flags, write_table, write_wide
    from truegauge.archive.export.availability import availability_tables
    from truegauge.archive.export.handover import write_handover
    from truegauge.archive.recheck import EVERYTHING
    from truegauge.tasks.outputs import write_tracks

    if form == "--handover":
        return write_handover(archive, kind, scope, file, site.timezone)
    if form in ("--availability", "--outages"):
        shares, outages = availability_tables(archive, scope)
        with archive.holding("listed", shares if form == "--availability" else outages):
            return write_table(archive, "FROM listed", file, site.timezone)
    if not (form or choices) and scope == EVERYTHING and file.suffix.lower() == ".csv":
        return int(write_flags(archive, kind, file, site.timezone)["readings"].sum())
    flags = flags_query(archive, kind, scope, **choices)
    if form == "--wide":
        return write_wide(archive, kind, flags, file, site.timezone)
    if form == TRACKS:
        return write_tracks(archive, in_order(kind, flags), scope, file)
    return write_table(archive, in_order(kind, flags), file, site.timezone)


COMMANDS = [export]
