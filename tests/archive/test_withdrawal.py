from datetime import UTC, datetime

import pytest

from truegauge import InputError
from truegauge.archive.intake.files import set_aside


def days(numbers, name="P", offset=0):
    return [f"{name},2020-01-{day:02} 00:00,{day + offset}" for day in numbers]


def test_a_withdrawn_file_stays_so_while_it_moves_grows_and_is_read_otherwise(folder):
    folder.take("ours.csv", days([1, 2]))
    folder.take("a.csv", days([2, 3, 4]))
    effect = folder.withdraw("a.csv")
    assert (effect.rows, effect.ceased) == (3, 2)
    folder.move("a.csv", "b.csv")
    folder.read("b.csv")
    assert folder.take("b.csv", days([3, 4, 5]), timezone="-01:00").withdrawn == 3
    assert folder.current() == days([1, 2])
    folder.undo("b.csv")
    assert folder.current() == sorted(days([1, 2]) + [row.replace(" 00", " 01") for row in days([2, 3, 4, 5])])
    assert folder.archive.rows("SELECT who, undoes FROM withdrawals") == [("ana", None), ("ana", 1)]


def test_the_right_file_can_take_the_place_of_a_withdrawn_one(folder):
    folder.take("a.csv", days([1]) + days(range(2, 30), offset=100))
    folder.withdraw("a.csv")
    folder.take("a.csv", days(range(1, 31)))
    assert folder.current() == days(range(1, 31))


def test_a_withdrawn_reading_that_another_file_gives_is_the_same_reading(folder):
    folder.take("a.csv", days([1]))
    folder.withdraw("a.csv")
    folder.take("b.csv", days([1]))
    folder.undo("a.csv")
    assert folder.current() == list(folder.by_id().values()) == days([1])


@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ({"names": ["Q*"]}, days([1, 2, 3, 4])),
        ({"lines": [3, 5]}, days([1, 3, 4]) + days([2, 3, 4], "Q")),
        (
            {"start": datetime(2020, 1, 2, tzinfo=UTC), "end": datetime(2020, 1, 4, tzinfo=UTC)},
            days([1, 4]) + days([1, 4], "Q"),
        ),
    ],
)
def test_chosen_points_lines_or_days_are_withdrawn_and_stay_so_as_the_file_grows(folder, choice, left):
    folder.take("a.csv", days([1, 2, 3]) + days([1, 2, 3], "Q"))
    folder.withdraw("a.csv", **choice)
    folder.take("a.csv", days([1, 2, 3, 4]) + days([1, 2, 3, 4], "Q"))
    assert folder.current() == left


def test_withdrawing_a_version_brings_back_what_it_replaced(folder):
    right, wrong = days([1, 2, 3]), days([1]) + days([2, 3, 4], offset=50)
    folder.take("a.csv", right)
    folder.take("a.csv", wrong)
    effect = folder.withdraw("a.csv", since_run=2)
    assert (effect.ceased, effect.returned, folder.read("a.csv")) == (3, 2, [])
    folder.take("a.csv", wrong + days([5]))
    assert folder.current() == right + days([5])
    folder.undo("a.csv")
    assert folder.current() == wrong + days([5])


def test_withdrawing_a_held_version_leaves_the_earlier_ones(folder):
    folder.take("a.csv", days(range(1, 30)))
    assert folder.take("a.csv", days(range(1, 30), offset=100)).held
    folder.withdraw("a.csv")
    assert (folder.read("a.csv"), set_aside(folder.archive)) == ([], {})
    assert folder.current() == days(range(1, 30))


def test_the_earlier_register_is_in_force_after_a_withdrawal(folder):
    for name in ("old.csv", "new.csv"):
        folder.take(name, ["P,mm"], "point,unit", role="register")
    folder.withdraw("new.csv")
    assert folder.archive.rows("FROM registers") == [("register", 1)]


def test_what_cannot_be_withdrawn_is_named(folder):
    folder.take("in/a.csv", days([1]))
    with pytest.raises(InputError, match=r"holds nothing from .* Did you mean .*in/a\.csv"):
        folder.withdraw("a.csv")
    with pytest.raises(InputError, match="no current reading that fits"):
        folder.withdraw("in/a.csv", names=["Z"])
    with pytest.raises(InputError, match="no withdrawal to undo"):
        folder.undo("in/a.csv")
    folder.withdraw("in")
    with pytest.raises(InputError, match="withdrawn already"):
        folder.withdraw("in/a.csv")


def test_a_folder_is_withdrawn_at_once_and_one_file_can_return(folder):
    for number in (1, 2, 3):
        folder.write(f"in/{number}.csv", days([number]))
    folder.read("in/1.csv", "in/2.csv", "in/3.csv")
    folder.take("in/loads.csv", ["2020-01-01,80"], "time,level", role="loads")
    assert (folder.withdraw("in").ceased, folder.current()) == (4, [])
    folder.undo("in/2.csv")
    assert folder.current() == days([2])
