"""With no container engine, the Dockerfile's steps run in a folder that stands for the image's root."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.deploy.manifests import ROOT

STEPS = re.findall(r"^([A-Z]+) (.*)$", (ROOT / "deploy/Dockerfile").read_text(), re.M)


def build(root):
    """Follows each COPY, RUN and ENV, and returns the variables of the last stage."""
    in_context = {
        line[1:] for line in (ROOT / ".dockerignore").read_text().split("\n") if line.startswith("!")
    }
    builder = os.environ | {
        "PATH": f"{Path(sys.executable).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    }
    for word, rest in STEPS:
        rest = re.sub(r"(?<![\w/])/(?=opt|src|tmp)", f"{root}/", rest)
        if word == "FROM":
            env = {}
        elif word == "ENV":
            name, _, value = rest.partition("=")
            env[name] = value.replace("$PATH", os.defpath)
        elif word == "WORKDIR":
            (work := Path(rest)).mkdir()
        elif word == "RUN":
            subprocess.run(["sh", "-ec", rest], cwd=work, env=builder | env, check=True)
        elif word == "COPY" and not rest.startswith("--from"):
            for name in rest.split()[:-1]:
                assert name in in_context
                if (ROOT / name).is_dir():
                    shutil.copytree(ROOT / name, work / name, ignore=shutil.ignore_patterns("__pycache__"))
                else:
                    shutil.copy(ROOT / name, work)
    return env


def files(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_the_image_finds_spots_and_writes_only_to_tmp(tmp_path):
    env = build(tmp_path)
    # Only /opt/byway goes on to the last stage.
    for left_behind in ("src", "opt/uv"):
        shutil.rmtree(tmp_path / left_behind)
    (tmp_path / "tmp").mkdir()
    installed = files(tmp_path / "opt")
    example = ["python", ROOT / "examples/python/spots.py"]
    printed = subprocess.run(
        example, env=env, cwd=tmp_path / "opt", stdout=subprocess.PIPE, text=True, check=True
    )
    assert "Frauenkirche" in printed.stdout
    subprocess.run(["byway", "status"], env=env, check=True)
    assert list((tmp_path / "tmp").rglob("*.nbi")), "Numba kept no compiled code"
    assert list((tmp_path / "tmp/cache").rglob("towns-*"))
    assert files(tmp_path / "opt") == installed


def test_the_image_runs_as_a_numbered_user_other_than_root():
    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", dict(STEPS)["USER"])
