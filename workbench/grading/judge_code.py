"""The workspace's code behind a python judge."""

from dataclasses import dataclass, field
from pathlib import Path

from workbench.records.config import JudgeConfig
from workbench.records.fingerprint import fingerprint
from workbench.usercode.function import entry_file, entry_function
from workbench.workspace.imports import SourceReader, find_imports, read_source, source_digest
from workbench.workspace.reach import reachable_source
from workbench.workspace.root import Workspace


@dataclass(frozen=True)
class JudgeCode:
    digest: str
    file: Path | None = None
    modules: list[Path] = field(default_factory=list)
    """What the file imports from the workspace."""


def judge_code(workspace: Workspace, config: JudgeConfig, read: SourceReader = read_source) -> JudgeCode:
    """Of the judge's own file only what it can reach counts, since an agent may share the file."""
    entry = workspace.config.providers[config.provider].entry
    if entry is None:
        return JudgeCode(fingerprint())
    root = workspace.root
    file = entry_file(entry, root)
    function = entry_function(entry)
    source = reachable_source(read(file) or b"", function)
    imports = find_imports(file, root, root, read, source)
    digest = fingerprint(function, source_digest(source), imports.digest())
    return JudgeCode(digest=digest, file=file, modules=list(imports.sources))
