"""--until-decided: one trial of every scenario at a time, with a look after each round."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from workbench.compare.options import CompareOptions
from workbench.compare.rounds import calls_saved, deciding_interval
from workbench.records.run import Run
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import Job, RunningOrder, Schedule, jobs_for, planned_trials
from workbench.stats.estimate import Estimate
from workbench.store.reader import RunReader


class RoundSchedule(Schedule):
    """A round begins only once the last has landed, so no call is paid for and then left out."""

    def __init__(
        self, arms: Sequence[RunningArm], order: RunningOrder, baseline: Run | None, options: CompareOptions
    ) -> None:
        """`baseline` is a stored run, and None where the second arm is the baseline."""
        super().__init__(arms, order)
        rounds = arms[0].writer.manifest.rounds
        assert rounds is not None
        self._rounds = rounds
        self._baseline = baseline
        self._options = options
        self._scenarios = list(chain.from_iterable(order.clusters))
        self._readers = [RunReader(arm.writer.folder) for arm in arms]

    def batches(self) -> Iterator[Iterator[Job]]:
        begun = self._rounds_begun()
        trials = list(planned_trials(self.arms[0].stored, self._order.guardrails))
        for done in range(1, self._rounds.planned + 1):
            trials += [(scenario, done - 1) for scenario in self._scenarios]
            if done < begun:  # A resume has seen a part of a later round, and must not choose to forget it.
                continue
            yield jobs_for(self.arms, trials)
            trials = []
            if done == self._rounds.planned:
                self._stop_after(done, None)
            elif interval := self._look(done):
                self._stop_after(done, interval)
                return

    def _rounds_begun(self) -> int:
        results = [arm.stored.results[name] for arm in self.arms for name in self._scenarios]
        return max((number + 1 for result in results for number in result.trials), default=0)

    def _look(self, done: int) -> Estimate | None:
        for reader in self._readers:
            reader.poll()
        candidate = self._readers[0].run
        baseline = self._baseline or self._readers[1].run
        return deciding_interval(candidate, baseline, self._options, done, is_paired=self._baseline is None)

    def _stop_after(self, done: int, interval: Estimate | None) -> None:
        """The manifest is saved with the ending, so a kill before that leaves a run that looks again."""
        for arm in self.arms:
            arm.writer.plan_trials(done)
        saved = calls_saved(self.arms[0].stored, self._rounds.planned, done)
        ends = [interval.low, interval.high] if interval else []
        self.arms[0].writer.manifest.rounds = replace(self._rounds, run=done, saved=saved, interval=ends)
