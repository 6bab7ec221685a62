"""Thin retryable tasks, and the expectation suites."""

import os
import sys

# Prefect and Great Expectations read these as they are imported, so they are set here, unless the user has set them.
for _name, _value in {
    # No telemetry.
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    # Without these two, a server that stops with a short run loses that run's task history.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "90",
}.items():
    os.environ.setdefault(_name, _value)

if sys.platform in ("win32", "darwin"):
    from urllib.request import getproxies

    # Python ignores the system's proxies once the environment names any, as the lines below make it do.
    for _scheme, _address in getproxies().items():
        os.environ.setdefault(f"{_scheme}_proxy", _address)

# A proxy cannot reach this machine's own server.
_direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
if _direct != "*" and "127.0.0.1" not in _direct.split(","):
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{_direct},127.0.0.1".lstrip(",")
