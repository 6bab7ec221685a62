"""Commands that only read the archive, and start no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH, located
from truegauge.cli.terminal import progress, say, show
from truegauge.detectors.errors import InputError

if TYPE_CHECKING:
    from truegauge.archive.series import Kind
    from truegauge.archive.store import Archive
    from truegauge.readers.site import Site


@contextmanager
def opened(place: dict[str, Any], *, write: bool = False) -> Iterator[tuple["Site", "Archive"]]:
    """The site and its archive. Without a truegauge.toml, the site is as it was last checked."""
    from truegauge.archive.publication import as_last_checked
    from truegauge.archive.series import BUOY, DAM
    from truegauge.archive.store import open_archive

    site = located(**place)
    with open_archive(site.archive, write=write, wait=site.wait) as archive:
        yield as_last_checked(as_last_checked(site, archive, BUOY), archive, DAM), archive


@click.command()
@options.together(options.period, options.place)
def report(start: str | None, end: str | None, **place: Any) -> None:
    """Write the data-quality report for any period."""
    from truegauge.tasks.outputs import write_reports

    with progress("report"):
        written = write_reports(located(**place), start, end)
    say("\n".join(f"Report: {path}" for path in written))


@click.command()
@click.argument("file", type=PATH)
@click.option("--wide", is_flag=True, help="A column for each point, instead of a row for each reading.")
@click.option("--kept", is_flag=True, help="Leave out rejected and missing readings.")
@click.option("--as-of", type=int, metavar="RUN", help="Readings and flags as they stood after this run.")
@options.together(options.period, options.only, options.kind, options.place)
def export(
    file: Path,
    wide: bool,
    kept: bool,
    as_of: int | None,
    start: str | None,
    end: str | None,
    only: tuple[str, ...],
    kind: str | None,
    **place: Any,
) -> None:
    """Write readings and flags to a file.

    Its name gives the format: .csv, .parquet, .xlsx or, for tracks, .geojson.
    """
    from truegauge.archive.export import flags_query, in_order, write_table, write_wide
    from truegauge.archive.inputs import matching, names_held
    from truegauge.archive.publication import Scope
    from truegauge.readers.period import period_of

    tracks = file.suffix.lower() == ".geojson"
    if tracks and (wide or as_of):
        raise InputError("GeoJSON holds today's tracks and envelopes, so --wide and --as-of do not apply.")
    with opened(place) as (site, archive):
        chosen = _one_kind(archive, "buoy" if tracks else kind)
        names = matching(names_held(archive, chosen), only) if only else None
        if names == []:
            raise InputError(f"{archive.path} holds no {chosen.name} that matches {' or '.join(only)}.")
        scope = Scope(names, *period_of(start, end, site.timezone))
        query = flags_query(archive, chosen, scope, kept=kept, as_of=as_of)
        if tracks:
            from truegauge.tasks.outputs import write_tracks

            rows = write_tracks(archive, in_order(chosen, query), scope, file)
        elif wide:
            rows = write_wide(archive, chosen, query, file, site.timezone)
        else:
            rows = write_table(archive, in_order(chosen, query), file, site.timezone)
    say(f"Wrote {rows:,} rows to {file}.")


@click.command()
@options.place
def runs(**place: Any) -> None:
    """List every run, and how it ended."""
    from truegauge.archive.runs import list_runs

    with opened(place) as (site, archive):
        listed = list_runs(archive)
    show(listed, site.timezone)


@click.command()
@click.argument("earlier", type=int, metavar="RUN")
@click.argument("later", type=int, metavar="RUN")
@click.option("--new", is_flag=True, help="Also list readings that were added or corrected between them.")
@click.option("--save", type=PATH, metavar="FILE", help="Write the list as .csv, .parquet or .xlsx instead.")
@options.place
def diff(earlier: int, later: int, new: bool, save: Path | None, **place: Any) -> None:
    """List the flags that differ between two runs."""
    from truegauge.archive.export import write_table
    from truegauge.archive.history import changes
    from truegauge.archive.runs import require_run

    with opened(place) as (site, archive):
        for run_id in (earlier, later):
            require_run(archive, run_id)
        query = changes(earlier, later, new=new)
        if save:
            say(f"Wrote {write_table(archive, query, save, site.timezone):,} changes to {save}.")
            return
        listed = archive.frame(query)
    if len(listed):
        show(listed.drop(columns="kind"), site.timezone)
    say(f"Flags that differ between run {earlier} and run {later}: {len(listed):,}.")


@click.command()
@click.option("--method", "methods", multiple=True, help="Only this method; else each in turn.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Another number gives another draw of errors.")
@options.together(options.kind, options.place)
def evaluate(methods: tuple[str, ...], seed: int, kind: str | None, **place: Any) -> None:
    """Score each method on errors added to a copy of your data."""
    from truegauge.archive.inputs import load_inputs
    from truegauge.evaluate import evaluate_buoys, evaluate_dam

    with opened(place) as (site, archive):
        chosen = _one_kind(archive, kind)
        inputs = load_inputs(archive, chosen)
    draw = options.given(methods=methods, seed=seed)
    with progress("evaluating"):
        if chosen.kind == "dam":
            scores = evaluate_dam(
                inputs.readings, register=inputs.register, loads=inputs.context, settings=site.dam.settings, **draw
            )
        else:
            scores = evaluate_buoys(
                inputs.readings, moorings=inputs.register, weather=inputs.context, settings=site.buoy.settings, **draw
            )
    show(scores.set_index("method").round(3).T.reset_index(names=""), site.timezone)
    say("The errors were simulated, and added to a copy. The archive is unchanged.")


def _one_kind(archive: "Archive", asked: str | None) -> "Kind":
    from truegauge.archive.publication import kinds_checked

    kinds = [kind for kind in kinds_checked(archive) if asked in (None, kind.kind)]
    if not kinds:
        raise InputError(f"{archive.path} holds no {asked} readings.")
    if len(kinds) > 1:
        raise InputError(f"{archive.path} holds a dam and a fleet. Choose with --kind dam or --kind buoy.")
    return kinds[0]


COMMANDS = [report, export, runs, diff, evaluate]
