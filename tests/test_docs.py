"""The examples in the docs run as they are written, and their links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from hypertab.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "sample_data/README.md"]
WITH_EXAMPLES = [
    "README.md",
    "docs/guide/recipes.md",
    "docs/design.md",
    "docs/hypertab.md",
    "docs/reference.md",
]
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def examples(page):
    """Python blocks, and the hypertab commands of sh blocks as lists, in the order of the page."""
    for language, block in FENCED.findall((ROOT / page).read_text(encoding="utf-8")):
        if language == "python":
            yield block
        elif language == "sh":
            lines = block.replace("\\\n", "").splitlines()
            yield from (shlex.split(line, comments=True) for line in lines if line.startswith("hypertab "))


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hypertab.design.repeats._ENOUGH", {0: 1})  # a third of the fits
    steps = list(examples(page))
    assert steps
    for step in steps:
        if isinstance(step, str):
            exec(step, {})
            continue
        monkeypatch.setattr(sys, "argv", step)
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == 0, step


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
