"""Sum over untyped loci exactly, for rows that allow more pairs than can be listed.

Keeping only such a row's likeliest pairs would inflate the common haplotypes. Instead its pairs are written as
patterns, with `ANY` at the untyped loci, and a pattern's frequency is the sum over the haplotypes that fit it.
"""

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates, Proposals, merged
from strandline.analyses.haplotypes.model.em import FLOOR, Solution, cycle, final_tolerance
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.analyses.haplotypes.model.typings import ANY
from strandline.contract.arrays import BoolArray, FloatArray, IntArray


def marginal_solution(candidates: Candidates, frequencies: FloatArray, summed: BoolArray) -> Solution:
    """Converge from `frequencies`, summing over the loci marked in `summed`, shape (rows, loci)."""
    alive, kept = candidates.only(candidates.likeliest_under(frequencies, len(candidates.pairs), 1e-10))
    rows, nothing = alive.rows, np.zeros(len(alive.pairs))
    blurred = np.asarray(summed.any(axis=1))[rows]
    patterns = np.where(summed[rows[blurred], None], np.int16(ANY), alive.haplotypes[alive.pairs[blurred]])
    # The haplotypes come first and are distinct, so they keep their numbers.
    whole = Proposals(alive.haplotypes, rows[~blurred], alive.pairs[~blurred], nothing[~blurred])
    model, _ = merged([whole, Proposals.spelled(rows[blurred], patterns, nothing[blurred])], alive.weights)
    start = np.pad(frequencies[kept], (0, len(model.haplotypes) - len(kept)))
    solution = cycle(model, start, 2000, final_tolerance(model), _fitting(model.haplotypes, len(kept)))
    found = np.full(len(frequencies), FLOOR)
    found[kept] = solution.frequencies[: len(kept)]
    return Solution(found, solution.log_likelihood, solution.converged)


def _fitting(table: IntArray, haplotypes: int) -> IntArray:
    """Each (pattern, haplotype that fits it), in a table whose first rows are the haplotypes."""
    gaps = table[haplotypes:] == ANY
    kinds, firsts = number_rows(gaps.astype(np.int16))
    members = []
    for kind, first in enumerate(firsts):
        patterns = haplotypes + np.flatnonzero(kinds == kind)
        blurred = np.where(gaps[first], np.int16(ANY), table[:haplotypes])
        numbers = number_rows(np.concatenate([table[patterns], blurred]))[0][len(patterns) :]
        fits = np.flatnonzero(numbers < len(patterns))
        members.append(np.column_stack([patterns[numbers[fits]], fits]))
    return np.concatenate(members, dtype=np.int32)
