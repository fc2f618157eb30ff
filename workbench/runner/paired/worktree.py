"""An agent as a git ref has it, in a cached worktree that leaves the user's own tree alone."""

from dataclasses import replace
from pathlib import Path

from workbench.errors import WorkbenchError, listed, suggest
from workbench.records.keys import Keys
from workbench.runner.paired.borrowing import Loan, Trees, find_loans
from workbench.runner.paired.checkout import check_out, require_commit
from workbench.runner.paired.prepare import prepare
from workbench.runner.paired.python_path import python_paths
from workbench.runner.plan import Arm
from workbench.system.git import git
from workbench.system.locks import locked
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import CONFIG_FILE, SUITE_FILE, Workspace, load_workspace
from workbench.workspace.suite import Suite

_NAMED_LOANS = 10


async def arm_at(workspace: Workspace, ref: str, agent: str, suite: Suite, resuming: bool = False) -> Arm:
    """A run that has begun is never refused for what it borrows; its note says so."""
    sha = require_commit(workspace.root, ref)
    worktrees = workspace.cache().resolve() / "worktrees"
    worktrees.mkdir(exist_ok=True)
    top = Path(git(workspace.root, "rev-parse", "--show-toplevel").rstrip("\n"))
    trees = Trees(top, worktrees / sha[:12], sha)
    with locked(worktrees):
        left_empty = check_out(top, sha, trees.worktree)
        home = _home(workspace, trees, ref, agent)
        # A commit from before the key was added is built as the working tree says.
        if command := home.agent(agent).prepare or workspace.agent(agent).prepare:
            place = f"--paired-with {ref}: agents.{agent}.prepare"
            await prepare(command, home.root, place, Keys([*workspace.secrets(), *home.secrets()]))
            _check_candidate(Arm(agent, workspace, suite), worktrees, place)
    _borrow_missing_programs(workspace, home, agent)
    arm = Arm(agent, home, _tools_from(home, agent, suite), ref)
    loans = find_loans(arm, trees)
    if arm.config.kind == "model" and arm.tools_from is suite and suite.settings.tools:
        loans.append(Loan(f"tools and their results, since that commit has no suite {suite.name}"))
    for loan in loans:
        if loan.remedy and not resuming:
            raise WorkbenchError(
                f"--paired-with {ref}: for agents.{agent}, both arms would use the working tree's "
                f"{loan.what}. {loan.remedy}"
            )
    notes = []
    if loans:
        borrowed = "; ".join(loan.what for loan in loans[:_NAMED_LOANS])
        more = "; and more" if loans[_NAMED_LOANS:] else ""
        notes.append(
            f"The baseline borrows from the working tree, so a change there is untested: {borrowed}{more}."
        )
    if left_empty:
        names = listed(map(trees.name, left_empty))
        notes.append(f"Both arms ran without these submodules, which are not checked out: {names}.")
    return replace(arm, notes=tuple(notes))


def _home(workspace: Workspace, trees: Trees, ref: str, agent: str) -> Workspace:
    root = trees.worktree / git(workspace.root, "rev-parse", "--show-prefix").strip()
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
    return home


def _borrow_missing_programs(workspace: Workspace, home: Workspace, agent: str) -> None:
    """A virtual environment is not in git. `find_loans` says whether the workspace's may stand in."""

    def located(program: str) -> str:
        if "/" in program and not (home.root / program).exists():
            return str(workspace.root / program)
        return program

    config = home.agent(agent)
    command = config.command and [located(config.command[0]), *config.command[1:]]
    python = config.python and located(config.python)
    home.config.agents[agent] = config.model_copy(update={"python": python, "command": command})


def _tools_from(home: Workspace, agent: str, suite: Suite) -> Suite:
    folder = home.root / "suites" / suite.name
    if home.agent(agent).kind == "model" and (folder / SUITE_FILE).exists():
        return load_suite(folder)
    return suite


def _check_candidate(candidate: Arm, worktrees: Path, place: str) -> None:
    """An install into an environment that both arms share turns the candidate into the baseline."""
    for found in python_paths(candidate):
        for path in (*found.modules.values(), *found.searched):
            if path.is_relative_to(worktrees):
                raise WorkbenchError(
                    f"{place} left the candidate's Python importing from {path}. Install the working tree "
                    "again, and have the command make an environment of its own inside the worktree."
                )
