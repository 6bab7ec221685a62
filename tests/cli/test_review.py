"""Review among real runs. tests/matters has the rest."""

from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from truegauge.archive import matters
from truegauge.archive.store import open_archive

pytestmark = pytest.mark.usefixtures("checked")
STEP = "2024-05-30"


def test_a_matter_is_accepted_outlives_reprocessing_and_can_be_undone(cli, flags_on, sql):
    (step,) = (line for line in cli("review", "--fail-on-review", status=3).out.splitlines() if "  step  " in line)
    number = int(step.split()[0])
    assert number in sql("FROM episodes WHERE reason = 'step'").episode.tolist()
    cli("review", "accept", number, "--who", "duty engineer", "--why", "checked on site")
    cli("backfill")
    assert flags_on(STEP) == [1]
    assert number not in sql("FROM matters WHERE state = 'open'").matter.tolist()
    assert set(sql("FROM dam_flags WHERE reason = 'accepted-on-review'").explanation) == {
        "Accepted by duty engineer: checked on site"
    }
    cli("review", "undo", 1, "--why", "wrong day")
    assert flags_on(STEP) == [3]


def test_the_next_run_logs_what_was_kept_for_it_though_it_has_nothing_new(cli):
    path, start = Path("archive.duckdb").resolve(), datetime(2024, 1, 1, tzinfo=UTC)
    request = matters.Request(action="correct", who="duty engineer", why="new datum", name="Q", start=start, offset=5)
    with open_archive(path, write=True):
        assert matters.submit(path, request).state == "queued"
    assert "corrected Q" in cli("reprocess").out
    (flags,) = Path().rglob("flags.csv")
    last = pd.read_csv(flags).query("point == 'Q'").iloc[-1]
    assert last.corrected == pytest.approx(last.value + 5)
