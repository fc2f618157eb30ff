"""What a person does about a run's failures."""

from workbench.store.marks import Marks

__all__ = ["Marks"]
