"""Cut the variants into overlapping stretches. They wait on disk, so memory does not grow with the genome."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.pbwt import MISSING
from strandline.analyses.haplotypes.model.chromosome.stretch import Stretch
from strandline.analyses.haplotypes.model.numbering import offsets_of
from strandline.analyses.haplotypes.reading.genetic_map import GeneticMap
from strandline.analyses.haplotypes.reading.variant_stream import Variant
from strandline.contract.arrays import IntArray
from strandline.contract.progress import report_progress
from strandline.formats.shelf import Shelf
from strandline.formats.vcf import ABSENT

HETEROZYGOUS_SITES = 1_200
"""A stretch ends when a person is expected to have this many; in humans, after some 1.5 Mb of sequence."""
_MOST_GENOTYPES, _MOST_SITES = 50_000_000, 200_000
"""It ends sooner where its common sites would take over 2 GB to phase, or its other sites much to hold."""
_OVERLAP = 0.1
RARE_FREQUENCY = 0.001
"""Rarer alleles, and those seen once, are placed after the others are phased."""
FIXED, COMMON, RARE_ALT, RARE_REF = range(4)


@dataclass(frozen=True)
class Layout:
    """What is needed of a stretch besides its phase."""

    chromosome: str
    kinds: IntArray
    """Of each site: `FIXED`, `COMMON`, `RARE_ALT` or `RARE_REF`."""
    shared: int
    """The first sites, which the stretch before holds too. Each of the two answers for the nearer half of them."""
    passed_on: int
    """The last sites, which the next stretch holds too."""
    labels: list[tuple[str, str, str]]
    """The name, REF and ALT of each common site."""
    haploid: IntArray
    """Shape (common sites, bytes): a bit for each person whose call has one allele."""


class _Site(NamedTuple):
    kind: int
    position: int
    values: IntArray | None = None
    """A common site's dosages, or a rare site's carriers."""
    heterozygosity: float = 0
    label: tuple[str, str, str] = ("", "", "")
    haploid: IntArray | None = None


def _baseline(genotypes: IntArray, alleles: int) -> int:
    """The allele that a site is scored against: REF, or the rarer of two ALTs where nobody has REF.

    Such a record is one site with two alleles, as is every PLINK variant whose alleles are 1 and 2. The rarer ALT needs
    no phase of its own, since it is written opposite the commoner.
    """
    if alleles != 3 or (genotypes == 0).any():
        return 0
    return 1 if np.count_nonzero(genotypes == 1) < np.count_nonzero(genotypes == 2) else 2


class Cutter:
    """Reads the variants once, and notes on the way what the run reports about them."""

    def __init__(self, people: int, genetic_map: GeneticMap | None) -> None:
        self._people, self._map = people, genetic_map
        self.stretches: Shelf[Stretch] = Shelf(compressed=True)
        self.layouts: Shelf[Layout] = Shelf(compressed=True)
        self.extents: dict[str, tuple[int, int]] = {}
        self.variants: Counter[str] = Counter()
        self.unmapped: Counter[str] = Counter()
        """Stretches that the genetic map does not reach, by chromosome."""
        self.missing = self.heterozygous = self.filtered = self.already_phased = 0

    def cut(self, variants: Iterable[Variant]) -> None:
        for chromosome, along in groupby(variants, key=lambda variant: variant[0].chromosome):
            report_progress(f"Reading chromosome {chromosome}")
            sites: list[_Site] = []
            shared, expected, common = 0, 0.0, 0
            for site in self._sites(along):
                if expected > HETEROZYGOUS_SITES or common * self._people > _MOST_GENOTYPES or len(sites) > _MOST_SITES:
                    passed_on = int(_OVERLAP * len(sites))
                    self._shelve(chromosome, sites, shared, passed_on)
                    sites, shared = sites[len(sites) - passed_on :], passed_on
                    expected = sum(kept.heterozygosity for kept in sites)
                    common = sum(kept.kind == COMMON for kept in sites)
                sites.append(site)
                expected += site.heterozygosity
                common += site.kind == COMMON
            self._shelve(chromosome, sites, shared, 0)

    def _sites(self, variants: Iterable[Variant]) -> Iterator[_Site]:
        for record, genotypes in variants:
            self.variants[record.chromosome] += 1
            self.extents[record.chromosome] = (
                self.extents.get(record.chromosome, (record.position,))[0],
                record.position,
            )
            if record.failed:
                self.filtered += 1
                yield from [_Site(FIXED, record.position)] * (len(record.alleles) - 1)
                continue
            self.already_phased += "|" in record.rest
            first, second = genotypes[:, 0], genotypes[:, 1]
            haploid = second == ABSENT
            second = np.where(haploid, first, second)
            missing = (first | second) < 0
            called = self._people - int(np.count_nonzero(missing))
            self.missing += self._people - called
            self.heterozygous += int(np.count_nonzero((first != second) & ~missing))
            baseline = _baseline(genotypes, len(record.alleles))
            for allele in range(1, len(record.alleles)):
                dosages = (first == allele).view(np.int8) + (second == allele).view(np.int8)
                dosages[missing] = MISSING
                copies = int(dosages.sum()) + self._people - called
                fewer = min(copies, 2 * called - copies)
                if allele == baseline or not fewer:
                    yield _Site(FIXED, record.position)
                elif fewer >= max(2, RARE_FREQUENCY * 2 * self._people):
                    label = record.id, record.alleles[baseline], record.alleles[allele]
                    heterozygosity = 2 * fewer * (2 * called - fewer) / (2 * called) ** 2
                    yield _Site(COMMON, record.position, dosages, heterozygosity, label, np.packbits(haploid))
                else:
                    carriers = np.flatnonzero((dosages == 1) | (dosages == (2 if fewer == copies else 0)))
                    yield _Site(RARE_ALT if fewer == copies else RARE_REF, record.position, carriers)

    def _shelve(self, chromosome: str, sites: list[_Site], shared: int, passed_on: int) -> None:
        kinds = np.array([site.kind for site in sites], np.int8)
        common = [site for site in sites if site.kind == COMMON]
        carriers = [site.values for site in sites if site.kind > COMMON and site.values is not None]
        positions = np.array([site.position for site in common], np.int64)
        centimorgans = self._map.centimorgans(chromosome, positions) if self._map else None
        self.unmapped[chromosome] += self._map is not None and centimorgans is None
        stretch = Stretch(
            number=len(self.stretches),
            dosages=np.array([site.values for site in common], np.int8).reshape(len(common), self._people),
            positions=positions,
            centimorgans=np.empty(0) if centimorgans is None else centimorgans,
            rare_gaps=np.cumsum(kinds == COMMON)[kinds > COMMON],
            rare_offsets=offsets_of(np.array([len(people) for people in carriers], np.int64)),
            carriers=np.concatenate([np.empty(0, np.int64), *carriers]),
        )
        haploid = np.array([site.haploid for site in common], np.uint8).reshape(len(common), -(-self._people // 8))
        self.stretches.append(stretch)
        self.layouts.append(Layout(chromosome, kinds, shared, passed_on, [site.label for site in common], haploid))
