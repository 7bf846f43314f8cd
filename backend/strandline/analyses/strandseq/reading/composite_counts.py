"""InvertypeR's tables: for each interval, the Watson and Crick reads of a sample's two composites."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.reading.count_table import sample_name
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.bed import CHROM, END, START, coordinates
from strandline.formats.tables.table import read_table

COUNTS = ["cc_counts_w", "cc_counts_c", "wc_counts_w", "wc_counts_c"]


def read_composite_counts(source: Source | pd.DataFrame, *, max_rows: int | None = None) -> pd.DataFrame:
    """`sample chrom start end` and `COUNTS`. A table without a column of samples is named after its file."""
    table = read_table(source, max_rows=max_rows)
    if not table.matches(*COUNTS):
        raise InputError(
            "This is neither a cell's reads nor a table with the columns CC_counts_W, CC_counts_C, WC_counts_W and "
            "WC_counts_C.",
            code="inversions-need-reads",
            source=table.source,
            field="cells",
            hint="Give the cells' BAM files: counts per bin cannot show an inversion that is shorter than a bin.",
        )
    sample = table.find("sample")
    rows = pd.DataFrame(
        {
            "sample": sample_name(source) if sample is None else table.text(sample),
            "chrom": table.text(table.require(*CHROM)),
            "start": coordinates(table, table.require(*START), lowest=0),
            "end": coordinates(table, table.require(*END), lowest=0),
        }
    )
    columns = [table.require(name) for name in COUNTS]
    counts = table.numbers(columns)
    # 1.250 would pass for a fraction, where a German spreadsheet means 1250.
    grouped = pd.Series(table.text(columns).ravel(), dtype="str").str.fullmatch(r"\d{1,3}\.\d{3}").to_numpy(bool)
    fine = (counts >= 0) & (counts < 2**31) & (counts == np.floor(counts)) & ~grouped.reshape(counts.shape)
    if len(
        wrong := np.flatnonzero(
            ~fine.all(axis=1) | (rows["end"] < rows["start"]) | rows[["sample", "chrom"]].eq("").any(axis=1)
        )
    ):
        message = "This row needs a chromosome, an end after its start, and four whole numbers of reads."
        raise table.error(message, code="bad-count", row=int(wrong[0]), hint="Write 0 where there are no reads.")
    if not len(rows):
        raise table.error("The table has no rows.", code="empty-file", hint="Check the export.")
    rows[COUNTS] = counts.astype(np.int64)
    rows = rows.drop_duplicates()
    if len(again := rows[rows.duplicated(["sample", "chrom", "start", "end"])]):
        message = "An earlier row gives this interval other counts."
        raise table.error(message, code="repeated-interval", row=int(again.index[0]), hint="Give each interval once.")
    return rows
