"""Handing events to Prefect's server, and waiting until the user's automations have passed them on."""

import time
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.events import Automation, Event, EventTrigger, Posture
from prefect.events.filters import EventFilter
from prefect.events.schemas.events import ResourceSpecification, matches

AT_ONCE = 20
PATIENCE_SECONDS = 60  # with no action done; a webhook that does not answer fails sooner
POLL_SECONDS = 0.3
# What cannot be waited for, such as an automation that counts events, gets this long before the server may stop.
GRACE_SECONDS = 5


def deliver(events: Sequence[Event]) -> dict[UUID, str]:
    """Send the events in order. Return why each of those that have not arrived did not."""
    failures: dict[UUID, str] = {}
    with get_client(sync_client=True) as client:
        automations = [automation for automation in client.read_automations() if automation.enabled]
        for start in range(0, len(events), AT_ONCE):
            batch = events[start : start + AT_ONCE]
            body = [event.model_dump(mode="json") for event in batch]
            client.request("POST", "/events", json=body).raise_for_status()
            failures |= _wait_for_actions(client, batch, automations)
            if all(event.id in failures for event in batch):  # the rest would fare no better
                return dict.fromkeys((event.id for event in events[start:]), failures[batch[0].id]) | failures
    if not all(map(_acts_on_each_event, automations)):
        time.sleep(GRACE_SECONDS)
    return failures


def _wait_for_actions(
    client: SyncPrefectClient, events: Sequence[Event], automations: Sequence[Automation]
) -> dict[UUID, str]:
    # Prefect's own events name an action by its automation, its place there, and the event that set it off.
    awaited = {
        (f"prefect.automation.{automation.id}", index, f"prefect.event.{event.id}"): (event.id, automation.name)
        for automation in filter(_acts_on_each_event, automations)
        for event in events
        if _is_set_off(automation, event)
        for index in range(len(automation.actions))
    }
    failures, deadline = {}, time.monotonic() + PATIENCE_SECONDS
    while awaited and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        for done in _actions_done(client, events, [cause for *_, cause in awaited]):
            action = done.resource.id, done.payload["action_index"], done.resource_in_role["triggering-event"].id
            if action in awaited:
                (event, name), deadline = awaited.pop(action), time.monotonic() + PATIENCE_SECONDS
                # Prefect counts a webhook's refusal as a success. A failure's reason may hold the secret address.
                if (status := done.payload.get("status_code", 200)) >= 300:
                    failures[event] = f"the automation {name!r} was answered {status}"
                elif done.event.endswith("failed"):
                    failures[event] = f"the automation {name!r} failed; Prefect's event feed says why"
    return failures | {event: f"the automation {name!r} did not act in time" for event, name in awaited.values()}


def _actions_done(client: SyncPrefectClient, events: Sequence[Event], causes: list[str]) -> list[Event]:
    leeway = timedelta(days=1)  # the server's clock may differ from ours
    wanted = {
        "occurred": {"since": events[0].occurred - leeway, "until": events[0].occurred + leeway},
        "event": {"name": ["prefect.automation.action.executed", "prefect.automation.action.failed"]},
        "related": {"id": causes},
    }
    page = client.read_events(EventFilter.model_validate(wanted), limit=50)
    done: list[Event] = [*page.events]
    while page.next_page:
        page = client.read_events_page(str(page.next_page))
        done += page.events
    return done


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
