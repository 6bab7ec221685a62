"""Telling Prefect what a run found, so that users' automations can pass it on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast
from uuid import UUID

import httpx
from prefect import get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.events import Event, RelatedResource, Resource
from prefect.events.related import related_resources_from_run_context
from prefect.exceptions import PrefectException
from prefect.runtime import deployment
from prefect.states import Crashed
from prefect.utilities.asyncutils import run_coro_as_sync
from websockets import WebSocketException

from truegauge.archive.notices import mark_delivered, undelivered
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.tasks.delivery import deliver

LONGEST_LABEL = 200


@contextmanager
def delivering(archive: Archive, run_id: int, problems: list[str]) -> Iterator[None]:
    """Announce open matters after the block, even if it fails: a buoy adrift must not wait for a broken report."""
    try:
        yield
    except Exception:
        with suppress(Exception):  # the first fault is the one to report
            announce(archive, run_id)
        raise
    problems += announce(archive, run_id)


def announce(archive: Archive, run_id: int) -> list[str]:
    """Send each notice that has not yet arrived. Return a sentence if some are left to the next run."""
    matters = undelivered(archive)
    if not matters:
        return []
    try:
        failures = cast("dict[int, str]", run_coro_as_sync(_send(matters, archive)))
    except (httpx.HTTPError, OSError, WebSocketException) as error:
        return [f"Prefect's server did not take the notices ({error}). The next run sends them again."]
    mark_delivered(archive, run_id, [matter["matter"] for matter in matters if matter["matter"] not in failures])
    if not failures:
        return []
    causes = "; ".join(sorted(set(failures.values())))
    return [f"{len(failures)} of {len(matters)} notices did not arrive: {causes}. The next run sends them again."]


async def _send(matters: list[dict[str, Any]], archive: Archive) -> dict[int, str]:
    """Return why a notice did not arrive, by its matter's number."""
    async with get_client() as client:
        # The flow, its run and its deployment, by which an automation may choose its events.
        related = await related_resources_from_run_context(client)
        events = {matter["matter"]: _event_of(matter, archive, related) for matter in matters}
        failures = await deliver(client, list(events.values()))
    return {number: failures[event.id] for number, event in events.items() if event.id in failures}


def _event_of(matter: dict[str, Any], archive: Archive, related: list[RelatedResource]) -> Event:
    name = matter["name"][:LONGEST_LABEL]
    payload = {key: matter[key] for key in ("matter", "name", "names", "reason", "explanation")}
    payload |= {key: matter[key].isoformat() for key in ("start", "end")}
    payload |= {"archive": str(archive.path), "run": matter["opened_in"], "episode": matter["matter"]}
    event, resource = f"truegauge.review.{matter['reason']}", f"truegauge.{matter['kind']}.{name}"
    if matter["reason"] == "held-file":
        event, resource, payload["problem"] = "truegauge.input.set-aside", "truegauge.input", matter["explanation"]
    labels = Resource({"prefect.resource.id": resource, "prefect.resource.name": name})
    return Event(event=event, resource=labels, related=related, payload=payload)


def end_run(command: str, lines: Sequence[str], problems: Sequence[str]) -> None:
    """Leave the summary in Prefect. Nobody sees a scheduled run's exit status, so its problems make it fail."""
    leave_summary(command, [*lines, *problems])
    if problems and deployment.get_id():
        raise InputError(" ".join(["The run finished, but these need your attention:", *problems]))


def leave_summary(command: str, lines: Sequence[str]) -> None:
    for line in lines:
        get_run_logger().info("%s", line)
    # Names and paths are users' text, and must not become links or markup.
    escaped = (re.sub(r"([\\`*_\[\]<>&|~!#])", r"\\\1", " ".join(line.split())) for line in lines)
    create_markdown_artifact("\n".join(f"- {line}" for line in escaped), key=f"truegauge-{command}")


def mark_crashed(flow_run_ids: Sequence[str]) -> None:
    """Close killed runs in Prefect, which would show them as running for ever."""
    for flow_run_id in flow_run_ids:
        with suppress(PrefectException), get_client(sync_client=True) as client:  # it may have run on another server
            client.set_flow_run_state(UUID(flow_run_id), Crashed(message="Its process was killed."))
