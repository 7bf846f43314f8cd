"""One cell's reads as a BED file, as `bedtools bamtobed` writes them: the score is the mapping quality."""

import pandas as pd

from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.alignments import Header
from strandline.formats.bed import read_bed


def is_bed(source: Source) -> bool:
    return source.suffix == ".bed"


def read_bed_reads(source: Source, min_mapq: int) -> tuple[pd.DataFrame, int]:
    """`chrom start end watson` of the first reads, and how many more repeated one of them.

    BED has no flag for duplicates. At a single cell's depth, two molecules hardly ever start at the same base.
    """
    reads = read_bed(source)
    if len(wrong := reads[~reads["strand"].isin(["+", "-"])]):
        found = wrong["strand"].iloc[0]
        raise InputError(
            f"This read's strand is {clipped(found)!r}, not + or -." if found else "This read has no strand.",
            code="reads-need-strands",
            source=source.name,
            line=wrong["line"].iloc[0],
            hint="Give six columns, with the strand last, as bedtools bamtobed writes them.",
        )
    codes, scores = pd.factorize(reads["score"])
    quality = pd.to_numeric(pd.Series(scores), errors="coerce").fillna(0).to_numpy()[codes]
    # Programs that keep no quality write 0 or a dot in every row.
    reads = reads[((quality >= min_mapq) | (not quality.any())) & ~reads["name"].str.endswith("/2")]
    distinct = reads.drop_duplicates(["chrom", "start", "strand"])
    return distinct[["chrom", "start", "end"]].assign(watson=distinct["strand"] == "-"), len(reads) - len(distinct)


def bed_header(source: Source) -> Header:
    """Each sequence is taken to end with its last read."""
    ends = read_bed_reads(source, 0)[0].groupby("chrom", sort=False)["end"].max()
    return Header(source, {str(name): max(1, int(end)) for name, end in ends.items()}, [], [])
