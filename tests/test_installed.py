"""The wheel holds the whole product, and needs no checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
PACKAGES = ("detectors", "flows", "tasks")


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_demo_runs_from_an_installed_wheel(server, tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in ("src/truegauge", *PACKAGES):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", *PACKAGES))
    for name in PACKAGES:  # as git on Windows checks a link out
        (source / "src/truegauge" / name).write_text(f"../../{name}")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-c", "import setuptools.build_meta as backend; backend.build_wheel('dist')"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    shutil.unpack_archive(next(source.glob("dist/*.whl")), installed, "zip")
    expected = files_in(ROOT / "src/truegauge") | {name / path for name in PACKAGES for path in files_in(ROOT / name)}
    assert files_in(installed / "truegauge") == expected

    environment = os.environ | {"PYTHONPATH": str(installed)}
    done = subprocess.run(
        [sys.executable, "-m", "truegauge", "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Compiling" in done.stderr
    assert "local-movement" in set(pd.read_csv(tmp_path / "truegauge-demo/events.csv").kind)
    assert "adrift" in set(pd.read_csv(tmp_path / "truegauge-demo/buoys/events.csv").kind)
