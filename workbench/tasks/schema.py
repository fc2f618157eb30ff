"""The JSON Schemas of the files that people write."""

from typing import Any, Literal

from workbench.records.config import Config
from workbench.records.suite import SuiteFile


def json_schema(kind: Literal["suite", "config"]) -> dict[str, Any]:
    if kind == "suite":
        return SuiteFile.model_json_schema()
    return Config.model_json_schema()
