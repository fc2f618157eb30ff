"""An agent as a git ref has it, in a cached worktree that leaves the user's own tree alone."""

import shutil
from pathlib import Path

from workbench.errors import WorkbenchError, suggest
from workbench.files.git import ask_git, commit_of, git
from workbench.files.records import locked
from workbench.runner.plan import Arm
from workbench.suite.load import load_suite
from workbench.suite.model import Suite
from workbench.suite.workspace import CONFIG_FILE, SUITE_FILE, Workspace, load_workspace


def arm_at(workspace: Workspace, ref: str, agent: str, suite: Suite) -> Arm:
    sha = commit_of(workspace.root, ref)
    if sha is None:
        raise WorkbenchError(
            f"--paired-with {ref}: git knows no such commit in {workspace.root}. Name a branch or tag."
        )
    tree = workspace.cache() / "worktrees" / sha[:12]
    with locked(workspace.cache()):
        if (tree / ".git").is_file() and ask_git(tree, "rev-parse", "HEAD") == f"{sha}\n":
            git(tree, "reset", "--hard", "--quiet")  # The agent may have written there.
        else:
            shutil.rmtree(tree, ignore_errors=True)
            git(workspace.root, "worktree", "add", "--force", "--force", "--detach", str(tree), sha)
    root = tree / git(workspace.root, "rev-parse", "--show-prefix").strip()
    if not (root / CONFIG_FILE).exists():
        raise WorkbenchError(
            f"--paired-with {ref}: that commit has no {CONFIG_FILE}. Commit the baseline's agent first."
        )
    home = load_workspace(root)
    if agent not in home.config.agents:
        raise WorkbenchError(
            f"--paired-with {ref}: that commit has no agent '{agent}'. {suggest(agent, home.config.agents)}"
        )
    config = home.agent(agent)
    if config.kind == "http" and config.url == workspace.agent(agent).url:
        raise WorkbenchError(
            f"--paired-with {ref}: both arms would call {config.url}, which a worktree cannot change. "
            "Serve the old version at another url, and commit that one."
        )
    for path in (config.entry, config.system_prompt_file, *(config.command or ())[1:]):
        if path and Path(path).is_relative_to(workspace.root):
            raise WorkbenchError(
                f"--paired-with {ref}: there, agents.{agent} names {path}, "
                f"so both arms would use the working tree's. "
                "Write it relative to the workspace, and commit that."
            )

    def borrowed(program: str) -> str:
        """A virtual environment is not in git, so the worktree uses the workspace's."""
        return str(workspace.root / program) if "/" in program and not (root / program).exists() else program

    command = config.command and [borrowed(config.command[0]), *config.command[1:]]
    home.config.agents[agent] = config.model_copy(
        update={"python": config.python and borrowed(config.python), "command": command}
    )
    old_folder = root / "suites" / suite.name
    has_own_tools = config.kind == "model" and (old_folder / SUITE_FILE).exists()
    return Arm(agent, home, load_suite(old_folder) if has_own_tools else suite, ref)
