"""A result's summary and plot."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import truegauge


def traces(figure):
    return {trace.name: trace for trace in figure.data if trace.showlegend is not False}


def test_the_summary_counts_flags_and_keeps_names_as_text(readings):
    result = truegauge.check_dam(readings.assign(point="<b>" + readings.point))
    rejected = (result.flags.flag == 4).sum()
    assert f"{len(readings):,} readings of 10 points" in repr(result)
    assert f"{rejected} gross error" in repr(result)
    assert "&lt;b&gt;PL" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_a_point_is_drawn_with_each_rejection(readings):
    result = truegauge.check_dam(readings.sample(frac=1, random_state=0))
    rejected = result.flags[result.flags.flag == 4]
    name = rejected.point.iloc[0]
    assert sorted(traces(result.plot(name))["Rejected"].y) == sorted(rejected.value[rejected.point == name])
    with pytest.raises(truegauge.InputError, match=f"no point.*{name}"):
        result.plot(name + " ")


@pytest.mark.parametrize("name", [7, "<i>$a$"])
@pytest.mark.parametrize("as_given", [lambda time: time.tz_localize("Asia/Tokyo"), lambda time: time.astype(str)])
def test_names_and_times_are_drawn_as_given(name, as_given):
    time = as_given(pd.date_range("2024-01-01 09:00", periods=30))
    value = pd.array([None, *np.sin(np.arange(29))], dtype="Float64")
    figure = truegauge.check_dam(pd.DataFrame({"point": name, "time": time, "value": value})).plot(name)
    assert pd.Timestamp(figure.data[0].x[0]) == pd.Timestamp("2024-01-02 09:00")
    assert figure.layout.title.text in ("7", "&lt;i&gt;&#36;a&#36;")


def test_a_buoy_is_drawn_in_metres_from_its_sinker(fleet):
    result = truegauge.check_buoys(*fleet)
    drawn, offsets = traces(result.plot("B5")), result.offsets.set_index("buoy").loc["B5"]
    assert np.hypot(drawn["Centre"].x, drawn["Centre"].y) == pytest.approx(offsets.offset_distance, abs=0.1)
    assert np.nanmax(drawn["Watch circle"].x) == pytest.approx(offsets.watch_radius, abs=0.1)
    assert "adrift" in repr(result)
    assert result.plot("B2").layout.xaxis4.range  # the whole track, beside the station


def test_a_buoy_with_no_position_is_drawn_as_missing():
    fixes = pd.DataFrame({"buoy": "A", "time": pd.date_range("2024", periods=3), "lat": np.nan, "lon": np.nan})
    assert len(traces(truegauge.check_buoys(fixes).plot("A"))["Missing"].x) == 3


def test_plotly_is_imported_only_to_plot_and_the_database_never():
    script = """
import sys, pandas as pd, truegauge
result = truegauge.check_dam(pd.DataFrame({"point": ["A"], "time": ["2024-01-01"], "value": [1.0]}))
repr(result), result._repr_html_()
assert "plotly" not in sys.modules
result.plot("A")
assert not {"duckdb", "prefect", "great_expectations"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
