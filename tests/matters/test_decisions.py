import gzip
from pathlib import Path

import duckdb
import pytest

from truegauge.archive import matters
from truegauge.archive.history import flags_as_of
from truegauge.archive.series import DAM
from truegauge.archive.store import open_archive
from truegauge.detectors.errors import InputError
from truegauge.readers.decisions import read_decisions
from truegauge.readers.options import ReadOptions


def on(dam, number, last=None):
    return {"name": "P", "start": dam.day(number), "end": dam.day(last or number)}


def imported(dam, *rows, header="point,start,end,decision,who,why,run"):
    path = dam.archive.path.with_name("decisions.csv")
    path.write_text("\n".join([header, *rows]) + "\n")
    return matters.import_decisions(dam.archive, path, read_decisions(path, ReadOptions()).rows)


def test_a_decision_follows_its_reading_to_a_corrected_time_zone(dam):
    dam.feed(5, values={2: 19})
    dam.find()
    dam.decide("reject", **on(dam, 2))
    dam.feed(5, values={2: 19}, timezone="+08:00")
    dam.find()
    assert dam.flags() == "11411"


def test_a_decision_reopens_when_its_value_changes_and_holds_again_if_it_returns(dam):
    dam.feed(5, values={2: 19})
    dam.find()
    dam.decide("reject", **on(dam, 2))
    dam.feed(5, values={2: 18})
    assert dam.find() == [1]
    assert (dam.flags(), dam.matter(1).reason) == ("11311", "decision-reopened")
    dam.decide("accept", matter=1)
    assert (dam.flags(), dam.states(), dam.matter(1).who) == ("11111", {1: "closed"}, "Ana")
    dam.feed(5, values={2: 19})
    dam.find()
    assert dam.flags() == "11411"


def test_two_values_at_one_time_cannot_both_pass(dam):
    dam.feed(3)
    dam.find()
    dam.decide("accept", **on(dam, 1))
    dam.take("late.csv", "point,time,value\nP,2020-01-02,7.5\n")
    dam.find()
    assert (dam.flags(), dam.matter(1).reason) == ("1311", "conflicts-with-decision")
    with pytest.raises(InputError, match="cannot both pass"):
        dam.decide("accept", matter=1)
    dam.decide("reject", **on(dam, 1), value=10)
    assert (dam.flags(), dam.states()) == ("1141", {1: "closed"})


def test_the_history_has_each_decision(dam):
    dam.feed(4)
    dam.find(("P", "step", 2, 3, 1.0, False))
    dam.decide("reject", matter=1)
    dam.decide("undo", undoes=1)
    past = [dam.archive.column(f"SELECT flag FROM ({flags_as_of(dam.archive, DAM, run)})") for run in (3, 4)]
    assert past == [[4, 4], [3, 3]]
    assert matters.decision_log(dam.archive)[["decision", "stands"]].values.tolist() == [
        ["reject", False],
        ["undo 1", True],
    ]


def test_the_second_of_two_people_is_told(dam):
    dam.feed(10)
    dam.find(("P", "drift", 5, 8, 1.0, True))
    seen = dam.matter(1).revision
    dam.find(("P", "drift", 5, 9, 1.1, True))
    dam.decide("accept", matter=1, revision=seen)
    for fields in ({"matter": 1, "revision": seen}, {"matter": 1}, on(dam, 6) | {"seen_in": 3}):
        with pytest.raises(InputError, match=r"Ana has .*accepted .*checked on site"):
            dam.decide("reject", "Bo", **fields)
    dam.decide("reject", "Bo", matter=1, revision=dam.matter(1).revision)
    assert dam.flags() == "1111144444"


def test_a_matter_that_has_grown_since_it_was_seen_is_not_decided(dam):
    dam.feed(10)
    dam.find(("P", "drift", 5, 8, 1.0, True))
    dam.find(("P", "drift", 5, 9, 4.0, True))
    with pytest.raises(InputError, match="changed since you saw it"):
        dam.decide("reject", matter=1, revision=1)


@pytest.mark.parametrize("has_ids", [True, False], ids=["format 2", "format 1"])
@pytest.mark.parametrize("run", ["2", ""])
def test_an_old_file_of_decisions_changes_nothing_and_reverses_nothing(dam, has_ids, run):
    dam.feed(5)
    dam.find()
    rows = [f"P,2020-01-02,,reject,Ana,wrong tube,{run}", f"P,2020-01-04,2020-01-05,reject,Ana,wrong tube,{run}"]
    imported(dam, *rows)
    if not has_ids:
        dam.archive.execute("UPDATE decisions SET request = NULL")
    dam.decide("accept", "Bo", **on(dam, 1))
    dam.decide("undo", "Bo", undoes=2)
    before = dam.archive.rows("FROM decisions"), dam.archive.rows("FROM runs")
    assert all("logged before" in receipt.message for receipt in imported(dam, *reversed(rows)))
    assert (dam.archive.rows("FROM decisions"), dam.archive.rows("FROM runs")) == before
    assert dam.flags() == "11111"


def test_a_late_import_leaves_out_what_was_decided_since(dam):
    dam.feed(5)
    dam.find(("Q", "silent", 4, 4, 9, True))
    dam.decide("accept", "Bo", **on(dam, 1))
    rows = ["P,2020-01-02,reject,Ana,wrong,2,,", "P,2020-01-03,reject,Ana,wrong,2,,", ",,acknowledge,Ana,cable,,1,1"]
    left_out, *logged = imported(dam, *rows, header="point,start,decision,who,why,run,matter,revision")
    assert "line 2: left out. Bo has accepted" in left_out.message
    assert (len(logged), dam.flags(), dam.states()) == (2, "11411", {1: "acknowledged"})


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("P,1999-01-01,,reject,Ana,wrong,", "line 3: P has no such reading"),
        ("P,2020-01-03,,reject,Ana,wrong,2", "corrected since"),
        ("P,2020-01-04,,acknowledge,Ana,wrong,", "no matter to acknowledge"),
    ],
)
def test_a_wrong_row_stops_the_whole_import(dam, row, words):
    dam.feed(5)
    dam.find()
    dam.feed(5, values={2: 11})
    dam.find()
    with pytest.raises(InputError, match=words):
        imported(dam, "P,2020-01-02,,reject,Ana,wrong,", row)
    assert dam.archive.rows("FROM decisions") == []


def test_bulk_review_covers_only_undecided_readings_of_its_names_reason_and_period(dam):
    dam.feed(10, ["PZ1", "PZ2", "W"])
    flats = [(name, "flat-at-extreme", first, first + 3) for name, first in (("PZ1", 0), ("PZ2", 4), ("W", 2))]
    dam.find(*flats, ("PZ1", "borderline", 5, 5))
    dam.decide("reject", name="PZ1", start=dam.day(0), end=dam.day(0))
    dam.decide("accept", only=["PZ*"], reasons=["flat-at-extreme"], end=dam.day(5))
    assert [dam.flags(name) for name in ("PZ1", "PZ2", "W")] == ["4111131111", "1111113311", "1133331111"]


def test_decisions_made_in_format_1_carry_over(tmp_path):
    stored = Path(__file__).parents[1] / "archive" / "format-1.duckdb.gz"
    (path := tmp_path / "old.duckdb").write_bytes(gzip.decompress(stored.read_bytes()))
    decided = "SELECT point, time, flag, explanation FROM dam_flags WHERE reason LIKE '%-on-review' ORDER BY ALL"
    with duckdb.connect(path, read_only=True) as old:
        before, waiting = old.sql(decided).fetchall(), len(old.sql("FROM episode_readings").fetchall())
    with open_archive(path, write=True) as archive:
        assert archive.rows(decided) == before != []
        assert matters.listed(archive).waiting.sum() == waiting
        matters.decide(archive, [matters.Request(action="undo", undoes=1, who="Ana", why="wrong day")])
        assert archive.rows(decided) == []


def test_an_accepted_fix_conflicts_only_with_its_own_feed(fleet):
    fleet.take("a.csv", "buoy,time,lat,lon,source\nP,2020-01-01,10,118,ais\n")
    fleet.find()
    fleet.decide("accept", **on(fleet, 0))
    fleet.take("b.csv", "buoy,time,lat,lon,source\nP,2020-01-01,11,118,ais\nP,2020-01-01,12,118,argos\n")
    fleet.find()
    assert fleet.flags() == "131"
