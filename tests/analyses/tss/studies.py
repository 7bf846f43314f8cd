"""Simulated studies as files of each kind."""

import gb_io
import numpy as np
import pysam

from strandline.analyses.tss.model import random_genome
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.simulated_reads import simulate_reads
from strandline.analyses.tss.reading.wiggle import write_wiggle
from strandline.analyses.tss.simulate import write_alignments, write_genes, write_sites
from strandline.formats.fasta import write_fasta

REPLICON = "chromosome"


class Simulated:
    """One replicon with its genes, true sites and libraries of reads."""

    def __init__(self, folder, plan):
        rng, self.folder, self.axis = (
            np.random.default_rng(plan.seed),
            folder,
            Axis([REPLICON], np.array([plan.length])),
        )
        self.plan = plan
        self.genes, self.sites = random_genome.random_genes(rng, self.axis)
        plain = random_genome.random_sequences(rng, self.axis)
        self.sequences = random_genome.with_promoters(rng, self.axis, plain, self.sites)
        self.libraries = list(simulate_reads(self.axis, self.sites, plan))
        self.genome, self.annotation, self.truth = (folder / name for name in ("genome.fa", "genes.gff3", "truth.tsv"))
        write_fasta(self.genome, self.sequences)
        write_genes(self.annotation, self.genes)
        write_sites(self.truth, self.axis, self.sites)

    def _each(self, subfolder, libraries):
        (self.folder / subfolder).mkdir()
        for reads in self.libraries if libraries is None else libraries:
            name = f"{reads.condition}_{'TEX' if reads.enriched else 'noTEX'}_rep{reads.replicate}"
            yield self.folder / subfolder / name, reads

    def tracks(self, subfolder, libraries=None, *, ends=False):
        for stem, reads in self._each(subfolder, libraries):
            values = np.bincount(reads.start, minlength=self.axis.size)
            values = values if ends else np.cumsum(values - np.bincount(reads.end, minlength=self.axis.size))
            for strand, along in (("forward", values), ("reverse", values[::-1])):
                own = along[self.axis.offsets[0] :][: self.axis.lengths[0]]
                write_wiggle(
                    stem.with_name(f"{stem.name}_{strand}.wig"), [(REPLICON, own.nonzero()[0] + 1, own[own > 0])]
                )
        return self.folder / subfolder

    def bams(self, subfolder, libraries=None):
        for stem, reads in self._each(subfolder, libraries):
            write_alignments(stem.with_suffix(".bam"), self.axis, self.sequences, reads)
        return self.folder / subfolder

    def genbank(self):
        features = []
        for gene in self.genes.itertuples():
            location = gb_io.Range(gene.start - 1, gene.end)
            location = gb_io.Complement(location) if gene.strand == "-" else location
            features += [
                gb_io.Feature(kind, location, [gb_io.Qualifier("locus_tag", gene.gene)]) for kind in ("gene", "CDS")
            ]
        record = gb_io.Record(
            self.sequences[REPLICON], name=REPLICON, circular=True, molecule_type="DNA", features=features
        )
        gb_io.dump([record], str(self.folder / "genome.gbk"))
        return self.folder / "genome.gbk"


def write_bam(path, lines, lengths):
    """From lines of SAM. A path that ends in .sam gets the text itself."""
    sam = path.with_suffix(".sam")
    with sam.open("w") as out:
        out.writelines(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in lengths.items())
        out.writelines(f"{line}\n" for line in lines)
    if path != sam:
        pysam.view("-b", "-o", str(path), str(sam), catch_stdout=False)
        sam.unlink()
    return path
