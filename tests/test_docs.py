"""The manual's code runs, and the public names are what it says they are."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pysurvstat as ps

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_code_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), names)
    assert "ps" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_main_job_prints_what_the_readme_shows(capsys):
    runpy.run_path(str(ROOT / "docs" / "examples" / "table_s1.py"))
    printed = capsys.readouterr().out
    assert "no valid test" in " ".join(printed.split())
    assert printed in (ROOT / "README.md").read_text("utf-8")


def test_every_public_name_exists_and_is_documented():
    assert set(ps._HOME) <= set(ps.__all__)
    for module in (ps, ps.metrics, ps.tables, ps.plots, ps.datasets):
        assert [name for name in module.__all__ if not getattr(module, name).__doc__] == []


def test_heavy_libraries_wait_until_they_are_used():
    heavy = "{'numba', 'matplotlib', 'statsmodels', 'formulaic'}"
    code = f"import sys, pysurvstat; print(sorted({heavy} & set(sys.modules)))"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert found.stdout.strip() == "[]"
