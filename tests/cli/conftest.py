import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FORMULA = '=HYPERLINK("x")'


@pytest.fixture(scope="session")
def made():
    return {}


@pytest.fixture
def checked(cli, made, tmp_path_factory):
    """A site in Berlin after one run. Point P has a spike, a blank, a conflict and a step; three others are sound."""
    if made:
        shutil.copytree(made["folder"], ".", dirs_exist_ok=True)
        return
    rng, days = np.random.default_rng(1), pd.date_range("2024-01-01", periods=200)
    points = {name: (5 + np.sin(np.arange(200) / 30) + rng.normal(0, 0.02, 200)).round(2) for name in "PQ"}
    points |= {FORMULA: points["Q"][::-1], "p": points["Q"] + rng.normal(0, 0.02, 200).round(2)}
    points["P"][[50, 60]] = 9, np.nan
    points["P"][150:] += 3
    table = pd.concat(pd.DataFrame({"point": name, "time": days, "value": value}) for name, value in points.items())
    table.round({"value": 2}).to_csv("dam.csv", index=False)
    Path("late.csv").write_text("point,time,value\nP,2024-01-20,7.5\n")
    Path("truegauge.toml").write_text(
        "timezone = 'Europe/Berlin'\n[dam]\nsources = ['dam.csv', 'late.csv']\noverdue_days = 0"
    )
    cli("reprocess")
    made["folder"] = shutil.copytree(".", tmp_path_factory.mktemp("checked") / "site")


@pytest.fixture
def flags_on(sql):
    def flags(day):
        rows = sql(
            f"FROM dam_flags WHERE point = 'P' AND time = TIMESTAMPTZ '{day} 00:00:00 Europe/Berlin' ORDER BY value"
        )
        return rows.flag.tolist()

    return flags
