import pytest

from truegauge.archive import matters
from truegauge.archive.matters import Request, queue


@pytest.fixture
def held(dam):
    """An archive with one matter, which a run has open."""
    dam.feed(10)
    dam.find(("P", "step", 5, 7, 1.0, False))
    return dam


def request(action, who):
    return Request(action=action, who=who, why="seen", matter=1, revision=1)


def test_requests_wait_in_order_while_a_run_holds_the_archive(held):
    path = held.archive.path
    first, second = request("accept", "Ana"), request("reject", "Bo")
    assert [matters.submit(path, each).state for each in (first, second, first)] == ["queued"] * 3
    assert matters.deliver(path) == []
    assert matters.queued(path) == [first, second]
    assert [receipt.state for receipt in matters.apply_queued(held.archive)] == ["logged", "refused"]
    ((refused, why),) = matters.refused(path)
    assert (refused, matters.queued(path), held.flags()) == (second, [], "1" * 10)
    assert "Ana has already accepted" in why
    matters.dismiss(path, second.id)
    assert matters.refused(path) == []


def test_a_crash_after_logging_does_not_log_twice(held, monkeypatch):
    matters.submit(held.archive.path, request("accept", "Ana"))

    def decide_and_die(*arguments):
        matters.decide(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(queue, "decide", decide_and_die)
        matters.apply_queued(held.archive)
    assert [receipt.state for receipt in matters.apply_queued(held.archive)] == ["logged"]
    assert len(matters.decision_log(held.archive)) == 1


def test_a_free_archive_answers_at_once(held, tmp_path):
    path = tmp_path / "free.duckdb"
    held.archive.execute("CHECKPOINT archive")
    path.write_bytes(held.archive.path.read_bytes())
    answers = [matters.submit(path, request(*each)) for each in (("accept", "Ana"), ("reject", "Bo"))]
    assert [(answer.state, answer.decision_id) for answer in answers] == [("logged", 1), ("refused", None)]
    assert matters.queued(path) == matters.refused(path) == []
