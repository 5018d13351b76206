"""`python -m deploy.local.check_protos`: lint the API, and refuse changes that would break its clients."""

import subprocess
import sys
from pathlib import Path

from deploy.local.tools import tool


def baseline(repository: Path) -> str | None:
    """Where this branch left origin/main or, if it has not, the parent. Only a commit with protos counts."""

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=repository, capture_output=True, text=True)
        return done.stdout.strip()

    for commit in (
        git("merge-base", "HEAD", "origin/main"),
        git("rev-parse", "--verify", "--quiet", "HEAD~1"),
    ):
        if commit and commit != git("rev-parse", "HEAD") and git("ls-tree", commit, "proto/buf.yaml"):
            return commit
    return None


def check(repository: Path) -> bool:
    """Whether the protos pass. buf prints what it finds."""
    commands = [["lint", "proto"]]
    if commit := baseline(repository):
        print(f"Comparing the API with commit {commit[:12]}.")
        commands.append(["breaking", "proto", "--against", f".git#ref={commit},subdir=proto"])
    else:
        print("No earlier commit has protos, so there is no baseline for breaking changes. Linting only.")
    codes = [subprocess.run([tool("buf"), *command], cwd=repository).returncode for command in commands]
    return not any(codes)


if __name__ == "__main__":
    sys.exit(not check(Path.cwd()))
