"""Psi and reads from a table of rMATS (Shen et al. 2014), which lists the samples' counts with commas in one field."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.distributions.reading.psi_sources import Counted, PsiSource, Request
from strandline.analyses.distributions.reading.psi_values import Values
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import clipped
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, stream_table
from strandline.formats.tables.words import MISSING_LABELS

_SIDES = ("SAMPLE_1", "SAMPLE_2")
# Each kind's columns for the first and the last base of what is spliced in or out.
_PLACES = {
    "SE": ("exonStart_0base", "exonEnd"),
    "MXE": ("1stExonStart_0base", "2ndExonEnd"),
    "RI": ("riExonStart_0base", "riExonEnd"),
    "ASS": ("longExonStart_0base", "longExonEnd"),
}
_COUNTS = r"^\d{1,12}(,\d{1,12})*$"
_SAVE_AGAIN = "Give the file as rMATS wrote it. A spreadsheet takes 139,152 for one number."


def is_rmats(head: TextTable) -> bool:
    return bool(head.matches("IncFormLen") and head.matches("SkipFormLen"))


def from_rmats(source: Source | pd.DataFrame, head: TextTable, request: Request) -> PsiSource:
    """The samples have no names, so they are called SAMPLE_1_1, SAMPLE_1_2, ... in the order of rMATS's --b1."""
    values = Values("psi", head.source)
    found = PsiSource(values, "an rMATS table, with its reads", values.reads_beside(), group_column="group")
    sizes = {side: size for side in _SIDES if (size := _samples(head, side))}
    names = [f"{side}_{number}" for side, size in sizes.items() for number in range(1, size + 1)]
    if not names:
        raise head.error("The table lists no counts.", code="no-values", hint=_SAVE_AGAIN)
    found.about_cells = pd.DataFrame({"group": np.repeat(list(sizes), list(sizes.values()))}, index=names)
    cells, leans = values.cells.add(names), []
    for table in request.blocks(filter(len, stream_table(source)), found):
        events = _events(table, found)
        included, skipped = (
            np.hstack([_counts(table, _column(table, isoform, side), size) for side, size in sizes.items()])
            for isoform in "IS"
        )
        lengths = table.numbers([table.require("IncFormLen"), table.require("SkipFormLen")])
        if (wrong := ~(lengths > 0).all(axis=1)).any():
            message = "IncFormLen and SkipFormLen must be above 0."
            raise table.error(message, code="bad-rmats", row=int(wrong.argmax()), hint=_SAVE_AGAIN)
        leans.append(lengths[:, 0] / lengths[:, 1])
        row, column = np.nonzero(included + skipped)
        counts = included[row, column], skipped[row, column]
        found.add_counts(Counted.of(events[row], cells[column], *counts, leans[-1][row]))
    found.leans = np.concatenate(leans)
    notify("rmats", f"{head.source}: took Psi from rMATS's counts, and called the samples {names[0]} to {names[-1]}.")
    return found


def _column(table: TextTable, isoform: str, side: str) -> int:
    """The counts are of junction reads alone (IJC), or also of reads within exons (IC)."""
    return table.require(f"{isoform}JC_{side}", f"{isoform}C_{side}")


def _samples(head: TextTable, side: str) -> int:
    """A run without --b2 leaves the second side's fields empty."""
    first = head.text(_column(head, "I", side))[0]
    return 0 if first.casefold() in MISSING_LABELS else first.count(",") + 1


def _counts(table: TextTable, column: int, samples: int) -> FloatArray:
    texts = table.arrow(column)
    lists = pc.split_pattern(texts, ",")
    sound = np.asarray(pc.match_substring_regex(texts, _COUNTS)) & (np.asarray(pc.list_value_length(lists)) == samples)
    if not sound.all():
        row = int(sound.argmin())
        raise table.error(
            f"{clipped(texts[row].as_py())!r} in column {table.header[column]!r} is not one count for each of the "
            f"{samples:,} samples of the first row.",
            code="bad-rmats",
            row=row,
            hint=_SAVE_AGAIN,
        )
    counts: FloatArray = lists.flatten().cast(pa.float64()).to_numpy().reshape(-1, samples)
    return counts


def _events(table: TextTable, found: PsiSource) -> IntArray:
    """An event is its kind and rMATS's ID, such as SE_10022."""
    kind = next((kind for kind, (start, _) in _PLACES.items() if table.matches(start)), "SE")
    start, end = table.numbers([table.require(name) for name in _PLACES[kind]]).T
    if (wrong := ~(start < end) | (start % 1 > 0) | (end % 1 > 0)).any():
        message = f"{' and '.join(_PLACES[kind])} must be whole numbers, in that order."
        raise table.error(message, code="bad-rmats", row=int(wrong.argmax()), hint=_SAVE_AGAIN)
    kinds = np.full(len(table), kind, dtype=object)
    if kind == "ASS":
        # The two files have the same columns. A donor varies where the shared exon lies downstream.
        shared_is_right = table.numbers(table.require("flankingES")) >= end
        kinds = np.where(shared_is_right == (table.text(table.require("strand")) == "+"), "A5SS", "A3SS")
    ids = [
        f"{kind}_{number}" for kind, number in zip(kinds, table.text(table.matches("ID")[:1] or [0])[:, 0], strict=True)
    ]
    genes = [gene.strip('"') for gene in table.text(table.require("geneSymbol"))]
    genes = ["" if gene.casefold() in MISSING_LABELS else gene for gene in genes]
    places = zip(genes, kinds, table.text(table.require("chr")), start + 1, end, strict=True)
    names = [f"{gene[:16]} {kind} {chrom}:{first:.0f}-{last:.0f}".strip() for gene, kind, chrom, first, last in places]
    found.genes.update(zip(ids, genes, strict=True))
    found.names.update(zip(ids, names, strict=True))
    return found.values.events.add(ids, table.lines.tolist())
