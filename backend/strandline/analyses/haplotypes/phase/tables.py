"""The tables of a `haplotype-phase` result."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from strandline.analyses.haplotypes.model.chromosome.block_haplotypes import LEAST_SHOWN
from strandline.analyses.haplotypes.phase.blocks import BlockRows
from strandline.analyses.haplotypes.phase.cutting import Cutter
from strandline.results.tables import Table

_TEXT, _WHOLE, _NUMBER = pa.string(), pa.int64(), pa.float64()
_LEAST = f"{LEAST_SHOWN:.0%}"
_BLOCK = {"block": (_TEXT, "The block, written as a region that `haplotypes` and bcftools take.")}
_RANK = {"rank": (_WHOLE, "The haplotype's place in its block, from 1 for the commonest.")}
_CHROMOSOME = {"chromosome": (_TEXT, "As the genotypes name it.")}
_EXTENT = {
    "start": (_WHOLE, "The first variant's position, from 1."),
    "end": (_WHOLE, "The last variant's position."),
}

_BLOCKS = {
    **_BLOCK,
    **_CHROMOSOME,
    **_EXTENT,
    "length": (_WHOLE, ("Length (bp)", "From the first variant to the last.")),
    "sites": (_WHOLE, ("Variants", "The common variants that define the block. Rarer ones may lie between them.")),
    "haplotypes": (_WHOLE, f"The haplotypes with a frequency of at least {_LEAST}."),
    "share_covered": (_NUMBER, "The share of chromosomes that carry one of those haplotypes."),
    "d_prime_to_next": (
        _NUMBER,
        ("D′ to next block", "Between those haplotypes and the next block's. Near 0, recombination has mixed them."),
    ),
}
_HAPLOTYPES = {
    **_BLOCK,
    **_RANK,
    "haplotype": (_TEXT, "The allele at each of the block's variants, joined by ~."),
    "copies": (_WHOLE, "The phased chromosomes that carry it."),
    "frequency": (_NUMBER, "Their share of all chromosomes."),
}
_PAIRINGS = {
    **_BLOCK,
    **_RANK,
    "next_rank": (_WHOLE, "The place of a haplotype in the next block."),
    "frequency": (_NUMBER, "The share of chromosomes that carry both."),
}
_SITES = {
    **_BLOCK,
    "position": (_WHOLE, "From 1."),
    "name": (_TEXT, "The variant's identifier; a dot if it has none."),
    "ref": (_TEXT, ("REF", "The reference allele; the rarer ALT where nobody has that.")),
    "alt": (_TEXT, ("ALT", "The other allele.")),
}
_CHROMOSOMES = {
    **_CHROMOSOME,
    **_EXTENT,
    "variants": (_WHOLE, "The records that were read and written."),
    "blocks": (_WHOLE, "The blocks found on it."),
    "share_in_blocks": (_NUMBER, "The share of the stretch from start to end that lies in blocks."),
}


def _table(name: str, title: str, about: str, rows: list[Any], columns: Mapping[str, tuple[Any, Any]]) -> Table:
    schema = pa.schema({column: kind for column, (kind, _) in columns.items()})
    frame = pd.DataFrame(rows, columns=list(columns))
    stored = (
        pa.Table.from_pandas(frame, schema, preserve_index=False, nthreads=1) if len(frame) else schema.empty_table()
    )
    return Table(name, title, about, stored, {column: words for column, (_, words) in columns.items()})


def phase_tables(cutter: Cutter, rows: BlockRows) -> list[Table]:
    lengths = pd.DataFrame(rows.blocks, columns=["chromosome", "length"]).groupby("chromosome").length
    counts, covered = lengths.size().to_dict(), lengths.sum().to_dict()
    chromosomes = [
        (name, start, end, cutter.variants[name], counts.get(name, 0), covered.get(name, 0) / (end - start + 1))
        for name, (start, end) in cutter.extents.items()
    ]
    return [
        _table("blocks", "Blocks", "Stretches with little past recombination, in order.", rows.blocks, _BLOCKS),
        _table("block_haplotypes", "Haplotypes", f"Each block's, from {_LEAST} up.", rows.haplotypes, _HAPLOTYPES),
        _table(
            "block_pairings", "Pairings", "Which haplotypes follow which in the next block.", rows.pairings, _PAIRINGS
        ),
        _table("block_sites", "Variants", "The variants of each block, in the haplotypes' order.", rows.sites, _SITES),
        _table("chromosomes", "Chromosomes", "What was phased.", chromosomes, _CHROMOSOMES),
    ]
