"""Genotypes as the estimators see them: each observation is the set of allele pairs that it allows.

Null alleles, missing and ambiguous typings are all just larger sets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray

ANY = -1
"""In a `KnownPhase`, an allele that was not typed."""


@dataclass(frozen=True)
class Locus:
    """One locus, with each distinct observation made at it.

    Observation k allows the unordered pairs ``pairs[offsets[k]:offsets[k + 1]]``: at least one, distinct,
    each with its lower allele number first.
    """

    name: str
    alleles: tuple[str, ...]
    pairs: IntArray
    """Shape (pairs, 2), int32."""
    offsets: IntArray
    """Shape (observations + 1,), int64."""
    untyped: int = -1
    """The observation "not typed", which allows every pair; -1 if everybody was typed."""
    null: int = -1
    """The allele that gives no signal; -1 if the locus has none."""
    chromosome: str | None = None
    position: int | None = None
    """1-based."""

    def allowed(self, observation: int) -> IntArray:
        return self.pairs[self.offsets[observation] : self.offsets[observation + 1]]


@dataclass(frozen=True)
class KnownPhase:
    """At `loci` (ascending), a person's two haplotypes equal one of `options`, either way round."""

    loci: IntArray
    options: IntArray
    """Shape (options, 2, len(loci)): allele numbers, or `ANY`."""


@dataclass(frozen=True)
class Typings:
    """Rows of people by loci in chromosome order. A row stands for `weights` people with that typing."""

    loci: tuple[Locus, ...]
    observed: IntArray
    """Shape (rows, loci), int32: the number of each row's observation at each locus."""
    weights: FloatArray
    """Shape (rows,), float64, positive. Somebody with one chromosome is half a person with two alike: the square root
    of that likelihood, the sum of f over the haplotypes that they allow, is theirs."""
    known_phase: Mapping[int, tuple[KnownPhase, ...]] = field(default_factory=dict)
    """For some rows, further limits on their pairs, over sets of loci that do not overlap."""

    @property
    def typed(self) -> BoolArray:
        """Shape (rows, loci). A row with nothing typed has likelihood 1 and no pairs."""
        typed: BoolArray = self.observed != np.array([locus.untyped for locus in self.loci])
        return typed

    def of_rows(self, rows: IntArray) -> "Typings":
        """Some rows. The loci keep their allele numbers, and so also alleles that these rows lack."""
        phases = self.known_phase
        kept = {new: phases[old] for new, old in enumerate(rows.tolist()) if old in phases} if phases else {}
        return Typings(self.loci, self.observed[rows], self.weights[rows], kept)

    def of_loci(self, columns: Sequence[int]) -> "Typings":
        """Some loci, in the order given."""
        place = np.full(len(self.loci), -1)
        place[list(columns)] = np.arange(len(columns))
        phases = {row: _restricted(blocks, place) for row, blocks in self.known_phase.items()}
        return Typings(
            tuple(self.loci[column] for column in columns),
            np.ascontiguousarray(self.observed[:, list(columns)]),
            self.weights,
            {row: blocks for row, blocks in phases.items() if blocks},
        )


def _restricted(blocks: tuple[KnownPhase, ...], place: IntArray) -> tuple[KnownPhase, ...]:
    kept = []
    for block in blocks:
        moved = place[block.loci]
        order = np.argsort(moved)[np.count_nonzero(moved < 0) :]
        if len(order) > 1:
            kept.append(KnownPhase(moved[order], np.unique(block.options[:, :, order], axis=0)))
    return tuple(kept)
