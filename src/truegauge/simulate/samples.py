"""The demo's input files. `python -m truegauge.simulate.samples data` writes the small ones kept in data/."""

import sys
from pathlib import Path

from truegauge.simulate.dam import simulate_dam
from truegauge.simulate.fleet import simulate_fleet


def write_samples(
    folder: Path, *, points: int = 29, days: int = 1826, buoys: int = 12, fixes: int = 2000, weather: bool = True
) -> None:
    """Write a simulated dam and fleet as their owners would keep them: without the truth."""
    readings, loads = simulate_dam(points, days, weather=weather, lasting=True)
    if weather:
        units = {"PZ1": "m", "PZ2": "m", "Weir": "l/s"}
        readings["unit"] = readings["point"].astype(str).map(units).fillna("mm")
    fleet, moorings = simulate_fleet(buoys, fixes)
    for name, table in {"dam": readings, "loads": loads, "fleet": fleet, "moorings": moorings}.items():
        table.drop(columns="truth", errors="ignore").to_csv(folder / f"{name}.csv", index=False, float_format="%.9g")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]), points=10, days=365, buoys=4, fixes=500, weather=False)
