import json

import numpy as np
import pytest

from truegauge import check_buoys
from truegauge.detectors.buoy.projection import course
from truegauge.report.geojson import write_geojson
from truegauge.simulate.fleet import simulate_fleet


def written(tmp_path, result):
    path = tmp_path / "fleet.geojson"
    write_geojson(
        path, result.flags, result.offsets, result.tables["envelopes"], result.events, result.tables["cadences"]
    )
    layers = {}
    for feature in json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)["features"]:
        layers.setdefault(feature["properties"]["layer"], []).append(feature)
    return layers


def parts(feature):
    geometry = feature["geometry"]
    return geometry["coordinates"] if geometry["type"].startswith("Multi") else [geometry["coordinates"]]


def test_every_fix_with_a_position_is_written(tmp_path):
    result = check_buoys(*simulate_fleet(6, 400))
    layers, flags = written(tmp_path, result), result.flags
    assert sum(feature["properties"]["fixes"] for feature in layers["track"]) == (flags.flag < 4).sum()
    assert len(layers["rejected"]) == ((flags.flag == 4) & (flags.lat.abs() <= 90)).sum()
    assert len(layers["envelope"]) == len(layers["centre"]) == len(layers["sinker"]) == len(result.offsets)
    first = layers["track"][0]
    assert first["geometry"]["coordinates"][0] == [flags.lon[0], flags.lat[0]]
    assert first["properties"]["start"] == "2024-01-01T00:00:00Z"
    assert "adrift" in {feature["properties"]["reason"] for feature in layers["track"]}
    last = flags[flags.flag < 4].groupby("buoy").last()
    assert [feature["geometry"]["coordinates"] for feature in layers["latest"]] == last[["lon", "lat"]].round(
        7
    ).values.tolist()
    assert len(layers["incident"]) == len(result.events)
    [adrift] = (each for each in layers["incident"] if each["properties"]["knots"] and each["properties"]["ongoing"])
    assert adrift["geometry"] in [feature["geometry"] for feature in layers["latest"]]
    circle, sinker = layers["watch-circle"][-1], layers["sinker"][-1]["geometry"]["coordinates"]
    lon, lat = np.array(circle["geometry"]["coordinates"][0]).T
    assert course(*sinker[::-1], lat, lon)[0] == pytest.approx(circle["properties"]["watch_radius"], abs=0.1)


@pytest.mark.parametrize(("lat", "lon", "rings"), [(60, 5, 1), (60, 180, 2), (90, 0, 1), (-90, 0, 1)])
def test_lines_and_rings_are_cut_at_the_date_line(tmp_path, swing, as_fixes, lat, lon, rings):
    layers = written(tmp_path, check_buoys(as_fixes(swing(), lat=lat, lon=lon)))
    for line in map(np.array, parts(layers["track"][0])):
        assert len(line) > 1
        assert np.abs(line[:, 0]).max() <= 180
        assert np.abs(np.diff(line[:, 0])).max() < 180
    polygons = parts(layers["envelope"][0])
    assert len(polygons) == rings
    for [ring] in polygons:
        x, y = (np.array(ring) - ring[0]).T
        assert ring[0] == ring[-1]
        assert np.sum(x[:-1] * y[1:] - x[1:] * y[:-1]) > 0


def test_odd_names_zones_and_one_fix(tmp_path, swing, as_fixes):
    name = '灯浮 "7"\n\u2028\\'
    fixes = as_fixes(swing(1), buoy=name)
    [point] = written(tmp_path, check_buoys(fixes.assign(time=fixes.time.dt.tz_localize("Asia/Shanghai"))))["track"]
    assert point["geometry"]["type"] == "Point"
    assert (point["properties"]["buoy"], point["properties"]["start"]) == (name, "2023-12-31T16:00:00Z")
    assert written(tmp_path, check_buoys(fixes[:0])) == {}
