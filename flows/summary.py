"""What a run did, in a few plain lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from truegauge.archive.inputs import register_file
from truegauge.archive.series import BUOY, KINDS, SERIES, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR

if TYPE_CHECKING:
    from truegauge.tasks.ingest import Outcome

PARTS_SHOWN = 8
NOUNS = {"loads": "load readings", "weather": "weather readings"} | {role: kind.noun for role, kind in KINDS.items()}


@dataclass
class Summary:
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Files that were set aside, and weather that could not be fetched."""
    awaiting: int = 0
    changes: pd.DataFrame | None = None
    timezone: str = "UTC"

    def tell_of_files(self, outcomes: Sequence["Outcome"]) -> None:
        self.problems += [outcome.problem for outcome in outcomes if outcome.problem]
        for role in SERIES:
            receipts = [outcome.receipt for outcome in outcomes if outcome.receipt and outcome.receipt.role == role]
            if receipts:
                total = pd.DataFrame(receipts).sum(numeric_only=True)
                self.lines.append(
                    f"Read {total.readings:,} {NOUNS[role]} from {counted(len(receipts), 'file')}: "
                    f"{total.added:,} new, {total.repeated:,} repeated, {total.superseded:,} earlier ones corrected; "
                    f"{counted(total.set_aside, 'row')} set aside."
                )
        if not_read := list(dict.fromkeys(part for outcome in outcomes for part in outcome.not_read)):
            self.lines.append(f"Columns and sheets not read: {_listed(not_read)}. `truegauge inspect FILE` says why.")

    def tell_of_flags(self, archive: Archive, kind: Kind, awaiting: pd.DataFrame) -> None:
        """Say how the whole archive stands."""
        rows = archive.rows(
            f"SELECT flag, if(flag = {GROSS_ERROR}, reason, NULL), count(*) FROM {kind.kind}_current GROUP BY ALL"
        )
        by_flag = {flag: sum(count for of, _, count in rows if of == flag) for flag in FLAG_NAMES}
        names = archive.value("SELECT count(*) FROM subjects WHERE kind = $kind", kind=kind.kind)
        counts = ", ".join(f"{count:,} {FLAG_NAMES[flag]}" for flag, count in by_flag.items() if flag != GROSS_ERROR)
        self.lines += [
            f"Flags on {sum(by_flag.values()):,} {kind.noun} of {counted(names, kind.name)}: {counts}.",
            f"Rejected: {_by_reason(Counter({reason: count for _, reason, count in rows if reason}))}.",
            f"Awaiting review: {_by_reason(Counter(awaiting['reason']), in_order=True)}.",
        ]
        self.awaiting += len(awaiting)

    def tell_of_unused(self, archive: Archive, kind: Kind) -> None:
        """A mistyped name in a register, or weather of another year, would otherwise fail without a word."""
        strays = archive.column(
            f"""SELECT {kind.name} FROM {kind.kind}_{kind.register} WHERE file_id = $file
            EXCEPT SELECT name FROM subjects WHERE kind = $kind
            EXCEPT SELECT load FROM dam_loads ORDER BY 1""",
            file=register_file(archive, kind),
            kind=kind.kind,
        )
        if strays:
            self.lines.append(f"In the {kind.register}, but with no {kind.noun} of that name: {_listed(strays)}.")
        if kind is BUOY and archive.row("FROM buoy_weather LIMIT 1"):
            known = archive.value("SELECT count(coalesce(wind_used, wave_used)) FROM buoy_results")
            self.lines.append(f"Wind or waves are known for {known:,} of the fixes.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:PARTS_SHOWN]) + ", ..." * (len(names) > PARTS_SHOWN)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _by_reason(counts: Counter[str], *, in_order: bool = False) -> str:
    reasons = counts.items() if in_order else sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
    return f"{counts.total():,} ({listed})" if counts else "none"
