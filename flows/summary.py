"""What a run did, in a few plain lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from truegauge.archive import flag_counts, matters
from truegauge.archive.checks import changed_settings
from truegauge.archive.inputs import names_checked, names_held, register_file
from truegauge.archive.intake.batches import Outcome
from truegauge.archive.intake.origins import as_text
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.series import BUOY, KINDS, SERIES, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR
from truegauge.detectors.wording import counted
from truegauge.readers.site import Site

PARTS_SHOWN = 8
NOUNS = {"loads": "load readings", "weather": "weather readings"} | {role: kind.noun for role, kind in KINDS.items()}


@dataclass
class Summary:
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What the run could not do, such as reading a file or fetching weather."""
    awaiting: int = 0
    changes: pd.DataFrame | None = None
    timezone: str = "UTC"

    def tell_of_files(self, outcomes: Sequence[Outcome]) -> None:
        taken = [(outcome, outcome.receipt) for outcome in outcomes if outcome.receipt and not outcome.receipt.held]
        for role in SERIES:
            if receipts := [receipt for _, receipt in taken if receipt.role == role]:
                self._tell_of_receipts(NOUNS[role], receipts)
        notes = [f"{outcome.origin.path}: {note}" for outcome, receipt in taken for note in _notes(outcome, receipt)]
        self.lines += map(as_text, notes[:PARTS_SHOWN])
        if len(notes) > PARTS_SHOWN:
            self.lines.append(f"... and {len(notes) - PARTS_SHOWN:,} more such notes.")
        ignored = (part for outcome, _ in taken if outcome.layout for part in outcome.layout.ignored)
        if not_read := list(dict.fromkeys(ignored)):
            self.lines.append(f"Columns and sheets not read: {_listed(not_read)}. `truegauge inspect FILE` says why.")

    def _tell_of_receipts(self, noun: str, receipts: Sequence[Receipt]) -> None:
        total = pd.DataFrame(map(vars, receipts)).sum(numeric_only=True)
        self.lines.append(
            f"Read {total.readings:,} {noun} from {counted(len(receipts), 'file')}: "
            f"{total.added:,} new, {total.repeated:,} repeated, "
            f"{total.superseded - total.moved:,} earlier ones corrected; {counted(total.set_aside, 'row')} set aside."
        )
        if total.moved:
            self.lines.append(
                f"Earlier {noun} that go on under another name or time: {total.moved:,}. Decisions follow them."
            )

    def tell_of_settings(self, archive: Archive, kind: Kind, site: Site) -> None:
        """Before a check, say what it changes, or what it takes over from an earlier command."""
        in_use = site.section(kind.kind).settings.model_dump(mode="json", exclude_defaults=True)
        if changes := changed_settings(archive, kind, site):
            self.lines.append(f"Settings changed since the last check: {', '.join(changes)}.")
        elif in_use and not site.file:
            self.lines.append(f"Settings: {', '.join(f'{key} {value}' for key, value in in_use.items())}.")

    def tell_of_flags(self, archive: Archive, kind: Kind) -> None:
        """Say how the whole archive stands."""
        rows = archive.rows(
            f"""SELECT flag, if(flag = {GROSS_ERROR}, reason, NULL), sum(readings)
            FROM {flag_counts.with_decisions(kind)} GROUP BY ALL HAVING sum(readings) > 0"""
        )
        by_flag = {flag: sum(count for of, _, count in rows if of == flag) for flag in FLAG_NAMES}
        names = len(names_checked(archive, kind))
        counts = ", ".join(f"{count:,} {FLAG_NAMES[flag]}" for flag, count in by_flag.items() if flag != GROSS_ERROR)
        self.lines += [
            f"Flags on {sum(by_flag.values()):,} {kind.noun} of {counted(names, kind.name)}: {counts}.",
            f"Rejected: {_by_reason(Counter({reason: count for _, reason, count in rows if reason}))}.",
        ]
        self._tell_of_matters(archive, kind)

    def tell_of_nothing_new(self, archive: Archive, kind: Kind) -> None:
        if names_held(archive, kind) or archive.value("FROM alerts WHERE kind = $kind", kind=kind.kind):
            self.lines.append(f"No new {kind.noun}.")
            self._tell_of_matters(archive, kind)

    def _tell_of_matters(self, archive: Archive, kind: Kind) -> None:
        listed = matters.listed(archive, kind)
        awaiting, known = (
            Counter(listed["reason"][listed["state"] == state]) for state in (matters.OPEN, matters.ACKNOWLEDGED)
        )
        self.lines.append(f"Awaiting review: {_by_reason(awaiting, in_order=True)}.")
        if known:
            self.lines.append(f"Acknowledged, and still lasting: {_by_reason(known, in_order=True)}.")
        self.lines += listed["explanation"][listed["reason"] == "dead-feed"].tolist()
        self.awaiting += awaiting.total()

    def tell_of_archive(self, archive: Archive, run_id: int) -> None:
        self.lines.append(f"Archive: {archive.path}, run {run_id}.")

    def tell_of_unused(self, archive: Archive, kind: Kind) -> None:
        """A mistyped name in a register, or weather of another year, would otherwise fail without a word."""
        others = "[mmsi]" if kind is BUOY else "list_transform(string_split(other_names, ';'), lambda name: trim(name))"
        strays = archive.column(
            f"""SELECT DISTINCT {kind.name} FROM {kind.kind}_{kind.register}
            WHERE file_id = $file AND retired IS NULL
            AND NOT list_has_any([{kind.name}] || coalesce({others}, []), $names)
            EXCEPT SELECT load FROM dam_loads ORDER BY 1""",
            file=register_file(archive, kind),
            names=["", *names_held(archive, kind), *names_checked(archive, kind)],
        )
        if strays:
            self.lines.append(f"In the {kind.register}, but with no {kind.noun} of that name: {_listed(strays)}.")
        if kind is BUOY and archive.row("FROM buoy_weather LIMIT 1"):
            known = archive.value("SELECT count(coalesce(wind_used, wave_used)) FROM buoy_results")
            self.lines.append(f"Wind or waves are known for {known:,} of the fixes.")


def _notes(outcome: Outcome, receipt: Receipt) -> list[str]:
    notes = list(outcome.layout.notes if outcome.layout else ())
    if receipt.renamed:
        notes.append(f"Renamed: {_listed([f'{old} to {new}' for old, new in sorted(receipt.renamed.items())])}.")
    if receipt.withdrawn:
        notes.append(f"Left out as withdrawn: {counted(receipt.withdrawn, 'row')}. See `truegauge withdraw --undo`.")
    return notes


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:PARTS_SHOWN]) + ", ..." * (len(names) > PARTS_SHOWN)


def _by_reason(counts: Counter[str], *, in_order: bool = False) -> str:
    reasons = counts.items() if in_order else sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
    return f"{counts.total():,} ({listed})" if counts else "none"
