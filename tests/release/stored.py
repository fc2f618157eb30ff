"""Copies of the workspaces that the release wrote. Never regenerate them: they stand for users' data."""

import os
import shutil
import subprocess

from tests.support.space import ROOT, Space

FIXTURES = ROOT / "tests/fixtures"
COMMITTED_MISTAKES = 'WRONG = ["s0"]\n'
_FIXED_COMMIT = {
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_AUTHOR_DATE": "2026-03-02T00:00:00Z",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_DATE": "2026-03-02T00:00:00Z",
}


def copy_of(fixture, folder):
    shutil.copytree(FIXTURES / fixture, folder, ignore=shutil.ignore_patterns("__pycache__"))
    return Space(folder)


def unfinished_workspace(folder):
    """With the commit that its runs name. The same files, author and date always give the same SHA."""
    space = copy_of("format-1-unfinished", folder)
    uncommitted_mistakes = space.read("mistakes.py")
    space.write("mistakes.py", COMMITTED_MISTAKES)
    space.git("init", "-q", "-b", "main")
    space.git("add", "--", ".", ":(exclude)runs")
    subprocess.run(
        ["git", "commit", "-qm", "baseline"], cwd=folder, env=os.environ | _FIXED_COMMIT, check=True
    )
    space.write("mistakes.py", uncommitted_mistakes)
    return space
