import pytest

from truegauge.archive import matters
from truegauge.archive.series import DAM
from truegauge.detectors.errors import InputError


def test_a_number_lasts_while_start_end_and_kind_shift(dam):
    dam.feed(40)
    assert dam.find(("Q", "borderline", 3, 3), ("P", "newest-reading", 20, 20)) == [2, 1]
    assert dam.find(("Q", "borderline", 3, 3), ("P", "step", 20, 24, 1.0, False)) == [2]
    assert dam.find(("Q", "borderline", 3, 3), ("P", "step", 17, 18, 1.1, False)) == []
    dam.find(("P", "drift", 10, 39, 1.1, True))
    assert dam.states() == {1: "closed", 2: "open"}
    assert dam.matter(2).reason == "drift"
    assert dam.find(("Q", "borderline", 3, 3), ("P", "drift", 10, 39, 1.1, True)) == [1]


def test_one_drag_is_one_matter_and_one_decision_covers_the_fixes_that_extend_it(fleet):
    fleet.feed(12)
    drag = [("P", "far-fix", 4, 4), ("P", "off-station", 5, 7)]
    assert fleet.find(drag[0], ("P", "off-station", 5, 11, 400, True)) == [1]
    fleet.decide("accept", matter=1)
    fleet.feed(15)
    assert fleet.find(*drag, ("P", "moved", 8, 14, 420, True)) == []
    assert (fleet.flags(), fleet.states()) == ("1" * 15, {1: "acknowledged"})
    assert fleet.matter(1)[["who", "why"]].tolist() == ["Ana", "checked on site"]
    fleet.find(*drag, ("P", "moved", 8, 14, 420, False))
    assert fleet.states() == {1: "closed"}
    fleet.decide("undo", undoes=1)
    assert (fleet.flags(), fleet.states()) == ("1111" + "3" * 11, {1: "open"})


@pytest.mark.parametrize(
    ("later", "words"),
    [
        ([("P", "drift", 5, 13, 1.6, True)], "grown to 1.6 times"),
        ([("P", "local-movement", 5, 13, 1.0, True)], "become local-movement"),
    ],
)
@pytest.mark.parametrize(("action", "flag"), [("accept", "1"), ("reject", "4"), ("acknowledge", "3")])
def test_a_matter_reopens_if_it_grows_or_changes_kind_and_its_new_readings_wait(dam, action, flag, later, words):
    dam.feed(10)
    dam.find(("P", "drift", 5, 9, 1.0, True))
    dam.decide(action, matter=1)
    dam.feed(12)
    assert dam.find(("P", "drift", 5, 11, 1.4, True)) == []
    assert dam.states() == {1: "acknowledged"}
    dam.feed(14)
    assert dam.find(*later) == [1]
    assert dam.flags() == "11111" + flag * 7 + "33"
    assert words in dam.matter(1).note


def test_a_rejected_newest_reading_does_not_take_the_next_with_it(dam):
    dam.feed(10)
    dam.find(("P", "newest-reading", 9, 9))
    dam.decide("reject", matter=1)
    assert dam.states() == {1: "closed"}
    dam.feed(11)
    assert dam.find(("P", "newest-reading", 9, 10)) == [1]
    assert dam.flags().endswith("143")


def test_a_fix_rejected_as_a_glitch_does_not_hide_the_drag_that_follows(fleet):
    fleet.feed(10)
    fleet.find(("P", "off-station", 9, 9, 500, True))
    fleet.decide("reject", matter=1)
    fleet.feed(11)
    assert fleet.find(("P", "off-station", 9, 10, 500, True)) == [1]
    assert fleet.flags().endswith("143")


def test_each_channel_of_telemetry_has_its_own_matter(fleet):
    fleet.feed(10)
    battery, lamp = (("P", "limit-exceeded", 5, 9, 1, True, {"channel": channel}) for channel in ("battery", "lamp"))
    fleet.find(battery)
    fleet.decide("acknowledge", matter=1)
    assert fleet.find(lamp, battery) == [2]


def test_a_new_jump_within_an_accepted_drift_is_a_matter_of_its_own(dam):
    dam.feed(40)
    dam.find(("P", "drift", 5, 39, 1.0, True))
    dam.decide("accept", matter=1)
    dam.feed(60)
    assert dam.find(
        ("P", "drift", 5, 59, 1.2, True), ("P", "step", 45, 47, 3.0, False), ("P", "borderline", 59, 59)
    ) == [2, 3]
    assert dam.flags() == "1" * 45 + "333" + "1" * 11 + "3"


def test_a_silence_is_acknowledged_however_long_it_grows_and_the_next_is_new(dam):
    dam.feed(10)
    dam.find(("P", "silent", 9, 9, 20, True))
    assert "acknowledged" in dam.decide("accept", matter=1).message
    dam.find(("P", "silent", 9, 9, 400, True))
    assert dam.states() == {1: "acknowledged"}
    dam.feed(50)
    dam.find(("P", "silent", 9, 30, 21, False), ("P", "silent", 49, 49, 20, True))
    assert dam.states() == {1: "closed", 2: "open"}


def test_a_step_of_the_whole_dam_is_one_matter_but_two_buoys_adrift_are_two(dam, fleet):
    dam.feed(30, "PQRST")
    dam.find(*((name, "step", 10, 12, 1.0, False) for name in "PQRS"), ("T", "step", 20, 22, 1.0, False))
    assert [dam.matter(number).names for number in dam.states()] == [list("PQRS"), ["T"]]
    assert "12 of the readings of 4 points" in dam.decide("reject", matter=1).message
    fleet.feed(10, "ABCDE", file="fixes.csv")
    swap = [(name, "swapped", 2, 9, 900, True, {"other": other}) for name, other in ("DE", "ED")]
    opened = fleet.find(*((name, "adrift", 5, 9, 5000, True) for name in "ABC"), *swap)
    assert sorted(fleet.matter(number).names for number in opened) == [["A"], ["B"], ["C"], ["D", "E"]]


def test_one_gauge_in_two_units_is_one_matter_and_a_retired_point_raises_none(dam):
    dam.feed(30, "PQR")
    dam.take("points.csv", "point,same_as,retired\nQ,P,\nR,,2020-01-30\n", "register")
    dam.find(("P", "step", 10, 12, 1.0, False), ("Q", "step", 11, 12, 9.8, False), ("R", "step", 20, 22, 1.0, False))
    assert matters.listed(dam.archive).names.tolist() == [["P", "Q"]]


def test_an_acknowledgement_goes_with_a_merger_and_does_not_hide_the_newcomer(dam):
    dam.feed(30, "PQR")
    steps = [(name, "step", 10, 12, 1.0, False) for name in "PQR"]
    dam.find(*steps[:2])
    dam.decide("acknowledge", matter=2)
    dam.find(*steps)
    assert "spread to P, R since Ana acknowledged" in dam.matter(1).note
    with pytest.raises(InputError, match="now part of matter 1"):
        dam.decide("accept", matter=2)


def test_a_merger_does_not_reject_readings_that_were_only_acknowledged(dam):
    dam.feed(30)
    step = ("P", "step", 20, 22, 3.0, False)
    dam.find(("P", "drift", 5, 29, 1.0, True), step)
    dam.decide("acknowledge", matter=2)
    dam.decide("reject", matter=1)
    before = dam.flags()
    dam.find(("P", "drift", 5, 29, 1.0, False), step)
    assert (dam.flags(), dam.matter(2).merged_into) == (before, 1)


def test_deciding_a_matters_readings_by_time_decides_the_matter_and_an_undo_of_some_reopens_it(dam):
    dam.feed(10)
    dam.find(("P", "drift", 5, 9, 1.0, True))
    dam.decide("accept", name="P", start=dam.day(5), end=dam.day(6))
    assert dam.states() == {1: "open"}
    dam.decide("accept", name="P", start=dam.day(7), end=dam.day(9))
    dam.feed(12)
    dam.find(("P", "drift", 5, 11, 1.1, True))
    assert (dam.flags(), dam.states()) == ("1" * 12, {1: "acknowledged"})
    dam.decide("undo", undoes=1)
    dam.find(("P", "drift", 5, 11, 1.1, True))
    assert (dam.flags(), dam.states()) == ("111113311111", {1: "open"})


def test_a_runs_own_alert_is_a_matter_while_it_lasts(dam):
    alert = {"incoming": (dam.day(3), "Nothing has come for 74 days.")}
    matters.set_alerts(dam.archive, 1, DAM, "dead-feed", alert)
    dam.decide("acknowledge", matter=1)
    matters.set_alerts(dam.archive, 3, DAM, "dead-feed", {"incoming": (dam.day(3), "Nothing has come for 75 days.")})
    assert dam.states() == {1: "acknowledged"}
    assert "75 days" in dam.matter(1).explanation
    matters.set_alerts(dam.archive, 4, DAM, "dead-feed", {})
    matters.set_alerts(dam.archive, 5, DAM, "dead-feed", {"incoming": (dam.day(90), "Nothing has come for 9 days.")})
    assert dam.states() == {1: "closed", 2: "open"}


def test_a_newest_reading_that_turns_out_to_extend_an_accepted_drift_is_covered(dam):
    dam.feed(20)
    dam.find(("P", "drift", 5, 19, 1.0, True))
    dam.decide("accept", matter=1)
    dam.feed(21)
    assert dam.find(("P", "drift", 5, 20, 1.0, True), ("P", "newest-reading", 20, 20)) == [2]
    dam.feed(22)
    dam.find(("P", "drift", 5, 21, 1.0, True))
    assert (dam.flags(), dam.states()) == ("1" * 22, {1: "acknowledged", 2: "closed"})


def test_the_checks_may_reject_a_reading_that_nobody_saw_but_not_one_that_was_accepted(dam):
    dam.feed(8)
    dam.find(("P", "drift", 5, 7, 1.0, True))
    dam.decide("accept", matter=1)
    dam.feed(10)
    dam.find(("P", "drift", 5, 9, 1.0, True))
    dam.archive.execute("UPDATE dam_results SET flag = 4, reason = 'spike' WHERE day(time) IN (7, 9)")
    matters.refresh(dam.archive, 6, DAM)
    assert dam.flags() == "1111111141"


@pytest.mark.parametrize("action", ["accept", "reject", "acknowledge"])
def test_a_far_fix_just_after_a_decided_incident_is_not_swallowed(fleet, action):
    fleet.feed(9)
    fleet.find(("P", "off-station", 5, 7, 300, False))
    fleet.decide(action, matter=1)
    fleet.feed(10)
    assert fleet.find(("P", "off-station", 5, 7, 300, False), ("P", "far-fix", 9, 9)) == [1]
    assert fleet.flags().endswith("13")
