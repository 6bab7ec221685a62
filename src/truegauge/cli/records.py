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
    from truegauge.archive.checks import as_last_checked
    from truegauge.archive.series import BUOY, DAM
    from truegauge.archive.store import open_archive

    site = located(**place)
    with open_archive(site.archive, write=write, wait=site.wait) as archive:
        yield as_last_checked(as_last_checked(site, archive, BUOY), archive, DAM), archive


@contextmanager
def apart_from_sources(site: "Site", path: Path) -> Iterator[None]:
    """Refuse to write over a file that the site has yet to read, or to leave one that it would take for raw."""
    from truegauge.archive.series import KINDS
    from truegauge.flows.sources import listed_files

    def is_source() -> bool:
        return path.exists() and any(
            path.samefile(source) for kind in KINDS.values() for _, source, _ in listed_files(site, kind)
        )

    if is_source():
        raise InputError(f"{path} holds raw readings, and will not be overwritten. Choose another name.")
    yield
    if is_source():
        path.unlink()
        raise InputError(f"{path} matches a source in {site.file}, and would be read as raw. Choose another folder.")


@click.command()
@options.together(options.period, options.place)
def report(start: str | None, end: str | None, **place: Any) -> None:
    """Write the data-quality report for any period."""
    from truegauge.tasks.outputs import write_reports

    with progress("report"):
        written = write_reports(located(**place), start, end)
    say("\n".join(f"Report: {path}" for path in written))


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
            with apart_from_sources(site, save):
                rows = write_table(archive, query, save, site.timezone)
            say(f"Wrote {rows:,} changes to {save}.")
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
    from truegauge.evaluate import evaluate_buoys, evaluate_dam, evaluate_lasting

    with opened(place) as (site, archive):
        chosen = one_kind(archive, kind)
        inputs = load_inputs(archive, chosen)
    draw = options.given(methods=methods, seed=seed)
    lasting = None
    with progress("evaluating"):
        if chosen.kind == "dam":
            dam: dict[str, Any] = {"register": inputs.register, "loads": inputs.context, "settings": site.dam.settings}
            scores = evaluate_dam(inputs.readings, **dam, **draw)
            if not methods or "zoned" in methods:
                lasting = evaluate_lasting(inputs.readings, **dam, seed=seed)
        else:
            scores = evaluate_buoys(
                inputs.readings, moorings=inputs.register, weather=inputs.context, settings=site.buoy.settings, **draw
            )
    show(scores.set_index("method").round(3).T.reset_index(names=""), site.timezone)
    if lasting is not None and lasting.empty:
        say("No lasting faults were added, as no point has three years of readings.")
    elif lasting is not None:
        say("Lasting faults, added to the last year:")
        show(lasting.round(2), site.timezone)
    say("The errors were simulated, and added to a copy. The archive is unchanged.")


def one_kind(archive: "Archive", asked: str | None) -> "Kind":
    from truegauge.archive.checks import kinds_checked

    kinds = [kind for kind in kinds_checked(archive) if asked in (None, kind.kind)]
    if not kinds:
        raise InputError(f"{archive.path} holds no {asked} readings.")
    if len(kinds) > 1:
        raise InputError(f"{archive.path} holds a dam and a fleet. Choose with --kind dam or --kind buoy.")
    return kinds[0]


COMMANDS = [report, runs, diff, evaluate]
