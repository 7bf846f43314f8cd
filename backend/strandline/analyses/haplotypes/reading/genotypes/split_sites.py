"""Join the records into which a multiallelic site was split, as by ``bcftools norm -m-``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import UNTYPED, Call, Copy, LocusCalls
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify


def join_split_sites(loci: Sequence[LocusCalls]) -> list[LocusCalls]:
    """Records at one position with different alternative alleles become one locus, in the place of the first.

    A SNP and an indel can share a chromosome as well as a position; where somebody's do, they stay two loci.
    """
    sites: dict[object, list[LocusCalls]] = {}
    for at, locus in enumerate(loci):
        sites.setdefault(locus.marker.position or -1 - at, []).append(locus)
    joined = [site for records in sites.values() for site in _sites(records)]
    if len(joined) < len(loci):
        names = [locus.marker.name for locus in joined if not any(locus is record for record in loci)]
        message = f"Records that share a position were joined into one locus, at {listing(names)}."
        notify("split-sites", message, count=len(names))
    return joined


def _sites(records: list[LocusCalls]) -> list[LocusCalls]:
    if len(records) == 1 or not all(len(record.marker.alleles) > 1 for record in records):
        return records
    reference = max((record.marker.alleles[0] for record in records), key=len)
    # A record trims the bases that its own alleles share, so they are put back.
    spellings = [
        {name: name + reference[len(record.marker.alleles[0]) :] for name in record.marker.alleles}
        for record in records
    ]
    alleles = [reference, *(new for spelling in spellings for new in list(spelling.values())[1:])]
    if any(next(iter(spelling.values())) != reference for spelling in spellings) or len(set(alleles)) < len(alleles):
        return records
    kinds, codes = np.unique(np.column_stack([record.codes for record in records]), axis=0, return_inverse=True)
    calls = [
        _call([record.calls[code] for record, code in zip(records, kind, strict=True)], spellings, reference)
        for kind in kinds.tolist()
    ]
    if None in calls:
        snps = [record for record in records if len(set(map(len, record.marker.alleles))) == 1]
        if 0 < len(snps) < len(records):
            return [*_sites(snps), *_sites([record for record in records if not any(record is snp for snp in snps)])]
        wrong = int(np.array([call is None for call in calls])[codes].sum())
        message = f"At {records[0].marker.name}, {counted(wrong, 'person', 'people')} with more than two alleles"
        notify("too-many-copies", f"{message} counted as not typed.", count=wrong, level="warning")
    marker = replace(records[0].marker, alleles=tuple(alleles))
    return [LocusCalls(marker, [call or UNTYPED for call in calls], codes.ravel().astype(np.int32))]


def _call(parts: list[Call], spellings: list[dict[str, str]], reference: str) -> Call | None:
    """Each alternative allele stays on its side, which keeps any phase. None if there are more than two."""
    sides: list[list[Copy]] = [[], []]
    unknown = False
    for part, spelling in zip(parts, spellings, strict=True):
        for side, copy in zip(sides, part[0], strict=True):
            unknown = unknown or not copy
            side += [(spelling[name],) for name in copy if spelling[name] != reference]
    if len(both := [*sides[0], *sides[1]]) > 1:
        return ((both[0], both[1]),) if len(both) == 2 else None
    first, second = (side[0] if side else () if unknown else (reference,) for side in sides)
    return ((first, second),)
