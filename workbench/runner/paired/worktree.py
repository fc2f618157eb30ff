"""An agent as a git ref has it, in a cached worktree that leaves the user's own tree alone."""

from dataclasses import replace
from pathlib import Path

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError, listed, suggest
from workbench.runner.arm import Arm
from workbench.runner.paired.borrowing import Borrowed, Checkouts, find_borrowed
from workbench.runner.paired.checkout import check_out, require_commit
from workbench.runner.paired.prepare import prepare
from workbench.runner.paired.python_path import python_paths
from workbench.system.git import git
from workbench.system.locks import locked
from workbench.trial.agents.command import command_line
from workbench.trial.agents.kinds import KINDS
from workbench.trial.mcp.declared import server_command, server_secrets
from workbench.workspace.command_line import CommandLine
from workbench.workspace.folders import CONFIG_FILE
from workbench.workspace.load_suite import load_suite
from workbench.workspace.placeholders import names_the_fixture
from workbench.workspace.root import SUITE_FILE, Workspace, load_workspace
from workbench.workspace.suite import Suite

_MOST_NAMED = 10


async def arm_at(workspace: Workspace, ref: str, agent: str, suite: Suite, *, resuming: bool = False) -> Arm:
    """A run that has begun is never refused for what it borrows; its note says so."""
    sha = require_commit(workspace.root, ref)
    worktrees = workspace.cache().resolve() / "worktrees"
    worktrees.mkdir(exist_ok=True)
    top = Path(git(workspace.root, "rev-parse", "--show-toplevel").rstrip("\n"))
    checkouts = Checkouts(working_tree=top, worktree=worktrees / sha[:12], sha=sha)
    with locked(worktrees):
        left_empty = check_out(top, sha, checkouts.worktree)
        at_commit = _workspace_at_commit(workspace, checkouts.worktree, ref, agent, suite)
        # A commit from before the key was added is built as the working tree says.
        if command := at_commit.agent(agent).prepare or workspace.agent(agent).prepare:
            place = f"--paired-with {ref}: agents.{agent}.prepare"
            keys = Keys([*workspace.secrets(), *at_commit.secrets(), *server_secrets(suite)])
            await prepare(command, at_commit.root, place, keys)
            _check_candidate(Arm(agent, workspace, suite), worktrees, place)
    _borrow_missing_programs(workspace, at_commit, agent, suite)
    arm = Arm(agent, at_commit, _tools_from(workspace, at_commit, agent, suite), ref)
    borrowed = find_borrowed(arm, checkouts, suite)
    if arm.kind.uses_suite_tools and arm.tools_from is suite and (suite.settings.tools or arm.servers()):
        borrowed.append(Borrowed(f"tools and their results, since that commit has no suite {suite.name}"))
    if not resuming:
        _refuse_what_hides_the_change(arm, borrowed)
    return replace(arm, worktree_notes=_notes(borrowed, left_empty, checkouts))


def _refuse_what_hides_the_change(arm: Arm, borrowed: list[Borrowed]) -> None:
    for each in borrowed:
        if each.remedy:
            raise WorkbenchError(
                f"--paired-with {arm.ref}: for agents.{arm.agent}, both arms would use the working tree's "
                f"{each.what}. {each.remedy}"
            )


def _notes(borrowed: list[Borrowed], empty_submodules: list[Path], checkouts: Checkouts) -> tuple[str, ...]:
    notes = []
    if borrowed:
        named = "; ".join(each.what for each in borrowed[:_MOST_NAMED])
        if len(borrowed) > _MOST_NAMED:
            named += "; and more"
        notes.append(f"The baseline borrows from the working tree, so a change there is untested: {named}.")
    if empty_submodules:
        names = listed(checkouts.name(submodule) for submodule in empty_submodules)
        notes.append(f"Both arms ran without these submodules, which are not checked out: {names}.")
    return tuple(notes)


def _workspace_at_commit(
    workspace: Workspace, worktree: Path, ref: str, agent: str, suite: Suite
) -> Workspace:
    root = worktree / git(workspace.root, "rev-parse", "--show-prefix").strip()
    if not (root / CONFIG_FILE).exists():
        raise WorkbenchError(
            f"--paired-with {ref}: that commit has no {CONFIG_FILE}. Commit the baseline's agent first."
        )
    at_commit = load_workspace(root)
    agents = at_commit.config.agents
    if agent not in agents:
        raise WorkbenchError(
            f"--paired-with {ref}: that commit has no agent '{agent}'. {suggest(agent, agents)}"
        )
    config = at_commit.agent(agent)
    url = KINDS[config.kind].code(config, at_commit, suite).url
    if url and url == workspace.agent(agent).url:
        raise WorkbenchError(
            f"--paired-with {ref}: both arms would call {url}, which a worktree cannot change. "
            "Serve the old version at another url, and commit that one."
        )
    return at_commit


def _borrow_missing_programs(workspace: Workspace, at_commit: Workspace, agent: str, suite: Suite) -> None:
    """A virtual environment is not in git. `find_borrowed` says whether the workspace's may stand in."""
    config = at_commit.agent(agent)
    programs: dict[str, str | list[str]] = {}
    if config.command:
        programs["command"] = _with_program_found(command_line(agent, config, at_commit, suite), workspace)
    if config.python and "/" in config.python and not (at_commit.root / config.python).exists():
        programs["python"] = str(workspace.root / config.python)
    at_commit.config.agents[agent] = config.model_copy(update=programs)


def _with_program_found(command: CommandLine, workspace: Workspace) -> list[str]:
    """The baseline's words, with the working tree's program where the commit lacks it."""
    word = command.words()[0]
    program = command.folder() / word
    is_there = "/" not in word or program.exists() or names_the_fixture([str(program)])
    if is_there or not program.is_relative_to(command.workspace):
        return list(command.written)
    return [str(workspace.root / program.relative_to(command.workspace)), *command.written[1:]]


def _tools_from(workspace: Workspace, at_commit: Workspace, agent: str, suite: Suite) -> Suite:
    folder = at_commit.suites / suite.name
    if not KINDS[at_commit.agent(agent).kind].uses_suite_tools or not (folder / SUITE_FILE).exists():
        return suite
    own = load_suite(folder)
    for name, server in list(own.settings.mcp.items()):
        if command := server_command(own, name):
            own.settings.mcp[name] = server.model_copy(
                update={"command": _with_program_found(command, workspace)}
            )
    return own


def _check_candidate(candidate: Arm, worktrees: Path, place: str) -> None:
    """An install into an environment that both arms share turns the candidate into the baseline."""
    for found in python_paths(candidate):
        for path in (*found.modules.values(), *found.searched):
            if path.is_relative_to(worktrees):
                raise WorkbenchError(
                    f"{place} left the candidate's Python importing from {path}. Install the working tree "
                    "again, and have the command make an environment of its own inside the worktree."
                )
