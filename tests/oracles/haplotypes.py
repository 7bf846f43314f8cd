"""Haplotype estimation the slow and obvious way, on tuples and dictionaries."""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement, product

import numpy as np

from strandline.analyses.haplotypes.model.typings import ANY, Locus, Typings


def typings_of(chromosomes, weights=None):
    """What a perfect typing shows of chromosomes of shape (people, 2, loci)."""
    loci, observed = [], []
    for at in range(chromosomes.shape[2]):
        alleles = int(chromosomes[:, :, at].max()) + 1
        keys, numbers = np.unique(np.sort(chromosomes[:, :, at], axis=1) @ [alleles, 1], return_inverse=True)
        pairs = np.column_stack(np.divmod(keys, alleles)).astype(np.int32)
        loci.append(Locus(f"L{at}", tuple(map(str, range(alleles))), pairs, np.arange(len(pairs) + 1)))
        observed.append(numbers)
    weights = np.ones(len(chromosomes)) if weights is None else np.asarray(weights, float)
    return Typings(tuple(loci), np.column_stack(observed).astype(np.int32), weights)


def blanked(typings, untyped):
    """The typings without those marked in `untyped`, shape (rows, loci)."""
    loci, observed = [], typings.observed.copy()
    for at, locus in enumerate(typings.loci):
        every = np.column_stack(np.triu_indices(len(locus.alleles)))
        pairs = np.concatenate([locus.pairs, every], dtype=np.int32)
        observed[untyped[:, at], at] = number = len(locus.offsets) - 1
        loci.append(replace(locus, pairs=pairs, offsets=np.append(locus.offsets, len(pairs)), untyped=number))
    return replace(typings, loci=tuple(loci), observed=observed)


def allows(typings, row, h, k):
    for at, locus in enumerate(typings.loci):
        if sorted((h[at], k[at])) not in locus.allowed(typings.observed[row, at]).tolist():
            return False
    return all(_in_phase(block, h, k) or _in_phase(block, k, h) for block in typings.known_phase.get(row, ()))


def _in_phase(block, h, k):
    carried = np.array([h, k])[:, block.loci]
    return any(((option == ANY) | (option == carried)).all() for option in block.options)


def all_haplotypes(typings):
    return list(product(*(range(len(locus.alleles)) for locus in typings.loci)))


def pairs_among(typings, haplotypes):
    """For each row, every unordered pair of these haplotypes that it allows."""
    pairs = list(combinations_with_replacement(haplotypes, 2))
    return [[pair for pair in pairs if allows(typings, row, *pair)] for row in range(len(typings.weights))]


def probability(pair, frequencies):
    h, k = pair
    return (1 if h == k else 2) * frequencies.get(h, 0.0) * frequencies.get(k, 0.0)


def log_likelihood(pairs, weights, frequencies):
    totals = [sum(probability(pair, frequencies) for pair in allowed) for allowed in pairs]
    return sum(weight * math.log(total) for weight, total in zip(weights, totals, strict=True))


def em_step(pairs, weights, frequencies):
    counts = Counter()
    for allowed, weight in zip(pairs, weights, strict=True):
        total = sum(probability(pair, frequencies) for pair in allowed)
        for pair in allowed:
            for haplotype in pair:
                counts[haplotype] += weight * probability(pair, frequencies) / total
    return {haplotype: count / (2 * sum(weights)) for haplotype, count in counts.items()}


def standard_errors(pairs, weights, frequencies, step=1e-5):
    """From second differences of the log-likelihood, with the first haplotype taking up what the others leave."""
    haplotypes, values = list(frequencies), np.array(list(frequencies.values()))
    directions = np.eye(len(values))[1:] - np.eye(len(values))[0]

    def at(change):
        return log_likelihood(pairs, weights, dict(zip(haplotypes, values + step * change, strict=True)))

    curvature = [[at(a + b) - at(a - b) - at(b - a) + at(-a - b) for b in directions] for a in directions]
    return np.sqrt(np.diag(directions.T @ np.linalg.inv(-np.array(curvature) / (4 * step**2)) @ directions))


def frequencies_of(fit):
    return dict(zip(map(tuple, fit.haplotypes.tolist()), fit.frequencies.tolist(), strict=True))


def counted_frequencies(chromosomes):
    counts = Counter(map(tuple, chromosomes.reshape(-1, chromosomes.shape[2]).tolist()))
    return {haplotype: count / (2 * len(chromosomes)) for haplotype, count in counts.items()}


def distance(one, other):
    return sum(abs(one.get(haplotype, 0) - other.get(haplotype, 0)) for haplotype in {*one, *other}) / 2


def rank_error(reference, other, copies):
    def ranked(frequencies):
        listed = [haplotype for haplotype, frequency in frequencies.items() if frequency >= 0.5 / copies]
        return sorted(listed, key=lambda haplotype: (-round(frequencies[haplotype], 6), haplotype))

    expected, found = ranked(reference), ranked(other)
    absent = max(len(expected), len(found))
    return sum(abs(rank - (found.index(h) if h in found else absent)) for rank, h in enumerate(expected))


def switches(called, truth):
    """For each two consecutive heterozygous loci of each person, whether their relative phase is wrong."""
    wrong = []
    for ours, true in zip(called, truth, strict=True):
        same = (ours[0] == true[0])[(true[0] != true[1]) & (ours[0] != ours[1])]
        wrong.append(same[1:] != same[:-1])
    return np.concatenate(wrong)


def novelty(haplotype, others, alleles, constants):
    """The mean of a smoothed Markov chain and of all ways to cut it into runs. `others` are (haplotype, weight)."""
    total, loci = sum(weight for _, weight in others), len(haplotype)

    def count(start, stop):
        return sum(weight for other, weight in others if other[start:stop] == haplotype[start:stop])

    def share(start, stop):
        return (count(start, stop) + 0.5 * (stop == start + 1)) / (total + 0.5 * alleles[stop - 1])

    def given(start, at):
        if start == at:
            return share(at, at + 1)
        pull = constants.SMOOTHING
        return (count(start, at + 1) + pull * given(start + 1, at)) / (count(start, at) + pull)

    def mosaic(start):
        ways = 0 if start < loci else 1
        for stop in range(start + 1, min(start + constants.LONGEST_RUN, loci) + 1):
            ending = constants.CROSSOVER if stop < loci and stop - start < constants.LONGEST_RUN else 1
            ways += share(start, stop) * (1 - constants.CROSSOVER) ** (stop - start - 1) * ending * mosaic(stop)
        return ways

    return (math.prod(given(max(0, at + 1 - constants.CHAIN_RUN), at) for at in range(loci)) + mosaic(0)) / 2


def copied_members(panel, haplotype, jumps, mismatch):
    """Shape (loci, members): whom a haplotype copies at each locus (Li and Stephens 2003), by whole matrices."""
    members = panel.shape[1]
    emissions = np.where(panel == haplotype[:, None], 1.0, mismatch)
    transitions = [(1 - jump) * np.eye(members) + jump / members for jump in jumps.astype(float)]
    forward, backward = [emissions[0]], [np.ones(members)]
    for transition, emission in zip(transitions, emissions[1:], strict=True):
        forward.append(forward[-1] @ transition * emission)
    for transition, emission in zip(transitions[::-1], emissions[:0:-1], strict=True):
        backward.insert(0, transition @ (emission * backward[0]))
    joint = np.array(forward) * np.array(backward)
    return joint / joint.sum(axis=1, keepdims=True)
