"""Commands that run a check."""

from pathlib import Path
from typing import Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH, given, reading_options, site_file
from truegauge.cli.running import conclude, orchestrated
from truegauge.cli.terminal import show
from truegauge.detectors.errors import InputError
from truegauge.readers.options import ReadOptions

ROWS_SHOWN = 50
named_files = click.argument("files", nargs=-1, required=True, type=PATH)


@click.command()
@named_files
@click.option("--loads", multiple=True, type=PATH, metavar="FILE", help="Reservoir level and temperature.")
@click.option("--register", type=PATH, metavar="FILE", help="The register of points: lines, units, ranges, limits.")
@options.together(options.method, options.sensitivity, options.place, options.fail_on_review, options.reading)
def dam(
    loads: tuple[Path, ...],
    register: Path | None,
    method: str | None,
    sensitivity: float | None,
    fail_on_review: bool,
    **shared: Any,
) -> None:
    """Add files of dam readings to the archive, and check them."""
    parameters = _parameters(*loads, register, **shared)
    with orchestrated("flows.dam", "detectors.dam.pipeline", first=lambda: _try_opening(parameters)):
        from truegauge.flows.dam import dam as flow

        settings = given(method=method, sensitivity=sensitivity)
        summary = flow(loads=list(loads), points=register, settings=settings, **parameters)
    conclude(summary, fail_on_review=fail_on_review)


@click.command()
@named_files
@click.option("--moorings", type=PATH, metavar="FILE", help="The register of sinkers, chains and depths.")
@click.option("--service", type=PATH, metavar="FILE", help="The log of service work: buoy, start, end, state.")
@click.option("--weather", multiple=True, type=PATH, metavar="FILE", help="Wind and waves, as CSV or NDBC text.")
@click.option(
    "--fetch-weather",
    is_flag=True,
    help="Ask Open-Meteo for wind and waves. This uses the network; the free service is for non-commercial use only.",
)
@options.together(options.method, options.place, options.fail_on_review, options.reading)
def buoy(
    moorings: Path | None,
    service: Path | None,
    weather: tuple[Path, ...],
    fetch_weather: bool,
    method: str | None,
    fail_on_review: bool,
    **shared: Any,
) -> None:
    """Add files of buoy positions to the archive, and check them."""
    parameters = _parameters(*weather, moorings, service, **shared)
    parameters.update(weather=list(weather), moorings=moorings, service=service, fetch_weather=fetch_weather)
    with orchestrated("flows.buoy", "detectors.buoy.pipeline", first=lambda: _try_opening(parameters)):
        from truegauge.flows.buoy import buoy as flow

        summary = flow(settings=given(method=method), **parameters)
    conclude(summary, fail_on_review=fail_on_review)


@click.command()
@options.together(options.place, options.fail_on_review)
def reprocess(site: Path | None, archive: Path | None, out: Path | None, fail_on_review: bool) -> None:
    """Take in a site's new files, and check again what they touch."""
    from truegauge.flows.idle import reprocess_if_idle

    located = options.located(site, archive, out)
    summary = reprocess_if_idle(located)
    if summary is None:
        checks = [f"archive.recheck.{kind}" for kind in ("dam", "buoy") if located.section(kind).sources]
        with orchestrated("flows.reprocess", "readers.roles", *checks):
            from truegauge.flows.reprocess import reprocess as flow

            summary = flow(site_file(site), archive, out)
    conclude(summary, fail_on_review=fail_on_review)


@click.command()
@options.together(options.period, options.only)
@click.option("--dry-run", is_flag=True, help="List the flags that would change, and write nothing.")
@options.together(options.method, options.sensitivity, options.place, options.every_row, options.fail_on_review)
def backfill(
    site: Path | None,
    only: tuple[str, ...],
    method: str | None,
    sensitivity: float | None,
    every_row: bool,
    fail_on_review: bool,
    **parameters: Any,
) -> None:
    """Replace a period's flags with those of the present settings."""
    with orchestrated("flows.backfill"):
        from truegauge.flows.backfill import backfill as flow

        settings = given(method=method, sensitivity=sensitivity)
        summary = flow(site_file(site), only=list(only), settings=settings, **parameters)
    if summary.changes is not None and len(summary.changes):
        show(summary.changes.drop(columns="kind"), summary.timezone, None if every_row else ROWS_SHOWN)
    conclude(summary, fail_on_review=fail_on_review)


def _parameters(
    *other_files: Path | None,
    files: tuple[Path, ...],
    site: Path | None,
    archive: Path | None,
    out: Path | None,
    **reading: Any,
) -> dict[str, Any]:
    """What the dam and buoy flows share. Whatever can be refused at once is, before a server starts."""
    for path in filter(None, (*files, *other_files)):
        if not path.exists():
            raise InputError(f"{path}: there is no such file. Check its name and folder.")
    site = site_file(site)
    if not (site or out):
        stem = files[0].name.removesuffix(".gz").rsplit(".", 1)[0]
        # DuckDB can open only a path that is UTF-8.
        out = Path(f"{stem.encode(errors='replace').decode().replace('?', '_')}-truegauge").absolute()
        if not archive:
            _refuse_a_namesake(out / "archive.duckdb", files[0])
    chosen = reading_options(reading).model_dump(mode="json", exclude_unset=True)
    return {"files": list(files), "site": site, "archive": archive, "out": out, "options": chosen}


def _try_opening(parameters: dict[str, Any]) -> None:
    """Refuse an empty, damaged or oversized file without waiting for the server."""
    from truegauge.readers.reading import require_opens

    if not parameters["site"]:  # else its sources may have options of their own for these files
        for path in filter(Path.is_file, parameters["files"]):
            require_opens(path, ReadOptions(**parameters["options"]))


def _refuse_a_namesake(archive: Path, first: Path) -> None:
    """Two dams may both keep a data.csv. The folder named after it belongs to the one that came first."""
    if not archive.exists():
        return
    from truegauge.archive.intake.origins import path_of
    from truegauge.archive.store import open_archive

    with open_archive(archive) as held:
        known = [path_of(held, path) for path in held.column("SELECT path FROM files ORDER BY file_id")]
    if known and not any(path.is_relative_to(first if first.is_dir() else first.parent) for path in known):
        raise InputError(
            f"{archive.parent} holds the readings of {known[0]}, which is not in the folder of {first}. "
            "Give --out: that folder to add to them, or another to keep the two apart."
        )


COMMANDS = [dam, buoy, reprocess, backfill]
