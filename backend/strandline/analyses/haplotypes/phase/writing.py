"""The input's records again, with phased genotypes, as an indexed VCF."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pysam

from strandline.analyses.haplotypes.reading.variant_stream import Variant, VariantStream
from strandline.contract.arrays import BoolArray, IntArray
from strandline.formats.vcf import ABSENT, GT_FORMAT, Record, vcf_header
from strandline.formats.vcf_calls import calls_text

PHASED_VCF = "phased.vcf.gz"
_LONGEST_FOR_TBI = 2**29 - 1
_OLD_PHASE_KEYS = ("PS", "PQ")
_NO_VALUE = "."


def write_phased(path: Path, variants: VariantStream, alt_on_first: Iterator[BoolArray], longest: int) -> Path:
    """Returns the index. `alt_on_first` has an entry for each ALT of each record; `longest` is the highest position."""
    path.touch()  # pysam crashes on a file that it cannot open.
    # The lowest level of compression is much faster than the usual one, for a larger file.
    with pysam.BGZFile(str(path), "wb1", None) as out:  # type: ignore[arg-type]
        out.write(_header(variants).encode())
        for _, alike in groupby(variants, key=lambda variant: (variant[0].chromosome, variant[0].position)):
            for record, genotypes in _phased(list(alike), alt_on_first):
                out.write(_line(record, genotypes))
    # More programs read the older index, which cannot hold the longest chromosomes of wheat or lungfish.
    index = path.with_name(f"{path.name}.{'csi' if longest > _LONGEST_FOR_TBI else 'tbi'}")
    pysam.tabix_index(str(path), preset="vcf", index=str(index), csi=longest > _LONGEST_FOR_TBI)
    return index


def _header(variants: VariantStream) -> str:
    versions = [line for line in variants.meta_lines if line.startswith("##fileformat=")]
    lines = [line for line in variants.meta_lines if line not in versions]
    if not any(line.startswith("##FORMAT=<ID=GT,") for line in lines):
        lines.append(GT_FORMAT)
    own_version, _, rest = vcf_header([], lines, variants.people).partition("\n")
    return f"{max(versions, default=own_version)}\n{rest}"


def _phased(variants: Sequence[Variant], alt_on_first: Iterator[BoolArray]) -> Iterable[Variant]:
    """The records at one position, with each heterozygote's alleles in the order of the haplotypes."""
    sites = [
        (record.alleles[0], record.alleles[allele], genotypes, allele, on_first)
        for record, genotypes in variants
        for allele, on_first in zip(range(1, len(record.alleles)), alt_on_first, strict=False)
        if not record.failed
    ]
    # Two different changes of the same bases cannot lie on one chromosome. The commoner one is the better phased.
    placed: list[tuple[str, str, BoolArray, BoolArray]] = []
    if len(sites) > 1:
        sites.sort(key=lambda site: -np.count_nonzero(site[2] == site[3]))
    for ref, alt, genotypes, allele, on_first in sites:
        first, second = genotypes[:, 0], genotypes[:, 1]
        written_first = first == allele
        heterozygous = (written_first != (second == allele)) & ((first | second) >= 0)
        for other_ref, other_alt, other_heterozygous, other_on_first in placed:
            if other_ref == ref and other_alt != alt:
                on_first = np.where(other_heterozygous, ~other_on_first, on_first)
        placed.append((ref, alt, heterozygous, on_first))
        turned = np.flatnonzero(heterozygous & (written_first != on_first))
        genotypes[turned] = genotypes[turned, ::-1]
    return variants


def _line(record: Record, genotypes: IntArray) -> bytes:
    fixed = [record.chromosome, str(record.position), record.id, record.alleles[0], ",".join(record.alleles[1:]) or "."]
    start = "\t".join([*fixed, record.quality, record.filter, record.info, ""]).encode()
    layout = record.rest.partition("\t")[0]
    joint = "/" if record.failed else "|"
    if layout == "GT" and len(record.alleles) <= 10 and genotypes.min() > ABSENT:
        return b"".join((start, b"GT", calls_text(genotypes, joint), b"\n"))
    keys, calls = layout.split(":"), [_call(*pair, joint) for pair in genotypes.tolist()]
    if keys != ["GT"]:
        calls = _among_other_values(record.rest.rstrip().split("\t")[1:], keys, calls)
    return start + "\t".join([layout, *calls]).encode() + b"\n"


@cache
def _call(first: int, second: int, joint: str) -> str:
    """A genotype with a missing allele stays unphased."""
    alleles = [_NO_VALUE if allele < 0 else str(allele) for allele in (first, second) if allele != ABSENT]
    return ("/" if _NO_VALUE in alleles else joint).join(alleles)


def _among_other_values(fields: list[str], keys: list[str], calls: list[str]) -> list[str]:
    """Each sample's field with its new call. The sets and qualities of an earlier phase no longer hold."""
    if keys[0] == "GT" and not any(key in keys for key in _OLD_PHASE_KEYS):
        return [call + field[len(field.partition(":")[0]) :] for field, call in zip(fields, calls, strict=True)]
    return [
        ":".join(
            call if key == "GT" else _NO_VALUE if key in _OLD_PHASE_KEYS else value
            for key, value in zip(keys, field.split(":"), strict=False)
        )
        for field, call in zip(fields, calls, strict=True)
    ]
