"""Handing events to Prefect's server, and waiting until the user's automations have passed them on."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.events import Automation, Event, EventTrigger, Posture
from prefect.events.clients import get_events_subscriber
from prefect.events.filters import EventFilter, EventNameFilter
from prefect.events.schemas.events import ResourceSpecification, matches

PATIENCE_SECONDS = 60  # a webhook that does not answer fails sooner
# What cannot be waited for, such as an automation that counts events, gets this long before the server may stop.
GRACE_SECONDS = 5
MOST_FAILURES = 3  # after so many, the other events are sent together, so that a dead webhook costs little time
EVENTS_AT_ONCE = 100
ACTION_ENDED = ["prefect.automation.action.executed", "prefect.automation.action.failed"]


async def deliver(client: PrefectClient, events: Sequence[Event]) -> dict[UUID, str]:
    """Send the events in order. Return why each of those that have not arrived did not."""
    automations = [automation for automation in await client.read_automations() if automation.enabled]
    prompt = list(filter(_acts_on_each_event, automations))
    failures: dict[UUID, str] = {}
    sent = 0
    if any(_is_set_off(automation, event) for automation in prompt for event in events):
        async with get_events_subscriber(EventFilter(event=EventNameFilter(name=ACTION_ENDED))) as ended:
            # One at a time: Prefect's webhook calls share their connections, and the first to end closes them all.
            while sent < len(events):
                batch = events[sent : sent + 1] if len(failures) < MOST_FAILURES else events[sent:]
                await _send(client, batch)
                failures |= await _wait_for_actions(ended, batch, prompt)
                sent += len(batch)
    else:
        await _send(client, events)
    if len(prompt) < len(automations):
        await asyncio.sleep(GRACE_SECONDS)
    return failures


async def _send(client: PrefectClient, events: Sequence[Event]) -> None:
    """Unlike `emit_event`, this raises if the server does not take them."""
    for start in range(0, len(events), EVENTS_AT_ONCE):
        batch = [event.model_dump(mode="json") for event in events[start : start + EVENTS_AT_ONCE]]
        (await client.request("POST", "/events", json=batch)).raise_for_status()


async def _wait_for_actions(
    ended: AsyncIterator[Event], events: Sequence[Event], automations: Sequence[Automation]
) -> dict[UUID, str]:
    # Prefect's own events name an action by its automation, its place there, and the event that set it off.
    awaited = {
        (f"prefect.automation.{automation.id}", index, f"prefect.event.{event.id}"): (event.id, automation.name)
        for automation in automations
        for event in events
        if _is_set_off(automation, event)
        for index in range(len(automation.actions))
    }
    failures, has_rivals = {}, len(events) == 1 < len(awaited)
    with suppress(TimeoutError, StopAsyncIteration):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while awaited:
                done = await anext(ended)
                cause = done.resource_in_role.get("triggering-event")
                if (action := (done.resource.id, done.payload["action_index"], cause.id if cause else "")) in awaited:
                    event, name = awaited.pop(action)
                    if fault := _fault_of(done, has_rivals):
                        failures[event] = f"the automation {name!r} {fault}"
    return failures | {event: f"the automation {name!r} did not act in time" for event, name in awaited.values()}


def _fault_of(action: Event, has_rivals: bool) -> str | None:
    if (status := action.payload.get("status_code", 200)) >= 300:  # to Prefect, any answer is a success
        return f"was answered {status}"
    # The notice was sent, and a quicker webhook's call closed the connection. Each new try would end the same way.
    if action.event.endswith("executed") or (has_rivals and "ReadError" in action.payload["reason"]):
        return None
    return "failed; Prefect's event feed says why"  # the reason may hold a webhook's secret address


def _acts_on_each_event(automation: Automation) -> bool:
    trigger = automation.trigger
    return (
        isinstance(trigger, EventTrigger)
        and trigger.posture == Posture.Reactive
        and trigger.threshold <= 1
        and not (trigger.within or trigger.after)
    )


def _is_set_off(automation: Automation, event: Event) -> bool:
    trigger = automation.trigger
    assert isinstance(trigger, EventTrigger)
    related = trigger.match_related if isinstance(trigger.match_related, list) else [trigger.match_related]
    return (
        (not trigger.expect or any(matches(name, event.event) for name in trigger.expect))
        and ResourceSpecification.model_validate(trigger.match).includes([event.resource])
        and all(ResourceSpecification.model_validate(labels).includes(event.related) for labels in related)
    )
