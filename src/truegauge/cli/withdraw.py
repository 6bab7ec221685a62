"""Commands by which a person takes a file back, or lets in one that was held."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH
from truegauge.cli.records import opened
from truegauge.cli.review import signed
from truegauge.cli.running import conclude
from truegauge.cli.terminal import say
from truegauge.detectors.errors import InputError
from truegauge.detectors.wording import counted

if TYPE_CHECKING:
    from truegauge.archive.intake.withdrawal import Effect
    from truegauge.archive.series import Kind
    from truegauge.archive.store import Archive
    from truegauge.flows.summary import Summary
    from truegauge.readers.site import Site

named_files = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
NUMBER = click.IntRange(1, 2**31 - 1)


@click.command()
@named_files
@options.together(options.only, options.period)
@click.option("--line", "lines", multiple=True, type=NUMBER, metavar="N", help="Only this line of the file.")
@click.option("--since-run", type=NUMBER, metavar="RUN", help="Only what the file changed in this run or later.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--undo", is_flag=True, help="Take back the file's latest withdrawal.")
@options.together(signed, options.place)
def withdraw(
    files: tuple[Path, ...],
    only: tuple[str, ...],
    start: str | None,
    end: str | None,
    lines: tuple[int, ...],
    since_run: int | None,
    dry_run: bool,
    undo: bool,
    who: str,
    why: str,
    **place: Any,
) -> None:
    """Take back what a file or folder gave, and check again without it.

    Nothing is deleted, and later runs do not take it in again.
    """
    from truegauge.archive import recheck
    from truegauge.archive.intake import withdrawal
    from truegauge.archive.runs import logged_run
    from truegauge.flows.summary import Summary
    from truegauge.readers.period import period_of

    _require_a_reason(why)
    with opened(place, write=True) as (site, archive):
        choice = withdrawal.Choice(only, *period_of(start, end, site.timezone), lines, since_run)
        if undo and choice != withdrawal.Choice():
            raise InputError("--undo takes back the file's latest withdrawal as a whole. Leave out the other choices.")

        def apply(run_id: int) -> "Effect":
            if undo:
                return withdrawal.undo(archive, run_id, files, who, why)
            return withdrawal.withdraw(archive, run_id, files, choice, who, why)

        with recheck.rolled_back(archive):  # what is refused leaves no run in the log
            effect = apply(0)
            kinds = _kinds(effect.roles)
            if dry_run:
                changed = sum(len(recheck.preview(archive, kind, site, recheck.EVERYTHING)) for kind in kinds)
                say("\n".join([*_told(effect, undo), f"{counted(changed, 'other flag')} would change."]))
                say("This was a dry run. Nothing was written.")
        if dry_run:
            return
        with logged_run(archive, "withdraw", site.as_logged()) as run_id:
            summary = Summary(_told(apply(run_id), undo))
            _check_again(site, archive, run_id, kinds, summary)
    conclude(summary)


@click.command()
@named_files
@options.together(signed, options.place)
def confirm(files: tuple[Path, ...], who: str, why: str, **place: Any) -> None:
    """Take in a file that was held because it differs from much of the archive."""
    from truegauge.archive.intake.batches import FileQueue
    from truegauge.archive.intake.files import set_aside
    from truegauge.archive.intake.origins import Hashes, as_text
    from truegauge.archive.runs import logged_run
    from truegauge.flows.summary import Summary

    _require_a_reason(why)
    with opened(place, write=True) as (site, archive):
        held = [(path, version) for (path, _), version in set_aside(archive).items() if version.held]
        for file in files:
            if not any(path.is_relative_to(file) for path, _ in held):
                raise InputError(f"{file} is not held. `truegauge review` lists the files that are.")
        chosen = [version for path, version in held if any(map(path.is_relative_to, files))]
        origins = [version.as_it_is_now(archive, Hashes(), site.folder) for version in chosen]
        queue, summary = FileQueue(origins), Summary()
        queue.read_ahead()
        signature = {"confirmed": [as_text(str(origin.path)) for origin in origins], "who": who, "why": why}
        with logged_run(archive, "confirm", site.as_logged() | signature) as run_id:
            queue.take_in(archive, run_id, confirmed=True)
            summary.tell_of_files(queue.outcomes)
            _check_again(site, archive, run_id, _kinds(origin.role for origin in origins), summary)
    conclude(summary)


def _require_a_reason(why: str) -> None:
    if not why.strip():
        raise InputError("Give the reason with --why, for the log.")


def _kinds(roles: Iterable[str]) -> list["Kind"]:
    from truegauge.archive.series import KIND_OF_ROLE

    return list(dict.fromkeys(KIND_OF_ROLE[role] for role in roles))


def _told(effect: "Effect", undone: bool) -> list[str]:
    lines = [f"{'Undid the withdrawal from' if undone else 'Withdrew from'} {counted(effect.files, 'file')}."]
    counts = {
        "Readings that are no longer current": effect.ceased,
        "Readings that are current again": effect.returned,
        "Readings that stay current, because another file gives them too": effect.given_elsewhere,
    }
    return lines + [f"{words}: {count:,}." for words, count in counts.items() if count > 0]


def _check_again(site: "Site", archive: "Archive", run_id: int, kinds: list["Kind"], summary: "Summary") -> None:
    from truegauge.archive.checks import as_last_checked
    from truegauge.flows.alerts import raise_alerts
    from truegauge.tasks.checks import check
    from truegauge.tasks.outputs import refresh_stale

    for kind in kinds:
        check(archive, run_id, kind, as_last_checked(site, archive, kind))
        raise_alerts(site, archive, run_id, kind)
        summary.tell_of_flags(archive, kind)
    summary.problems += refresh_stale(site, archive)
    summary.tell_of_archive(archive, run_id)


COMMANDS = [withdraw, confirm]
