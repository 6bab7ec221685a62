"""Prefect flows: dam, buoy, reprocess, backfill and report."""
