"""The search against local maxima: chains of moves, each followed by EM and kept if the likelihood rises."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.em import FLOOR, Solution, climb, hopeful
from strandline.analyses.haplotypes.model.numbering import uniform
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import chunk_seeds, map_chunks

EQUALLY_LIKELY = 1e-3
"""Solutions this near in log-likelihood count as equally likely."""
DISAGREEMENT = 0.01
_MOST_PAIRS = 256
_LARGE = 3000
"""With more distinct typings than this, local maxima differ only in the rarest haplotypes: search less."""


@dataclass(frozen=True)
class Search:
    frequencies: FloatArray
    chains: tuple[float, ...]
    rival: FloatArray | None = None
    """Frequencies that are as likely, yet differ by more than `DISAGREEMENT`."""


def search_maxima(candidates: Candidates, frequencies: FloatArray, seed: int, chains: int) -> Search:
    """The best solution that independent chains reach from `frequencies`."""
    contest, numbers = contested(candidates, frequencies)
    start = climb(contest, frequencies[numbers])
    large = len(contest.weights) > _LARGE
    seeds = chunk_seeds(seed, 2 if large else chains, 1)
    work = partial(_chain, contest, start, 5 if large else 20)
    ends = list(map_chunks(work, seeds, stage="Searching for the highest likelihood"))
    best = max((chain[0] for chain in ends), key=lambda solution: solution.log_likelihood)
    rivals = [
        rival
        for chain in ends
        for rival in chain
        if rival.log_likelihood > best.log_likelihood - EQUALLY_LIKELY
        and np.abs(rival.frequencies - best.frequencies).max() > DISAGREEMENT
    ]
    found = np.full((1 + bool(rivals), len(frequencies)), FLOOR)
    found[:, numbers] = [solution.frequencies for solution in (best, *rivals[:1])]
    return Search(found[0], tuple(chain[0].log_likelihood for chain in ends), found[1] if rivals else None)


def contested(candidates: Candidates, frequencies: FloatArray) -> tuple[Candidates, IntArray]:
    """The pairs worth searching over, and the numbers of their haplotypes."""
    within = 1e-4 if len(candidates.weights) > _LARGE else 1e-7
    marked = candidates.likeliest_under(hopeful(candidates, frequencies), _MOST_PAIRS, within)
    marked &= _shareable(candidates)
    return candidates.without_alleles().only(marked | candidates.likeliest_under(frequencies, 1))


def _shareable(candidates: Candidates) -> BoolArray:
    """Two haplotypes that occur in no other pair cannot beat a row's best pair; they can only tie with it."""
    uses, heavy = np.zeros(len(candidates.haplotypes), np.int32), DISAGREEMENT * candidates.copies
    np.add.at(uses, candidates.pairs.ravel(), np.int32(1))

    def shareable(some: Candidates) -> BoolArray:
        first, second = uses.take(some.pairs).T
        return np.asarray((first + second > 2) | np.repeat(some.weights > heavy, some.sizes))

    return candidates.marked(shareable)


def _chain(candidates: Candidates, start: Solution, moves: int, seed: int) -> list[Solution]:
    """The chain's best solution, followed by those as likely."""
    rng = np.random.default_rng(seed)
    leaders = [start]
    for move in range(moves):
        best = leaders[0]
        bar = best.log_likelihood - EQUALLY_LIKELY
        reached = climb(candidates, _moved(candidates, best.frequencies, move, rng), to_beat=bar)
        ranked = sorted([*leaders, reached], key=lambda solution: -solution.log_likelihood)
        leaders = [rival for rival in ranked if rival.log_likelihood > ranked[0].log_likelihood - EQUALLY_LIKELY]
    return leaders


def _moved(candidates: Candidates, frequencies: FloatArray, move: int, rng: np.random.Generator) -> FloatArray:
    if move % 10 == 0:
        return anneal(candidates, frequencies, int(rng.integers(1 << 32)), sweeps=200, hot=0.7, cold=0.1)
    if move % 10 == 1:  # A fresh start, which also leaves a symmetric stationary point.
        return candidates.frequencies(candidates.normalised(rng.exponential(size=len(candidates.pairs))))
    noise = np.exp((0.5, 1.0)[move % 2] * rng.standard_normal(len(frequencies)))
    return (frequencies * candidates.copies + (0.3, 1.0, 0.05)[move % 3]) * noise


def anneal(
    candidates: Candidates, frequencies: FloatArray, seed: int, *, sweeps: int, hot: float, cold: float
) -> FloatArray:
    """Give each person one pair, and redraw it ever more greedily. Returns a start for EM, in copies."""
    # The people of a heavy row move in a few parties, which bounds the work by the number of rows.
    parties = np.clip(np.rint(candidates.weights), 1, 4).astype(np.int64)
    rows = np.repeat(np.arange(len(parties)), parties)
    people = np.maximum(np.rint(candidates.weights / parties), 1).astype(np.int64)[rows]
    chosen = np.flatnonzero(candidates.likeliest_under(frequencies, 1))[rows]
    copies = np.bincount(candidates.pairs[chosen].ravel(), np.repeat(people, 2), len(frequencies)).astype(np.int64)
    free = candidates.sizes[rows] > 1
    rows, people, chosen = rows[free], people[free], chosen[free]
    counts = np.arange(1024)
    log_gains = (counts + 1) * np.log(counts + 1) - counts * np.log(np.maximum(counts, 1))
    powers = 1 / np.geomspace(hot, cold, sweeps // (5 if len(candidates.weights) <= _LARGE else 15))
    gains = np.exp(np.outer(powers, log_gains))
    _anneal(candidates.offsets, candidates.pairs, rows, people, chosen, copies, powers, gains, seed)
    return copies + 0.01


@kernel(inline=True)
def _gain(gains: FloatArray, stage: int, power: float, copies: int) -> float:
    """What one more copy multiplies the likelihood by, (n + 1)^(n + 1) / n^n, to a power."""
    return float(gains[stage, copies] if copies < gains.shape[1] else (np.e * (copies + 0.5)) ** power)


@kernel(fastmath=True)
def _anneal(
    offsets: IntArray,
    pairs: IntArray,
    rows: IntArray,
    people: IntArray,
    chosen: IntArray,
    copies: IntArray,
    powers: FloatArray,
    gains: FloatArray,
    seed: int,
) -> None:
    state = np.full(1, np.uint64(seed))
    pull, cumulative = np.empty(len(copies)), np.empty(len(pairs))
    for stage in range(len(powers)):
        power = powers[stage]
        both_ways = 2.0**power
        for haplotype in range(len(copies)):
            pull[haplotype] = _gain(gains, stage, power, copies[haplotype])
        for _ in range(5):
            for party in range(len(rows)):
                for side in range(2):
                    h = np.uint32(pairs[chosen[party], side])
                    copies[h] -= people[party]
                    pull[h] = _gain(gains, stage, power, copies[h])
                start, stop = np.uint64(offsets[rows[party]]), np.uint64(offsets[rows[party] + 1])
                total = 0.0
                for pair in range(start, stop):
                    h, k = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
                    total += pull[h] * (both_ways * pull[k] if h != k else _gain(gains, stage, power, copies[h] + 1))
                    cumulative[pair - start] = total
                target = total * uniform(state)
                passed = 0
                for place in range(stop - start - np.uint64(1)):
                    passed += cumulative[place] <= target
                chosen[party] = np.int64(start) + passed
                for side in range(2):
                    h = np.uint32(pairs[chosen[party], side])
                    copies[h] += people[party]
                    pull[h] = _gain(gains, stage, power, copies[h])
