"""A simulated dam, read weekly and fed month by month, while its instruments live their lives."""

import pandas as pd
import pytest

from truegauge.archive import matters
from truegauge.archive.history import flags_as_of
from truegauge.archive.series import DAM
from truegauge.simulate.dam import simulate_dam

RENAME, REPLACEMENT, RE_ZERO, SHIFT, RETIREMENT = "2022-03", "2022-09", "2023-04", "2024-02", "2025-03"
NOISE = 0.11  # mm, the most that the simulation gives a gauge
COLUMNS = ["point", "time", "value", "corrected", "flag", "reason", "explanation"]
# The line that the register gains in the month of each change. Nobody knows of the datum shift.
REGISTER = "point,other_names,replaces,reset,retired\n"
LINES = {
    RENAME: "Crest,PL1-1,,,\n",
    REPLACEMENT: "PL1-2B,,PL1-2,,\n",
    RE_ZERO: f"PL1-3,,,{RE_ZERO}-01,\n",
    RETIREMENT: f"PL1-5,,,,{RETIREMENT}-01\n",
}


def as_the_gauges_gave_it(truth):
    raw = truth.copy()

    def since(point, month):
        return (truth.point == point) & (truth.time >= month)

    raw.loc[since("PL1-1", RENAME), "point"] = "Crest"
    raw.loc[since("PL1-2", REPLACEMENT), "point"] = "PL1-2B"
    raw.loc[since("PL1-3", RE_ZERO), "value"] -= 12.5
    raw.loc[since("PL1-4", SHIFT), "value"] += 8
    return raw[~since("PL1-5", RETIREMENT)].round({"value": 2})


def state(archive, query):
    return archive.rows(f"SELECT {', '.join(COLUMNS[1:])} FROM ({query}) ORDER BY ALL")


def test_five_years_end_with_a_clean_continuous_series_and_their_whole_history(dam):
    readings, loads = simulate_dam(points=6, days=1826, seed=2, clean=True)
    truth = readings[readings.time.dt.day_of_week == 0].drop(columns="truth").astype({"point": str})
    raw, register, past = as_the_gauges_gave_it(truth), REGISTER, {}
    dam.take("level.csv", loads.to_csv(index=False), "loads")
    for month, rows in raw.groupby(raw.time.dt.strftime("%Y-%m")):
        if month in LINES:
            dam.take("points.csv", register := register + LINES[month], "register")
        dam.take(f"{month}.csv", rows.to_csv(index=False))
        run_id = dam.check()
        past[run_id] = state(dam.archive, "FROM dam_flags")
        if month == RE_ZERO:
            dam.decide("correct", name="PL1-3", start=f"{RE_ZERO}-01T00:00Z", offset=12.5)
        if month == "2024-05":  # the quarter's review
            ((number, name),) = matters.listed(dam.archive).query("reason == 'step'")[["matter", "name"]].values
            offer = matters.offer(dam.archive, number)
            assert (name, f"{offer.start:%Y-%m}") == ("PL1-4", SHIFT)
            dam.decide(**offer.model_dump(exclude={"who", "why"}))

    assert matters.listed(dam.archive).empty
    assert matters.decision_log(dam.archive).decision.tolist() == ["correct", "correct"]
    flags = dam.archive.frame("FROM dam_flags").astype({"point": str, "read_as": str})
    assert set(flags.flag) == {1}
    series = truth.loc[raw.index].replace({"point": {"PL1-1": "Crest", "PL1-2": "PL1-2B"}})
    both = series.merge(flags, on=["point", "time"], suffixes=("_true", ""))
    assert len(both) == len(flags) == len(raw)
    assert both.corrected.tolist() == pytest.approx(both.value_true.tolist(), abs=2 * NOISE)
    pd.testing.assert_frame_equal(
        both[["read_as", "time", "value"]].rename(columns={"read_as": "point"}), raw.reset_index(drop=True)
    )
    for run_id, then in past.items():
        assert state(dam.archive, flags_as_of(dam.archive, DAM, run_id)) == then
