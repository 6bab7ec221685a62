import doctest
import importlib
import re
import runpy
from pathlib import Path

import pytest

from truegauge.detectors.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_pages_made_from_the_code_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/make_pages.py"))["PAGES"].items():
        assert page() == (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_examples_in_docstrings_hold():
    sources = [*(ROOT / "detectors").rglob("*.py"), *(ROOT / "src/truegauge").glob("*.py")]
    with_examples = [path.with_suffix("") for path in sources if ">>>" in path.read_text(encoding="utf-8")]
    names = [
        ".".join(("truegauge", *path.relative_to(ROOT).parts)).replace("src.truegauge.", "") for path in with_examples
    ]
    results = {name: doctest.testmod(importlib.import_module(name)) for name in names}
    assert results
    assert [name for name, result in results.items() if result.failed or not result.attempted] == []


def test_every_finding_is_named_in_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("*.py"))
    assert [
        name for entries in CATALOGUE.values() for name in entries if not re.search(f"[\"']{name}[\"']", tests)
    ] == []


def test_the_python_example_runs(capsys):
    exec(example("getting-started.md", "python"), {})
    assert "adrift" in capsys.readouterr().out


def test_the_sample_files_are_checked_and_the_manual_knows_every_table(cli, sql):
    cli("dam", ROOT / "data/dam.csv", "--loads", ROOT / "data/loads.csv", "--out", ".")
    cli("buoy", ROOT / "data/fleet.csv", "--moorings", ROOT / "data/moorings.csv", "--out", ".")
    lines = (ROOT / "data/dam.csv").read_text().splitlines()
    rejected = sql(example("archive.md", "sql"))
    assert [float(lines[line - 1].split(",")[2]) for line in rejected.line] == rejected.value.tolist() != []
    page = "".join(page.read_text() for page in PAGES)
    assert [table for table in sql("SHOW TABLES").name if f"`{table}`" not in page] == []
