"""What a program can see of the commands: their flags, exit codes and JSON.

surface.json holds what these functions returned for the release. Add to it; never remove from it.
"""

import re

# Each runs in the demo, in this order.
JSON_COMMANDS = [
    "init starter",
    "demo .",
    "run travel --agent travel-chatty --name chatty",
    "run warehouse --agent equal --trials 1 --target week-boundaries",
    "resume equal",
    "runs --leaderboard",
    "show cheaper",
    "show chatty SCENARIO",
    "compare cheaper",
    "compare chatty --baseline cheaper",
    "compare baseline",
    "power cheaper --effect 15",
    "import scores.csv",
    "doctor warehouse",
    "calibrate --table sheet.csv --human ok --judge verdict",
    "label travel --import sheet.csv --rubric direct --author script --column label=ok",
    "calibrate travel --rubric direct --repeats 2",
    "review travel --yes",
    "regrade chatty",
    "pin chatty",
]


def commands_of(space):
    listing = space.cli("--help").out.partition("Commands:")[2]
    return re.findall(r"(?m)^  (\w+)", listing)


def usage_of(space, command):
    """The arguments in order, and each flag with what it takes."""
    text = space.cli(command, "--help").out
    arguments = text.splitlines()[0].partition("[OPTIONS]")[2].split()
    flags = {}
    for line in re.findall(r"(?m)^  (-\S+(?: \S+)*)", text):
        takes = ""
        if not line.split()[-1].startswith("-"):
            takes = line.split()[-1]
        for flag in re.findall(r"(?:^|, )(--?[\w-]+)", line):
            flags[flag] = takes
    return {"arguments": arguments, "flags": flags}


def fields_of(value, path="$"):
    """Each field's path with its JSON type. A null says only that the field is there."""
    fields = {path}
    if isinstance(value, dict):
        fields.add(f"{path}: object")
        for key, inner in value.items():
            fields |= fields_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        fields.add(f"{path}: list")
        for inner in value:
            fields |= fields_of(inner, f"{path}[]")
    elif isinstance(value, bool):
        fields.add(f"{path}: boolean")
    elif isinstance(value, str):
        fields.add(f"{path}: text")
    elif value is not None:
        fields.add(f"{path}: number")
    return fields


def _shortest(fields):
    typed = {field.rpartition(": ")[0] for field in fields if ": " in field}
    return sorted(fields - typed)


def outputs_of(demo):
    """The exit code and the fields of every command that prints JSON."""
    demo.write("scores.csv", "scenario,score\n" + "".join(f"s{n},{n % 2}\n" for n in range(6)))
    rows = "".join(f"question {n},reply {n},{n % 2},{n % 3 > 0}\n" for n in range(12))
    demo.write("sheet.csv", "input,answer,ok,verdict\n" + rows)
    outputs = {}
    for command in JSON_COMMANDS:
        words = command.split()
        if "SCENARIO" in words:
            words[-1] = demo.cli("show", "chatty", "--json").json["scenarios"][0]["id"]
        if words[0] == "review":
            demo.replace(
                "suites/travel/suite.toml", '[rubrics.direct]\ntext = "', '[rubrics.direct]\ntext = "Edited. '
            )
        done = demo.cli(*words, "--json")
        outputs[command] = {"exit_code": done.code, "fields": _shortest(fields_of(done.json))}
    return outputs


def keys_of(schema):
    """The keys that a TOML file may hold, from `workbench schema`."""
    tables = {"": schema, **schema["$defs"]}
    return sorted({key for table in tables.values() for key in table.get("properties", {})})
