import json

import numpy as np
import pandas as pd
import pytest

from truegauge import check_dam
from truegauge.detectors.dam.score import network
from truegauge.simulate import training
from truegauge.simulate.dam import simulate_dam


def test_clean_readings_pass(dam):
    result = dam.check()
    assert result.flags["flag"].eq(1).all()
    assert result.events.empty


@pytest.mark.parametrize("row", [1, 100, 238])
def test_a_spike_is_rejected_with_its_evidence(dam, flagged, row):
    true = dam.values[row, 0]
    dam.values[row, 0] -= 2
    result = dam.check(register=pd.DataFrame({"point": ["PL1-1"], "unit": ["mm"]}))
    spike = result.flags.loc[row]
    assert flagged(result, 4) == {row: "spike"}
    assert not flagged(result, 3)
    assert spike["expected"] == pytest.approx(true, abs=0.25)
    assert spike["deviation"] == pytest.approx(spike["value"] - spike["expected"])
    assert spike["lof"] > 5
    assert spike["reachability"] > 0.5
    assert set(spike["witnesses"].split(", ")) <= set(dam.names[1:])
    assert spike["explanation"].startswith(f"{-spike['deviation']:.3g} mm below")


@pytest.mark.parametrize(("factor", "reason"), [(-1, "sign-slip"), (10, "decimal-slip"), (0.1, "decimal-slip")])
def test_slips_are_named(dam, flagged, factor, reason):
    dam.values[80, 0] *= factor
    assert flagged(dam.check(), 4) == {80: reason}


@pytest.mark.parametrize("offsets", [[3, 3], [-2, -2, -2, -2], [4, -5, 3]])
def test_a_burst_is_rejected_whole(dam, flagged, offsets):
    rows = range(120, 120 + len(offsets))
    dam.values[rows, 0] += offsets
    assert flagged(dam.check(), 4) == dict.fromkeys(rows, "burst")


@pytest.mark.parametrize("second", [3, -3])
def test_two_errors_on_one_day_do_not_excuse_each_other(dam, flagged, second):
    dam.values[66, :2] += [3, second]
    assert list(flagged(dam.check(), 4)) == [66, 306]


def test_only_a_registered_line_cannot_excuse_itself(make_dam, flagged):
    dam = make_dam(points=12)
    dam.names = [f"PL{line}-{number}" for line in range(4) for number in range(3)]
    dam.values[66, :3] += 5 * dam.gains[:3]
    guessed = dam.check()
    assert not flagged(guessed, 4)
    assert set(flagged(guessed, 3).values()) == {"not-alone"}
    given = dam.check(register=pd.DataFrame({"point": dam.names[:3], "line": "PL0"}))
    assert flagged(given, 4) == dict.fromkeys([66, 306, 546], "shared-fault")
    assert given.events["kind"].tolist() == ["shared-fault"] * 3


def test_a_round_out_of_all_proportion_is_rejected(dam, flagged):
    dam.values[66] += [9, -7, 12, -10, 8, -14]
    assert flagged(dam.check(), 4) == dict.fromkeys(range(66, 1440, 240), "shared-fault")


@pytest.mark.parametrize("size", [1.2, 4])
def test_many_like_errors_do_not_hide_each_other(dam, flagged, size):
    rows = list(range(5, 235, 12))
    dam.values[rows, 0] += size
    assert list(flagged(dam.check(), 4)) == rows


def test_the_readings_between_two_spikes_are_no_offset(dam, flagged):
    dam.values[[100, 130], 0] += [1.5, 1.5]
    result = check_dam(dam.table().drop([97, 98, 99]))
    assert list(flagged(result, 4)) == [100, 130]
    assert not flagged(result, 3)


def test_an_error_on_the_day_of_a_flood(dam, flagged):
    dam.values[90] += 2 * dam.gains
    dam.values[90, 0] += 5
    assert flagged(dam.check(), 4) == {90: "spike"}


@pytest.mark.parametrize("points", [1, 2])
def test_a_point_needs_no_zone(make_dam, flagged, points):
    dam = make_dam(points=points)
    dam.values[100, 0] += 3
    assert flagged(dam.check(), 4) == {100: "spike"}


def test_points_read_at_different_times_of_a_round_still_bear_witness(dam, flagged):
    dam.values[90] += 4 * dam.gains
    dam.values[150, 0] += 2
    table = dam.table()
    table["time"] += pd.to_timedelta(dam.random.integers(0, 8 * 60, len(table)), "min")
    result = check_dam(table)
    assert flagged(result, 4) == {150: "spike"}
    assert result.flags["reason"][90] == "zone-response"


def test_monthly_readings_beside_half_hourly_ones(make_dam, flagged):
    dam = make_dam(readings=48 * 900, points=3, every="30min", period=48 * 365, wander=0.01)
    dam.values[48 * 30 * 12, 0] += 25
    dam.values[5000, 1] += 1
    table = dam.table()
    result = check_dam(table[(table["point"] != "PL1-1") | (table.index % (48 * 30) == 0)])
    assert list(flagged(result, 4)) == [48 * 30 * 12, 48 * 900 + 5000]


def test_sensitivity_moves_the_limit(dam):
    dam.values[range(10, 230, 20), 0] += np.geomspace(0.2, 3, 11)
    counts = [dam.check(sensitivity=level).flags["flag"][:240].eq(4).sum() for level in (0.3, 1, 2.5)]
    assert counts[0] < counts[1] < counts[2]


def test_an_error_of_a_few_counts_at_a_smooth_gauge(flagged):
    values = (400 + np.sin(np.arange(1500) / 90)).round(2)
    values[[200, 500, 900, 1200]] += [0.05, -0.05, 0.06, -0.01]
    table = pd.DataFrame({"point": "W1", "time": pd.date_range("2020", periods=1500), "value": values})
    assert flagged(check_dam(table), 4) == dict.fromkeys([200, 500, 900], "spike")


def test_between_a_pass_and_a_rejection_lies_review(make_dam):
    dam = make_dam(points=1, readings=100)
    dam.values[50, 0] += 0.8
    low, high = 0.1, 10.0
    for _ in range(8):
        sensitivity = (low * high) ** 0.5
        reading = dam.check(sensitivity=sensitivity).flags.loc[50]
        if reading["flag"] == 3:
            break
        low, high = (sensitivity, high) if reading["flag"] == 1 else (low, sensitivity)
    assert reading["reason"] == "borderline"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limit": {"gap": 0}}, "limit: removed in 0.3.0, so delete it"),
        ({"movement": {"drift_days": 9}}, "drift_days: removed in 0.3.0"),
        ({"witnesses": {"fewest_zones": 5, "most_zones": 3}}, "fewest_zones is above most_zones"),
    ],
)
def test_a_removed_or_contradictory_setting_says_what_to_do(make_dam, settings, message):
    with pytest.raises(ValueError, match=message):
        make_dam().check(**settings)


def test_the_score_can_be_fitted_again(tmp_path, monkeypatch, make_dam, flagged):
    training.main(sites=25, path=tmp_path / "network.json")
    layers = [tuple(map(np.array, layer)) for layer in json.loads((tmp_path / "network.json").read_text())]
    monkeypatch.setattr(network, "_layers", lambda: layers)
    dam = make_dam()
    dam.values[100, 0] += 3
    assert flagged(dam.check(), 4) == {100: "spike"}


def test_on_simulated_dams():
    dams = [simulate_dam(seed=seed) for seed in range(5, 10)]
    flags = pd.concat([check_dam(readings, loads=loads).flags for readings, loads in dams])
    truth, rejected = flags["truth"].astype(str), flags["flag"].isin([4, 9])
    error = truth.str.startswith("error")
    assert 2 * (error & rejected).sum() / (error.sum() + rejected.sum()) > 0.97
    assert not rejected[truth.isin(["movement", "step"])].any()
    assert flags["flag"][truth.isin(["good", "event"])].isin([2, 3]).mean() < 0.003
