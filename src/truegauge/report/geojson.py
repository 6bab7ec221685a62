"""Tracks, stations, latest positions and incidents as GeoJSON (RFC 7946), written a buoy at a time."""

import json
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import Plane, wrapped
from truegauge.detectors.flags import GROSS_ERROR, MISSING

DECIMALS = 7  # of a degree: a centimetre
CIRCLE_CORNERS = 72


def write_geojson(
    path: Path | str,
    flags: pd.DataFrame,
    offsets: pd.DataFrame,
    envelopes: pd.DataFrame,
    events: pd.DataFrame | None = None,
    cadences: pd.DataFrame | None = None,
) -> None:
    """Write one FeatureCollection, whose features have the property `layer`.

    It is `track`, `rejected`, `latest`, `envelope`, `centre` or `sinker`; with `events`, also `incident`; and with
    `cadences`, also `watch-circle`. A track has a feature for each stretch with one flag, reason and station.
    Times without a zone are UTC.
    """
    buoys = flags[["buoy", "time", "lat", "lon", "flag", "reason", "station"]].groupby("buoy", observed=True)
    fixes = chain.from_iterable(_fixes(str(buoy), own) for buoy, own in buoys)
    circles = () if cadences is None else _watch_circles(cadences)
    incidents = () if events is None else _incidents(events)
    with open(path, "w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for number, feature in enumerate(chain(fixes, _stations(offsets, envelopes), circles, incidents)):
            file.write(f"{',' if number else ''}\n{feature}")
        file.write("\n]}\n")


def _fixes(buoy: str, fixes: pd.DataFrame) -> Iterator[str]:
    placed = fixes["lat"].between(-90, 90) & fixes["lon"].between(-180, 360) & (fixes["flag"] != MISSING)
    fixes = fixes[placed].sort_values("time", kind="stable")
    rejected = fixes["flag"] == GROSS_ERROR
    wrong = fixes[rejected]
    yield from _points(wrong[["lat", "lon", "time", "flag", "reason"]].assign(layer="rejected", buoy=buoy))

    track = fixes[~rejected]
    if track.empty:
        return
    yield from _points(track[["lat", "lon", "time", "flag", "reason"]].tail(1).assign(layer="latest", buoy=buoy))
    states = np.array([pd.factorize(track[column])[0] for column in ("flag", "reason", "station")])
    edges = np.r_[0, np.flatnonzero(np.diff(states).any(axis=0)) + 1, len(track)]
    stretches = track.iloc[edges[:-1]].rename(columns={"time": "start"})[["flag", "reason", "station", "start"]]
    stretches = stretches.assign(end=track["time"].array[edges[1:] - 1], fixes=np.diff(edges), layer="track", buoy=buoy)
    positions = _positions(track)
    for (start, stop), own in zip(pairwise(edges), _records(stretches), strict=True):
        # A stretch begins at the fix before it, so that the track is unbroken.
        line = positions[max(start - 1, 0) : stop]
        if len(line) == 1:
            yield _feature("Point", _text(line)[1:-1], own)
        else:
            yield _parts("LineString", [_text(part) for part in _cut_line(line)], own)


def _stations(offsets: pd.DataFrame, envelopes: pd.DataFrame) -> Iterator[str]:
    outlines = dict(iter(envelopes.sort_values("vertex").groupby(["buoy", "station"], observed=True)))
    for station, own in zip(offsets.to_dict("records"), _records(offsets.assign(layer="envelope")), strict=True):
        if (outline := outlines.get((station["buoy"], station["station"]))) is not None:
            yield _parts("Polygon", [f"[{_text(ring)}]" for ring in _cut_ring(_positions(outline))], own)
        for layer in ("centre", "sinker"):
            lon, lat = station[f"{layer}_lon"], station[f"{layer}_lat"]
            if pd.notna(lat):
                names = {"layer": layer, "buoy": str(station["buoy"]), "station": int(station["station"])}
                yield _feature("Point", _text(np.array([[wrapped(lon), lat]]))[1:-1], json.dumps(names))


def _watch_circles(cadences: pd.DataFrame) -> Iterator[str]:
    known = cadences.dropna(subset=["watch_lat", "watch_lon", "watch_radius"])
    turn = np.exp(2j * np.pi * np.arange(CIRCLE_CORNERS) / CIRCLE_CORNERS)
    properties = _records(known[["buoy", "watch_radius"]].assign(layer="watch-circle"))
    for circle, own in zip(known.itertuples(), properties, strict=True):
        lat, lon = Plane(circle.watch_lat, circle.watch_lon).unproject(circle.watch_radius * turn)
        yield _parts("Polygon", [f"[{_text(ring)}]" for ring in _cut_ring(np.c_[lon, lat])], own)


def _incidents(events: pd.DataFrame) -> Iterator[str]:
    """Each at its last position. One with none, such as an aid that was never heard, has no geometry."""
    placed, incidents = events["lat"].notna() & events["lon"].notna(), events.assign(layer="incident")
    yield from _points(incidents[placed])
    for own in _records(incidents[~placed].drop(columns=["lat", "lon"])):
        yield f'{{"type":"Feature","geometry":null,"properties":{own}}}'


def _points(table: pd.DataFrame) -> Iterator[str]:
    properties = _records(table.drop(columns=["lat", "lon"]))
    for position, own in zip(_positions(table).round(DECIMALS).tolist(), properties, strict=True):
        yield _feature("Point", str(position), own)


def _cut_line(line: np.ndarray) -> list[np.ndarray]:
    """Cut a line wherever it crosses the antimeridian, and end both parts on it."""
    crossings = np.flatnonzero(np.abs(np.diff(line[:, 0])) > 180) + 1
    parts = np.split(line, crossings)
    for number, (before, after) in enumerate(zip(line[crossings - 1], line[crossings], strict=True)):
        side = np.copysign(180, before[0])
        lat = _crossing(before, after + np.array([2 * side, 0]), side)
        parts[number] = np.vstack([parts[number], [side, lat]])
        parts[number + 1] = np.vstack([[-side, lat], parts[number + 1]])
    return parts


def _cut_ring(corners: np.ndarray) -> list[np.ndarray]:
    """Close an anticlockwise convex outline: one ring, or one on each side of the antimeridian."""
    parts = _cut_line(np.vstack([corners, corners[:1]]))
    if len(parts) == 1:
        return parts
    rings = [np.vstack([parts[-1][:-1], parts[0]]), *parts[1:-1]]
    if len(parts) == 2:  # One crossing: the outline goes around a pole.
        pole = np.copysign(90, corners[0, 1])
        rings = [np.vstack([rings[0], [rings[0][-1, 0], pole], [rings[0][0, 0], pole]])]
    return [np.vstack([ring, ring[:1]]) for ring in rings]


def _crossing(before: np.ndarray, after: np.ndarray, lon: float) -> float:
    share = (lon - before[0]) / (after[0] - before[0]) if after[0] != before[0] else 0
    return before[1] + share * (after[1] - before[1])


def _positions(table: pd.DataFrame) -> np.ndarray:
    return np.c_[wrapped(table["lon"].to_numpy(float)), table["lat"].to_numpy(float)]


def _text(positions: np.ndarray) -> str:
    if len(positions) < 100:  # pandas writes long lines many times faster, but is slow to start.
        return json.dumps(positions.round(DECIMALS).tolist(), separators=(",", ":"))
    return pd.DataFrame(positions).to_json(orient="values", double_precision=DECIMALS)


def _records(table: pd.DataFrame) -> list[str]:
    """Each row as a JSON object."""
    zoned: dict[Any, Any] = {name: table[name].dt.tz_localize("UTC") for name in table.select_dtypes("datetime")}
    lines = table.assign(**zoned).to_json(orient="records", lines=True, date_format="iso", date_unit="s")
    return lines.split("\n")[: len(table)]


def _parts(kind: str, parts: list[str], properties: str) -> str:
    if len(parts) == 1:
        return _feature(kind, parts[0], properties)
    return _feature(f"Multi{kind}", f"[{','.join(parts)}]", properties)


def _feature(kind: str, coordinates: str, properties: str) -> str:
    return f'{{"type":"Feature","geometry":{{"type":"{kind}","coordinates":{coordinates}}},"properties":{properties}}}'
