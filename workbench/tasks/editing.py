"""Changing a suite's scenarios: in the person's own editor, or by adding a reworded copy."""

from workbench.system.editor import open_in_editor
from workbench.workspace.edit_suite import VARIANTS_FILE, add_variant

__all__ = ["VARIANTS_FILE", "add_variant", "open_in_editor"]
