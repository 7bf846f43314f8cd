"""One cell's aligned reads: its Watson and Crick reads per bin or one by one, and the alleles that they show."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.breakpoints import StrandedReads
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.reading.bed_reads import is_bed, read_bed_reads
from strandline.contract.arrays import BoolArray, IntArray
from strandline.formats.alignments import Flag, Header, Records, read_alignments
from strandline.genome.positions import pack

UNUSABLE = Flag.SECONDARY | Flag.FAILED | Flag.DUPLICATE | Flag.SUPPLEMENTARY
LOWEST_BASE_QUALITY = 13


@dataclass(frozen=True)
class Counting:
    """`bins` must tile their chromosomes."""

    bins: Bins
    bin_size: int
    min_mapq: int
    snvs: Snvs | None = None

    def bin_of(self, chromosome: IntArray, position: IntArray) -> IntArray:
        """-1 outside the bins."""
        bin_ = self.bins.offsets[chromosome] + position // self.bin_size
        return np.where((chromosome >= 0) & (position >= 0) & (bin_ < self.bins.offsets[chromosome + 1]), bin_, -1)


@dataclass(frozen=True)
class SingleReads:
    """The reads that were counted, in order, in about four bytes each."""

    per_bin: IntArray
    in_bin: IntArray
    """2 × a read's distance from its bin's start + 1 if it is Watson."""

    def of_bins(self, bins: Bins, wanted: BoolArray) -> StrandedReads:
        in_bin = self.in_bin[np.repeat(wanted, self.per_bin)]
        starts = np.repeat(pack(bins.chromosome, bins.start)[wanted], self.per_bin[wanted])
        return StrandedReads(starts + (in_bin >> 1).astype(np.int64), (in_bin & 1).astype(bool))


@dataclass(frozen=True)
class CellReads:
    reads: IntArray
    """Shape (2, bins): Crick, then Watson."""
    records: int
    duplicates: int
    alleles: IntArray
    """For each base at an SNV: 4 × the SNV's number + 2 if the template was Watson + 1 for the second allele."""
    single: SingleReads


@dataclass(frozen=True)
class _Batch:
    """The reads that count: first reads, each at its leftmost base."""

    bin: IntArray
    start: IntArray
    watson: BoolArray
    records: int
    duplicates: int
    alleles: IntArray


def _batches(header: Header, counting: Counting) -> Iterator[_Batch]:
    bins, snvs, no_alleles = counting.bins, counting.snvs, np.zeros(0, np.int32)
    if is_bed(header.source):
        reads, repeated = read_bed_reads(header.source, counting.min_mapq)
        start, watson = reads["start"].to_numpy(), reads["watson"].to_numpy()
        kept = (bin_ := counting.bin_of(bins.numbers(reads["chrom"]), start)) >= 0
        yield _Batch(bin_[kept], start[kept], watson[kept], len(reads) + repeated, repeated, no_alleles)
        return
    chromosome_of = bins.numbers(list(header.lengths))
    for batch in read_alignments(header.source, bases=snvs is not None):
        chromosome = chromosome_of[batch.sequence]
        bin_ = counting.bin_of(chromosome, batch.start)
        usable = batch.placed & ~batch.has(UNUSABLE) & (batch.mapq >= counting.min_mapq) & (bin_ >= 0)
        first = usable & ~batch.has(Flag.SECOND_READ)
        alleles = alleles_of(batch[usable], chromosome[usable], snvs)[1] if snvs else no_alleles
        duplicates = int(np.count_nonzero(batch.has(Flag.DUPLICATE)))
        yield _Batch(bin_[first], batch.start[first], batch.has(Flag.REVERSE)[first], len(batch), duplicates, alleles)


def count_reads(header: Header, counting: Counting) -> CellReads:
    bins = len(counting.bins)
    alleles: list[IntArray] = [np.zeros(0, np.int32)]
    counted, single, records, duplicates = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0, 0
    for batch in _batches(header, counting):
        records, duplicates = records + batch.records, duplicates + batch.duplicates
        counted.append(batch.bin + bins * batch.watson)
        single.append((batch.start % counting.bin_size + batch.bin * counting.bin_size) << 1 | batch.watson)
        alleles.append(batch.alleles)
    reads = np.bincount(np.concatenate(counted), minlength=2 * bins).astype(np.int32).reshape(2, -1)
    in_bin = (np.sort(np.concatenate(single)) % (2 * counting.bin_size)).astype(
        np.min_scalar_type(2 * counting.bin_size)
    )
    return CellReads(reads, records, duplicates, np.concatenate(alleles), SingleReads(reads.sum(axis=0), in_bin))


def from_watson(reads: Records) -> BoolArray:
    """A second read faces its first."""
    return np.not_equal(reads.has(Flag.REVERSE), reads.has(Flag.SECOND_READ))


def alleles_of(reads: Records, chromosome: IntArray, snvs: Snvs) -> tuple[IntArray, IntArray]:
    """For each good base at an SNV, its record, and what it shows as in `CellReads.alleles`."""
    record, snv, letter, quality = reads.bases_at(snvs.places, pack(chromosome, reads.start))
    is_first, is_second = letter == snvs.bases[snv].T
    good = (is_first | is_second) & (quality >= LOWEST_BASE_QUALITY)
    return record[good], np.asarray(4 * snv + 2 * from_watson(reads)[record] + is_second, np.int32)[good]
