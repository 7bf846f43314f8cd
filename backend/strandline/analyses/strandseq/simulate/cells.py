"""Cells with known strand states and variants, and negative-binomial reads from each haplotype."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import ndimage

from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

GRCH38 = dict(
    zip(
        [f"chr{name}" for name in [*range(1, 23), "X"]],
        [
            248_956_422, 242_193_529, 198_295_559, 190_214_555, 181_538_259, 170_805_979, 159_345_973, 145_138_636,
            138_394_717, 133_797_422, 135_086_622, 133_275_309, 114_364_328, 107_043_718, 101_991_189, 90_338_345,
            83_257_441, 80_373_285, 58_617_616, 64_444_167, 46_709_983, 50_818_468, 156_040_895,
        ],
        strict=True,
    )
)  # fmt: skip
REAL_DRIFT = (0.096, 0.053)
"""It gives 0.11 over 5 Mb and 0.056 over a human chromosome, as in twelve libraries of a lymphoblastoid line."""
_HOLES, _HOLE_BASES = 10, 3_000_000
_CHANGES = {"del": (-1, 0), "dup": (1, 0), "inv": (-1, 1), "idup": (0, 1)}
"""To a haplotype's plain and inverted copies."""


@dataclass(frozen=True)
class Variant:
    """`status` is del, dup, inv, idup or gain, with _h1, _h2 or _hom. A gained copy has a strand of its own."""

    chrom: str
    start: int
    end: int
    status: str
    carriers: Sequence[int]
    carried_by: str | None = None
    """For a gain, the chromosome to the end of whose haplotype 2 the copy is joined."""


@dataclass(frozen=True)
class Translocation:
    """In every cell, haplotype 1 of `chrom` from `start` on sits on haplotype 2 of `onto`."""

    chrom: str
    start: int
    onto: str
    inverted: bool = False


@dataclass(frozen=True)
class Cell:
    name: str
    templates: BoolArray
    """Shape (haplotypes, bins): true for Watson."""
    reads: IntArray
    """Shape (haplotypes, 2, bins): Crick, then Watson."""
    extra_strands: list[bool]


@dataclass(frozen=True)
class Experiment:
    lengths: Mapping[str, int]
    cells: int
    variants: Sequence[Variant] = ()
    translocations: Sequence[Translocation] = ()
    bin_size: int = 100_000
    reads_per_mb: tuple[float, float] = (120, 400)
    p: float = 0.7
    background: float = 0.02
    exchanges_per_mb: float | Sequence[float] = 0.0013
    """In all cells, or in each."""
    ploidy: int = 2
    drift: tuple[float, float] = (0.0, 0.0)
    """The spread of a cell's log depth between pieces of 5 Mb, and between chromosomes. See `REAL_DRIFT`."""
    ripples: Mapping[float, float] = field(default_factory=dict)
    """Smooth drift: for some widths of a Gaussian kernel in megabases, the spread that each gives to the log depth."""
    gc_slopes: Mapping[int, float] = field(default_factory=dict)
    """For some cells, the change in log depth for each point of GC."""
    bias: float = 0.0
    """The spread of the bins' log depth."""
    haploid: Sequence[str] = ()
    failed: Mapping[int, str] = field(default_factory=dict)
    """Cells that are "thin", "unspecific" with reads on both strands, a "doublet", or "damaged" by scattered holes."""
    seed: int = 1

    @cached_property
    def bins(self) -> Bins:
        return Bins.tiling(self.lengths, self.bin_size)

    @cached_property
    def exposure(self) -> FloatArray:
        return np.random.default_rng([self.seed, 0]).lognormal(0, self.bias, len(self.bins))

    @cached_property
    def gc(self) -> FloatArray:
        """In percent: isochores of a megabase or so, on chromosomes that differ as the human ones do."""
        random, bins = np.random.default_rng([self.seed, 4]), self.bins
        middles = np.cumsum(bins.end - bins.start) / 1e6
        waves = [
            np.interp(middles / mb, np.arange(n := int(middles[-1] / mb) + 2), random.normal(0, 3, n)) for mb in (1, 10)
        ]
        return np.asarray(41 + random.normal(0, 2, len(self.lengths))[bins.chromosome] + sum(waves))

    def name(self, cell: int) -> str:
        return f"cell{cell + 1:0{len(str(self.cells))}d}"

    def __iter__(self) -> Iterator[Cell]:
        return map(self.cell, range(self.cells))

    def cell(self, number: int) -> Cell:
        cell = self._one_cell(number, np.random.default_rng([self.seed, 1, number]))
        if self.failed.get(number) != "doublet":
            return cell
        return replace(
            cell, reads=cell.reads + self._one_cell(number, np.random.default_rng([self.seed, 5, number])).reads
        )

    def _one_cell(self, number: int, random: np.random.Generator) -> Cell:
        bins, templates = self.bins, self._templates(number, random)
        plain, inverted, extra = (
            np.ones(templates.shape),
            np.zeros(templates.shape),
            np.zeros((self.ploidy, 2, len(bins))),
        )
        plain[1:, np.isin(bins.chromosome, bins.numbers(self.haploid))] = 0
        extra_strands = []
        for variant in (variant for variant in self.variants if number in variant.carriers):
            stem, which = variant.status.split("_")
            span, share = self._covered(variant.chrom, variant.start, variant.end)
            for haplotype in {"h1": [0], "h2": [1], "hom": list(range(self.ploidy))}[which]:
                if stem == "gain":
                    on = variant.carried_by
                    extra_strands.append(bool(templates[1, self._last_bin(on)] if on else random.random() < 0.5))
                    extra[haplotype, int(extra_strands[-1]), span] += share
                else:
                    plain[haplotype, span] += _CHANGES[stem][0] * share
                    inverted[haplotype, span] += _CHANGES[stem][1] * share
        copies = extra + np.stack([np.where(templates, inverted, plain), np.where(templates, plain, inverted)], axis=1)
        stray = 0.5 if self.failed.get(number) == "unspecific" else self.background * random.uniform(0.5, 1.5)
        depth = random.uniform(*self.reads_per_mb) / (40 if self.failed.get(number) == "thin" else 1)
        mean = (copies * (1 - stray) + copies[:, ::-1] * stray).clip(min=stray / 4)
        mean *= depth / 2e6 * (bins.end - bins.start) * self.exposure * self._waves(number)
        reads = random.negative_binomial(mean * self.p / (1 - self.p) + 1e-12, self.p)
        return Cell(self.name(number), templates, reads, extra_strands)

    def _waves(self, number: int) -> FloatArray:
        """What one library does to the depth of each bin."""
        random, bins, (local, broad) = np.random.default_rng([self.seed, 6, number]), self.bins, self.drift
        piece = np.cumsum(np.isin(np.arange(len(bins)), bins.windows(5_000_000))) - 1
        waves = (
            random.normal(0, local, piece[-1] + 1)[piece] + random.normal(0, broad, len(self.lengths))[bins.chromosome]
        )
        if slope := self.gc_slopes.get(number):
            waves += slope * (self.gc - 41)
        for first in random.integers(len(bins), size=_HOLES) if self.failed.get(number) == "damaged" else ():
            waves[first : first + _HOLE_BASES // self.bin_size] -= 3
        for mb, spread in self.ripples.items():
            ripple = ndimage.gaussian_filter1d(random.normal(size=len(bins)), mb * 1e6 / self.bin_size)
            waves += spread * ripple / ripple.std()
        factors: FloatArray = np.exp(waves)
        return factors

    def _templates(self, number: int, random: np.random.Generator) -> BoolArray:
        rate = np.broadcast_to(self.exchanges_per_mb, self.cells)[number]
        flips = random.random((self.ploidy, len(self.bins))) < rate * self.bin_size / (self.ploidy * 1e6)
        flips[:, self.bins.offsets[:-1]] = random.random((self.ploidy, len(self.lengths))) < 0.5
        templates = np.logical_xor.accumulate(flips, axis=1)
        for moved in self.translocations:
            span, _ = self._covered(moved.chrom, moved.start, self.lengths[moved.chrom])
            templates[0, span] = templates[1, self._last_bin(moved.onto)] != moved.inverted
        return templates

    def _last_bin(self, chrom: str) -> int:
        return int(self.bins.offsets[self.bins.chromosomes.index(chrom) + 1] - 1)

    def _covered(self, chrom: str, start: int, end: int) -> tuple[slice, FloatArray]:
        offset = self.bins.offsets[self.bins.chromosomes.index(chrom)]
        span = slice(offset + start // self.bin_size, offset + (end - 1) // self.bin_size + 1)
        low, high = self.bins.start[span], self.bins.end[span]
        return span, (np.minimum(high, end) - np.maximum(low, start)) / (high - low)

    def states(self, cell: Cell, sample: str = "simulated") -> pd.DataFrame:
        """A diploid cell's true, phased strand states."""
        code = 2 * cell.templates[0] + cell.templates[1]
        first = np.flatnonzero(np.diff(4 * self.bins.chromosome + code, prepend=-1))
        states = self.bins.merged(first).frame().assign(sample=sample, cell=cell.name)
        return states.assign(**{"class": np.array(["CC", "CW", "WC", "WW"])[code[first]]})

    def exchanges(self, cell: Cell) -> pd.DataFrame:
        """`cell chrom position` wherever the number of Watson templates changes."""
        bins, present = self.bins, np.ones(cell.templates.shape, dtype=bool)
        present[1:, np.isin(bins.chromosome, bins.numbers(self.haploid))] = False
        later = (
            np.flatnonzero((np.diff((cell.templates & present).sum(axis=0)) != 0) & (np.diff(bins.chromosome) == 0)) + 1
        )
        return pd.DataFrame(
            {"cell": cell.name, "chrom": bins.names(bins.chromosome[later]), "position": bins.start[later]}
        )

    def truth(self) -> pd.DataFrame:
        """`cell chrom start end status` for each carrier of each variant."""
        rows = [(self.name(cell), v.chrom, v.start, v.end, v.status) for v in self.variants for cell in v.carriers]
        return pd.DataFrame(rows, columns=["cell", "chrom", "start", "end", "status"])

    def counts(self, cell: Cell, sample: str = "simulated") -> pd.DataFrame:
        crick, watson = cell.reads.sum(axis=0)
        return self.bins.frame().assign(sample=sample, cell=cell.name, c=crick, w=watson)

    def track(self) -> pd.DataFrame:
        return self.bins.frame().assign(scalar=(1 / self.exposure).round(4), **{"class": "good"})
