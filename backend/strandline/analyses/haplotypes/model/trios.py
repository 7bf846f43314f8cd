"""What a child's genotype says of its parents' four haplotypes, if it got one of each whole."""

from dataclasses import dataclass, replace

import numpy as np

from strandline.analyses.haplotypes.model.constraints import Allowed, allowed_pairs, partner
from strandline.analyses.haplotypes.model.fit import Fit, Phasing
from strandline.analyses.haplotypes.model.numbering import totals
from strandline.analyses.haplotypes.model.typings import ANY, KnownPhase, Locus, Typings
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import spans

_MOST_PAIRS = 48
"""Of each parent's pairs, only this many of the likeliest are tried."""
_OPEN = -2


@dataclass(frozen=True)
class Trios:
    rows: IntArray
    """Shape (trios, 3): the rows of the child, the father and the mother."""
    from_mother_only: BoolArray
    """Shape (trios,): the child has one chromosome, as a son has of X."""
    sides: IntArray
    """Shape (trios, 2 parents, 2, loci): the allele that was passed on, negative where the genotypes leave it open, and
    the one that was not, or `ANY`."""
    errors: BoolArray
    """Shape (trios, loci): where no alleles of the parents give the child's. The child is not heeded there."""

    @classmethod
    def of(cls, typings: Typings, rows: IntArray, haploid: BoolArray) -> "Trios":
        """Trios of which some member has nothing typed are left out. `haploid` is for each row of the typings."""
        rows = rows[np.asarray(typings.typed.any(axis=1))[rows].all(axis=1)]
        single = haploid[rows[:, 0]]
        sides = np.empty((len(rows), 2, 2, len(typings.loci)), np.int32)
        errors = np.empty((len(rows), len(typings.loci)), np.bool_)
        for at, locus in enumerate(typings.loci if len(rows) else ()):
            kinds, kind_of = np.unique(
                np.column_stack([typings.observed[rows, at], single]), axis=0, return_inverse=True
            )
            found = [_passed_on(locus, *kind) for kind in kinds.tolist()]
            sides[..., at] = np.array([alleles or [(_OPEN, ANY)] * 2 for alleles in found])[kind_of]
            errors[:, at] = np.array([alleles is None for alleles in found])[kind_of]
        return cls(rows, single, sides, errors)

    def phased(self, typings: Typings) -> Typings:
        """The typings with each parent's phase known wherever their first child settles it."""
        known = dict(typings.known_phase)
        for parent, (passed, kept) in zip(
            self.rows[:, 1:].ravel().tolist(), self.sides.reshape(-1, 2, len(typings.loci)), strict=True
        ):
            if parent not in known and len(loci := np.flatnonzero(passed >= 0)) > 1:
                known[parent] = (KnownPhase(loci, np.array([[passed[loci], kept[loci]]])),)
        return replace(typings, known_phase=known)


def _passed_on(locus: Locus, child: int, father: int, mother: int, single: int) -> list[tuple[int, int]] | None:
    """For father and mother, the allele passed on and the other one, where only one can be; None for an error."""

    def either_way(observation: int) -> IntArray:
        pairs = locus.allowed(observation)
        return np.concatenate([pairs, pairs[:, ::-1]])

    def has(alleles: IntArray) -> BoolArray:
        return np.bincount(alleles, minlength=len(locus.alleles)) > 0

    inherited, parents = either_way(child), [either_way(father), either_way(mother)]
    inherited = inherited[
        (has(parents[0][:, 0])[inherited[:, 0]] | bool(single)) & has(parents[1][:, 0])[inherited[:, 1]]
    ]
    if not len(inherited):
        return None
    found = []
    for side, pairs in enumerate(parents):
        passed, kept = (pairs if single and not side else pairs[has(inherited[:, side])[pairs[:, 0]]]).T
        found.append((int(passed[0]) if np.ptp(passed) == 0 else _OPEN, int(kept[0]) if np.ptp(kept) == 0 else ANY))
    return found


@dataclass(frozen=True)
class Transmissions:
    """One row for each way in which a trio's parents may have given the child its genotypes, trios in order."""

    trio: IntArray
    haplotypes: IntArray
    """Shape (ways, 2 parents, 2): the haplotype that was passed on, and the one that was not."""
    posteriors: FloatArray
    """They sum to 1 in each trio, unless no two likely pairs give the child's, as after a crossover."""


def transmissions(typings: Typings, trios: Trios, phase: Fit | Phasing) -> Transmissions:
    """`phase` has the pairs of each row of the typings; only the parents' are used."""
    allowed, sizes = allowed_pairs(typings), np.minimum(np.diff(phase.offsets), _MOST_PAIRS)
    parts = []
    for span in spans(len(trios.rows), 256) or [slice(0, 0)]:
        rows = np.ascontiguousarray(trios.rows[span], np.int64)
        most = int(4 * sizes[rows[:, 1]] @ sizes[rows[:, 2]])
        ways, weights = np.empty((most, 5), np.int64), np.empty(most)
        given = (np.array(phase.offsets, np.int64), np.array(phase.pairs, np.int32), np.array(phase.posteriors))
        count = _ways(
            allowed, rows, trios.from_mother_only[span], trios.errors[span], phase.haplotypes, *given, ways, weights
        )
        parts.append((ways[:count, 0] + span.start, ways[:count, 1:].copy(), weights[:count].copy()))
    trio, haplotypes, weights = map(np.concatenate, zip(*parts, strict=True))
    return Transmissions(trio, haplotypes.reshape(-1, 2, 2), weights / totals(trio, weights)[trio])


@kernel
def _ways(
    allowed: Allowed,
    rows: IntArray,
    single: BoolArray,
    errors: BoolArray,
    haplotypes: IntArray,
    offsets: IntArray,
    pairs: IntArray,
    posteriors: FloatArray,
    ways: IntArray,
    weights: FloatArray,
) -> int:
    count = 0
    for trio in range(len(rows)):
        child, father, mother = rows[trio, 0], rows[trio, 1], rows[trio, 2]
        for his in range(2 * offsets[father], 2 * min(offsets[father + 1], offsets[father] + _MOST_PAIRS)):
            for hers in range(2 * offsets[mother], 2 * min(offsets[mother + 1], offsets[mother] + _MOST_PAIRS)):
                paternal, maternal = pairs[his // 2, his % 2], pairs[hers // 2, hers % 2]
                for locus in range(haplotypes.shape[1]):
                    observation, b = np.int64(allowed.observed[child, locus]), np.int64(haplotypes[maternal, locus])
                    a = b if single[trio] else np.int64(haplotypes[paternal, locus])
                    heeded = not (errors[trio, locus] or allowed.untyped[observation])
                    if heeded and partner(allowed.offsets, allowed.pairs, observation, a, b) != b:
                        break
                else:
                    ways[count, 0], ways[count, 1], ways[count, 3] = trio, paternal, maternal
                    ways[count, 2], ways[count, 4] = pairs[his // 2, 1 - his % 2], pairs[hers // 2, 1 - hers % 2]
                    weights[count] = posteriors[his // 2] * posteriors[hers // 2]
                    count += 1
    return count
