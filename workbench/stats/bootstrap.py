"""The hierarchical bootstrap: clusters with replacement, then each drawn scenario's trials."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import fsum

import numpy as np
from numpy.typing import NDArray

from workbench.stats.arrays import SEED, Floats, random_stream
from workbench.stats.estimate import PASS_FAIL, Clusters, Estimate, Pair, mean_delta, rounded

ITERATIONS = 10_000
_BLOCK_CELLS = 60_000
_TABLE_ENTRIES = 128
_BINOMIAL_COST = 12
"""How many uniform draws cost as much as one binomial draw."""

Integers = NDArray[np.int64]
Cluster = tuple[Pair, ...]


def bootstrap(clusters: Clusters, iterations: int = ITERATIONS, seed: int = SEED) -> Estimate:
    # One canonical order and orientation, so row order changes nothing and a swap mirrors exactly.
    forward = sorted(tuple(sorted(cluster)) for cluster in clusters)
    backward = sorted(tuple(sorted((second, first) for first, second in cluster)) for cluster in clusters)
    sampler = _Sampler(min(forward, backward), random_stream(seed))
    if forward == backward:
        half = sampler.draw(iterations // 2)
        draws = np.concatenate([half, -half])
    else:
        draws = sampler.draw(iterations) * (1 if forward < backward else -1)
    draws = np.sort(np.round(draws, 9))
    low, high = rounded(np.percentile(draws, 2.5)), rounded(-np.percentile(-draws, 2.5))
    above = float((np.count_nonzero(draws > 0) + np.count_nonzero(draws == 0) / 2) / len(draws))
    spread = rounded(draws.std())
    return Estimate(
        "bootstrap", mean_delta(clusters), low, high, above, 2.8 * spread or None, spread, draws=draws
    )


class _Sampler:
    """Draws from exactly the distribution of the plain loop, with far fewer random numbers.

    Equal clusters form one kind. Trials that agree are a constant, pass/fail trials pool into one
    binomial for each (arm, trials, passes), and other scores go through tables of partial sums.
    """

    def __init__(self, clusters: list[Cluster], random: np.random.RandomState) -> None:
        self._random = random
        kinds = Counter(clusters)
        self._total = len(clusters)
        self._members = np.array(list(kinds.values()))
        self._sizes = np.array([len(kind) for kind in kinds], dtype=float)
        constants = []
        pools: defaultdict[tuple[int, int, int], list[int]] = defaultdict(list)
        mixed: defaultdict[int, list[tuple[int, list[float]]]] = defaultdict(list)
        for index, kind in enumerate(kinds):
            settled = []
            for pair in kind:
                for sign, scores in zip((-1, 1), pair, strict=True):
                    if scores[0] == scores[-1]:
                        settled.append(sign * scores[0])
                    elif PASS_FAIL.issuperset(scores):
                        pools[sign, len(scores), scores.count(100.0)].append(index)
                    else:
                        mixed[len(scores)].append((index, [sign * score / len(scores) for score in scores]))
            constants.append(fsum(settled))
        self._constants = np.array(constants)
        self._pool_sign, self._pool_trials, self._pool_passes = np.array(list(pools), int).reshape(-1, 3).T
        self._pool_members = np.zeros((len(kinds), len(pools)))
        for column, members in enumerate(pools.values()):
            self._pool_members[:, column] = np.bincount(members, minlength=len(kinds))
        self._mixed = [_PartialSums(arms) for arms in mixed.values()]
        self._by_kind = len(kinds) * _BINOMIAL_COST < self._total
        mixed_arms = sum(int(self._members[group.kinds].sum()) for group in self._mixed)
        self._width = (len(kinds) if self._by_kind else self._total) + mixed_arms + len(pools)

    def draw(self, iterations: int) -> Floats:
        block = max(1, _BLOCK_CELLS // self._width)
        return np.concatenate(
            [self._block(min(block, iterations - at)) for at in range(0, iterations, block)]
        )

    def _block(self, rows: int) -> Floats:
        copies = self._copies(rows)
        weights = copies.astype(float)
        trials = np.rint(weights @ self._pool_members).astype(np.int64) * self._pool_trials
        passes = self._random.binomial(trials, self._pool_passes / self._pool_trials)
        sums = weights @ self._constants + passes @ (100 * self._pool_sign / self._pool_trials)
        for group in self._mixed:
            sums += group.draw(copies, self._random)
        return np.asarray(sums / (weights @ self._sizes))

    def _copies(self, rows: int) -> Integers:
        """How often each kind of cluster is drawn in each iteration."""
        kinds = len(self._members)
        if self._by_kind:
            return self._random.multinomial(self._total, self._members / self._total, size=rows)
        drawn = self._random.randint(self._total, size=(rows, self._total))
        if kinds < self._total:
            drawn = np.repeat(np.arange(kinds), self._members)[drawn]
        drawn += np.arange(rows)[:, None] * kinds
        return np.bincount(drawn.ravel(), minlength=rows * kinds).reshape(rows, kinds)


class _PartialSums:
    """Scenario arms with the same number of trials. One index into a table makes several draws."""

    def __init__(self, arms: list[tuple[int, list[float]]]) -> None:
        self.kinds = np.array([kind for kind, _ in arms])
        self._tables = list(self._tabulate(np.array([shares for _, shares in arms])))

    @staticmethod
    def _tabulate(shares: Floats) -> Iterator[Floats]:
        trials = shares.shape[1]
        tables = [shares]
        while len(tables) < trials and trials ** (len(tables) + 1) <= _TABLE_ENTRIES:
            tables.append((tables[-1][:, :, None] + shares[:, None, :]).reshape(len(shares), -1))
        for done in range(0, trials, len(tables)):
            yield tables[min(len(tables), trials - done) - 1]

    def draw(self, copies: Integers, random: np.random.RandomState) -> Floats:
        counts = copies[:, self.kinds]
        arm = np.repeat(np.tile(np.arange(len(self.kinds)), len(copies)), counts.ravel())
        sums = np.zeros(len(arm))
        starts = {entries: arm * entries for entries in {table.shape[1] for table in self._tables}}
        for table in self._tables:
            entries = table.shape[1]
            drawn = random.randint(entries, size=len(arm), dtype=np.uint16 if entries < 2**16 else np.uint32)
            sums += table.take(starts[entries] + drawn)
        return np.bincount(np.repeat(np.arange(len(copies)), counts.sum(axis=1)), sums, len(copies)).astype(
            float
        )
