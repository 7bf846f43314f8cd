"""The probability of each person's pairs, from a Gibbs sampler that judges them by everybody else's haplotypes.

At the maximum likelihood a person's own rare haplotypes support their own phase, and nearly every posterior is 1.
Here a haplotype that the others carry n times weighs n - `DISCOUNT`, and any haplotype gains a mass x its `novelty`:
the predictions of a Pitman-Yor process (Pitman and Yor 1997), used as by Stephens, Smith and Donnelly (2001).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates, Proposals, merged
from strandline.analyses.haplotypes.model.em import FLOOR
from strandline.analyses.haplotypes.model.novelty import novelty, number_runs
from strandline.analyses.haplotypes.model.numbering import carried_over, uniform
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.model.variants import variants
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.progress import report_progress

_DRAWN_PEOPLE = 4
"""A row of more people than this counts by its expected copies: a few of them leaving changes little."""
_ALLELE_VISITS = 1_500_000
_SWEEPS, _MOST_ROUNDS = 10, 20
"""The novelty and the mass are worked out anew in each round of so many sweeps. The first fifth are not counted."""
_KEPT_PAIRS, _KEPT_WITHIN = 300_000, 1e-6
_FIRST_PAIRS = 64
"""Of very many candidates, a row starts with so many; the variants of the best bring back those that matter."""
_LARGE, _LARGE_WITHIN = 20_000, 1e-3
"""With more distinct typings, the haplotypes that nobody has are rare, and only pairs this near the best count."""
_FITTED_ROWS = 1_000
DISCOUNT = 0.6
"""Taken from each haplotype's copies: one that is seen once is much rarer than its share of the sample."""
MASS_FACTOR = 3.0
"""The mass is fitted to the sampler's own draws, which share more than real haplotypes do."""
TEMPERING = 0.2
"""A sure call's weights are raised to 1 - this x the share of chromosomes seen once, for novelty is only a guess."""
_MASSES = np.exp(np.linspace(-3, 3, 25))
"""Relative to the number of haplotypes that are seen once."""


class Sampled(NamedTuple):
    candidates: Candidates
    posteriors: FloatArray
    """Shape (pairs,)."""
    copies: FloatArray
    """Shape (haplotypes,): the mean over the sweeps of each haplotype's count in the sample."""
    variances: FloatArray
    """Of that count."""


def sample_phase(
    typings: Typings,
    candidates: Candidates,
    maxima: Sequence[FloatArray],
    order: Sequence[int],
    seed: int,
    *,
    complete: bool,
    permitted: int = 0,
) -> Sampled:
    """Average one chain from each of `maxima`, which are equally likely frequencies of the candidates' haplotypes.

    Parameters
    ----------
    typings
        The distinct typings, whose weights are people.
    order
        The loci along the chromosome.
    complete
        Whether `candidates` hold all pairs that the rows allow.
    permitted
        The number of haplotypes that may exist, all equally novel; 0 if any may.
    """
    report_progress("Weighing each person's pairs")
    rng = np.random.default_rng([seed, 5])

    def chances_of(some: Candidates, posteriors: FloatArray, runs: IntArray | None = None) -> FloatArray:
        if permitted:
            return np.full((len(posteriors), 2), 1 / permitted)
        return novelty(some, number_runs(some.haplotypes, order) if runs is None else runs, posteriors)

    searched, shares = candidates, np.mean([candidates.posteriors(frequencies) for frequencies in maxima], axis=0)
    large = len(searched.weights) > _LARGE
    if len(shares) * len(order) > _ALLELE_VISITS and not permitted:
        marked = searched.promising(np.mean(maxima, axis=0), _FIRST_PAIRS, _LARGE_WITHIN * large) | (shares > 1e-3)
        complete = complete and searched.sizes.max() <= _FIRST_PAIRS
        candidates, shares = searched.only(marked)[0], shares[marked]
    candidates = _worth_sampling(typings, candidates, shares, chances_of, rng, widenings=0 if complete or large else 2)
    runs = number_runs(candidates.haplotypes, order)
    open_pairs = max(1, int(candidates.sizes[candidates.sizes > 1].sum()))
    rounds = int(np.clip(_ALLELE_VISITS // (open_pairs * len(maxima) * len(order)), 2, _MOST_ROUNDS))
    posteriors, moments, counted = np.zeros(len(candidates.pairs)), np.zeros((2, len(candidates.haplotypes))), 0
    for frequencies in maxima:
        start = candidates.posteriors(carried_over(frequencies, searched.haplotypes, candidates.haplotypes) + FLOOR)
        state = _State.of(candidates, start, rng)
        for round_ in range(rounds):
            found = state.swept(chances_of(candidates, state.held, runs), _SWEEPS)
            if 5 * round_ >= rounds:
                posteriors, moments, counted = posteriors + found[0], moments + found[1], counted + 1
    posteriors, (copies, squares) = posteriors / counted, moments / counted
    seen_once = copies[copies < 1.5].sum() / copies.sum()
    power = 1 - TEMPERING * seen_once * np.maximum.reduceat(posteriors, candidates.offsets[:-1])
    tempered = candidates.normalised(posteriors ** np.repeat(power, candidates.sizes))
    return Sampled(candidates, tempered, copies, np.maximum(squares - copies**2, 0))


def _worth_sampling(
    typings: Typings,
    candidates: Candidates,
    shares: FloatArray,
    chances_of: Callable[[Candidates, FloatArray], FloatArray],
    rng: np.random.Generator,
    *,
    widenings: int,
) -> Candidates:
    """Each row's likeliest pairs while the others stay at the maximum, variants of its best ones included."""
    shares, most = np.where(shares > 1e-9, shares, 0), max(32, _KEPT_PAIRS // len(candidates.weights))
    for left in range(widenings, -1, -1):
        weights = _State.of(candidates, shares, rng).swept(chances_of(candidates, shares), 1, move=False)[0]
        marked = candidates.likeliest(weights, most, _KEPT_WITHIN) | (shares > 1e-3)
        candidates, weights, shares = candidates.only(marked)[0], weights[marked], shares[marked]
        if not left or not (more := variants(typings, candidates, candidates.likeliest(weights, 2))):
            break
        old = Proposals(candidates.haplotypes, candidates.rows, candidates.pairs, shares)
        candidates, shares = merged([old, more], candidates.weights)
    return candidates


@dataclass(frozen=True)
class _State:
    """Everybody's present pair. The arrays change as it is swept."""

    candidates: Candidates
    drawn: IntArray
    """Shape (rows,): how many of a row's people have a pair of their own: all or none."""
    chosen: IntArray
    """Shape (rows, `_DRAWN_PEOPLE`): their pairs. In a row without such people, the first is a pair drawn for it."""
    shares: FloatArray
    """Shape (pairs,): how the other rows' people are spread over their pairs."""
    copies: FloatArray
    random: IntArray

    @classmethod
    def of(cls, candidates: Candidates, posteriors: FloatArray, rng: np.random.Generator) -> "_State":
        people, first, last = candidates.weights, candidates.offsets[:-1], candidates.offsets[1:] - 1
        drawn = np.where((people <= _DRAWN_PEOPLE) & (people % 1 == 0), people, 0).astype(np.int64)
        shares = candidates.normalised(posteriors)
        places = np.searchsorted(np.cumsum(shares), np.arange(len(people)) + rng.random(len(people))).clip(first, last)
        held = np.where(np.repeat(drawn > 0, candidates.sizes), 0, shares)
        held[places[drawn > 0]] = 1
        copies = candidates.frequencies(held) * candidates.copies
        chosen = np.repeat(places[:, None], _DRAWN_PEOPLE, axis=1)
        return cls(candidates, drawn, chosen, shares, copies, rng.integers(1 << 62, size=1).astype(np.uint64))

    @property
    def held(self) -> FloatArray:
        """Shape (pairs,): the share of its row's people who have each pair now."""
        held = np.zeros(len(self.shares))
        _hold(self.candidates.offsets, self.drawn, self.chosen, self.shares, held)
        return held

    def fitted_mass(self, chances: FloatArray) -> float:
        """The mass, in copies, that best predicts each person's haplotypes from the others'."""
        candidates = self.candidates
        rows = np.flatnonzero(candidates.sizes > 1)
        rows = rows[:: 1 + len(rows) // _FITTED_ROWS]
        pairs = self.chosen[rows, 0]
        haplotypes, people = candidates.pairs[pairs], np.repeat(candidates.weights[rows], 2)
        others = (self.copies[haplotypes] - 1 - (haplotypes[:, :1] == haplotypes[:, 1:])).clip(0).ravel()
        masses = (1 + self.copies[self.copies < 1.5].sum()) * _MASSES[:, None]
        weights = others - DISCOUNT * np.minimum(others, 1) + masses * chances[pairs].ravel()
        totals = max(candidates.copies - 2 - DISCOUNT * np.minimum(self.copies, 1).sum(), 0) + masses
        log_posterior = np.log(weights / totals) @ people - np.log(_MASSES) ** 2 / 2
        return MASS_FACTOR * float(masses[np.argmax(log_posterior), 0])

    def swept(self, chances: FloatArray, sweeps: int, *, move: bool = True) -> tuple[FloatArray, FloatArray]:
        """Redraw everybody's pair `sweeps` times, or without `move` only weigh their pairs.

        Returns the pairs' mean probabilities, and the mean count of each haplotype above the mean of its square.
        """
        candidates = self.candidates
        posteriors, moments = np.zeros(len(candidates.pairs)), np.zeros((2, len(self.copies)))
        state = (
            candidates.offsets,
            candidates.pairs,
            candidates.weights,
            self.drawn,
            self.chosen,
            self.shares,
            self.copies,
            self.random,
        )
        _sweep(*state, self.fitted_mass(chances) * chances, DISCOUNT, sweeps, move, posteriors, moments)
        return candidates.normalised(posteriors), moments / sweeps


@kernel
def _hold(offsets: IntArray, drawn: IntArray, chosen: IntArray, shares: FloatArray, held: FloatArray) -> None:
    for row in range(len(drawn)):
        for person in range(drawn[row]):
            held[chosen[row, person]] += 1 / drawn[row]
        for pair in range(offsets[row], offsets[row] if drawn[row] else offsets[row + 1]):
            held[pair] = shares[pair]


@kernel(inline=True)
def _pull(copies: float, discount: float) -> float:
    return max(copies - discount, copies * (1 - discount), 0.0)


@kernel(inline=True)
def _add(pairs: IntArray, pair: int, amount: float, copies: FloatArray) -> None:
    copies[np.uint32(pairs[pair, 0])] += amount
    copies[np.uint32(pairs[pair, 1])] += amount


@kernel
def _sweep(
    offsets: IntArray,
    pairs: IntArray,
    people: FloatArray,
    drawn: IntArray,
    chosen: IntArray,
    shares: FloatArray,
    copies: FloatArray,
    random: IntArray,
    novel: FloatArray,
    discount: float,
    sweeps: int,
    move: bool,
    posteriors: FloatArray,
    moments: FloatArray,
) -> None:
    """Adds each sweep's probabilities to `posteriors`, and the counts and their squares to `moments`."""
    longest = 1
    for row in range(len(people)):
        longest = max(longest, offsets[row + 1] - offsets[row])
    weights = np.empty(longest)
    for _ in range(sweeps):
        for row in range(len(people)):
            start, stop, one = offsets[row], offsets[row + 1], min(people[row], 1.0)
            if stop == start + 1:
                posteriors[start] = 1.0
                continue
            for person in range(max(drawn[row], 1)):
                if drawn[row]:
                    _add(pairs, chosen[row, person], -1.0, copies)
                else:
                    for pair in range(start, stop):
                        _add(pairs, pair, -one * shares[pair], copies)
                total = 0.0
                for pair in range(start, stop):
                    h, k = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
                    # Half a person has one chromosome, whose two sides are independent draws.
                    second = _pull(copies[k] + (h == k and one == 1), discount) + novel[pair, 1]
                    weights[pair - start] = (_pull(copies[h], discount) + novel[pair, 0]) * second * (1 + (h != k))
                    total += weights[pair - start]
                left, scale = uniform(random), 1 / total
                for pair in range(start, stop):
                    chance = weights[pair - start] * scale
                    posteriors[pair] += chance
                    if move and left >= 0 and left < chance:
                        chosen[row, person] = pair
                    left -= chance
                    if not drawn[row]:
                        new = chance if move else shares[pair]
                        _add(pairs, pair, people[row] * (new - shares[pair]) + one * shares[pair], copies)
                        shares[pair] = new
                if drawn[row]:
                    _add(pairs, chosen[row, person], 1.0, copies)
        for haplotype in range(len(copies)):
            moments[0, haplotype] += copies[haplotype]
            moments[1, haplotype] += copies[haplotype] ** 2
