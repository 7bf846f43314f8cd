"""Pairs that differ from a likely pair at one locus, or by one switch of phase.

The search for the highest likelihood has no use for two haplotypes that nobody else has, but a person may well have
them, and a probability must be shared with them.
"""

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates, Proposals
from strandline.analyses.haplotypes.model.constraints import Allowed, allowed_pairs, known_phases, mark_obedient
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.kernels import kernel

_MOST_ALLELES = 30_000_000
"""In all variants together. A sample that would pass it is so large that the pairs of its own haplotypes suffice."""


def variants(typings: Typings, candidates: Candidates, marked: BoolArray) -> Proposals | None:
    """The variants of the marked pairs that their rows allow, with shares of 0; None if they would be too many."""
    allowed, rows = allowed_pairs(typings), candidates.rows[marked]
    loci = len(typings.loci)
    choices = np.minimum(
        2 * np.diff(allowed.offsets)[allowed.observed], [2 * len(at.alleles) + 1 for at in typings.loci]
    )
    most = int(choices.sum(axis=1)[rows].sum()) + loci * len(rows)
    if 2 * loci * most > _MOST_ALLELES:
        return None
    owners, alleles = np.empty(most, np.int32), np.empty((most, 2, loci), np.int16)
    count = _vary(allowed, rows, candidates.haplotypes[candidates.pairs[marked]], owners, alleles)
    return obedient(typings, Proposals.spelled(owners[:count], alleles[:count], np.zeros(count)))


def obedient(typings: Typings, proposed: Proposals) -> Proposals:
    """The pairs that agree with their row's known phase."""
    if not typings.known_phase:
        return proposed
    rows, kept = proposed.rows.astype(np.int32), np.empty(len(proposed.rows), np.bool_)
    mark_obedient(known_phases(typings), rows, proposed.haplotypes, proposed.pairs, kept)
    return Proposals(proposed.haplotypes, rows[kept], proposed.pairs[kept], proposed.shares[kept])


@kernel
def _vary(allowed: Allowed, rows: IntArray, given: IntArray, owners: IntArray, alleles: IntArray) -> int:
    observed, offsets, pairs, _ = allowed
    count, loci = 0, given.shape[2]
    for at in range(len(rows)):
        for locus in range(loci):
            first, second, observation = given[at, 0, locus], given[at, 1, locus], observed[rows[at], locus]
            for option in range(2 * offsets[observation], 2 * offsets[observation + 1]):
                a, b = pairs[option // 2, option % 2], pairs[option // 2, 1 - option % 2]
                changed = (a != first) + (b != second)
                if (changed == 1 or (changed == 2 and a == second and b == first)) and (a != b or option % 2 == 0):
                    for other in range(loci):
                        alleles[count, 0, other], alleles[count, 1, other] = given[at, 0, other], given[at, 1, other]
                    owners[count], alleles[count, 0, locus], alleles[count, 1, locus] = rows[at], a, b
                    count += 1
            if first != second:
                for other in range(loci):
                    side = int(other >= locus)
                    alleles[count, 0, other], alleles[count, 1, other] = (
                        given[at, side, other],
                        given[at, 1 - side, other],
                    )
                owners[count] = rows[at]
                count += 1
    return count
