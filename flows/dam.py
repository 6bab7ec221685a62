"""The dam flow."""

from functools import partial
from pathlib import Path
from typing import Any

from truegauge.archive.series import DAM
from truegauge.flows.named_files import FlowOfFiles, add_and_check
from truegauge.flows.summary import Summary
from truegauge.readers.site import locate


@partial(FlowOfFiles, name="truegauge-dam", persist_result=False)
def dam(
    files: list[Path],
    out: Path | None = None,
    archive: Path | None = None,
    site: Path | None = None,
    loads: list[Path] | None = None,
    points: Path | None = None,
    options: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
) -> Summary:
    """Add files of dam readings to the archive, and check all that it holds.

    Args:
        files: Files or folders of readings.
        out: The folder for the outputs.
        archive: The DuckDB file.
        site: A truegauge.toml, for whatever is not given here.
        loads: Files of reservoir level and temperature.
        points: The register of points.
        options: Reading options.
        settings: Detection settings.
    """
    named = {"dam": files, "loads": loads or [], "register": [points] if points else []}
    return add_and_check(locate(site, archive, out), DAM, named, options or {}, settings or {})
