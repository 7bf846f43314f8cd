"""One person's heterozygous single-nucleotide variants, from a VCF."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.vcf import Record, VcfReader
from strandline.genome.positions import pack

_LETTERS = {base: ord(base) for base in "ACGT"}


def read_snvs(source: Source, bins: Bins, *, sample: str | None, cell_samples: list[str]) -> Snvs:
    """A VCF without samples is taken as a list of heterozygous sites."""
    reader = VcfReader(source)
    column = sample_column(reader, sample, cell_samples)
    skipped: Counter[str] = Counter()
    names = ["chrom", "position", "id", "ref", "alt", "first", "second", "first_base", "second_base"]
    frame = pd.DataFrame(_heterozygous(reader, column, skipped), columns=names)
    frame["chromosome"] = bins.numbers(frame.pop("chrom"))
    inside = (frame["chromosome"] >= 0) & (frame["position"] >= 1)
    skipped["on other sequences"] += int((~inside).sum())
    frame = frame[inside].sort_values(["chromosome", "position"], kind="stable")
    if (beyond := frame["position"] > bins.lengths[frame["chromosome"]]).any():
        first = frame[beyond].iloc[0]
        raise InputError(
            f"The SNV at {bins.chromosomes[first['chromosome']]}:{first['position']} lies past the chromosome's end.",
            code="variants-mismatch",
            source=source.name,
            hint="Give variants on the assembly that the reads are aligned to.",
        )
    repeated = frame.duplicated(["chromosome", "position"], keep=False)
    skipped["at a repeated position"] += int(repeated.sum())
    frame = frame[~repeated].reset_index(drop=True)
    reasons = listing(f"{count:,} {reason}" for reason, count in skipped.items() if count)
    if frame.empty:
        raise InputError(
            "There is no heterozygous SNV on the cells' chromosomes" + (f": {reasons}." if reasons else "."),
            code="no-heterozygous-snvs",
            source=source.name,
            hint="Give this sample's genotypes, with the chromosome names of the BAM files.",
        )
    if reasons:
        notify("variants-skipped", f"{source.name}: skipped records, {reasons}.", count=skipped.total())
    bases = np.column_stack([frame.pop("first_base"), frame.pop("second_base")]).astype(np.uint8, order="C")
    return Snvs(frame, pack(frame["chromosome"].to_numpy(), frame["position"].to_numpy() - 1), bases)


def sample_column(reader: VcfReader, sample: str | None, cell_samples: list[str]) -> int | None:
    if sample is None and len(reader.samples) <= 1:
        return 0 if reader.samples else None
    wanted = [sample] if sample is not None else cell_samples
    if len(matching := [at for at, name in enumerate(reader.samples) if name in wanted]) != 1:
        raise InputError(
            f"The VCF has {listing(reader.samples) or 'no samples'}, "
            + (f"but not {clipped(sample)!r}." if sample else "and it is unclear which of them the cells come from."),
            code="which-variant-sample",
            source=reader.source.name,
            field="variant_sample",
            choices=reader.samples[:200],
            hint="Name the VCF's sample to phase.",
        )
    return matching[0]


def _heterozygous(reader: VcfReader, column: int | None, skipped: Counter[str]) -> Iterator[tuple[object, ...]]:
    for record in reader:
        pair = _two_alleles(reader, record, column)
        if record.filter not in ("PASS", "."):
            skipped["filtered"] += 1
        elif pair is None:
            skipped["not heterozygous"] += 1
        elif len(record.alleles[0]) > 1 or not all(codes := [_LETTERS.get(record.alleles[at].upper()) for at in pair]):
            skipped["not SNVs"] += 1
        else:
            ref, *alts = record.alleles
            yield record.chromosome, record.position, record.id, ref, ",".join(alts), *pair, *codes


def _two_alleles(reader: VcfReader, record: Record, column: int | None) -> list[int] | None:
    if column is None:
        return [0, 1] if len(record.alleles) == 2 else None
    alleles = reader.alleles_of(record, reader.values(record)[column])
    called = sorted({allele for allele in alleles if allele is not None})
    return called if len(alleles) == len(called) == 2 else None
