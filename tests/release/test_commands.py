"""A program written against the release's commands keeps working. Later releases may only add."""

import json
from pathlib import Path

import pytest

from tests.release.surface import keys_of, outputs_of, usage_of

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())


def choices_in(takes):
    return set(takes.strip("[]{}").split("|"))


@pytest.mark.parametrize("command", RELEASED["usage"])
def test_a_command_keeps_its_arguments_and_flags(space, command):
    released = RELEASED["usage"][command]
    today = usage_of(space, command)
    count = len(released["arguments"])
    for before, now in zip(released["arguments"], today["arguments"][:count], strict=True):
        assert choices_in(before) <= choices_in(now)
        assert now.startswith("[") or not before.startswith("[")
    assert all(added.startswith("[") for added in today["arguments"][count:])
    for flag, takes in released["flags"].items():
        assert choices_in(takes) <= choices_in(today["flags"][flag]), flag


def test_every_command_keeps_its_json_fields_and_exit_code(demo):
    today = outputs_of(demo)
    for command, released in RELEASED["outputs"].items():
        assert today[command]["exit_code"] == released["exit_code"], command
        fields = set(today[command]["fields"])
        fields |= {field.rpartition(": ")[0] for field in fields}
        assert set(released["fields"]) - fields == set(), command


def test_an_export_keeps_its_columns(demo):
    header = demo.cli("export", "cheaper").out.splitlines()[0].split(",")
    assert header[: len(RELEASED["export"]["csv"])] == RELEASED["export"]["csv"]
    first_row = json.loads(demo.cli("export", "cheaper", "--format", "jsonl").out.splitlines()[0])
    assert set(RELEASED["export"]["jsonl"]) <= first_row.keys()


@pytest.mark.parametrize("kind", ["suite", "config"])
def test_the_toml_files_keep_their_keys(space, kind):
    assert set(RELEASED["keys"][kind]) <= set(keys_of(space.cli("schema", kind).json))
