"""Prefect flows: dam, buoy, reprocess, backfill and report."""

import truegauge.tasks  # noqa: F401  (turns telemetry off before any flow imports Prefect)
