"""Gather each chromosome's blocks and their haplotypes as its stretches pass."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.chromosome.block_haplotypes import (
    LEAST_SHOWN,
    BlockHaplotypes,
    block_haplotypes,
    counted_chromosomes,
    pairings,
)
from strandline.analyses.haplotypes.model.chromosome.blocks import (
    LEAST_CALLED,
    LEAST_FREQUENCY,
    LONGEST_BLOCK,
    find_blocks,
    genotype_bits,
)
from strandline.analyses.haplotypes.model.measures import disequilibrium
from strandline.analyses.haplotypes.phase.joining import Joined
from strandline.contract.arrays import IntArray

_SEARCHED_AT_ONCE = 20 * LONGEST_BLOCK
_MOST_SITES = 30_000
"""Dense sites are searched sooner, since a bound is kept for each pair within reach."""
_UNSETTLED = 2 * LONGEST_BLOCK
"""A block this near the end of what has been read may yet lose to a longer one."""


@dataclass
class BlockRows:
    """The rows of the four tables of blocks."""

    blocks: list[dict[str, Any]] = field(default_factory=list)
    haplotypes: list[tuple[str, int, str, int, float]] = field(default_factory=list)
    pairings: list[tuple[str, int, int, float]] = field(default_factory=list)
    sites: list[tuple[str, int, str, str, str]] = field(default_factory=list)


class BlockFinder:
    def __init__(self, people: int) -> None:
        self.rows = BlockRows()
        self.used_sites = 0
        self._people, self._chromosome = people, ""
        self._bits: list[IntArray] = []
        self._sites: list[tuple[int, str, str, str]] = []
        self._previous: BlockHaplotypes | None = None

    def add(self, joined: Joined) -> None:
        stretch, layout, own = joined.stretch, joined.layout, joined.common_sites
        self._chromosome = layout.chromosome
        haploid = np.unpackbits(layout.haploid.view(np.uint8), axis=1, count=self._people).view(np.bool_)
        counted, haplotypes = counted_chromosomes(stretch.dosages, haploid), joined.phased.haplotypes
        frequency = (haplotypes & counted).sum(axis=(1, 2)) / counted.sum(axis=(1, 2))
        usable = (np.minimum(frequency, 1 - frequency) >= LEAST_FREQUENCY - 1e-12) & (
            counted[:, :, 0].mean(axis=1) >= LEAST_CALLED
        )
        # The rule is for sites with two alleles.
        usable &= ~pd.Series(np.where(usable, stretch.positions, -1)).duplicated(keep=False).to_numpy()
        used = np.flatnonzero(usable[own]) + own.start
        self.used_sites += len(used)
        self._bits.append(genotype_bits(haplotypes[used], counted[used]))
        self._sites += [(int(stretch.positions[site]), *layout.labels[int(site)]) for site in used]
        if not layout.passed_on:
            self._search(settled=np.inf)
            self._previous = None
        elif len(self._sites) > _MOST_SITES or (
            self._sites and self._sites[-1][0] - self._sites[0][0] > _SEARCHED_AT_ONCE
        ):
            self._search(settled=self._sites[-1][0] - _UNSETTLED)

    def _search(self, settled: float) -> None:
        """Record the blocks that start before `settled`, and keep only the sites after them."""
        bits, positions = np.concatenate(self._bits), np.array([site[0] for site in self._sites], np.int64)
        done = int(np.searchsorted(positions, settled))
        for first, last in find_blocks(bits, positions).tolist():
            if positions[first] < settled:
                self._record(block_haplotypes(bits[first : last + 1], self._people), self._sites[first : last + 1])
                done = max(done, last + 1)
        self._bits, self._sites = [bits[done:]], self._sites[done:]

    def _record(self, found: BlockHaplotypes, sites: list[tuple[int, str, str, str]]) -> None:
        rows, start, end = self.rows, sites[0][0], sites[-1][0]
        block = f"{self._chromosome}:{start}-{end}"
        if self._previous is not None:
            joint, earlier = pairings(self._previous, found), rows.blocks[-1]
            if joint.sum():
                earlier["d_prime_to_next"] = disequilibrium(joint[None] / joint.sum()).overall_d_prime[0]
            rows.pairings += [
                (earlier["block"], one + 1, other + 1, joint[one, other])
                for one, other in np.argwhere(joint >= LEAST_SHOWN).tolist()
            ]
        self._previous = found
        rows.blocks.append(
            {
                "block": block,
                "chromosome": self._chromosome,
                "start": start,
                "end": end,
                "length": end - start + 1,
                "sites": len(sites),
                "haplotypes": len(found.copies),
                "share_covered": found.frequencies.sum(),
                "d_prime_to_next": np.nan,
            }
        )
        for rank, (alleles, copies) in enumerate(zip(found.alleles.tolist(), found.copies.tolist(), strict=True)):
            name = "~".join((site[3] if allele else site[2]) for site, allele in zip(sites, alleles, strict=True))
            rows.haplotypes.append((block, rank + 1, name, copies, found.frequencies[rank]))
        rows.sites += [(block, *site) for site in sites]
