"""Which schedule a run gets: in rounds, with an early stop, or whole. A note says why not as asked."""

from collections.abc import Sequence

from workbench.compare.mismatch import mismatches
from workbench.compare.options import CompareOptions
from workbench.records.manifest import Rounds
from workbench.records.run import Run, covers
from workbench.runner.early import EarlyStop
from workbench.runner.rounds import RoundSchedule
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import RunningOrder, Schedule
from workbench.stats.sequential import FIRST_LOOK, LARGEST_SHARE, can_stop_early


def new_schedule(
    arms: Sequence[RunningArm],
    order: RunningOrder,
    pinned: Run | None,
    options: CompareOptions,
    *,
    stop_early: bool,
    candidates: int,
) -> Schedule:
    """`pinned` is the stored baseline. A second arm takes its place."""
    candidate = arms[0]
    manifest = candidate.writer.manifest
    trials = max(result.scenario.trials for result in candidate.stored.results.values())
    if manifest.until_decided and trials > 1:
        if why_not := _why_no_rounds(candidate.stored, _baseline(arms, pinned), options):
            candidate.writer.add_note(f"--until-decided was off, so every trial ran: {why_not}.")
        else:
            manifest.rounds = Rounds(planned=trials, candidates=candidates)
            manifest.question = options.question_of_rounds()
            candidate.writer.save_manifest()
    if manifest.rounds:
        return RoundSchedule(arms, order, None if len(arms) > 1 else pinned, options)
    if stop_early or (manifest.until_decided and trials == 1):
        return _with_early_stop(arms, order, pinned, options)
    return Schedule(arms, order)


def resumed_schedule(
    arms: Sequence[RunningArm],
    order: RunningOrder,
    pinned: Run | None,
    options: CompareOptions,
    *,
    is_open: bool,
) -> Schedule:
    """`is_open` says that the run had not come to its end, so that --until-decided may still stop it."""
    candidate = arms[0]
    manifest = candidate.writer.manifest
    if not is_open:
        return Schedule(arms, order)
    if manifest.rounds:
        why_not = _why_no_rounds(candidate.stored, _baseline(arms, pinned), options)
        if why_not is None:
            manifest.question = options.question_of_rounds()
            return RoundSchedule(arms, order, None if len(arms) > 1 else pinned, options)
        candidate.writer.add_note(f"--until-decided was off after a resume, so every trial ran: {why_not}.")
        manifest.rounds.run = manifest.rounds.planned
    elif manifest.until_decided and candidate.stored.planned == len(candidate.stored.results):
        return _with_early_stop(arms, order, pinned, options)
    return Schedule(arms, order)


def _baseline(arms: Sequence[RunningArm], pinned: Run | None) -> Run | None:
    return arms[1].stored if len(arms) > 1 else pinned


def _with_early_stop(
    arms: Sequence[RunningArm], order: RunningOrder, pinned: Run | None, options: CompareOptions
) -> Schedule:
    candidate = arms[0]
    why_not = _why_no_early_stop(candidate.stored, _baseline(arms, pinned), order, options)
    if why_not is None:
        return Schedule(arms, order, EarlyStop(arms, order, pinned, options.min_coverage))
    flag = "--stop-early"
    if candidate.writer.manifest.until_decided:
        flag = "With one trial, --until-decided acts as --stop-early, which"
    candidate.writer.add_note(f"{flag} was off: {why_not}.")
    return Schedule(arms, order)


def _why_no_rounds(candidate: Run, baseline: Run | None, options: CompareOptions) -> str | None:
    if why_not := _why_no_look(candidate, baseline, options):
        return why_not
    assert baseline is not None
    if options.targets:
        return "a tag of --target may need more trials than the verdict does"
    if options.method == "bootstrap":
        return "rounds rest on the calibrated interval, and the method is the bootstrap"
    if len({result.scenario.trials for result in baseline.scored}) > 1:
        return "the baseline's scenarios have unequal numbers of trials"
    return None


def _why_no_early_stop(
    candidate: Run, baseline: Run | None, order: RunningOrder, options: CompareOptions
) -> str | None:
    if why_not := _why_no_look(candidate, baseline, options):
        return why_not
    assert baseline is not None
    if not _share_enough(candidate, baseline, options):
        return "too few scenarios are in both runs"
    if options.margin:
        return "a regression can be within the margin"
    if not can_stop_early([len(cluster) for cluster in order.clusters]):
        return f"it needs over {FIRST_LOOK} clusters, none holding over {LARGEST_SHARE:.0%} of the scenarios"
    return None


def _why_no_look(candidate: Run, baseline: Run | None, options: CompareOptions) -> str | None:
    if baseline is None:
        return "there is no baseline"
    if mismatches(candidate, baseline):
        return "the baseline cannot be compared with this run"
    if not options.allow_partial and not _share_enough(candidate, baseline, options):
        return "too few scenarios are in both runs"
    return None


def _share_enough(candidate: Run, baseline: Run, options: CompareOptions) -> bool:
    in_both = candidate.results.keys() & baseline.results.keys()
    in_either = candidate.results.keys() | baseline.results.keys()
    return covers(len(in_both), len(in_either), options.min_coverage)
