"""The buoy flow."""

from functools import partial
from pathlib import Path
from typing import Any

from truegauge.archive.series import BUOY
from truegauge.flows.named_files import FlowOfFiles, add_and_check
from truegauge.flows.summary import Summary
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.site import locate


@partial(FlowOfFiles, name="truegauge-buoy", persist_result=False)
def buoy(
    files: list[Path],
    out: Path | None = None,
    archive: Path | None = None,
    site: Path | None = None,
    weather: list[Path] | None = None,
    moorings: Path | None = None,
    fetch_weather: bool = False,
    options: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    service: Path | None = None,
) -> Summary:
    """Add files of buoy positions to the archive, and check all that it holds.

    Args:
        files: Files or folders of fixes.
        out: The folder for the outputs.
        archive: The DuckDB file.
        site: A truegauge.toml, for whatever is not given here.
        weather: Files of wind and waves.
        moorings: The register of moorings.
        fetch_weather: Whether to ask Open-Meteo for wind and waves.
        options: Reading options.
        settings: Detection settings.
        service: The log of service work.
    """
    located = locate(site, archive, out)
    if fetch_weather and located.buoy.open_meteo is None:
        located = located.changed(buoy=located.buoy.model_copy(update={"open_meteo": OpenMeteoOptions()}))
    registers = {role: [path] if path else [] for role, path in (("moorings", moorings), ("service", service))}
    named = {"buoy": files, "weather": weather or [], **registers}
    return add_and_check(located, BUOY, named, options or {}, settings or {})
