"""Matters as the terminal shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from truegauge.cli import options
from truegauge.cli.terminal import say, show
from truegauge.detectors.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from truegauge.archive.matters import Request
    from truegauge.archive.store import Archive
    from truegauge.readers.site import Site

ROWS_SHOWN, OFFERS_SHOWN, NAMES_SHOWN = 50, 5, 3


def tell_of_all(site: "Site", archive: "Archive", place: dict[str, Any], *, closed: bool, every_row: bool) -> int:
    """List the matters by state, and return how many are open."""
    from truegauge.archive import matters

    listed, most = matters.listed(archive, closed=closed), None if every_row else ROWS_SHOWN
    waiting, known, over = (listed[listed["state"] == state] for state in matters.STATES)
    if len(waiting):
        show(_rows(waiting), site.timezone, most)
    for heading, rows in (("Acknowledged, and still lasting:", known), ("Closed:", over)):
        if len(rows):
            say(f"\n{heading}" if len(waiting) or rows is over else heading)
            show(_rows(rows), site.timezone, most)
    changes = waiting.loc[waiting["reason"].isin(["step", "drift"]), "matter"].head(OFFERS_SHOWN)
    _tell_of_offers(site, [offer for number in changes.tolist() if (offer := matters.offer(archive, number))], place)
    for request in matters.queued(archive.path):
        say(f"Kept until the next run or decision: {request.action} by {request.who} ({request.why}).")
    for request, refusal in matters.refused(archive.path):
        say(f"Refused: {request.action} by {request.who} ({request.why}). {refusal} `review dismiss` clears this.")
    hint = f"Decide with: truegauge review accept|reject|acknowledge MATTER --why TEXT{_where(place)}"
    say(f"\n{hint}" if len(waiting) else "Nothing awaits review.")
    return len(waiting)


def tell_of_one(site: "Site", archive: "Archive", place: dict[str, Any], number: int) -> None:
    from truegauge.archive import matters
    from truegauge.detectors.catalogue import entry_of

    found = matters.listed(archive, closed=True).query("matter == @number")
    if found.empty:
        raise InputError(f"There is no matter {number}. `truegauge review` lists them.")
    matter = found.iloc[0]
    lasts = ", and it still lasts" if matter["lasting"] else ""
    say(f"Matter {number}, revision {matter['revision']}, is {matter['state']}{lasts}.")
    say(f"{matter['reason']}: {entry_of(matter['kind'], matter['reason']).meaning}")
    say(f"{_sentences(found).iloc[0]}\n")
    parts = matters.parts_of(archive, number)
    said = parts["explanation"] == matter["explanation"]
    show(parts.assign(explanation=parts["explanation"].astype("str").mask(said, "As above.")), site.timezone)
    if matter["kind"] == "buoy" and len(positions := matters.last_positions(archive, number)):
        say("")
        show(positions, site.timezone)
    _tell_of_offers(site, matters.offers(archive, number), place)


def tell_of_cover(archive: "Archive", requests: Sequence["Request"], timezone: str) -> None:
    """Show what some requests would cover."""
    import pandas as pd

    from truegauge.archive import matters

    readings = pd.concat(matters.covered(archive, request) for request in requests)
    if len(readings):
        times = readings.astype({"name": str, "reason": str}).fillna({"reason": ""}).groupby(["name", "reason"])["time"]
        show(times.agg(readings="size", first="min", last="max").reset_index(), timezone)
        say(f"This would {requests[0].action} {len(readings):,} in all.")
    else:
        listed = matters.listed(archive, closed=True)
        show(_rows(listed[listed["matter"].isin([request.matter for request in requests])]), timezone)
        say(f"This would acknowledge {len(requests):,} in all, and change no flag.")


def _rows(listed: "pd.DataFrame") -> "pd.DataFrame":
    names = [
        ", ".join(names) if len(names) <= NAMES_SHOWN else f"{name} and {len(names) - 1} more"
        for name, names in zip(listed["name"], listed["names"], strict=True)
    ]
    table = listed[["matter", "name", "reason", "start", "end", "readings"]].assign(name=names)
    return table.assign(lasts=listed["lasting"].map({True: "yes", False: ""}), explanation=_sentences(listed))


def _sentences(listed: "pd.DataFrame") -> "pd.Series":
    """Who decided and why, or why it reopened, and then what it is."""
    from truegauge.archive.matters import PAST_TENSE

    text = listed[["decision", "who", "why", "note", "explanation"]].astype("str")
    decided = (
        text["decision"].map(PAST_TENSE).astype("str").str.capitalize() + " by " + text["who"] + ": " + text["why"]
    )
    first = (decided.str.rstrip(".") + ". ").where(listed["state"] != "open").fillna("")
    return first + (text["note"] + " ").fillna("") + text["explanation"]


def _tell_of_offers(site: "Site", offers: Sequence["Request"], place: dict[str, Any]) -> None:
    from truegauge.archive.matters import command_for

    if offers:
        say("\nIf the instrument has changed and the dam has not, a correction would remove it:")
    for offer in offers:
        say(f"  {command_for(offer, site.timezone, _where(place))}")


def _where(place: dict[str, Any]) -> str:
    from truegauge.archive.matters.corrections import shell_word

    return "".join(f" --{option} {shell_word(str(path))}" for option, path in options.given(**place).items())
