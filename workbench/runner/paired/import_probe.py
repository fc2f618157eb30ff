"""Prints where an interpreter would find some modules, without importing them.

It runs as a script, perhaps under another interpreter, and so imports nothing of the workbench.
"""

from __future__ import annotations

import json
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from urllib.parse import unquote, urlparse


def places_of(name: str) -> list[str]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return list(spec.submodule_search_locations)[:1]
    return [spec.origin] if spec.origin and spec.has_location else []


def editable_projects() -> list[str]:
    folders = []
    for distribution in distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            folders.append(unquote(urlparse(origin["url"]).path))
    return folders


def main() -> None:
    asked = json.load(sys.stdin)
    searched = sys.path[1:] + editable_projects()
    sys.path[:1] = asked["path"]
    modules = {name: place for name in asked["names"] for place in places_of(name)}
    sys.stdout.write("\n" + json.dumps({"searched": searched, "modules": modules}))


if __name__ == "__main__":
    main()
