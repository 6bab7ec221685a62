"""The report flow."""

from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run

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
        last_month: Whether to report instead on the month before the one in which this run was due.
    """
    located = locate(site)
    if last_month:
        start = end = outputs.month_before(flow_run.get_scheduled_start_time(), located.timezone)
    written = retryable("report")(outputs.write_reports)(located, start, end)
    summary = Summary([f"Report: {path}" for path in written])
    notices.leave_summary("report", summary.lines)
    return summary
