import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from truegauge.archive import intake
from truegauge.archive.recheck import EVERYTHING, publish
from truegauge.archive.runs import logged_run
from truegauge.archive.series import KINDS
from truegauge.archive.store import open_archive
from truegauge.readers.options import ReadOptions
from truegauge.readers.roles import READERS
from truegauge.readers.site import read_site
from truegauge.tasks import outputs


def take_in(folder, kind, **files):
    """Check files and write the outputs as a run would, but with no Prefect."""
    site = read_site(folder)
    with open_archive(site.archive, write=True, create=True) as archive:
        with logged_run(archive, kind) as run_id:
            for role, name in files.items():
                path, options = folder / name, ReadOptions(timezone=site.timezone)
                intake.take_in(archive, run_id, intake.origin_of(role, path, options), READERS[role](path, options))
            with archive.transaction():
                publish(archive, run_id, KINDS[kind], site, EVERYTHING)
        assert outputs.refresh(site, archive, KINDS[kind]) == []


@pytest.fixture(scope="session")
def simulated_dam(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("Oker dam", numbered=True), np.random.default_rng(1)
    days, season = pd.date_range("2024-01-01", periods=200), 100 + np.sin(np.arange(200) / 30)
    wide = pd.DataFrame({name: season + random.normal(0, 0.02, 200) for name in ("PZ1", "PZ2", "Süd")}, days)
    wide.loc["2024-02-20", "PZ1"] += 4
    wide.loc["2024-06-01":, "PZ1"] += 36
    wide.loc[["2024-03-01", "2024-03-02"], "Süd"] = np.nan
    table = wide.round(2).rename_axis("time").reset_index().melt("time", var_name="point").assign(unit="m")
    table.loc[(table.point == "PZ2") & (table.time >= "2024-04-01"), "point"] = "PZ2a"
    table.loc[(table.point == "Süd") & (table.time == "2024-03-01"), "status"] = "dry"
    (folder / "in").mkdir()
    table.to_csv(folder / "in/dam.csv", index=False)
    (folder / "points.csv").write_text("point,replaces\nPZ2a,PZ2\n")
    (folder / "truegauge.toml").write_text("timezone = 'Europe/Berlin'\n[dam]\nsources = 'in'\nregister = 'points.csv'")
    take_in(folder, "dam", dam="in/dam.csv", register="points.csv")
    return folder


@pytest.fixture
def dam(simulated_dam, tmp_path, monkeypatch):
    """A checked site, as the current folder.

    PZ1 has a spike and a 36 m step, PZ2a replaces PZ2, and Süd is dry on one day and blank on the next.
    """
    monkeypatch.chdir(shutil.copytree(simulated_dam, tmp_path / "Oker"))
    return read_site(Path.cwd())


@pytest.fixture
def add_fleet(dam, fleet):
    def add():
        fleet[0].to_csv("fleet.csv", index=False)
        fleet[1].to_csv("moorings.csv", index=False)
        take_in(Path.cwd(), "buoy", buoy="fleet.csv", moorings="moorings.csv")

    return add


@pytest.fixture
def command():
    """Run a command that needs no server."""
    from truegauge.cli import truegauge

    return lambda *arguments: truegauge.main(list(map(str, arguments)), standalone_mode=False)
