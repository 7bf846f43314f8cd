"""One cell's aligned reads: its Watson and Crick reads per bin, and the alleles that they show."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.phasing import Snvs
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


@dataclass(frozen=True)
class CellReads:
    reads: IntArray
    """Shape (2, bins): Crick, then Watson."""
    records: int
    duplicates: int
    alleles: IntArray
    """For each base at an SNV: 4 × the SNV's number + 2 if the template was Watson + 1 for the second allele."""


def count_reads(header: Header, counting: Counting) -> CellReads:
    """Count first reads in the bin of their leftmost base."""
    bins, snvs = counting.bins, counting.snvs
    chromosome_of = bins.numbers(list(header.lengths))
    counted, alleles, records, duplicates = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)], 0, 0
    for batch in read_alignments(header.source, bases=snvs is not None):
        records, duplicates = records + len(batch), duplicates + np.count_nonzero(batch.has(Flag.DUPLICATE))
        chromosome = chromosome_of[batch.sequence]
        usable = batch.placed & ~batch.has(UNUSABLE) & (batch.mapq >= counting.min_mapq) & (chromosome >= 0)
        bin_ = bins.offsets[chromosome] + batch.start // counting.bin_size
        first = usable & ~batch.has(Flag.SECOND_READ) & (bin_ < bins.offsets[chromosome + 1])
        counted.append((bin_ + len(bins) * batch.has(Flag.REVERSE))[first])
        if snvs:
            alleles.append(_alleles(batch[usable], chromosome[usable], snvs))
    reads = np.bincount(np.concatenate(counted), minlength=2 * len(bins)).astype(np.int32).reshape(2, -1)
    return CellReads(reads, records, duplicates, np.concatenate(alleles))


def from_watson(reads: Records) -> BoolArray:
    """A second read faces its first."""
    return np.not_equal(reads.has(Flag.REVERSE), reads.has(Flag.SECOND_READ))


def _alleles(reads: Records, chromosome: IntArray, snvs: Snvs) -> IntArray:
    record, snv, letter, quality = reads.bases_at(snvs.places, pack(chromosome, reads.start))
    is_first, is_second = letter == snvs.bases[snv].T
    seen = 4 * snv + 2 * from_watson(reads)[record] + is_second
    return np.asarray(seen[(is_first | is_second) & (quality >= LOWEST_BASE_QUALITY)], np.int32)
