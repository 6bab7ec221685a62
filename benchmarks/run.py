"""Time truegauge beside its peers on simulated data, with accuracy beside time, and print Markdown tables.

    uv venv --python 3.12 ../peers && uv pip install --python ../peers -r benchmarks/peers.txt
    uv run python benchmarks/run.py --peers ../peers/bin/python [GROUP ...]

Run it on a quiet Linux or macOS machine, with some 15 GB free in the temporary folder.
It exits with 1 if a command fails, or if a full-scale run misses a target.
"""

import argparse
import os
import platform
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import calls
import commands
import psutil
from deployment import deployment
from measure import Bench

GROUPS = {
    group.__name__.replace("_", "-"): group
    for group in (
        *(calls.dam, calls.buoy, calls.shapes, calls.csv),
        *(commands.start, commands.first_run, commands.dam_scale, commands.daily_dam, commands.buoy_scale),
        *(commands.small_files, commands.ais, commands.dask),
        deployment,
    )
}
ON_REQUEST = ("daily-dam", "dask")  # they take long, and have no target
USUAL = [name for name in GROUPS if name not in ON_REQUEST]
# For the stock Prefect flow, which would otherwise report home, and give up on a slow machine.
PREFECT = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "90",
}


def parse_arguments() -> argparse.Namespace:
    listed = "groups:\n" + "\n".join(f"  {name:12}{group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listed, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", default=USUAL, help=f"else all but {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON", help="a Python with peers.txt installed")
    parser.add_argument("--quick", action="store_true", help="a reduced scale: shows that it runs, and no more")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"no group is named {unknown[0]}; choose from {', '.join(GROUPS)}")
    if not shutil.which(arguments.peers):
        parser.error(f"--peers: {arguments.peers} is not a program")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    memory, scale = psutil.virtual_memory().total / 1e9, "REDUCED scale" if arguments.quick else "full scale"
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, ", end="")
    print(f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}. Simulated data, {scale}.")
    with TemporaryDirectory(prefix="truegauge-benchmark-") as scratch:
        # The user's own Prefect server, profiles and history stay out of it.
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            del os.environ[name]
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # it doubles every start-up
        os.environ.update(PREFECT, PREFECT_HOME=f"{scratch}/prefect")
        bench, started = Bench(arguments.quick, arguments.peers, Path(scratch)), time.monotonic()
        for name in arguments.groups:
            print(f"\n### {name}: {GROUPS[name].__doc__}\n\n| Work | Time | Accuracy | Notes |\n|---|---|---|---|")
            try:
                GROUPS[name](bench)
            except RuntimeError as error:
                bench.tally["FAILED"] += 1
                print(f"\nFAILED: {error}", flush=True)
    print(f"\nIt took {(time.monotonic() - started) / 60:.0f} minutes.")
    print("Targets:", ", ".join(f"{count} {outcome}" for outcome, count in bench.tally.items()) or "none")
    return int(bool(bench.tally["FAILED"] or (bench.tally["MISSED"] and not arguments.quick)))


if __name__ == "__main__":
    sys.exit(main())
