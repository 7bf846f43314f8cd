"""Each cell's reads with the tags HP, their haplotype, and PS, its phase set, as WhatsHap writes them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from strandline.analyses.strandseq.display.files import FileNames
from strandline.analyses.strandseq.model.orientation import SnvPhase
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.reads import Counting, alleles_of, from_watson
from strandline.contract.arrays import IntArray
from strandline.formats.alignments import Header, open_alignments, read_alignments

FOLDER = "haplotagged"


def haplotagged_files(
    samples: list[Sample], headers: dict[str, list[Header]], counting: Counting, snvs: Snvs
) -> Iterator[tuple[str, Callable[[Path], None]]]:
    """For each cell that passed, a file's name and what writes it."""
    names = FileNames()
    for sample in samples:
        for cell, row in zip(sample.checked.passed, sample.row, strict=True):
            name = names.of(f"{sample.name}_" * (len(samples) > 1) + sample.checked.counts.cells[cell])
            yield f"{FOLDER}/{name}.bam", partial(_write, sample, row, headers[sample.name][cell], counting, snvs)


def _phase_sets(phase: SnvPhase, snvs: Snvs, chromosomes: int) -> IntArray:
    """For each chromosome, the position of its first phased SNV; 1 if it has none."""
    first = snvs.frame[phase.phased].groupby("chromosome")["position"].min()
    return first.reindex(range(chromosomes), fill_value=1).to_numpy()


def _write(sample: Sample, row: int, header: Header, counting: Counting, snvs: Snvs, path: Path) -> None:
    assert sample.phase is not None
    of_watson = np.zeros(len(counting.bins) + 1, np.int8)
    of_watson[sample.genome.coverage.index] = sample.phase.watson_haplotype[row]
    chromosome_of = counting.bins.numbers(list(header.lengths))
    haplotypes = _haplotypes(header, chromosome_of, of_watson, counting, sample.phase, snvs)
    sets = _phase_sets(sample.phase, snvs, len(counting.bins.chromosomes))[chromosome_of].tolist()
    with (
        open_alignments(header.source, bases=True) as reads,
        pysam.AlignmentFile(str(path), "wb", template=reads) as out,
    ):
        for read, haplotype in zip(reads, haplotypes.tolist(), strict=True):
            # None removes the tags of an earlier phasing, whose haplotype 1 may be this one's 2.
            read.set_tag("HP", haplotype or None)
            read.set_tag("PS", sets[read.reference_id] if haplotype else None)
            out.write(read)


def _haplotypes(
    header: Header, chromosome_of: IntArray, of_watson: IntArray, counting: Counting, phase: SnvPhase, snvs: Snvs
) -> IntArray:
    """For each record: by its strand in a phased WC segment, elsewhere by its and its mate's alleles, or else 0."""
    parts = [np.zeros((3, 0), np.int64)]
    for batch in read_alignments(header.source, bases=True):
        chromosome = chromosome_of[batch.sequence]
        bin_ = counting.bin_of(chromosome, batch.start)
        usable = np.flatnonzero(batch.placed & (batch.mapq >= counting.min_mapq) & (bin_ >= 0))
        by_strand = np.zeros(len(batch), np.int64)
        by_strand[usable] = np.where(from_watson(batch), of_watson[bin_], (3 - of_watson[bin_]) % 3)[usable]
        record, alleles = alleles_of(batch[usable], chromosome[usable], snvs)
        lean = np.bincount(usable[record], np.array([0, 1, -1])[phase.haplotypes(alleles)], len(batch))
        parts.append(np.stack([by_strand, lean.astype(np.int64), batch.name_hashes() * (bin_ >= 0)]))
    by_strand, lean, name = np.concatenate(parts, axis=1)
    of_pair = np.where(name == 0, lean, pd.Series(lean).groupby(name).transform("sum"))
    return np.where(by_strand > 0, by_strand, np.sign(of_pair) % 3)
