"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from markersift import InputError
from markersift.extras import import_optional

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    # The README's commands set up the project, or stand for the reader's own files.
    languages = "python" if page.name == "README.md" else "python|sh"
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            status, _, messages = command(*shlex.split(line)[1:])
            assert status == 0, messages


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", (page.parent / target).read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "markersift", "run", "--help"], capture_output=True, text=True
    )
    assert "--permutations" in run.stdout
    assert not re.search(r"\| +(numpy|pandas|torch|sklearn)$", run.stderr, re.M)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r'pip install "\.\[h5ad\]"'):
        import_optional("anndata", "h5ad")


def test_inspect_and_predict_import_neither_pytorch_nor_scikit_learn():
    stored = ROOT / "tests/models"
    table = stored / "format-1-table.csv"
    for words in ["inspect", table, "--target", "predicted"], ["predict", stored / "format-1-table.safetensors", table]:
        arguments = [sys.executable, "-X", "importtime", "-m", "markersift", *map(str, words)]
        run = subprocess.run(arguments, capture_output=True, text=True, check=True)
        assert not re.search(r"\| +(torch|sklearn)$", run.stderr, re.M)
