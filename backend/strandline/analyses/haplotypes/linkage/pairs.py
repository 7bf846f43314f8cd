"""Fit and test every pair of loci in one population."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.haplotypes.linkage.two_locus import coded, exceedances, single_locus_fit, snp_fits
from strandline.analyses.haplotypes.model.fit import Fit
from strandline.analyses.haplotypes.model.measures import ABSENT
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.reading.cohort import Population
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError
from strandline.contract.parallel import chunk_seeds, map_chunks, spans

DEFAULT_PERMUTATIONS = 1_000
MOST_PERMUTED_SNPS = 50
MAX_MULTIALLELIC_PAIRS = 10_000
MAX_SHUFFLED_TYPINGS = 10**11
_SNP_PAIRS_PER_CHUNK = 20_000


@dataclass(frozen=True)
class PairFits:
    """Pairs of loci whose tables of frequencies have one shape."""

    pairs: IntArray
    """Places in the list of all pairs."""
    frequencies: FloatArray


@dataclass(frozen=True)
class Pairs:
    first: IntArray
    second: IntArray
    fits: list[PairFits]
    people: FloatArray
    """Typed at both loci."""
    defined: BoolArray
    log_likelihood: FloatArray
    log_likelihood_independent: FloatArray
    p: FloatArray
    test: TextArray


def analyse_pairs(
    population: Population, estimate: Callable[[Typings], Fit], permutations: int | None, seed: int
) -> Pairs:
    """`estimate` fits two loci of which one has more than two alleles, or whose phase is partly known."""
    typings = population.typings
    loci, weights = typings.loci, typings.weights
    observed = np.array(typings.observed.T, np.int32, order="C")
    first, second = np.triu_indices(len(loci), 1)
    alone = [single_locus_fit(locus, seen, weights) for locus, seen in zip(loci, observed, strict=True)]
    alleles = np.array([(frequencies > ABSENT).sum() for frequencies, _ in alone])
    single = np.array([log_likelihood for _, log_likelihood in alone])
    typed = typings.typed.astype(np.float64)
    people = ((typed.T * population.counts) @ typed)[first, second]
    defined = (alleles[first] > 1) & (alleles[second] > 1) & (people > 0)

    small = np.array([len(locus.alleles) <= 2 for locus in loci])
    snps = small[first] & small[second]
    in_block = np.zeros(len(loci), dtype=bool)
    for blocks in typings.known_phase.values():
        in_block[np.concatenate([block.loci for block in blocks])] = True
    phased = in_block[first] & in_block[second]
    fits, joint = _fit_pairs(typings, observed, first, second, defined & snps & ~phased, defined, estimate)
    independent = np.where(phased, np.nan, single[first] + single[second])

    shuffles = DEFAULT_PERMUTATIONS if permutations is None else permutations
    permuted = defined & (shuffles > 0) & ~(snps & (permutations is None and len(loci) > MOST_PERMUTED_SNPS))
    by_chi_square = defined & snps & ~permuted & ~np.isnan(independent)
    p = np.where(by_chi_square, special.chdtrc(1, np.maximum(2 * (joint - independent), 0)), np.nan)
    p[permuted] = _permutation_p(population, first[permuted], second[permuted], shuffles, seed)
    tests = np.array([f"{shuffles:,} permutations", "chi-square", "not tested", "undefined"], dtype=object)
    test = tests[np.select([permuted, by_chi_square, defined], [0, 1, 2], 3)]
    return Pairs(first, second, fits, people, defined, joint, np.where(defined, independent, np.nan), p, test)


def _fit_pairs(
    typings: Typings,
    observed: IntArray,
    first: IntArray,
    second: IntArray,
    plain: BoolArray,
    defined: BoolArray,
    estimate: Callable[[Typings], Fit],
) -> tuple[list[PairFits], FloatArray]:
    log_likelihood = np.full(len(first), np.nan)
    searched = np.flatnonzero(defined & ~plain)
    if len(searched) > MAX_MULTIALLELIC_PAIRS:
        raise InputError(
            f"There are {len(searched):,} pairs of loci that are not plain SNPs; the limit is "
            f"{MAX_MULTIALLELIC_PAIRS:,}.",
            code="too-many-pairs",
            field="loci",
            hint="Choose fewer loci.",
        )

    def fit(pairs: IntArray) -> PairFits:
        if plain[pairs[0]]:
            tables, log_likelihood[pairs] = snp_fits(
                typings.loci, observed, typings.weights, first[pairs], second[pairs]
            )
            return PairFits(pairs, tables)
        two = typings.of_loci([first[pairs[0]], second[pairs[0]]])
        found = estimate(two)
        table = np.zeros([len(locus.alleles) for locus in two.loci])
        table[tuple(found.haplotypes.T)] = found.frequencies
        log_likelihood[pairs] = found.log_likelihood
        return PairFits(pairs, table[None] / table.sum())

    simple = np.flatnonzero(plain)
    chunks = [*searched[:, None], *(simple[span] for span in spans(len(simple), _SNP_PAIRS_PER_CHUNK))]
    return list(map_chunks(fit, chunks, stage="Fitting pairs of loci")), log_likelihood


def _permutation_p(
    population: Population, first: IntArray, second: IntArray, permutations: int, seed: int
) -> FloatArray:
    typings = population.typings
    if len(first) * permutations * population.counts.sum() > MAX_SHUFFLED_TYPINGS:
        raise InputError(
            f"{permutations:,} permutations of {len(first):,} pairs of loci in this many people would take hours.",
            code="too-many-permutations",
            field="permutations",
            hint="Choose fewer loci or permutations.",
        )
    seeds, typed = chunk_seeds(seed, len(first), 1), typings.typed

    def test(pair: int) -> float:
        a, b = first[pair], second[pair]
        rows = np.flatnonzero(typed[:, a] & typed[:, b])
        rows = rows[np.argsort(population.haploid[rows], kind="stable")]
        people = np.repeat(rows, population.counts[rows].astype(np.int64))
        diploid = int(np.count_nonzero(~population.haploid[people]))
        seen_a, seen_b = typings.observed[people, a], typings.observed[people, b]
        as_good = exceedances(
            coded(typings.loci[a]), coded(typings.loci[b]), seen_a, seen_b, diploid, permutations, seeds[pair]
        )
        return (1 + as_good) / (1 + permutations)

    return np.array(list(map_chunks(test, range(len(first)), stage="Permuting")))
