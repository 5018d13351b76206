"""The package as users install it, run away from the checkout."""

import json
import sys
from pathlib import Path

import pytest

from deploy.local.tools import run

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def wheel(folder):
    run(UV, "build", "--wheel", "--out-dir", folder / "dist", ROOT)
    return next((folder / "dist").glob("*.whl"))


@pytest.mark.parametrize("package", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_package_runs_the_main_job(tmp_path, package):
    def byway(*arguments):
        return run(tmp_path / "env/bin/byway", *arguments, cwd=tmp_path, env={"BYWAY_DATA_DIR": "data"})

    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(UV, "pip", "install", "--python", tmp_path / "env", package(tmp_path), cwd=tmp_path)
    byway("simulate", "--photos", "8000", "--people", "500", "--friendships", "0", "--out", ".")
    byway("import", "photos.csv", "--users", "users.csv")
    assert len(json.loads(byway("spots", "Kyoto", "temple", "--format", "json", "--limit", "3"))) == 3
    byway("map", "Kyoto", "--out", "kyoto.html")
    assert "maplibre" in (tmp_path / "kyoto.html").read_text()
