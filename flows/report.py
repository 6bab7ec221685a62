"""The report flow."""

from pathlib import Path

from prefect import flow

from truegauge.flows.summary import Summary
from truegauge.readers.site import locate
from truegauge.tasks import notices, outputs
from truegauge.tasks.retrying import retryable


@flow(name="truegauge-report", persist_result=False)
def report(site: Path, start: str | None = None, end: str | None = None, last_month: bool = False) -> Summary:
    """Write a site's data-quality report.

    Args:
        site: The site's truegauge.toml.
        start: The first day, as 2024-03-01; else from the first reading.
        end: The last day, included; else to the last reading.
        last_month: Whether to report on the last whole month instead.
    """
    written = retryable("report")(outputs.write_reports)(locate(site), start, end, last_month=last_month)
    summary = Summary([f"Report: {path}" for path in written])
    notices.leave_summary("report", summary.lines)
    return summary
