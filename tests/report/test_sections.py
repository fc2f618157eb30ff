"""One list of sections feeds the text report, the Markdown report and the Compare screen's tabs."""

import re

import pytest
from rich.text import Text

from workbench.report import sections
from workbench.report.grid import Column, Grid
from workbench.report.sections import Content, Section
from workbench.tasks.choosing import choose_runs
from workbench.tasks.pace import Pace
from workbench.triage.scenarios import ScenarioFilter
from workbench.tui.views.compare_view import compare_view

SCENARIOS = 20


@pytest.fixture
def tables(space):
    """Two score tables. Every scenario scores lower in the second, and s0 the lowest."""
    space.write("before.csv", "scenario,score\n" + "".join(f"s{n},100\n" for n in range(SCENARIOS)))
    space.write("after.csv", "scenario,score\n" + "".join(f"s{n},{n + 2}\n" for n in range(SCENARIOS)))
    return space


@pytest.fixture
def new_section():
    def content(scope):
        table = Grid([Column("Suspect", 12)], scope.pairs, cells=lambda pair: [Text(f"why-{pair.id}")])
        return Content(table=table, lines=[Text("One tool explains it.")])

    section = Section("Suspects", content)
    sections.SECTIONS.append(section)
    yield
    sections.SECTIONS.remove(section)


def compared(space, *flags):
    done = space.cli("compare", "after.csv", "--baseline", "before.csv", *flags)
    assert done.code == 1, done.text
    return done.out


def test_a_new_section_shows_in_text(tables, new_section):
    out = compared(tables)
    assert re.search(r"Suspect\n why-s0\n why-s1\n", out)
    assert "why-s14\n … and 5 more. --json has all." in out
    assert "One tool explains it." in out


def test_a_new_section_shows_in_markdown(tables, new_section):
    out = compared(tables, "--format", "markdown")
    assert "### Suspects\n\n| Suspect |\n| --- |\n| why-s0 |\n" in out
    assert "| why-s14 |\n\n… and 5 more.\n\nOne tool explains it.\n" in out


def test_a_new_section_fills_a_tab(tables, new_section):
    report = choose_runs(None, str(tables.root / "after.csv"), str(tables.root / "before.csv")).report()
    view = compare_view(report, "Suspects", ScenarioFilter(), Pace())
    assert len(view.grid.items) == SCENARIOS
    assert [line.plain for line in view.caption] == ["One tool explains it."]


def test_each_output_has_its_own_limit_on_scenarios(tables):
    def listed(out):
        return len(re.findall(r"(?m)^\|? s\d+ ", out))

    assert listed(compared(tables)) == 10
    assert listed(compared(tables, "--format", "markdown")) == 15
    assert listed(tables.cli("show", "after.csv", "--baseline", "before.csv").out) == SCENARIOS


def test_a_section_joins_only_a_tab_that_exists():
    tabs = {section.title for section in sections.SECTIONS if section.joins_tab is None}
    assert {section.tab for section in sections.SECTIONS} == tabs
