"""Finding the workspace. A front end holds one, and hands it to the other tasks."""

from workbench.workspace.root import Workspace, find_workspace, load_workspace, require_workspace

__all__ = ["Workspace", "find_workspace", "load_workspace", "require_workspace"]
