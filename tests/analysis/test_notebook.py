import re
import shlex
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_is_saved_clean_and_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "analyze.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.source: cell.outputs[-1].data for cell in code}
    assert "20,000 photos" in shown[code[0].source]["text/plain"]
    assert shown["kyoto.map()"]["text/html"].startswith("<iframe")
    assert [source for source, data in shown.items() if "shape: (0," in data["text/plain"]] == []


def test_the_examples_on_the_python_page_run(byway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    simulate = shlex.split(re.search(r"^byway (simulate .*)", page, re.MULTILINE)[1])
    assert byway(*simulate, "--photos", 5000, "--people", 400, "--friendships", 1600).code == 0
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "maplibre" in (tmp_path / "kyoto.html").read_text("utf-8")
