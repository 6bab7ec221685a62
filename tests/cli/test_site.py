import re
import subprocess
import sys
from pathlib import Path

import pytest

from truegauge import InputError
from truegauge.readers.site import Site, read_site


def test_init_writes_a_site_whose_every_commented_line_is_valid(cli):
    cli("init")
    path = Path("truegauge.toml")
    assert "lists no sources" in cli("reprocess", status=2).err
    assert "there already" in cli("init", status=2).err
    path.write_text(re.sub(r"^# (\w+ = |\[)", r"\1", path.read_text(), flags=re.MULTILINE))
    site, defaults = read_site(path), Site()
    assert site.buoy.sources[0].name == "No. 7"
    for key in ("refresh_outputs", "wait", "keep_runs", "schedule"):
        assert getattr(site, key) == getattr(defaults, key)
    assert site.dam.settings == defaults.dam.settings


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[dam.settings]\nsensitivty = 2", "dam.settings.sensitivty: no such setting"),
        (b"[[buoy.sources]]\nfiles = 'a'\nnmae = 'b'", "buoy.sources.1.nmae: no such setting"),
        (b"timezone = 'Mars'", "'Mars' is no time zone"),
        (b'archive = "C:\\dams\\a.duckdb"', "line 1"),
        ("out = 'Süd'".encode("cp1252"), "not in UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, words):
    (tmp_path / "truegauge.toml").write_bytes(content)
    with pytest.raises(InputError, match=re.escape(words)):
        read_site(tmp_path)


def test_a_site_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "truegauge.toml").write_bytes("\ufeffout = '坝'\r\n[dam]\r\nsources = 'a.csv'\r\n".encode())
    assert read_site(tmp_path).out == tmp_path / "坝"


def modules_after(code):
    shown = subprocess.run(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], capture_output=True, text=True
    )
    assert shown.returncode == 0, shown.stderr
    return set(shown.stdout.split())


def test_the_front_door_imports_nothing_heavy():
    assert not {"pandas", "numba", "prefect", "duckdb"} & modules_after("import truegauge.cli")


def test_the_python_checks_import_neither_prefect_nor_great_expectations():
    code = """import truegauge
from truegauge.simulate import dam, fleet
truegauge.check_dam(dam.simulate_dam(3, 50).readings), truegauge.check_buoys(fleet.simulate_fleet(1, 50).fixes)"""
    assert not {"prefect", "great_expectations", "duckdb"} & modules_after(code)


@pytest.mark.usefixtures("checked")
def test_reading_commands_need_no_prefect():
    code = """from truegauge.cli import truegauge
for command in ("runs", "review", "export a.csv", "inspect dam.csv", "diff 1 1", "report"):
    truegauge(command.split(), standalone_mode=False)"""
    assert not {"prefect", "great_expectations"} & modules_after(code)


def test_a_forgotten_time_zone_is_refused_where_it_would_move_readings(cli, sql):
    Path("P1.csv").write_text("time,value\n2024-01-01 08:00,1\n")
    Path("P2.csv").write_text("time,value\n2024-01-01 08:00+08:00,1\n")
    cli("dam", "P1.csv", "--out", ".", "--timezone", "Asia/Shanghai")
    assert "Give --timezone Asia/Shanghai" in cli("dam", "P1.csv", "--out", ".", status=2).err
    cli("dam", "P2.csv", "--out", ".")
    assert sql("FROM dam_flags").time.dt.hour.tolist() == [0, 0]
    assert "Give --timezone Asia/Shanghai" in cli("dam", "P1.csv", "--out", ".", status=2).err
    cli("dam", "P1.csv", "--out", ".", "--timezone", "UTC")
    cli("dam", "P1.csv", "--out", ".")
    assert sql("FROM dam_flags ORDER BY point").time.dt.hour.tolist() == [8, 0]
