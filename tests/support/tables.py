"""Score tables, the quickest way to a pair of runs."""


def write_scores(space, name, scenarios, **columns):
    """Each scenario is a string with a sign for each trial: 1 passed, 0 failed and e errored.

    A further column's value is a constant, or a function of the scenario's number.
    """
    lines = [",".join(["scenario", "trial", "score", "outcome", *columns])]
    for number, signs in enumerate(scenarios):
        further = [str(value(number) if callable(value) else value) for value in columns.values()]
        for trial, sign in enumerate(signs):
            graded = {"1": ["1", "passed"], "0": ["0", "failed"], "e": ["", "errored"]}[sign]
            lines.append(",".join([f"s{number}", str(trial), *graded, *further]))
    space.write(f"{name}.csv", "\n".join(lines) + "\n")


def compare_scores(space, baseline, candidate, *flags, **columns):
    write_scores(space, "base", baseline, **columns)
    write_scores(space, "cand", candidate, **columns)
    return space.cli("compare", "cand.csv", "--baseline", "base.csv", *flags)


def failing(count, of, trials=1):
    """The first `count` scenarios always fail, and the rest always pass."""
    return ["0" * trials] * count + ["1" * trials] * (of - count)


def import_sliding_pins(space):
    """Runs v0 to v3 of the suite s. Each loses 3 points more, and each but the last was pinned."""
    space.configure()
    for number in range(4):
        write_scores(space, f"v{number}", failing(3 * number, 100), cost=0.01 * (4 - number))
        space.cli("import", f"v{number}.csv", "--suite", "s", "--model", "m")
        if number < 3:
            space.cli("pin", f"v{number}")
    return space
