"""Which matters have been announced."""

from typing import Any

from truegauge.archive.store import Archive


def undelivered(archive: Archive) -> list[dict[str, Any]]:
    """The open matters whose notice has not arrived since they last opened, the most urgent first."""
    matters = archive.connection.sql(
        """SELECT matter, opened_in, kind, name, names, reason, start, "end", explanation
        FROM matters ANTI JOIN notices USING (matter, opened_in) WHERE state = 'open'
        ORDER BY urgency DESC, matter"""
    )
    rows: list[dict[str, Any]] = matters.to_arrow_table().to_pylist()
    return rows


def mark_delivered(archive: Archive, run_id: int, matters: list[int]) -> None:
    if matters:
        archive.execute(
            "INSERT INTO notices SELECT matter, opened_in, $run_id FROM matters WHERE list_contains($these, matter)",
            run_id=run_id,
            these=matters,
        )
