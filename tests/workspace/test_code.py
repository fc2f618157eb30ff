"""Which code a digest covers."""

import pytest

from workbench.workspace.imports import find_imports
from workbench.workspace.reach import reachable_source


def imports_of(space):
    folder = space.root / "suites/s"
    return find_imports(folder / "checks.py", folder, space.root)


@pytest.mark.parametrize(
    ("check", "files"),
    [
        ("import a", {"suites/s/a.py": "import b", "suites/s/b.py": "import a"}),
        ("def check(t):\n    from a import x", {"suites/s/a.py": ""}),
        (
            "from p.q import r",
            {"suites/s/p/__init__.py": "", "suites/s/p/q/r.py": "from .. import t", "suites/s/p/t.py": ""},
        ),
        (
            "from p import *",
            {
                "suites/s/p/__init__.py": "__all__ = ['q']",
                "suites/s/p/q.py": "from .r import *",
                "suites/s/p/r.py": "",
            },
        ),
        ("import importlib\nimportlib.import_module('a')", {"suites/s/a.py": ""}),
        ("import shop.prices", {"src/shop/prices.py": ""}),
        ("import sys\nsys.path.append(str(HERE.parents[2] / 'lib' / 'py'))\nimport a", {"lib/py/a.py": ""}),
        ("import a", {"suites/s/a.py": b"# coding: latin-1\nimport b # \xe9", "suites/s/b.py": "def ("}),
    ],
)
def test_imports_are_followed(space, check, files):
    space.write("suites/s/checks.py", check)
    space.write("suites/s/unused.py", "")
    for name, content in files.items():
        space.write(name, content)
    assert set(imports_of(space).sources) == {space.root / name for name in files}


@pytest.mark.parametrize("source", [b"A = 1\nB = 2\n", b"\xef\xbb\xbfA = 1\r\nB = 2\r\n"])
def test_the_digest_is_the_same_in_every_folder_and_checkout(space, source):
    space.write("suites/s/checks.py", "import json, a")
    space.write("suites/s/a.py", source)
    assert imports_of(space).digest() == "cb9458aca9c4f241"


AGENT = "PROMPT = 'one'\ndef answer(request):\n    return PROMPT\n"


@pytest.mark.parametrize(
    ("rest", "reaches_agent"),
    [
        ("def judge(r):\n    answer = r['answer']\n    return answer", False),
        ("def judge(r): return 1\nif __name__ == '__main__':\n    answer(1)", False),
        ("def judge(r): return PROMPT", True),
        ("def helper(): return answer(1)\ndef judge(r): return helper()", True),
        ("def judge(r, answer=answer): return answer", True),
        ("def judge(r):\n    global answer\n    answer = answer(r)", True),
        ("def judge(r): return [answer for answer in r], answer", True),
        ("def judge(r): return globals()[r]", True),
        ("@register\ndef other(): return PROMPT\ndef judge(r): return 1", True),
        ("judge = make(answer)", True),
        ("def judge(r: return", True),
    ],
)
def test_an_agent_counts_as_part_of_a_judge_that_may_reach_it(rest, reaches_agent):
    source = (AGENT + rest).encode()
    edited = source.replace(b"'one'", b"'two'")
    assert (reachable_source(source, "judge") != reachable_source(edited, "judge")) == reaches_agent
