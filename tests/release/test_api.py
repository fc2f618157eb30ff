"""A program written against the release's Python API keeps working."""

import inspect
import json

import pytest

import workbench
from tests.release.stored import unfinished_workspace

REQUIRED = inspect.Parameter.empty
# For each function: the parameters that may be given by position, then those given by name.
SIGNATURES = {
    "load_run": ({"run": REQUIRED}, {"workspace": None, "score": None, "cluster_by": ()}),
    "compare_runs": (
        {"candidate": REQUIRED, "baseline": None},
        {
            "workspace": None,
            "method": "auto",
            "targets": (),
            "allow_partial": False,
            "score": None,
            "cluster_by": (),
        },
    ),
    "run_suite": (
        {"suite": REQUIRED, "agent": REQUIRED},
        {"workspace": None, "name": None, "trials": None, "baseline": None},
    ),
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_keeps_its_parameters(name):
    by_position, by_name = SIGNATURES[name]
    signature = inspect.signature(getattr(workbench, name))
    assert name in workbench.__all__
    assert list(signature.bind(*by_position).arguments) == list(by_position)
    signature.bind(**by_position, **by_name)
    for parameter, default in (by_position | by_name).items():
        assert signature.parameters[parameter].default == default


def test_a_result_keeps_its_fields_and_holds_the_commands_json(tmp_path):
    space = unfinished_workspace(tmp_path / "old")
    made = workbench.run_suite("s", "a", workspace=space.root, name="new", trials=1)
    assert (made.mean, made.verdict, made.exit_code) == (20, "regression", 1)
    assert made.run.endswith("-new") and "REGRESSION" in made.summary
    loaded = workbench.load_run("new", workspace=space.root)
    assert json.loads(json.dumps(loaded.data)) == space.cli("show", "new", "--json").json
    compared = workbench.compare_runs(made, "base", workspace=str(space.root))
    printed = space.cli("compare", "new", "--baseline", "base", "--json").json
    assert json.loads(json.dumps(compared.data)) == printed
    alone = workbench.load_run("base", workspace=space.root)
    assert (alone.verdict, alone.exit_code) == (None, 0)
    with pytest.raises(workbench.WorkbenchError):
        workbench.load_run("missing", workspace=space.root)
