"""Commands by which people look at matters, and decide them."""

import getpass
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truegauge.cli import matter_lists, options
from truegauge.cli.options import PATH
from truegauge.cli.records import opened
from truegauge.cli.terminal import say, show
from truegauge.detectors.errors import InputError

if TYPE_CHECKING:
    from truegauge.archive.matters import Receipt, Request
    from truegauge.archive.store import Archive
    from truegauge.readers.site import Site

NUMBER = click.IntRange(0, 2**31 - 1)
signed = options.together(
    click.option("--who", default=getpass.getuser, help="Who decides; else your login name."),
    click.option("--why", required=True, help="The reason, for the log."),
)
choosing = options.together(
    click.argument("numbers", metavar="[MATTER]...", nargs=-1, type=NUMBER),
    click.option("--revision", type=NUMBER, help="The revision of the matter that you saw; refuse if it has changed."),
    options.only,
    click.option("--reason", "reasons", multiple=True, help="In bulk: only this reason, such as flat-at-extreme."),
    options.period,
    click.option("--yes", is_flag=True, help="In bulk: do not ask before logging."),
    click.option("--dry-run", is_flag=True, help="Show what would be covered, and log nothing."),
)


@click.group(invoke_without_command=True)
@click.option("--closed", is_flag=True, help="List the closed matters too.")
@options.together(options.every_row, options.place, options.fail_on_review)
@click.pass_context
def review(context: click.Context, closed: bool, every_row: bool, fail_on_review: bool, **place: Any) -> None:
    """List the matters that need a person, or decide them."""
    if context.invoked_subcommand:
        # So that --archive and the like may stand before the subcommand, too.
        context.default_map = {context.invoked_subcommand: options.given(**place)}
        return
    from truegauge.archive.checks import kinds_checked

    with opened(place) as (site, archive):
        if not archive.row("FROM matters LIMIT 1"):
            kinds_checked(archive)  # an archive with no finished check must not look healthy
        waiting = matter_lists.tell_of_all(site, archive, place, closed=closed, every_row=every_row)
    if waiting and fail_on_review:
        context.exit(3)


@review.command("show")
@click.argument("number", metavar="MATTER", type=NUMBER)
@options.place
def show_matter(number: int, **place: Any) -> None:
    """Show one matter in full, with any correction that would remove it."""
    with opened(place) as (site, archive):
        matter_lists.tell_of_one(site, archive, place, number)


@review.command("accept")
@choosing
@click.option("--name", "--point", "--buoy", help="Instead of matters: this point or buoy, with --at or a period.")
@click.option("--at", metavar="DATE", help="One reading's time, or a whole day.")
@click.option("--flag", type=int, help="Only the readings with this flag.")
@click.option("--value", type=float, help="Only the readings with this value, or latitude.")
@options.together(signed, options.place)
@click.pass_context
def decide(
    context: click.Context,
    site: Path | None,
    archive: Path | None,
    out: Path | None,
    yes: bool,
    dry_run: bool,
    **chosen: Any,
) -> None:
    """Accept gives the readings flag 1, and reject flag 4. Acknowledge leaves the flags as they are.

    Choose matters by number, readings by name and time, or either in bulk with --only and --reason.
    A matter that still lasts stays in sight as acknowledged.
    """
    from truegauge.archive import matters

    place = {"site": site, "archive": archive, "out": out}
    in_bulk = bool(chosen["only"] or chosen["reasons"])
    with opened(place) as (found, held):
        requests = _requests(held, found.timezone, action=str(context.info_name), **chosen)
        if in_bulk or dry_run:
            matter_lists.tell_of_cover(held, requests, found.timezone)
    # The archive is not held while a person thinks, so that no scheduled run has to wait.
    if dry_run or (in_bulk and not yes and not _confirmed()):
        say("Nothing was logged.")
        return
    with deciding(place) as (_, held):
        tell(matters.decide(held, requests))


review.add_command(decide, "reject")
review.add_command(
    click.Command(
        "acknowledge",
        callback=decide.callback,
        params=[param for param in decide.params if param.name not in ("name", "at", "flag", "value")],
        help="Say that you know of a matter, and leave its flags as they are. It stays in sight while it lasts.",
    )
)


@review.command()
@click.argument("decision", type=NUMBER)
@options.together(signed, options.place)
def undo(decision: int, who: str, why: str, **place: Any) -> None:
    """Take back a decision or a correction. The log keeps both."""
    from truegauge.archive import matters

    with deciding(place) as (_, archive):
        request = matters.Request.of(action="undo", undoes=decision, who=who, why=why)
        tell(matters.decide(archive, [request]))


@review.command("import")
@click.argument("file", type=PATH)
@options.together(options.place, options.reading)
def import_decisions(file: Path, site: Path | None, archive: Path | None, out: Path | None, **reading: Any) -> None:
    """Log a CSV file of decisions, such as the report saves.

    If a row is wrong, none is logged. Rows that were logged before, or decided since, are left out.
    """
    from truegauge.archive import matters
    from truegauge.readers.decisions import read_decisions

    with deciding({"site": site, "archive": archive, "out": out}) as (found, held):
        chosen = options.reading_options(reading | {"timezone": reading["timezone"] or found.timezone})
        tell(matters.import_decisions(held, file, read_decisions(file, chosen).rows))


@review.command()
@options.place
def log(**place: Any) -> None:
    """List every decision and correction: who, when and why."""
    from truegauge.archive.matters import decision_log

    with opened(place) as (site, archive):
        listed = decision_log(archive)
    show(listed.assign(stands=listed["stands"].map({True: "yes", False: "undone"})), site.timezone)


@review.command()
@options.place
def dismiss(**place: Any) -> None:
    """Stop listing the requests from the browser that were refused."""
    from truegauge.archive import matters

    path = options.located(**place).archive
    for request, _ in matters.refused(path):
        matters.dismiss(path, request.id)
        say(f"Dismissed the request by {request.who}: {request.why}")


@contextmanager
def deciding(place: dict[str, Any]) -> Iterator[tuple["Site", "Archive"]]:
    """Hold the archive. Requests that were kept for it come first, and the flags and outputs follow afterwards."""
    from truegauge.archive.matters import apply_queued
    from truegauge.tasks.correction_check import check_corrected
    from truegauge.tasks.outputs import refresh_stale

    with opened(place, write=True) as (site, archive):
        tell(apply_queued(archive))
        yield site, archive
        if lines := [*check_corrected(site, archive), *refresh_stale(site, archive)]:
            say("\n".join(lines))


def tell(receipts: Sequence["Receipt"]) -> None:
    for receipt in receipts:
        say(receipt.message)


def _requests(
    archive: "Archive",
    timezone: str,
    numbers: tuple[int, ...],
    revision: int | None,
    start: str | None,
    end: str | None,
    action: str,
    who: str,
    why: str,
    at: str | None = None,
    **narrowed: Any,
) -> list["Request"]:
    from truegauge.archive.matters import Request, open_among
    from truegauge.readers.period import bounds_of

    first, last = bounds_of(at or start, at or end, timezone)
    about = options.given(start=first, end=last, **narrowed)
    signature = {"action": action, "who": who, "why": why}
    if revision is not None and len(numbers) != 1:
        raise InputError("--revision goes with the number of one matter.")
    if numbers and not about:
        return [Request.of(**signature, matter=number, revision=revision) for number in dict.fromkeys(numbers)]
    if not numbers and "name" not in about and about.keys() & {"only", "reasons"}:
        about.setdefault("only", ("*",))
        if action == "acknowledge":
            return [Request.of(**signature, matter=n, revision=seen) for n, seen in open_among(archive, **about)]
        return [Request.of(**signature, **about, seen_in=archive.value("SELECT max(run_id) FROM runs"))]
    if not numbers and about.keys() >= {"name", "start", "end"} and "only" not in about:
        return [Request.of(**signature, **about)]
    by_name = "" if action == "acknowledge" else "or --name with --at or with both --from and --to, "
    raise InputError(f"Give either the numbers of matters, {by_name}or --only or --reason to decide in bulk.")


def _confirmed() -> bool:
    try:
        return click.confirm("Log this?")
    except click.Abort:
        raise InputError("Nothing was logged. To log it without being asked, add --yes.") from None


COMMANDS = [review]
