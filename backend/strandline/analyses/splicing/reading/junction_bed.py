"""Junctions as regtools and TopHat write them: BED12 whose two blocks are the anchors beside the intron."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.reading.junctions import NAME, JunctionRows, coded, strand_codes
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import text_blocks

_COLUMNS = {
    "chromosome": NAME,
    "start": pa.int64(),
    "end": pa.int64(),
    "name": None,
    "read_count": pa.int64(),
    "strand": NAME,
    "thick_start": None,
    "thick_end": None,
    "colour": None,
    "block_count": None,
    "block_sizes": pa.string(),
    "block_starts": None,
}


def read_junction_bed(source: Source) -> Iterator[JunctionRows]:
    for block in text_blocks(source):
        if not len(table := block.parse(_COLUMNS, expected="a BED12 file of junctions")):
            continue
        sizes = pc.extract_regex(table["block_sizes"], r'^"?(?P<left>\d{1,9}),(?P<right>\d{1,9}),?"?$')
        if sizes.null_count:
            raise block.error(
                pc.index(sizes.is_null(), True).as_py(),
                "This line does not have two blocks, one on each side of an intron.",
                code="not-a-junction",
                hint="Give the output of regtools junctions extract, or TopHat's junctions.bed.",
            )
        left, right = (pc.struct_field(sizes, side).cast(pa.int64()).to_numpy() for side in (0, 1))
        yield JunctionRows(
            *coded(table["chromosome"]),
            start=table["start"].to_numpy() + left + 1,
            end=table["end"].to_numpy() - right,
            strand=strand_codes(table["strand"], block.error),
            unique=table["read_count"].to_numpy(),
            overhang=np.minimum(left, right),
        ).checked(block.error)
