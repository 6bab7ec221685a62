"""Telling Prefect what a run found, so that users' automations can pass it on."""

import re
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

import pandas as pd
from prefect import get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event
from prefect.exceptions import PrefectException
from prefect.states import Crashed

from truegauge.archive.store import Archive


def announce_for_review(archive: Archive, run_id: int, items: pd.DataFrame) -> None:
    for item in items.itertuples():
        emit_event(
            f"truegauge.review.{item.reason}",
            resource={
                "prefect.resource.id": f"truegauge.{item.kind}.{item.name}",
                "prefect.resource.name": item.name[:200],
            },
            payload={
                "archive": str(archive.path),
                "run": run_id,
                "name": item.name,
                "reason": item.reason,
                "episode": None if pd.isna(item.episode) else int(item.episode),
                "start": item.start.tz_localize("UTC").isoformat(),
                "end": item.end.tz_localize("UTC").isoformat(),
                "explanation": item.explanation,
            },
        )


def announce_problem(problem: str) -> None:
    emit_event("truegauge.input.set-aside", {"prefect.resource.id": "truegauge.input"}, payload={"problem": problem})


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
