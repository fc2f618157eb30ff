"""Why two runs cannot be compared. Each reason has both values and the remedy."""

from collections.abc import Iterator, Mapping
from shlex import quote

from workbench.compare.pairing import Pairing
from workbench.errors import counted, listed
from workbench.providers.families import families
from workbench.records.manifest import NATIVE, Manifest
from workbench.records.run import Run, Summary, covers
from workbench.stats.estimate import MIN_CLUSTERS

_RERUN = "Run the baseline's agent again on the current suite, and pin that run."
_PARTIAL = "or pass --allow-partial to compare what is graded"


def mismatches(candidate: Run, baseline: Run) -> list[str]:
    """Reasons that no amount of further running would lift."""
    reasons = [
        f"{what}. {remedy}" for what, remedy in _header_mismatches(candidate.manifest, baseline.manifest)
    ]
    if differ(candidate.manifest.suite, baseline.manifest.suite):
        return reasons + list(_judge_mismatch(candidate, baseline))
    inputs = [
        {name: each.scenario.fingerprint for name, each in run.results.items()}
        for run in (baseline, candidate)
    ]
    changed = _changed(*inputs)
    if changed:
        before, after = (run.results[changed[0]].scenario for run in (baseline, candidate))
        values = [s.input if before.input != after.input else s.fingerprint for s in (before, after)]
        reasons.append(
            f"The input of {counted(len(changed), 'scenario')} changed ({listed(changed)}): "
            f"for {changed[0]}, "
            f"baseline {values[0]!s:.120}, candidate {values[1]!s:.120}. {_RERUN}"
        )
    prints = baseline.grading.fingerprints, candidate.grading.fingerprints
    if regraded := [name for name in _changed(*prints) if name not in changed]:
        before_print, after_print = (each[regraded[0]].partition(":")[2][:8] for each in prints)
        reasons.append(
            f"The grading of {counted(len(regraded), 'scenario')} changed ({listed(regraded)}): "
            f"baseline {before_print}, candidate {after_print}. {_regrade_remedy(candidate, baseline)}"
        )
    same_tool = candidate.manifest.source == baseline.manifest.source
    if same_tool and not (candidate.grading.suite or baseline.grading.suite):
        if differ(candidate.grading.scoring, baseline.grading.scoring):
            both = _both(baseline.grading.scoring, candidate.grading.scoring)
            reasons.append(f"The scorer differs: {both}. Pass --score with one that both files have.")
    elif bool(candidate.grading.suite) != bool(baseline.grading.suite) and not changed:
        own, other = (candidate, baseline) if candidate.grading.suite else (baseline, candidate)
        if own.manifest.source != NATIVE and other.manifest.source != NATIVE:
            reasons.append(
                f"The grading differs: {own.name} was graded by the suite {own.grading.suite}, "
                f"and {other.name} has "
                f"its file's scores. Run: workbench regrade {quote(other.id)} --suite "
                f"{quote(own.grading.suite or '')}"
            )
    return reasons + list(_judge_mismatch(candidate, baseline))


def listing_mismatch(candidate: tuple[Manifest, Summary], baseline: tuple[Manifest, Summary]) -> str:
    """The first reason that shows without reading either run's trials, in a few words."""
    for what, _ in _header_mismatches(candidate[0], baseline[0]):
        return what.partition(":")[0].removeprefix("The ")
    ours, theirs = candidate[1], baseline[1]
    if differ(ours.judge, theirs.judge):
        return "judge differs"
    if ours.scenario_ids == theirs.scenario_ids and candidate[0].source == baseline[0].source == NATIVE:
        if ours.scenario_inputs != theirs.scenario_inputs:
            return "scenarios changed"
        if ours.criteria != theirs.criteria:
            return "grading changed"
    return ""


def coverage_gaps(candidate: Run, baseline: Run, pairing: Pairing, least: float) -> Iterator[str]:
    """The reasons that --allow-partial lifts."""
    regular = [pair for pair in pairing.pairs if not pair.guardrail]
    if not covers(len(pairing.scored), len(regular), least):
        yield (
            f"Only {len(pairing.scored):,} of {len(regular):,} scenarios are graded in both runs "
            f"({_both(len(baseline.scored), len(candidate.scored))}), and {least:.0%} are needed. "
            f"{coverage_remedy(candidate, baseline)}, {_PARTIAL}."
        )
    else:
        shared = [pair for pair in regular if pair.candidate and pair.baseline]
        for role, run in (("baseline", baseline), ("candidate", candidate)):
            results = [run.results[pair.id] for pair in shared]
            graded, planned = sum(len(r.scores) for r in results), sum(r.scenario.trials for r in results)
            if not covers(graded, planned, least):
                yield (
                    f"Only {graded:,} of the {role}'s {planned:,} trials are graded, "
                    f"and {least:.0%} are needed. "
                    f"{coverage_remedy(run)}, {_PARTIAL}."
                )
    if ungraded := ungraded_guardrails(pairing):
        yield (
            f"The candidate has no graded trial of {counted(len(ungraded), 'guardrail')} "
            f"({listed(ungraded)}). "
            f"{coverage_remedy(candidate)}, {_PARTIAL}."
        )


def ungraded_guardrails(pairing: Pairing) -> list[str]:
    return [pair.id for pair in pairing.pairs if pair.guardrail and pair.mean is None]


def too_few_clusters(pairing: Pairing) -> Iterator[str]:
    if len(pairing.sizes) < MIN_CLUSTERS:
        yield (
            f"The scenarios graded in both runs form {counted(len(pairing.sizes), 'cluster')}, "
            f"and an interval needs "
            f"{MIN_CLUSTERS}. Grade more, or add scenarios that share no fixture "
            f"or variant group with the others."
        )


def coverage_remedy(*runs: Run) -> str:
    for run in runs:
        counts, name = run.counts, quote(run.id)
        if counts.skipped_same_family:
            return (
                f"{run.name} has {counts.skipped_same_family:,} trials skipped-same-family: add a judge of "
                f"another family and run `workbench regrade {name}`"
            )
        if run.state == "live":
            return f"Wait for {run.name} to finish"
        if run.manifest.source == NATIVE and counts.graded < run.planned:
            return f"Run `workbench resume {name}`"
    return "Run both on the same scenarios and pin again"


def unchecked(candidate: Run, baseline: Run) -> list[str]:
    """What an imported file does not record, and so could differ unseen."""
    runs = (candidate, baseline)
    if all(run.manifest.source == NATIVE for run in runs):
        return []
    inputs = [[result.scenario.fingerprint for result in run.results.values()] for run in runs]
    known = {
        "suite": all(run.manifest.suite for run in runs),
        "version": all(run.manifest.suite_version for run in runs),
        "fixtures": all(run.manifest.fixtures for run in runs),
        "scenario inputs": _share_a_source(*inputs),
        "criteria": _share_a_source(*(list(run.grading.fingerprints.values()) for run in runs)),
        "judge": all(run.grading.judge for run in runs),
    }
    return [what for what, is_known in known.items() if not is_known]


def _header_mismatches(candidate: Manifest, baseline: Manifest) -> Iterator[tuple[str, str]]:
    if differ(candidate.suite, baseline.suite):
        yield (
            f"The suite differs: {_both(baseline.suite, candidate.suite)}",
            "Choose a baseline of the same suite.",
        )
        return
    if differ(candidate.suite_version, baseline.suite_version):
        yield f"The suite version differs: {_both(baseline.suite_version, candidate.suite_version)}", _RERUN
    for name in sorted(candidate.fixtures.keys() & baseline.fixtures.keys()):
        ours, theirs = candidate.fixtures[name], baseline.fixtures[name]
        if ours.seed != theirs.seed:
            yield f"The seed of fixture {name} differs: {_both(theirs.seed, ours.seed)}", _RERUN
        elif ours.content != theirs.content:
            yield f"The content of fixture {name} differs: {_both(theirs.content, ours.content)}", _RERUN


def _judge_mismatch(candidate: Run, baseline: Run) -> Iterator[str]:
    ours, theirs = candidate.grading.judge, baseline.grading.judge
    if not differ(ours, theirs):
        if differ(*(versions := (baseline.grading.judge_version, candidate.grading.judge_version))):
            yield (
                f"The parameters or code of the judge {ours} differ: {_both(*versions)}. "
                f"{_regrade_remedy(candidate, baseline)}"
            )
        return
    remedy = "Grade both with the same model."
    if candidate.grading.suite and candidate.grading.suite == baseline.grading.suite:
        # Name a judge that may grade the other run, where one of the two may.
        if not set(families(theirs)) & set(candidate.manifest.families):
            remedy = f"Run: workbench regrade {quote(candidate.id)} --judge {quote(theirs or '')}"
        else:
            third = set(families(ours)) & set(baseline.manifest.families)
            runs = f"{quote(baseline.id)} {quote(candidate.id)}" if third else quote(baseline.id)
            remedy = (
                f"Run: workbench regrade {runs} --judge {'A-THIRD-FAMILY' if third else quote(ours or '')}"
            )
    yield f"The judge differs: {_both(theirs, ours)}. {remedy}"


def _regrade_remedy(candidate: Run, baseline: Run) -> str:
    if not (candidate.grading.suite and baseline.grading.suite):
        return "Score both with the same criteria, in the tool that wrote them."
    older = min(baseline, candidate, key=lambda run: run.grading.created)
    return f"Run: workbench regrade {quote(older.id)}"


def _changed(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> list[str]:
    return [
        name
        for name, digest in after.items()
        if digest and digest != before.get(name) and _share_a_source([digest], [before.get(name)])
    ]


def _share_a_source(*sides: list[str | None] | list[str]) -> bool:
    first, second = ({digest.partition(":")[0] for digest in side if digest} for side in sides)
    return bool(first & second)


def differ(first: str | None, second: str | None) -> bool:
    return bool(first and second and first != second)


def _both(baseline: object, candidate: object) -> str:
    return f"baseline {baseline}, candidate {candidate}"
