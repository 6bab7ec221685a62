"""Which month a report covers, and what `serve` makes up after it was down."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from prefect import get_client
from prefect.runner import Runner
from prefect.states import Completed, Pending, Scheduled

from truegauge.flows.schedule import deploy, make_up_missed_runs, schedule_zone
from truegauge.readers.options import zone_of
from truegauge.readers.site import read_site
from truegauge.tasks.outputs import month_before


@pytest.mark.parametrize("zone", ["-12:00", "-09:30", "-07:00", "America/Los_Angeles", "UTC", "+05:45", "+14:00"])
def test_a_report_due_on_the_first_covers_the_month_just_ended(zone):
    due = datetime(2024, 3, 1, tzinfo=ZoneInfo(schedule_zone(zone)))
    assert month_before(due, zone) == "2024-02"
    assert due.astimezone(zone_of(zone)).hour == 0


def test_missed_and_interrupted_runs_are_made_up_once_and_in_order(server, tmp_path):
    (tmp_path / "truegauge.toml").write_text("timezone = 'America/Denver'")
    site = read_site(tmp_path)
    deployments = deploy(site, Runner())

    def runs(state):
        wanted = {"deployment_id": {"any_": list(map(str, deployments.values()))}, "state": {"type": {"any_": [state]}}}
        found = server.post("/flow_runs/filter", json={"flow_runs": wanted, "sort": "EXPECTED_START_TIME_ASC"}).json()
        return [run for run in found if not run["auto_scheduled"]]

    with get_client(sync_client=True) as client:
        for month, state in ((2, Completed()), (3, Pending(name="Submitting"))):
            due = Scheduled(scheduled_time=datetime(2024, month, 1, 13, tzinfo=UTC))
            run = client.create_flow_run_from_deployment(deployments["report"], state=due)
            client.set_flow_run_state(run.id, state, force=True)
    now = datetime(2024, 4, 20, tzinfo=UTC)
    for restart in (now, now + timedelta(minutes=1)):
        make_up_missed_runs(site, deployments, restart)
    assert (len(runs("PENDING")), len(runs("CRASHED"))) == (0, 1)
    reprocess, *reports = runs("SCHEDULED")
    assert reprocess["deployment_id"] == str(deployments["reprocess"])
    months = [month_before(datetime.fromisoformat(run["expected_start_time"]), site.timezone) for run in reports]
    assert months == ["2024-02", "2024-03"]
