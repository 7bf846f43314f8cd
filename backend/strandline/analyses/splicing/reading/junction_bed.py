"""Junctions as BED: twelve columns, whose two blocks are the anchors beside the intron, or the intron itself in six."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.naming import coded
from strandline.analyses.splicing.reading.junctions import JunctionRows, say_copies, strand_codes
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import HEADERS, TextBlock, text_blocks
from strandline.formats.tables.typed import NAME

_SIX = {
    "chromosome": NAME,
    "start": pa.int64(),
    "end": pa.int64(),
    "name": None,
    "read_count": pa.int64(),
    "strand": NAME,
}
_TWELVE = _SIX | dict.fromkeys(("thick_start", "thick_end", "colour", "block_count"))
_TWELVE |= {"block_sizes": pa.string(), "block_starts": None}


def read_junction_bed(source: Source) -> Iterator[JunctionRows]:
    blocks = list(text_blocks(source))
    lines = (line for block in blocks for line in block.text[:100_000].splitlines() if not line.startswith(HEADERS))
    six = len(next(filter(bytes.strip, lines), b"").split()) == len(_SIX)
    parts = [rows for block in blocks if (rows := _introns(block) if six else _between_anchors(block))]
    yield from _without_copies(parts, source) if six else parts


def _introns(block: TextBlock) -> JunctionRows | None:
    if not len(table := block.parse(_SIX, expected="a six-column BED file of junctions")):
        return None
    start, end, reads = (table[name].to_numpy() for name in ("start", "end", "read_count"))
    strand = strand_codes(table["strand"], block.error)
    return JunctionRows(*coded(table["chromosome"]), start + 1, end, strand, reads).checked(block.error)


def _between_anchors(block: TextBlock) -> JunctionRows | None:
    if not len(table := block.parse(_TWELVE, expected="a BED12 file of junctions")):
        return None
    sizes = pc.extract_regex(table["block_sizes"], r'^"?(?P<left>\d{1,9}),(?P<right>\d{1,9}),?"?$')
    if sizes.null_count:
        raise block.error(
            pc.index(sizes.is_null(), True).as_py(),
            "This line does not have two blocks, one on each side of an intron.",
            code="not-a-junction",
            hint="Give the output of regtools junctions extract, or TopHat's junctions.bed.",
        )
    left, right = (pc.struct_field(sizes, side).cast(pa.int64()).to_numpy() for side in (0, 1))
    return JunctionRows(
        *coded(table["chromosome"]),
        start=table["start"].to_numpy() + left + 1,
        end=table["end"].to_numpy() - right,
        strand=strand_codes(table["strand"], block.error),
        unique=table["read_count"].to_numpy(),
        overhang=np.minimum(left, right),
    ).checked(block.error)


def _without_copies(parts: list[JunctionRows], source: Source) -> Iterator[JunctionRows]:
    """Files cut from a study's matrix have rows without reads, and list a junction once for each gene that holds it.

    Lanes that were joined end to end repeat junctions too, but with other counts. Those rows stay, to be added up.
    """
    if not parts:
        return
    fields = ("start", "end", "strand", "unique")
    rows = pd.concat(
        pd.DataFrame({"chrom": np.array(part.chroms)[part.chrom]} | {name: getattr(part, name) for name in fields})
        for part in parts
    )
    rows = rows[rows["unique"] > 0]
    copies = rows.duplicated().to_numpy()
    if copies.any() and (copies == rows.duplicated(["chrom", *fields[:3]])).all():
        say_copies(source.name, copies.sum())
        rows = rows[~copies]
    chrom, chroms = pd.factorize(rows["chrom"])
    start, end, strand, reads = (rows[name].to_numpy() for name in fields)
    yield JunctionRows(list(chroms), chrom, start, end, strand, reads)
