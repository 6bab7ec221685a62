import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegauge.archive import matters
from truegauge.archive.matters.corrections import YEAR, Span, combined
from truegauge.detectors.errors import InputError


def corrected(dam, name="P"):
    return dam.archive.column("SELECT corrected FROM dam_flags WHERE point = $name ORDER BY time", name=name)


def test_corrections_build_on_each_other_and_each_past_state_can_be_had(dam):
    dam.feed(5, values={4: 100.1})
    dam.find()
    dam.decide("correct", name="P", start=dam.day(1), end=dam.day(2), scale=2)
    dam.decide("correct", name="P", start=dam.day(2), offset=-100)
    assert corrected(dam) == [10, 20, -80, -90, 0.1]
    dam.decide("undo", undoes=1)
    assert corrected(dam) == [10, 10, -90, -90, 0.1]
    past = [sorted(dam.archive.column(f"SELECT corrected FROM ({matters.corrected_as_of(run)})")) for run in (2, 3, 4)]
    assert past == [[], [20, 20], [-90, -80, 0.1, 20]]
    assert corrected(dam, "Q") == dam.archive.column("SELECT value FROM dam_flags WHERE point = 'P' ORDER BY time")


def test_a_drift_can_be_held(dam):
    dam.feed(6)
    dam.find()
    dam.decide("correct", name="P", start=dam.day(1), end=dam.day(3), drift=-365.25, hold=True)
    dam.decide("correct", name="Q", start=dam.day(1), end=dam.day(3), drift=-365.25)
    assert (corrected(dam), corrected(dam, "Q")) == (pytest.approx([10, 10, 9, 8, 8, 8]), [10, 10, 9, 8, 10, 10])


years, amounts = st.integers(0, 9).map(lambda year: int(year * YEAR)), st.integers(-3, 3)


@given(st.lists(st.builds(Span, years, years, amounts, amounts, amounts), max_size=5), st.integers(0, int(9 * YEAR)))
def test_combined_spans_give_what_the_corrections_give_one_after_another(spans, moment):
    def applied(each):
        value = 7
        for span in each:
            if span.start <= moment < span.until:
                value = span.scale * value + span.added_at(moment)
        return value

    assert applied(combined(spans)) == pytest.approx(applied(spans), abs=1e-9)


def test_an_offer_undoes_the_change_until_the_next_reset_and_is_taken_once(dam):
    dam.feed(30)
    dam.take("points.csv", "point,reset\nP,2020-01-21\n", "register")
    dam.find(("P", "step", 10, 12, 1.23456, False), ("Q", "drift", 2, 29, 1, True, {"rate": -4.0}))
    assert [matters.command_for(matters.offer(dam.archive, number), "UTC") for number in (1, 2)] == [
        'truegauge correct Q --from 2020-01-03 --drift=4 --why "Removes matter 1"',
        'truegauge correct P --from 2020-01-11 --to 2020-01-20 --offset=-1.235 --why "Removes matter 2"',
    ]
    offer = matters.offer(dam.archive, 2).model_dump(exclude={"id", "action", "who", "why"})
    dam.decide("correct", **offer)
    for again in (offer, offer | {"offset": -1.2}):
        with pytest.raises(InputError, match="Ana has"):
            dam.decide("correct", "Bo", **again)
    dam.find()
    assert dam.matter(2)[["state", "decision", "who"]].tolist() == ["closed", "correct", "Ana"]
    dam.decide("undo", undoes=1)
    assert dam.matter(2)[["decision", "who"]].isna().all()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "Give an offset"),
        ({"offset": float("nan")}, "finite"),
        ({"scale": 0}, "wipe out"),
        ({"offset": 0}, "change nothing"),
        ({"offset": 1, "hold": True}, "Only a drift"),
        ({"offset": 1, "name": "nobody"}, "names no point"),
        ({"offset": 1, "start": "2030-01-01T00:00Z"}, "no reading from"),
    ],
)
def test_a_correction_that_cannot_stand_is_refused(dam, fields, words):
    dam.feed(3)
    dam.find()
    with pytest.raises(InputError, match=words):
        dam.decide("correct", **{"name": "P", "start": dam.day(1)} | fields)


def test_a_correction_and_an_acknowledgement_follow_a_renamed_column(dam):
    rows = "".join(f"{dam.day(n):%F},{n},{100 + n}\n" for n in range(6))
    dam.take("wide.csv", f"time,P,Q\n{rows}")
    dam.find(("P", "silent", 5, 5, 30, True))
    dam.decide("acknowledge", matter=1)
    dam.decide("correct", name="P", start=dam.day(4), offset=10)
    dam.take("wide.csv", f"time,Crest,Q\n{rows}")
    dam.find(("Crest", "silent", 5, 5, 31, True))
    assert (corrected(dam, "Crest"), dam.states()) == ([0, 1, 2, 3, 14, 15], {1: "acknowledged"})


def test_a_correction_of_an_old_gauge_does_not_run_on_into_the_one_that_replaces_it(dam):
    dam.feed(3, "P")
    dam.check()
    dam.decide("correct", name="P", start=dam.day(1), offset=1)
    dam.take("later.csv", "point,time,value\nP2,2020-01-04,10\nP2,2020-01-05,10\n")
    dam.take("points.csv", "point,replaces\nP2,P\n", "register")
    dam.check()
    assert corrected(dam, "P2") == [10, 11, 11, 10, 10]
    dam.decide("correct", name="P2", start=dam.day(2), offset=100)
    assert corrected(dam, "P2") == [10, 11, 111, 110, 110]
