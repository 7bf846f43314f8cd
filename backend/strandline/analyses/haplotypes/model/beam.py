"""Candidates built a locus at a time: all of them, or a beam of each row's likeliest."""

from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.constraints import known_phases, mark_obedient
from strandline.analyses.haplotypes.model.em import cycle
from strandline.analyses.haplotypes.model.typings import ANY, Locus, Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError
from strandline.contract.kernels import kernel
from strandline.contract.parallel import spans
from strandline.contract.progress import report_progress

_GOLDEN = 0x61C8864680B583EB


def count_pairs(typings: Typings) -> float:
    """How many haplotype pairs the rows allow in all; with known phase, an upper bound. It may be infinite."""
    rows = len(typings.weights)
    ordered, identical = np.ones(rows), np.ones(rows)
    phased = np.zeros(typings.observed.shape, np.bool_)
    with np.errstate(over="ignore"):
        for row, blocks in typings.known_phase.items():
            for block in blocks:
                settled = block.loci[(block.options != ANY).all(axis=(0, 1))]
                phased[row, settled] = True
                ordered[row] *= 2 * len(block.options)
        for column, locus in enumerate(typings.loci):
            homozygous = np.add.reduceat(locus.pairs[:, 0] == locus.pairs[:, 1], locus.offsets[:-1], dtype=np.int64)
            observed = typings.observed[:, column]
            ordered *= np.where(phased[:, column], 1, (2 * np.diff(locus.offsets) - homozygous)[observed])
            identical = np.minimum(identical * homozygous[observed], ordered.clip(max=1e300))
        return float(((ordered + identical) / 2).sum())


def grow(
    typings: Typings, beam: int | None = None, *, within: float = 1e-9, stage: str | None = None
) -> tuple[Candidates, FloatArray]:
    """Each row's pairs and rough posteriors. With a `beam`, only that many, `within` a factor of the row's best."""
    rows = len(typings.weights)
    phases = known_phases(typings) if typings.known_phase else None
    candidates = Candidates(
        np.empty((1, 0), np.int16), np.arange(rows + 1), np.zeros((rows, 2), np.int32), typings.weights
    )
    shares: FloatArray = np.ones(rows)
    for column, locus in enumerate(typings.loci):
        if stage:
            report_progress(stage, column, len(typings.loci))
        candidates, shares = _extended(candidates, shares, locus, typings.observed[:, column])
        if phases:
            marked = np.empty(len(shares), np.bool_)
            mark_obedient(phases, candidates.rows, candidates.haplotypes, candidates.pairs, marked)
            candidates = candidates.only(marked)[0]
            _require_pairs(candidates, locus)
            shares = candidates.normalised(shares[marked])
        last = column == len(typings.loci) - 1
        if beam and (last or candidates.sizes.max() > beam):
            frequencies = cycle(candidates, candidates.frequencies(shares), 6 if last else 2).frequencies
            candidates, kept = candidates.only(candidates.promising(frequencies, beam, within))
            shares = candidates.posteriors(frequencies[kept] + (0 if last else 0.01 / candidates.copies))
    return candidates, shares


def _require_pairs(candidates: Candidates, locus: Locus) -> None:
    if not candidates.sizes.all():
        raise InputError(
            f"The phase given for a person contradicts their typing at {locus.name}.",
            code="phase-contradicts-typing",
            hint="Correct the typing, or leave its phase out.",
        )


def _extended(
    candidates: Candidates, shares: FloatArray, locus: Locus, observed: IntArray
) -> tuple[Candidates, FloatArray]:
    starts, stops = locus.offsets[observed], locus.offsets[observed + 1]
    most = 2 * int(candidates.sizes @ (stops - starts))
    offsets, pairs, child_shares = np.zeros_like(candidates.offsets), np.empty((most, 2), np.int32), np.empty(most)
    possible = len(candidates.haplotypes) * len(locus.alleles)
    slots = np.zeros(1 << min(possible, 3 * most).bit_length(), np.int32)
    children = _Children(slots, np.empty(2 * most + 2, np.int64), len(locus.alleles), possible > len(slots))
    alleles = np.array(locus.pairs, np.int32, order="C")
    count = _extend(
        candidates.offsets, candidates.pairs, shares, starts, stops, alleles, children, offsets, pairs, child_shares
    )
    haplotypes = np.empty((count, candidates.haplotypes.shape[1] + 1), np.int16)
    for span in spans(count, 100_000):
        parents, haplotypes[span, -1] = np.divmod(children.keys[1:][span], len(locus.alleles))
        haplotypes[span, :-1] = candidates.haplotypes.take(parents, axis=0)
    return Candidates(haplotypes, offsets, pairs[: offsets[-1]], candidates.weights), child_shares[: offsets[-1]]


class _Children(NamedTuple):
    """A hash table of haplotypes one locus longer, numbered from 1 in order of appearance.

    A key, parent x alleles + allele, is its own hash: a parent's children lie together, and mostly nothing collides.
    """

    slots: IntArray
    keys: IntArray
    alleles: int
    crowded: bool
    """There are more possible keys than slots."""


@kernel
def _extend(
    offsets: IntArray,
    pairs: IntArray,
    shares: FloatArray,
    starts: IntArray,
    stops: IntArray,
    alleles: IntArray,
    children: _Children,
    child_offsets: IntArray,
    child_pairs: IntArray,
    child_shares: FloatArray,
) -> int:
    """Write each child pair with its part of the parent's share. Returns the number of child haplotypes."""
    slots, keys, width, crowded = children
    child = count = 0
    for row in range(len(starts)):
        ordered = 0
        for option in range(starts[row], stops[row]):
            ordered += 1 + (alleles[option, 0] != alleles[option, 1])
        for pair in range(offsets[row], offsets[row + 1]):
            identical = pairs[pair, 0] == pairs[pair, 1]
            for option in range(starts[row], stops[row]):
                differ = alleles[option, 0] != alleles[option, 1]
                for turned in range(2 if differ and not identical else 1):
                    for side in range(2):
                        key = pairs[pair, side] * width + alleles[option, side ^ turned]
                        slot = key & (len(slots) - 1)
                        while crowded and slots[slot] and keys[slots[slot]] != key:
                            slot = (slot + (key * _GOLDEN >> 32 | 1)) & (len(slots) - 1)
                        # Without a branch on whether it is new, the waits for memory overlap.
                        known, keys[count + 1] = slots[slot], key
                        count += known == 0
                        number = known + count * (known == 0)
                        slots[slot], child_pairs[child, side] = number, number - 1
                    child_shares[child] = shares[pair] * (2 if differ and identical else 1) / ordered
                    child += 1
        child_offsets[row + 1] = child
    return count
