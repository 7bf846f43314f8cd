"""Tests of Hardy-Weinberg proportions at one locus."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.haplotypes.linkage.two_locus import shuffle_in_place
from strandline.analyses.haplotypes.model.numbering import members_of, totals
from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

SHUFFLES = 10_000
SIMULATIONS = 2_000
_SHUFFLED_ALLELES = 2e8
_TIE = 1e-9
_MOST_STEPS = 2_000


@dataclass(frozen=True)
class HardyWeinberg:
    test: str
    people: int
    p: float = np.nan
    observed_heterozygosity: float = np.nan
    expected_heterozygosity: float = np.nan
    chi_square: float = np.nan
    df: float = np.nan


def hardy_weinberg(locus: Locus, observed: IntArray, weights: FloatArray, seed: int) -> HardyWeinberg:
    """The test that suits the locus, on the people of whom both alleles were typed.

    Whether a typing is ambiguous depends on its genotype, so leaving those out would itself break the proportions.
    """
    people = totals(observed, weights, len(locus.offsets) - 1)
    genotypes = np.zeros((len(locus.alleles), len(locus.alleles)), dtype=np.int64)
    hides_null, ambiguous, whole = False, False, []
    for observation in np.flatnonzero(people).tolist():
        pairs = locus.allowed(observation)
        shown = pairs[(pairs != locus.null).all(axis=1)]
        hiding = len(pairs) == 2 and len(shown) == 1 and shown[0, 0] == shown[0, 1] and len(np.unique(pairs)) == 2
        if observation == locus.untyped:
            continue
        if len(pairs) == 1 or hiding:
            genotypes[tuple(shown[0] if hiding else pairs[0])] += round(people[observation])
            hides_null = hides_null or hiding
        elif np.bincount(pairs.ravel()).max() > len(locus.alleles):  # One allele is with every other: half typed.
            continue
        else:
            ambiguous = True
        whole.append(observation)
    if ambiguous:
        return _inbreeding_test(locus, np.array(whole), people[whole])
    if not (tested := int(genotypes.sum())):
        return HardyWeinberg("not testable: too few certain typings", tested)
    if hides_null:
        return _phenotype_test(genotypes, locus.null, seed)

    copies = genotypes.sum(axis=0) + genotypes.sum(axis=1)
    seen = np.flatnonzero(copies)
    genotypes, copies = genotypes[np.ix_(seen, seen)], copies[seen]
    heterozygosity = 1 - np.trace(genotypes) / tested, 1 - float(((copies / copies.sum()) ** 2).sum())
    if len(seen) < 2:
        return HardyWeinberg("undefined: one allele", tested, np.nan, *heterozygosity)
    if len(seen) == 2:
        return HardyWeinberg("exact", tested, exact_p(*genotypes[np.triu_indices(2)].tolist()), *heterozygosity)
    shuffles = int(np.clip(_SHUFFLED_ALLELES / (2 * tested), 200, SHUFFLES))
    first, second = (np.repeat(side, genotypes.ravel()) for side in np.indices(genotypes.shape).reshape(2, -1))
    as_rare = _as_rare(np.column_stack([first, second]).ravel().astype(np.int32), len(seen), shuffles, seed)
    return HardyWeinberg(f"exact, {shuffles:,} shuffles", tested, (1 + as_rare) / (1 + shuffles), *heterozygosity)


def _inbreeding_test(locus: Locus, observations: IntArray, people: FloatArray) -> HardyWeinberg:
    """The likelihood of the sets of genotypes with and without inbreeding, on one degree of freedom.

    Inbreeding multiplies every homozygote's weight by one factor. The usual coefficient F could not go below 0, where
    the rarest allele's homozygote would have a negative frequency; the factor can also show too many heterozygotes.
    """
    offsets, members = members_of(locus.offsets, observations)
    (first, second), total = locus.pairs[members].T, people.sum()
    typing, same = np.repeat(np.arange(len(people)), np.diff(offsets)), first == second
    p, factor, reached = np.full(len(locus.alleles), 1 / len(locus.alleles)), 1.0, []
    for inbred in (False, True):
        before = -np.inf
        for _ in range(_MOST_STEPS):
            alike = float(p @ p)
            scale = 1 + (factor - 1) * alike
            genotypes = p[first] * p[second] * np.where(same, factor, 2) / scale
            allowed = totals(typing, genotypes)
            expected = genotypes * (people / allowed)[typing]
            copies = totals(np.append(first, second), np.tile(expected, 2), len(p)) / (2 * total)
            homozygous = float(np.clip(expected[same].sum() / total, 1e-12, 1 - 1e-12))
            if (log_likelihood := float(people @ np.log(allowed))) - before < 1e-9:
                break
            # EM, whose M step is one round of proportional fitting.
            before, p = log_likelihood, copies * scale / (1 + (factor - 1) * p)
            p = p / p.sum()
            if inbred:
                factor = homozygous / (1 - homozygous) * (1 - p @ p) / (p @ p)
        reached.append(log_likelihood)
    statistic = max(2 * (reached[1] - reached[0]), 0)
    heterozygosity = 1 - homozygous, 1 - float(copies @ copies)
    found = float(special.chdtrc(1, statistic))
    return HardyWeinberg("likelihood ratio of inbreeding", round(total), found, *heterozygosity, statistic, 1)


def exact_p(homozygous_a: int, heterozygous: int, homozygous_b: int) -> float:
    """The probability, given the allele counts, of genotype counts no more probable than these."""
    rare = heterozygous + 2 * min(homozygous_a, homozygous_b)
    people = homozygous_a + heterozygous + homozygous_b
    possible = np.arange(rare % 2, rare + 1, 2)
    rare_pairs = (rare - possible) // 2
    counts = np.array([possible, rare_pairs, people - possible - rare_pairs])
    logs = possible * np.log(2) - special.gammaln(counts + 1).sum(axis=0)
    weights = np.exp(logs - logs.max())
    return float(weights[logs <= logs[heterozygous // 2] + _TIE].sum() / weights.sum())


@kernel
def _as_rare(alleles: IntArray, kinds: int, shuffles: int, seed: int) -> int:
    """In how many random pairings of the alleles the genotypes are no more probable than as given."""
    np.random.seed(seed)
    logs = np.log(np.arange(1.0, len(alleles) // 2 + 1))
    table = np.zeros(kinds * kinds, np.int32)
    count, real = 0, 0.0
    for shuffle in range(shuffles + 1):
        log_probability = 0.0
        table[:] = 0
        for at in range(0, len(alleles), 2):
            low, high = min(alleles[at], alleles[at + 1]), max(alleles[at], alleles[at + 1])
            # Each further person with a genotype adds one factor of that genotype's factorial.
            log_probability += (np.log(2.0) if low != high else 0.0) - logs[table[low * kinds + high]]
            table[low * kinds + high] += 1
        if shuffle == 0:
            real = log_probability
        elif log_probability <= real + _TIE * len(alleles):
            count += 1
        shuffle_in_place(alleles)
    return count


def _phenotype_test(genotypes: IntArray, null: int, seed: int) -> HardyWeinberg:
    """Chi-square on what can be seen: two alleles, one, or none."""
    both = genotypes + genotypes.T
    visible = np.flatnonzero((both.sum(axis=0) > 0) & (np.arange(len(both)) != null))
    first, second = np.triu_indices(len(visible), 1)
    alone = genotypes[visible, visible] + both[visible, null]
    counts = np.concatenate([both[visible[first], visible[second]], alone, [genotypes[null, null]]])
    people, df = int(counts.sum()), len(counts) - len(visible) - 1
    if df < 1:
        return HardyWeinberg("not testable: no degree of freedom", people)
    statistic, expected = (values[0] for values in _phenotype_chi_square(counts[None], len(visible)))
    if expected.min() >= 5:
        return HardyWeinberg("chi-square", people, float(special.chdtrc(df, statistic)), chi_square=statistic, df=df)
    # With rare classes the chi-square distribution is far off, so the statistic's own is simulated.
    rng = np.random.default_rng(seed)
    batches = (rng.multinomial(people, expected / expected.sum(), SIMULATIONS // 10) for _ in range(10))
    as_large = sum((_phenotype_chi_square(batch, len(visible))[0] >= statistic - _TIE).sum() for batch in batches)
    p = (1 + as_large) / (1 + SIMULATIONS)
    return HardyWeinberg(f"chi-square, {SIMULATIONS:,} simulations", people, p, chi_square=statistic, df=df)


def _phenotype_chi_square(counts: IntArray, visible: int) -> tuple[FloatArray, FloatArray]:
    """For each row of class counts, the statistic and the counts expected at its own allele frequencies."""
    first, second = np.triu_indices(visible, 1)
    people, alone = counts[0].sum(), counts[:, len(first) : -1]
    shown = alone.astype(np.float64)
    np.add.at(shown.T, first, counts[:, : len(first)].T)
    np.add.at(shown.T, second, counts[:, : len(first)].T)
    p = (shown + alone / 2) / (2 * people)
    for _ in range(2_000):
        null = np.maximum(1 - p.sum(axis=1, keepdims=True), 1e-300)
        p, before = (shown + alone * p / (p + 2 * null)) / (2 * people), p
        if np.abs(p - before).max() < 1e-9:
            break
    expected = people * np.hstack([2 * p[:, first] * p[:, second], p * (p + 2 * null), null**2])
    return ((counts - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=1), expected
