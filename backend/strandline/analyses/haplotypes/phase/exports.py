"""Exports of a `haplotype-phase` result."""

import shutil
from pathlib import Path

from strandline.analyses.haplotypes.phase.writing import PHASED_VCF
from strandline.formats.bed import write_bed
from strandline.results.result import Result
from strandline.results.views import Export, export


def _stored(name: str, title: str, description: str) -> Export:
    # The time is copied too, because readers distrust an index that is older than its file.
    def copy(result: Result, path: Path) -> None:
        shutil.copy2(result.file(name), path)

    copy.__doc__ = description
    return export(name, title, when=lambda result: name in result.manifest.files)(copy)


@export("blocks.bed", "Blocks (BED)")
def blocks_bed(result: Result, path: Path) -> None:
    """The blocks, for a genome browser or bedtools."""
    blocks = result.table("blocks", ["chromosome", "start", "end", "block"])
    write_bed(path, blocks.assign(start=blocks.start - 1))


_INDEX = "Keep it beside the phased VCF, so that other programs can read a region quickly."
EXPORTS = [
    _stored(PHASED_VCF, "Phased VCF", "The input's records and fields, with every called genotype phased."),
    _stored(f"{PHASED_VCF}.tbi", "Index of the phased VCF", _INDEX),
    _stored(f"{PHASED_VCF}.csi", "Index of the phased VCF", _INDEX),
    blocks_bed,
]
