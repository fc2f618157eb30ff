"""From an importer's rows to a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from workbench.errors import WorkbenchError, suggest
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions
from workbench.files import limits
from workbench.files.cells import cluster_name, split_list
from workbench.files.records import adapter
from workbench.files.tables import column_key
from workbench.providers.families import families, shared_families
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import FORMAT_VERSION, NATIVE, Ending, Grading, Manifest, StoredScenario, now
from workbench.records.run import Run, empty_results
from workbench.records.suite import clean_id
from workbench.records.trace import Trace, as_text
from workbench.records.trace_store import TracesInMemory
from workbench.records.trial import FULL_SCORE, Grade, Outcome, Trial


def build_run(path: Path, name: str, sheet: ImportedRun, options: ImportOptions) -> Run:
    limits.check_trials(path, max(len(sheet.rows), sum(sheet.planned.values())))
    if not any(row.score is not None or row.outcome or row.messages or not row.ran for row in sheet.rows):
        raise WorkbenchError(
            f"{path} has no scores. Fill them in, or name their column with --column score=HEADER."
        )
    by_scenario: defaultdict[str, list[ImportedTrial]] = defaultdict(list)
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
    traces = TracesInMemory()
    for scenario, rows in by_scenario.items():
        for number, row in _numbered(scenario, [row for row in rows if row.ran]):
            trial = _trial(row, scenario, number)
            if row.messages is not None:
                trial.trace_offset = traces.add(Trace(scenario, number, row.messages, row.metadata))
            trials.append(trial)
            grades.append(_grade(row, trial))
    manifest = _manifest(name, sheet, options)
    grading = _grading(sheet, by_scenario, manifest)
    run = Run(manifest, grading, empty_results(scenarios), traces)
    if manifest.ending:
        run.state = manifest.ending.state
    run.absorb(trials, grades)
    return run


def _manifest(name: str, sheet: ImportedRun, options: ImportOptions) -> Manifest:
    """An export's own manifest is the start, and the columns that people may edit overrule it."""
    known = sheet.manifest or Manifest(
        format=FORMAT_VERSION,
        id=name,
        name=name,
        created=now(),
        source=sheet.source,
        git_sha=sheet.git_sha,
        git_dirty=sheet.git_dirty,
    )
    model = options.model or sheet.model
    only_the_judge = sheet.grading is not None and sheet.grading.judge_simulated and not known.simulated
    return replace(
        known,
        format=FORMAT_VERSION,
        id=name,
        name=name,
        created=now(),
        source=sheet.source if known.source == NATIVE else known.source,
        suite=options.suite or sheet.suite,
        suite_version=sheet.version,
        model=model,
        families=known.families if known.model == model else families(model),
        simulated=sheet.simulated and not only_the_judge,
        ending=known.ending or Ending("finished"),
        notes=list(dict.fromkeys([*known.notes, *sheet.notes])),
    )


def _grading(
    sheet: ImportedRun, by_scenario: Mapping[str, Sequence[ImportedTrial]], manifest: Manifest
) -> Grading:
    known = sheet.grading or Grading(now(), scoring=sheet.scorer)
    grading = replace(known, created=now(), judge=sheet.judge, scale=sheet.scale or known.scale)
    check_code = {}
    for scenario, rows in by_scenario.items():
        if rows[0].criteria_fingerprint:
            grading.fingerprints[scenario] = rows[0].criteria_fingerprint
        digests = sorted({row.check_code for row in rows if row.check_code})
        if len(digests) == 1:
            check_code[scenario] = digests[0]
        elif digests:
            check_code[scenario] = f"{sheet.source}:{fingerprint(digests)}"
    if check_code:
        grading.check_code = check_code
    favour = (
        f"Its judge {sheet.judge} is of the same family as its agent {manifest.model}, and may favour it."
    )
    if shared_families(families(sheet.judge), manifest.families) and favour not in grading.notes:
        grading.notes.append(favour)
    return grading


def _trial(row: ImportedTrial, scenario: str, number: int) -> Trial:
    trial = replace(row.trial, scenario=scenario, trial=number)
    if row.exported:
        return trial
    faults = [each for each in row.criteria if each.kind == "agent" and not each.passed]
    if row.error:
        trial.status = "errored"
        trial.error = row.error
    elif faults:
        trial.status = "agent-fault"
        trial.error = faults[0].reason
    return trial


def check_types(path: Path, sheet: ImportedRun) -> None:
    """Importers copy values from a file as they find them; a run must hold only what its format allows."""
    try:
        adapter(ImportedRun).dump_python(sheet, warnings="error")
    except (ValueError, ValidationError) as error:
        detail = next(iter(str(error).split("\n")[1:]), "").strip()
        raise WorkbenchError(
            f"{path} holds a value of the wrong type: {detail:.200}. Export it again."
        ) from None


def _grade(row: ImportedTrial, trial: Trial) -> Grade:
    outcome: Outcome
    if row.score is None:
        outcome = "skipped-same-family" if row.outcome == "skipped-same-family" else "errored"
    elif row.outcome in ("passed", "failed"):
        outcome = row.outcome
    else:
        outcome = "passed" if row.score == FULL_SCORE else "failed"
    error = row.error or row.grading_error
    if outcome == "errored" and not error:
        error = "the file has no score for it"
    return Grade(
        scenario=trial.scenario,
        trial=trial.trial,
        outcome=outcome,
        score=row.score,
        criteria=tuple(row.criteria),
        error=error,
        judge_tokens=row.judge_tokens,
        judge_cost=row.judge_cost,
    )


def _numbered(scenario: str, rows: Sequence[ImportedTrial]) -> list[tuple[int, ImportedTrial]]:
    """Repeats without a number are trials in the file's order."""
    seen: dict[int, ImportedTrial] = {}
    for row in rows:
        if row.number is not None and seen.setdefault(row.number, row) is not row:
            raise WorkbenchError(
                f"{row.place}: trial {row.number} of '{scenario}' is a duplicate "
                f"of {seen[row.number].place}. "
                "Remove one, or give it another trial number or id."
            )
    unnumbered = (row for row in rows if row.number is None)
    return [*seen.items(), *enumerate(unnumbered, max(seen, default=-1) + 1)]


def _scenario(
    name: str, rows: Sequence[ImportedTrial], planned: int, options: ImportOptions
) -> StoredScenario:
    links = [link for row in rows for link in row.links]
    if options.cluster_by:
        links = [
            f"cluster {cluster_name(key)}={value}"
            for row in rows
            for key in options.cluster_by
            for value in _cluster_values(_lookup(row.metadata, key))
        ]
    # An export's metadata is whatever the agent sent, and says nothing of the scenario.
    described = [row.metadata for row in rows if not row.exported]
    tags = [tag for row in rows for tag in row.tags]
    tags += [tag for metadata in described for tag in split_list(metadata.get("tags"))]
    is_guardrail = any(row.guardrail for row in rows)
    is_guardrail |= any(metadata.get("guardrail") is True for metadata in described)
    return StoredScenario(
        id=name,
        trials=max(len(rows), planned),
        input=list(rows[0].input),
        persona=rows[0].persona,
        tags=list(dict.fromkeys(tags)),
        links=list(dict.fromkeys(links)),
        guardrail=is_guardrail,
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


def _check_cluster_keys(path: Path, sheet: ImportedRun, keys: Sequence[str]) -> None:
    for key in keys:
        if all(_lookup(row.metadata, key) is None for row in sheet.rows):
            known = {name for row in sheet.rows for name in row.metadata}
            raise WorkbenchError(f"--cluster-by {key}: no row of {path} has that key. {suggest(key, known)}")
