"""From typings to each person's likely genotypes, pairs of haplotypes and alleles."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.bits import as_bits
from strandline.analyses.haplotypes.model.numbering import offsets_of
from strandline.analyses.haplotypes.model.registry.panel import Panel, phase_frequencies, phases_of
from strandline.analyses.haplotypes.model.registry.search import Choices, search
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

AlleleSet = frozenset[int]
Observation = tuple[int, tuple[tuple[AlleleSet, AlleleSet], ...]]
"""A locus, and its `disjoint_choices`."""
LEAST_CARRIED = 0.01
_PHASES_AT_ONCE = 200_000


def disjoint_choices(genotypes: Sequence[tuple[AlleleSet, AlleleSet]]) -> tuple[tuple[AlleleSet, AlleleSet], ...]:
    """Every ordered pair of alleles that these genotypes allow either way round, each in exactly one choice."""
    if len(genotypes) == 1 and genotypes[0][0].isdisjoint(genotypes[0][1]):
        return genotypes[0], genotypes[0][::-1]
    both_ways = {pair for genotype in genotypes for pair in (genotype, genotype[::-1])}
    by_partners: dict[AlleleSet, list[int]] = {}
    for allele in sorted(frozenset().union(*(first for first, _ in both_ways))):
        partners = frozenset().union(*(second for first, second in both_ways if allele in first))
        by_partners.setdefault(partners, []).append(allele)
    return tuple((frozenset(alleles), partners) for partners, alleles in by_partners.items())


@dataclass(frozen=True)
class Imputed:
    """One row for each typing. Lists run from the likeliest, and end in probabilities of 0."""

    genotypes: IntArray
    """Shape (rows, depth, 2, loci)."""
    probabilities: FloatArray
    pairs: IntArray
    """Shape (rows, depth, 2, loci): the likeliest phases of those genotypes."""
    pair_probabilities: FloatArray
    novel: FloatArray
    """The part of the probability that rests on the chain or a near variant, not on two listed haplotypes."""
    populations: FloatArray
    """Shape (rows, populations): posterior probabilities."""
    carried: IntArray
    """Shape (entries, 3), in order: a row, a locus, and an allele that it has with at least `LEAST_CARRIED`."""
    carried_probabilities: FloatArray


def impute(
    panel: Panel, observations: Sequence[Observation], observed: IntArray, priors: FloatArray, depth: int
) -> Imputed:
    """`observed`, shape (rows, loci), points into `observations`. `priors` has the shape (rows, populations)."""
    choices, observed = _choices(panel, observations), observed.astype(np.int64)
    chunks = spans(len(observed), 1 + _PHASES_AT_ONCE // (depth << observed.shape[1]))
    parts = list(
        map_chunks(lambda rows: _impute(panel, choices, observed, priors, rows, depth), chunks, stage="Imputing")
    )
    return Imputed(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Imputed)))


def _choices(panel: Panel, observations: Sequence[Observation]) -> Choices:
    numbers: dict[tuple[int, AlleleSet], int] = {}
    sets = [
        [numbers.setdefault((locus, alleles), len(numbers)) for alleles in choice]
        for locus, choices in observations
        for choice in choices
    ]
    members, columns = [sorted(alleles) for _, alleles in numbers], np.ascontiguousarray(panel.haplotypes.T)
    return Choices(
        offsets_of(np.array([len(choices) for _, choices in observations])),
        np.array(sets, np.int64),
        np.array([len(choices) == 2 and choices[0] == choices[1][::-1] for _, choices in observations]),
        offsets_of(np.array([len(alleles) for alleles in members])),
        np.concatenate(members),
        np.array([as_bits(np.isin(columns[locus], list(alleles), kind="table")) for locus, alleles in numbers]),
    )


def _impute(panel: Panel, choices: Choices, observed: IntArray, priors: FloatArray, span: slice, depth: int) -> Imputed:
    found = search(panel, choices, observed[span], priors[span], depth)
    likelihoods, everybody = found.likelihoods.sum(axis=1), np.arange(len(found.genotypes))[:, None]
    # The search only proposes genotypes. Their probabilities are summed anew, over every phase.
    rows, ranks = np.nonzero(found.genotypes[:, :, 0, 0] >= 0)
    phased = np.zeros((len(likelihoods), depth, 1 << observed.shape[1]))
    if len(rows):
        phased[rows, ranks] = phase_frequencies(panel, found.genotypes[rows, ranks], priors[span][rows])
    phased /= likelihoods[:, None, None]
    probabilities, flat = phased.sum(axis=2), phased.reshape(len(phased), -1)
    order = np.argsort(-probabilities, axis=1, kind="stable")
    best = np.sort(np.argpartition(-flat, depth - 1, axis=1)[:, :depth], axis=1)
    best = best[everybody, np.argsort(-flat[everybody, best], axis=1, kind="stable")]
    genotype, phase = np.divmod(best, phased.shape[2])
    likely = found.carried >= LEAST_CARRIED
    return Imputed(
        found.genotypes[everybody, order],
        probabilities[everybody, order].clip(max=1),
        phases_of(found.genotypes[everybody, genotype], phase),
        flat[everybody, best].clip(max=1),
        (1 - found.listed / likelihoods).clip(0, 1),
        found.likelihoods / likelihoods[:, None],
        np.argwhere(likely) + np.array([span.start, 0, 0]),
        found.carried[likely].astype(np.float64).clip(max=1),
    )
