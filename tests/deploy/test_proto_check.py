import shutil
from pathlib import Path

import pytest

from deploy.local.check_protos import check
from deploy.local.tools import run

PROTO = Path(__file__).parents[2] / "proto"
EXTRA = """syntax = "proto3";

package byway.v1;

// A message to change.
message Extra {{
  // A field to change.
  {field}
}}
"""


@pytest.fixture
def repository(tmp_path):
    shutil.copytree(PROTO, tmp_path / "proto")
    run("git", "init", cwd=tmp_path)
    commit(tmp_path, "string note = 1;")
    return tmp_path


def commit(repository, field):
    (repository / "proto/byway/v1/extra.proto").write_text(EXTRA.format(field=field))
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", field, cwd=repository)


def test_the_protos_lint_clean_and_a_first_commit_is_said_to_have_no_baseline(repository, capfd):
    assert check(repository)
    assert "no baseline" in capfd.readouterr().out


def test_an_added_field_passes_and_a_changed_type_fails(repository, capfd):
    commit(repository, "string note = 1;\n  // A new field.\n  int32 count = 2;")
    assert check(repository)
    commit(repository, "double note = 1;\n  // A new field.\n  int32 count = 2;")
    assert not check(repository)
    assert "changed type" in capfd.readouterr().out
