"""The manual is true: its examples run, its links lead somewhere, and its generated pages are current."""

import ast
import re
import runpy
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest

from gpu_apriori.measures import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch, command, capsys):
    text, names = page.read_text("utf-8"), {}
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_BY_KEY", dict(registry._BY_KEY))
    for language, code in re.findall(r"(?s)```(\w+)\n(.*?)```", text):
        if language == "python":
            exec(code, names)
            if promised := re.findall(r"(?m)^# (.*)", code):  # A comment on a line of its own shows the output.
                assert capsys.readouterr().out.splitlines() == promised
            capsys.readouterr()
        else:
            for line in re.findall(r"(?m)^(?:\./run )?gpu-apriori (.*)", code.replace("\\\n", "")):
                assert (run := command(*shlex.split(line, comments=True))).status == 0, run.err
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_api_reference_is_current():
    assert (ROOT / "docs/api.md").read_text("utf-8") == runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]() + "\n"


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebooks(path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


def test_imports_point_the_way_that_the_architecture_says():
    table = re.findall(r"(?m)^\| `(\w+)[/.]", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert table[0] == "kernels"
    for path in (ROOT / "kernels").glob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) gpu_apriori", path.read_text("utf-8"))
    for path in (ROOT / "gpu_apriori").rglob("*.py"):
        parts = path.relative_to(ROOT / "gpu_apriori").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if not parts[0].startswith("__") else ():
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                imported = (node.module or node.names[0].name).split(".")[0]
                assert table.index(imported) < table.index(parts[0]), f"{path} imports {imported}"
