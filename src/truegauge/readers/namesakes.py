"""Guards against two files that give one name to two instruments."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.detectors.errors import InputError
from truegauge.readers.channels import is_tag
from truegauge.readers.table import Table

FEWEST_SHARED = 3


def refuse_namesakes(tables: Mapping[Path, Table]) -> None:
    """Stop if two dam files name a point after a heading that any logger could have, and are not of one instrument."""
    for first, second, point in namesakes(tables):
        loggers = {tables[path].layout.logger for path in (first, second)} - {""}
        fix = "{logger}" if len(loggers) == 2 else "{file}"
        raise InputError(
            f"{first} and {second} both give the point {point!r} over the same period, but they disagree. "
            f'Give --name "{fix}" to put the name of each {fix[1:-1]} before its points, or give each its own --name.'
        )


def namesakes(tables: Mapping[Path, Table]) -> list[tuple[Path, Path, str]]:
    """Two files and a point, for each point that is in doubt."""
    givers: dict[str, list[Path]] = {}
    for path in _overlapping(tables):
        layout = tables[path].layout
        for point in tables[path].rows["point"].cat.categories:
            if layout.logger or (not is_tag(point) and any(sheet.shape == "wide" for sheet in layout.sheets)):
                givers.setdefault(point, []).append(path)
    found = ((_rivals({path: tables[path] for path in paths}, point), point) for point, paths in givers.items())
    return [(*rivals, point) for rivals, point in found if rivals]


def _overlapping(tables: Mapping[Path, Table]) -> list[Path]:
    """The files that share a part of their period with another. Most downloads only follow each other."""
    if len(tables) < 2:
        return []
    times = (table.rows["time"].to_numpy() for table in tables.values())
    spans = pd.DataFrame([(own.min(), own.max()) for own in times], columns=["first", "last"]).sort_values("first")
    shared = (spans["first"] < spans["last"].cummax().shift()) | (spans["first"].shift(-1) < spans["last"])
    return [path for path, overlaps in zip(tables, shared.sort_index(), strict=True) if overlaps]


def _rivals(tables: dict[Path, Table], point: str) -> tuple[Path, Path] | None:
    """Each file is compared with the one that reaches furthest into its period."""
    series = {}
    for path, table in tables.items():
        names = table.rows["point"].array
        own = names.codes == names.categories.get_loc(point)
        if own.any():
            series[path] = table.rows["time"].to_numpy()[own], table.rows["value"].to_numpy()[own]
    furthest = None
    for path in sorted(series, key=lambda path: series[path][0].min()):
        if furthest and series[path][0].min() < series[furthest][0].max():
            logger, other = tables[path].layout.logger, tables[furthest].layout.logger
            if _differ(*series[furthest], *series[path], other_logger=bool(logger and other and logger != other)):
                return furthest, path
        if not furthest or series[path][0].max() > series[furthest][0].max():
            furthest = path
    return None


def _differ(
    times: np.ndarray, values: np.ndarray, other_times: np.ndarray, other_values: np.ndarray, *, other_logger: bool
) -> bool:
    """Files that copy one series, as each may copy the reservoir level, agree where they share a time."""
    _, here, there = np.intersect1d(times, other_times, return_indices=True)
    pairs = pd.DataFrame({"here": values[here], "there": other_values[there]}).dropna()
    if len(pairs) < FEWEST_SHARED:
        return other_logger and int(np.count_nonzero(other_times < times.max())) >= FEWEST_SHARED
    return bool(np.isclose(pairs["here"], pairs["there"], rtol=1e-4).mean() < 0.5)
