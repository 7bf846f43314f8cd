"""Each person's called pair as a phased VCF."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from strandline.analyses.haplotypes.reading.coding import NOT_TYPED
from strandline.contract.arrays import IntArray
from strandline.formats.vcf import GT_FORMAT, vcf_header
from strandline.results.result import Result
from strandline.results.views import export

_UNPLACED = "unplaced"


@export("phased.vcf", "Phased VCF")
def phased_vcf(result: Result, path: Path) -> None:
    """Each person's called pair of haplotypes. Genotypes that were not typed are filled in from that pair."""
    loci, reference_known = result.details["loci"], result.details["reference_known"]
    people = result.arrow("calls", ["person"])["person"].to_numpy().tolist()
    blocks = [block["alleles"].flatten().to_numpy() for block in result.batches("calls", ["alleles"])]
    numbers = np.concatenate(blocks).reshape(len(people), len(loci), 2)
    written = [_written_alleles(locus, reference_known) for locus in loci]
    symbols = dict.fromkeys(name[1:-1] for names, _ in written for name in names if name.startswith("<"))
    notes = [GT_FORMAT, *(f'##ALT=<ID={name},Description="An allele, by its name">' for name in symbols)]
    if not reference_known:
        notes.append("##note=The genotypes gave no reference genome, so REF is only the first allele, or N.")
    placed = all(locus["position"] for locus in loci)
    chromosome = quote(loci[0]["chromosome"] or _UNPLACED, safe="*:|")

    def record(at: int) -> list[bytes]:
        names, codes = written[at]
        position = str(loci[at]["position"] if placed else at + 1)
        fixed = [chromosome, position, quote(loci[at]["name"], safe=":;*"), names[0], ",".join(names[1:]) or "."]
        return ["\t".join([*fixed, ".", ".", ".", "GT"]).encode(), _genotypes(numbers[:, at], codes), b"\n"]

    with path.open("wb") as out:
        out.write(vcf_header([chromosome], notes, people).encode())
        for at in sorted(range(len(loci)), key=lambda at: loci[at]["position"] if placed else at):
            out.writelines(record(at))


def _genotypes(alleles: IntArray, codes: list[str]) -> bytes:
    """Everybody's field, each after a tab, from allele numbers of shape (people, 2)."""
    # From the end of each list, -2 is a chromosome that the person lacks and -1 is no data.
    sides = [np.array([*(mark + code for code in codes), "", mark + "."], dtype="S") for mark in "\t|"]
    padded = np.column_stack([side[column] for side, column in zip(sides, alleles.T, strict=True)]).view(np.uint8)
    return bytes(padded[padded != 0].data)


def _written_alleles(locus: dict[str, Any], reference_known: bool) -> tuple[list[str], list[str]]:
    """REF and each ALT, and each stored allele's number among them. Names that are not bases become symbols."""
    typed = [name for name in locus["alleles"] if name != NOT_TYPED]
    if reference_known or all(re.fullmatch("[ACGT]+", name) for name in typed):
        names, first = typed, 0
    else:
        names, first = ["N", *(f"<{quote(name, safe=':*/+')}>" for name in typed)], 1
    return names, [str(first + typed.index(name)) if name in typed else "." for name in locus["alleles"]]


EXPORTS = [phased_vcf]
