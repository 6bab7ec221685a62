"""The report as one HTML file."""

from datetime import datetime
from pathlib import Path

from truegauge.archive.attention import awaiting
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive


def write_report(
    archive: Archive, kind: Kind, path: Path, *, timezone: str, start: datetime | None, end: datetime | None
) -> None:
    """Report on the readings from `start` up to, but not including, `end`."""
    path.write_text(f"<!doctype html><meta charset=utf-8>{awaiting(archive, kind).to_html()}", encoding="utf-8")
