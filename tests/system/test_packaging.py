"""The package as users install it, run away from the checkout."""

import json
import sys
from functools import partial
from pathlib import Path

import pytest

from deploy.local.tools import run

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Installs a package in place of the last, and returns its command."""
    env = tmp_path_factory.mktemp("env")
    run(UV, "venv", "--python", sys.executable, env)

    def installed(package, folder):
        run(UV, "pip", "install", "--python", env, "--reinstall-package", "byway", package, cwd=folder)
        return partial(run, env / "bin/byway", cwd=folder, env={"BYWAY_DATA_DIR": "data"})

    return installed


def test_it_installs_from_git(install, tmp_path):
    byway = install(f"git+{ROOT.as_uri()}", tmp_path)
    byway("cities", "add", "Kyoto")
    assert "Kyoto" in byway("cities")


def test_an_installed_wheel_runs_the_main_job(install, tmp_path):
    run(UV, "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT)
    byway = install(next((tmp_path / "dist").glob("*.whl")), tmp_path)
    byway("simulate", "--photos", "8000", "--people", "500", "--friendships", "0", "--out", ".")
    byway("import", "photos.csv", "--users", "users.csv")
    assert len(json.loads(byway("spots", "Kyoto", "temple", "--format", "json", "--limit", "3"))) == 3
    byway("map", "Kyoto", "--out", "kyoto.html")
    assert "maplibre" in (tmp_path / "kyoto.html").read_text()
    byway("report", "Kyoto", "--out", "report.html")
    assert "<h2>Findings</h2>" in (tmp_path / "report.html").read_text()
