"""From an importer's rows to a run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from workbench.errors import WorkbenchError, suggest
from workbench.files import limits
from workbench.files.cells import cluster_name, split_list
from workbench.files.records import adapter
from workbench.files.tables import column_key
from workbench.importers.base import ImportOptions, Row, Sheet
from workbench.providers.families import families
from workbench.records.manifest import FORMAT_VERSION, Ending, Grading, Manifest, StoredScenario, now
from workbench.records.run import Run, empty_results
from workbench.records.suite import clean_id
from workbench.records.trace import Trace, as_text
from workbench.records.trial import FULL_SCORE, Grade, Outcome, Trial


def build_run(path: Path, name: str, sheet: Sheet, options: ImportOptions) -> Run:
    limits.check_trials(path, max(len(sheet.rows), sum(sheet.planned.values())))
    if all(row.score is None for row in sheet.rows) and not any(
        row.outcome or row.messages for row in sheet.rows
    ):
        raise WorkbenchError(
            f"{path} has no scores. Fill them in, or name their column with --column score=HEADER."
        )
    by_scenario: defaultdict[str, list[Row]] = defaultdict(list)
    for row in sheet.rows:
        if not (scenario := clean_id(row.scenario)):
            raise WorkbenchError(f"{row.place}: the scenario's id is empty. Fill it in, or delete the row.")
        by_scenario[scenario].append(row)
    _check_cluster_keys(path, sheet, options.cluster_by)
    scenarios = [
        _scenario(each, rows, sheet.planned.get(each, 0), options) for each, rows in by_scenario.items()
    ]
    scenarios += [
        StoredScenario(each, trials) for each, trials in sheet.planned.items() if each not in by_scenario
    ]
    trials, grades = [], []
    traces: list[Trace] = []
    for scenario, rows in by_scenario.items():
        for number, row in _numbered(scenario, rows):
            trial = replace(row.trial, scenario=scenario, trial=number)
            if row.error:
                trial.status, trial.error = "errored", row.error
            elif fault := next(
                (each for each in row.criteria if each.kind == "agent" and not each.passed), None
            ):
                trial.status, trial.error = "agent-fault", fault.reason
            if row.messages is not None:
                trial.trace_offset = len(traces)
                traces.append(Trace(scenario, number, row.messages, row.metadata))
            trials.append(trial)
            grades.append(_grade(row, trial))
    model = options.model or sheet.model
    manifest = Manifest(
        *(FORMAT_VERSION, name, name, now(), sheet.source),
        suite=options.suite or sheet.suite,
        suite_version=sheet.version,
        model=model,
        families=families(model),
        simulated=sheet.simulated,
        git_sha=sheet.git_sha,
        git_dirty=sheet.git_dirty,
        ending=Ending("finished"),
        notes=sheet.notes,
    )
    prints = {each: rows[0].criteria_fingerprint for each, rows in by_scenario.items()}
    grading = Grading(
        now(), None, sheet.scorer, sheet.judge, fingerprints={k: v for k, v in prints.items() if v}
    )
    if set(families(sheet.judge)) & set(manifest.families):
        grading.notes.append(
            f"Its judge {sheet.judge} is of the same family as its agent {model}, and may favour it."
        )
    run = Run(manifest, grading, empty_results(scenarios), lambda trial: _trace(traces, trial))
    run.absorb(trials, grades)
    return run


def check_types(path: Path, sheet: Sheet) -> None:
    """Importers copy values from a file as they find them; a run must hold only what its format allows."""
    try:
        adapter(Sheet).dump_python(sheet, warnings="error")
    except (ValueError, ValidationError) as error:
        detail = next(iter(str(error).split("\n")[1:]), "").strip()
        raise WorkbenchError(
            f"{path} holds a value of the wrong type: {detail:.200}. Export it again."
        ) from None


def _trace(traces: list[Trace], trial: Trial) -> Trace:
    if trial.trace_offset is None:
        raise WorkbenchError("This file holds scores only, and no trace.")
    return traces[trial.trace_offset]


def _grade(row: Row, trial: Trial) -> Grade:
    outcome: Outcome
    if row.score is None:
        outcome = "skipped-same-family" if row.outcome == "skipped-same-family" else "errored"
    elif row.outcome in ("passed", "failed"):
        outcome = row.outcome
    else:
        outcome = "passed" if row.score == FULL_SCORE else "failed"
    error = row.error or ("the file has no score for it" if outcome == "errored" else "")
    return Grade(
        trial.scenario, trial.trial, outcome, row.score, tuple(row.criteria), error, row.judge_tokens, None
    )


def _numbered(scenario: str, rows: Sequence[Row]) -> list[tuple[int, Row]]:
    """Repeats without a number are trials in the file's order."""
    seen: dict[int, Row] = {}
    for row in rows:
        if row.number is not None and seen.setdefault(row.number, row) is not row:
            raise WorkbenchError(
                f"{row.place}: trial {row.number} of '{scenario}' is a duplicate "
                f"of {seen[row.number].place}. "
                "Remove one, or give it another trial number or id."
            )
    unnumbered = (row for row in rows if row.number is None)
    return [*seen.items(), *enumerate(unnumbered, max(seen, default=-1) + 1)]


def _scenario(name: str, rows: Sequence[Row], planned: int, options: ImportOptions) -> StoredScenario:
    links = [link for row in rows for link in row.links]
    if options.cluster_by:
        links = [
            f"cluster {cluster_name(key)}={value}"
            for row in rows
            for key in options.cluster_by
            for value in _cluster_values(_lookup(row.metadata, key))
        ]
    tags = [tag for row in rows for tag in (*row.tags, *split_list(row.metadata.get("tags")))]
    return StoredScenario(
        id=name,
        trials=max(len(rows), planned),
        input=list(rows[0].input),
        tags=list(dict.fromkeys(tags)),
        links=list(dict.fromkeys(links)),
        guardrail=any(row.guardrail or row.metadata.get("guardrail") is True for row in rows),
        fingerprint=rows[0].input_fingerprint,
    )


def _cluster_values(value: Any) -> list[str]:
    return [
        text
        for each in (value if isinstance(value, list) else [value])
        if (text := cluster_name(as_text(each)))
    ]


def _lookup(metadata: Any, key: str) -> Any:
    if not isinstance(metadata, dict):
        return None
    for spelling in (key, column_key(key)):
        if spelling in metadata:
            return metadata[spelling]
    outer, _, inner = key.partition(".")
    return _lookup(metadata.get(outer), inner) if inner else None


def _check_cluster_keys(path: Path, sheet: Sheet, keys: Sequence[str]) -> None:
    for key in keys:
        if all(_lookup(row.metadata, key) is None for row in sheet.rows):
            known = {name for row in sheet.rows for name in row.metadata}
            raise WorkbenchError(f"--cluster-by {key}: no row of {path} has that key. {suggest(key, known)}")
