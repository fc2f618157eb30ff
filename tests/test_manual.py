"""The manual's examples, run as a reader would run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import workbench
from tests.support.server import anthropic
from tests.support.space import ROOT

PAGES = sorted(ROOT.glob("docs/*.md"))
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.stem
)
def test_the_examples_of_a_page(page, demo, server):
    server.respond = lambda body: anthropic(json.dumps({"days": 30, "reason": "none", "pass": True}))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, folder = os.environ | {"PATH": path, "ANTHROPIC_API_KEY": "placeholder-key"}, demo.root
    for language, text in BLOCK.findall(page.read_text().replace("https://api.anthropic.com", server.url)):
        if file := re.match(r"# (\S+\.\w+)( \(add\))?\n", text):
            (folder / file[1]).parent.mkdir(parents=True, exist_ok=True)
            with (folder / file[1]).open("a" if file[2] else "w") as written:
                written.write(text[file.end() :])
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("cd "):
                folder /= line[3:]
                continue
            done = subprocess.run(
                line, shell=True, cwd=folder, env=environment, input="", capture_output=True, text=True
            )
            wanted = int(code[1]) if (code := re.search(r"# exits (\d)", line)) else 0
            assert done.returncode == wanted or "needs a terminal" in done.stderr, (
                line + done.stdout + done.stderr
            )


def test_the_verdict_that_the_manual_quotes_is_the_demos(demo):
    quoted = BLOCK.findall((ROOT / "docs/read-a-verdict.md").read_text())[1][1]
    assert quoted in demo.cli("compare", "cheaper").out


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *PAGES]:
        for file, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / file).read_text())
            anchors = [heading.lower().replace(" ", "-").replace("`", "") for heading in headings]
            assert not anchor or anchor in anchors, (page, anchor)


def test_the_python_api(demo):
    run = workbench.load_run("cheaper", workspace=demo.root)
    compared = workbench.compare_runs(run, "baseline", workspace=demo.root, method="calibrated")
    assert (run.verdict, compared.exit_code, compared.data["method"]) == ("regression", 1, "calibrated")
    assert "REGRESSION" in compared.summary and run.mean == compared.data["candidate"]["mean"]
    with pytest.raises(workbench.WorkbenchError, match="Did you mean 'cheaper'"):
        workbench.load_run("cheper", workspace=demo.root)
