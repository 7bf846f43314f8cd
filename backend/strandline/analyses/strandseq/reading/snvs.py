"""Single-nucleotide variants to phase: one person's heterozygous ones, or a population's list of sites."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.vcf import Record, VcfReader
from strandline.genome.positions import pack

MAX_SITES = 100_000_000
_LETTERS = {base: ord(base) for base in "ACGT"}
_FREQUENCY = re.compile(r"(?:^|;)AF=(\d*\.?\d+(?:[eE]-?\d+)?)(?:;|$)")
_AT_ONCE = 200_000
_COLUMNS = {
    "chrom": "str", "position": "int64", "id": "str", "ref": "str", "alt": "str", "frequency": "float32",
    "first": "int16", "second": "int16", "first_base": "uint8", "second_base": "uint8",
}  # fmt: skip


def read_snvs(source: Source, bins: Bins, *, sample: str | None, cell_samples: list[str]) -> Snvs:
    """A VCF without samples is a list of sites. So are the heterozygous SNVs of several of the cells' samples."""
    reader = VcfReader(source)
    columns = sample_columns(reader, sample, cell_samples)
    skipped: Counter[str] = Counter()
    frame = _on_chromosomes(_candidates(reader, columns, skipped), bins, skipped, source)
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
            hint="Give this sample's genotypes or a list of sites, with the chromosome names of the BAM files.",
        )
    if reasons:
        notify("variants-skipped", f"{source.name}: skipped records, {reasons}.", count=skipped.total())
    bases = np.column_stack([frame.pop("first_base"), frame.pop("second_base")]).astype(np.uint8, order="C")
    places = pack(frame["chromosome"].to_numpy(), frame["position"].to_numpy() - 1)
    return Snvs(frame, places, bases, genotyped=len(columns) == 1)


def _on_chromosomes(
    rows: Iterator[tuple[object, ...]], bins: Bins, skipped: Counter[str], source: Source
) -> pd.DataFrame:
    """Sorted. A population's list has millions of rows, which are packed as they come."""
    parts: list[pd.DataFrame] = []
    while (some := list(islice(rows, _AT_ONCE))) or not parts:
        part = pd.DataFrame(some, columns=list(_COLUMNS)).astype(_COLUMNS)
        part["chromosome"] = bins.numbers(part.pop("chrom"))
        parts.append(part[(part["chromosome"] >= 0) & (part["position"] >= 1)])
        skipped["on other sequences"] += len(part) - len(parts[-1])
        if sum(map(len, parts)) > MAX_SITES:
            message, hint = f"There are more SNVs than the limit of {MAX_SITES:,}.", "Keep the commoner ones."
            raise InputError(message, code="too-many-sites", source=source.name, hint=hint)
    return pd.concat(parts, ignore_index=True).sort_values(["chromosome", "position"], kind="stable")


def sample_columns(reader: VcfReader, sample: str | None, cell_samples: list[str]) -> list[int]:
    if sample is None and len(reader.samples) <= 1:
        return [0] if reader.samples else []
    wanted = {sample} if sample is not None else set(cell_samples)
    if not (matching := [at for at, name in enumerate(reader.samples) if name in wanted]):
        raise InputError(
            f"The VCF has {listing(reader.samples) or 'no samples'}, "
            + (f"but not {clipped(sample)!r}." if sample else "and it is unclear which of them the cells come from."),
            code="which-variant-sample",
            source=reader.source.name,
            field="variant_sample",
            choices=reader.samples[:200],
            hint=(
                "Name the VCF's sample to phase. If the donor is not among them, keep only the sites: bcftools view -G."
            ),
        )
    return matching


def _candidates(reader: VcfReader, columns: list[int], skipped: Counter[str]) -> Iterator[tuple[object, ...]]:
    for record in reader:
        pair = _two_alleles(reader, record, columns)
        if record.failed:
            skipped["filtered"] += 1
        elif pair is None:
            skipped["not heterozygous" if columns else "without exactly two alleles"] += 1
        elif len(record.alleles[0]) > 1 or not all(codes := [_LETTERS.get(record.alleles[at].upper()) for at in pair]):
            skipped["not SNVs"] += 1
        else:
            ref, *alts = record.alleles
            frequency = float(found[1]) if not columns and (found := _FREQUENCY.search(record.info)) else np.nan
            yield record.chromosome, record.position, record.id, ref, ",".join(alts), frequency, *pair, *codes


def _two_alleles(reader: VcfReader, record: Record, columns: list[int]) -> list[int] | None:
    if not columns:
        return [0, 1] if len(record.alleles) == 2 else None
    genotypes = reader.values(record)
    for column in columns:
        alleles = reader.alleles_of(record, genotypes[column])
        if len(alleles) == len(called := sorted({allele for allele in alleles if allele is not None})) == 2:
            return called
    return None
