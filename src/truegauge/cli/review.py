"""Commands by which people overrule flags."""

import getpass
import shlex
from pathlib import Path
from typing import Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH
from truegauge.cli.records import opened
from truegauge.cli.terminal import say, show
from truegauge.detectors.errors import InputError

ITEMS_SHOWN = 50
signed = options.together(
    click.option("--who", default=getpass.getuser, help="Who decides; else your login name."),
    click.option("--why", required=True, help="The reason, for the log."),
)


@click.group(invoke_without_command=True)
@options.together(options.every_row, options.place, options.fail_on_review)
@click.pass_context
def review(context: click.Context, every_row: bool, fail_on_review: bool, **place: Any) -> None:
    """List what awaits a person, or accept, reject or undo."""
    if context.invoked_subcommand:
        # So that --archive and the like may stand before the subcommand, too.
        context.default_map = {context.invoked_subcommand: options.given(**place)}
        return
    from truegauge.archive.attention import awaiting
    from truegauge.archive.publication import kinds_checked

    with opened(place) as (site, archive):
        lists = [items for kind in kinds_checked(archive) if len(items := awaiting(archive, kind))]
    for items in lists:
        show(items.drop(columns="kind"), site.timezone, None if every_row else ITEMS_SHOWN)
    where = "".join(f" --{option} {shlex.quote(str(path))}" for option, path in options.given(**place).items())
    say(f"Decide with: truegauge review accept|reject EPISODE --why TEXT{where}" if lists else "Nothing awaits review.")
    if lists and fail_on_review:
        context.exit(3)


@review.command("accept")
@click.argument("episodes", nargs=-1, type=int)
@click.option("--name", "--point", "--buoy", help="Instead of episodes: this point or buoy, with --at or a period.")
@click.option("--at", metavar="DATE", help="One reading's time, or a whole day.")
@options.period
@click.option("--flag", type=int, help="Only the readings with this flag.")
@click.option("--value", type=float, help="Only the readings with this value, or latitude.")
@options.together(signed, options.place)
@click.pass_context
def decide(
    context: click.Context,
    episodes: tuple[int, ...],
    name: str | None,
    at: str | None,
    start: str | None,
    end: str | None,
    flag: int | None,
    value: float | None,
    who: str,
    why: str,
    **place: Any,
) -> None:
    """Overrule flags: accept gives flag 1, and reject flag 4.

    Choose the readings by episode, as `truegauge review` lists them, or by name and time.
    """
    from truegauge.archive import decisions
    from truegauge.readers.period import INSTANT, period_of

    with opened(place, write=True) as (site, archive):
        first, after = period_of(at or start, at or end, site.timezone)
        if episodes and not (name or first or after or flag or value is not None):
            chosen = [decisions.readings_of_episode(archive, episode) for episode in dict.fromkeys(episodes)]
        elif name and first and after and not episodes:
            chosen = [decisions.readings_between(archive, name, first, after - INSTANT, flag=flag, value=value)]
        else:
            raise InputError("Give either episode numbers, or --name with --at or with both --from and --to.")
        made = [decisions.Decision(str(context.info_name), who, why, *readings) for readings in chosen]
        _tell(decisions.decide(archive, made), made)


review.add_command(decide, "reject")


@review.command()
@click.argument("decision", type=int)
@options.together(signed, options.place)
def undo(decision: int, who: str, why: str, **place: Any) -> None:
    """Withdraw a decision. The log keeps both."""
    from truegauge.archive import decisions

    with opened(place, write=True) as (_, archive):
        decisions.undo(archive, decision, who, why)
    say(f"Decision {decision} is undone.")


@review.command("import")
@click.argument("file", type=PATH)
@options.together(options.place, options.reading)
def import_decisions(file: Path, site: Path | None, archive: Path | None, out: Path | None, **reading: Any) -> None:
    """Log a CSV file of decisions, such as the report saves.

    If one cannot stand, none is logged.
    """
    from truegauge.archive import decisions
    from truegauge.readers.decisions import read_decisions

    with opened({"site": site, "archive": archive, "out": out}, write=True) as (found, held):
        chosen = options.reading_options(reading | {"timezone": reading["timezone"] or found.timezone})
        made = decisions.listed_in(held, file, read_decisions(file, chosen).rows)
        _tell(decisions.decide(held, made), made)


@review.command()
@options.place
def log(**place: Any) -> None:
    """List every decision: who, when and why."""
    from truegauge.archive.decisions import decision_log

    with opened(place) as (site, archive):
        listed = decision_log(archive)
    show(listed, site.timezone)


def _tell(numbers: list[int], decisions: list[Any]) -> None:
    for number, made in zip(numbers, decisions, strict=True):
        say(f"Decision {number}: {made.decision}ed {len(made.readings):,} of the {made.kind.noun} of {made.name}.")


COMMANDS = [review]
