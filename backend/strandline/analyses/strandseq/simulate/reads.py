"""A simulated cell's reads as a BAM file, with bases that show its haplotypes."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam

from strandline.analyses.strandseq.simulate.cells import Cell, Experiment
from strandline.contract.arrays import IntArray
from strandline.formats.alignments import Flag
from strandline.formats.vcf import GT_FORMAT, vcf_header
from strandline.genome.positions import pack, position_of, sequence_of

READ_LENGTH = 36
_DUPLICATES = 0.04
_RECORD = np.dtype(
    [
        ("size", "<i4"), ("sequence", "<i4"), ("position", "<i4"), ("name_length", "u1"), ("mapq", "u1"),
        ("bin", "<u2"), ("operations", "<u2"), ("flag", "<u2"), ("length", "<i4"), ("mate", "<i4", 2),
        ("fragment", "<i4"), ("name", "S2"), ("cigar", "<u4"), ("bases", "u1", READ_LENGTH // 2),
        ("qualities", "u1", READ_LENGTH),
    ]
)  # fmt: skip


def _reference(positions: IntArray) -> IntArray:
    """A genome that need not be stored: each base, 0 to 3, is a hash of its position."""
    mixed = positions.astype(np.uint32) * np.uint32(2_654_435_761)
    return ((mixed ^ mixed >> 15) * np.uint32(2_246_822_519) >> 30).astype(np.uint8)


@dataclass(frozen=True)
class Haplotypes:
    """One heterozygous SNV in every `spacing` bases. The alternative allele follows the reference's in ACGT."""

    places: IntArray
    carrier: IntArray
    """The haplotype, 0 or 1, with the alternative allele."""
    spacing: int

    @classmethod
    def of(cls, experiment: Experiment, spacing: int) -> "Haplotypes":
        random = np.random.default_rng([experiment.seed, 2])
        starts = [
            pack(np.array(at), np.arange(0, length - spacing + 1, spacing))
            for at, length in enumerate(experiment.lengths.values())
        ]
        places = np.concatenate(starts)
        places += random.integers(READ_LENGTH, spacing - READ_LENGTH, len(places))
        return cls(places, random.integers(0, 2, len(places)), spacing)

    def write_vcf(self, path: Path, experiment: Experiment, sample: str | None = "simulated") -> Path:
        """Unphased, as a variant caller gives them; without a sample, as a list of sites."""
        genotype = "\tGT\t0/1" if sample else ""
        chromosome, position = sequence_of(self.places), position_of(self.places)
        records = zip(experiment.bins.names(chromosome), position.tolist(), _reference(position).tolist(), strict=True)
        lines = (
            f"{chrom}\t{at + 1}\t.\t{'ACGT'[base]}\t{'CGTA'[base]}\t.\tPASS\t.{genotype}\n"
            for chrom, at, base in records
        )
        path.write_text(
            vcf_header(experiment.lengths.items(), [GT_FORMAT], [sample] if sample else []) + "".join(lines),
            encoding="utf-8",
        )
        return path


def write_bam(
    path: Path,
    experiment: Experiment,
    cell: Cell,
    haplotypes: Haplotypes,
    *,
    on_snvs: float = 0.0,
    base_errors: float = 0.01,
    sample: str = "simulated",
) -> Path:
    """`on_snvs` is the share of reads that are moved onto an SNV nearby, so that a small genome can be phased."""
    random, bins = np.random.default_rng([experiment.seed, 3, *cell.name.encode()]), experiment.bins
    haplotype, watson, bin_ = np.unravel_index(
        np.repeat(np.arange(cell.reads.size), cell.reads.ravel()), cell.reads.shape
    )
    latest = np.minimum(bins.end, bins.lengths[bins.chromosome] - READ_LENGTH).clip(min=bins.start + 1)
    start = pack(bins.chromosome[bin_], random.integers(bins.start[bin_], latest[bin_]))
    snv = np.searchsorted(haplotypes.places, start - position_of(start) % haplotypes.spacing).clip(
        max=len(haplotypes.places) - 1
    )
    moved = (random.random(len(start)) < on_snvs) & (np.abs(haplotypes.places[snv] - start) < haplotypes.spacing)
    start[moved] = haplotypes.places[snv[moved]] - random.integers(0, READ_LENGTH, moved.sum())

    chromosome, position = sequence_of(start), position_of(start)
    bases = _reference(position[:, None] + np.arange(READ_LENGTH))
    offset = haplotypes.places[snv] - start
    changed = np.flatnonzero((offset >= 0) & (offset < READ_LENGTH) & (haplotypes.carrier[snv] == haplotype))
    bases[changed, offset[changed]] += 1
    wrong = random.integers(0, max(1, bases.size), random.binomial(bases.size, base_errors))
    bases.ravel()[wrong] += random.integers(1, 4, len(wrong), dtype=np.uint8)
    codes = np.uint8(1) << (bases & 3)

    records = np.zeros(len(start), dtype=_RECORD)
    fixed = {"size": _RECORD.itemsize - 4, "name_length": 2, "name": b"*", "mapq": 60, "operations": 1, "mate": -1}
    fixed |= {"length": READ_LENGTH, "cigar": READ_LENGTH << 4, "qualities": 20}
    varying = {
        "sequence": chromosome,
        "position": position,
        "bin": 4681 + (position >> 14),
        "flag": int(Flag.REVERSE) * watson,
    }
    for name, value in (fixed | varying | {"bases": codes[:, ::2] << 4 | codes[:, 1::2]}).items():
        records[name] = value
    duplicates = records[random.random(len(records)) < _DUPLICATES]
    duplicates["flag"] |= int(Flag.DUPLICATE)
    records = np.concatenate([records, duplicates])
    with pysam.BGZFile(str(path), "wb1", None) as out:  # type: ignore[arg-type]
        out.write(_header(experiment, cell.name, sample))
        out.write(records[np.argsort(pack(records["sequence"], records["position"]), kind="stable")].tobytes())
    return path


def _header(experiment: Experiment, cell: str, sample: str) -> bytes:
    sequences = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in experiment.lengths.items())
    text = f"@HD\tVN:1.6\tSO:coordinate\n{sequences}@RG\tID:{cell}\tSM:{sample}\n".encode()
    named = [
        struct.pack(f"<i{len(name) + 1}si", len(name) + 1, name.encode(), length)
        for name, length in experiment.lengths.items()
    ]
    return b"".join([b"BAM\x01", struct.pack("<i", len(text)), text, struct.pack("<i", len(named)), *named])
