"""What each column of a Psi table is, and which way round a wide table lies."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from strandline.contract.errors import clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.matrix import column_contents
from strandline.formats.tables.table import TextTable, name_key
from strandline.inputs.groups import GROUP_NAMES

EVENT_NAMES = ("event", "event id", "event name", "events", "tran id", "exon", "exon id", "feature", "feature id")
CELL_NAMES = ("cell", "cell id", "cell name", "cells", "barcode", "sample", "sample id", "sample name", "samples")
GENE_NAMES = ("gene", "gene name", "gene symbol", "gene short name", "symbol", "gene id")
PSI_NAMES = ("psi", "percent spliced in")
READ_NAMES = ("reads", "informative reads", "total reads", "read count", "coverage", "depth")
# Columns that may hold numbers and yet are not Psi.
_DESCRIPTIVE = (
    "chr", "chrom", "chromosome", "start", "end", "strand", "length", "type", "event type", "mean", "average", "total",
    "well", "replicate", "day", "time", "pseudotime", "age", "stage", "leiden", "louvain",
)  # fmt: skip
_LIKE_A_CELL = re.compile(r"(?i:^(?:[SED]R[RXS]|GSM|c|sc?|sample)[-_. ]?\d+$|cell)|[ACGT]{12}")
_LIKE_AN_EVENT = re.compile(r"(?i)\d:\d|:\d+[-:]\d|^(?:event|exon|ev|e|se|mxe)[-_. :]?\d+$|^ENS[A-Z]*[GTE]\d")


@dataclass(frozen=True)
class LongLayout:
    """One row for each event and cell."""

    event: int
    cell: int
    value: int
    reads: int | None
    gene: int | None
    about_cells: list[int]


@dataclass(frozen=True)
class WideLayout:
    name: int
    """The column that names each row."""
    values: list[int]
    about_rows: list[int]
    """Columns that describe each row, such as its group or its gene."""


def long_layout(head: TextTable, value_names: Sequence[str], wanted: Sequence[str]) -> LongLayout | None:
    """`wanted` names columns about the cells that the user's options mention."""
    if not (head.matches(*EVENT_NAMES) and head.matches(*CELL_NAMES)):
        return None
    event, cell = head.require(*EVENT_NAMES), head.require(*CELL_NAMES)
    value = head.require(*value_names, "value")
    reads, gene = head.find(*READ_NAMES), head.find(*GENE_NAMES)
    about = [
        column for column in head.matches(*GROUP_NAMES, *wanted) if column not in (event, cell, value, reads, gene)
    ]
    return LongLayout(event, cell, value, None if reads == value else reads, gene, about)


def wide_layout(head: TextTable, wanted: Sequence[str]) -> WideLayout:
    empty, words = column_contents(head)
    used = [column for column, name in enumerate(head.header) if name or not empty[column]]
    # A table of cells may also say which sample each came from; the earlier name in the list is the row's own.
    keys = [name_key(name) for name in (*EVENT_NAMES, *CELL_NAMES)]
    named = sorted(head.matches(*keys), key=lambda column: keys.index(name_key(head.header[column])))
    numbered = len(used) > 1 and _counts_rows(head, used[0])
    by_name = set(head.matches(*GROUP_NAMES, *GENE_NAMES, *_DESCRIPTIVE, *wanted))
    # A gene or a group that repeats cannot name the rows.
    describes = used[0] in by_name and len(set(head.text(used[0]))) < len(head)
    later = [column for column in used[1:] if words[column] and column not in by_name]
    name = named[0] if named else later[0] if later and (describes or (numbered and later[0] == used[1])) else used[0]
    others = [column for column in used if column != name and not (numbered and column == used[0])]
    described = by_name | set(named) | {column for column in others if words[column]}
    values = [column for column in others if column not in described]
    if not values:
        raise head.error(
            "There are no columns of numbers beside the names.",
            code="no-values",
            hint="Give a matrix of events and cells, or a table with the columns event, cell and psi.",
        )
    if not named and (fractions := [text for text in head.text(name) if re.fullmatch(r"0[.,]\d+|1[.,]0+", text)]):
        raise head.error(
            f"The first column holds numbers such as {clipped(fractions[0])}, but should name each row.",
            code="missing-name",
            hint="Write the table with its row names.",
        )
    about = [column for column in others if column in described]
    if unused := sorted(set(about) - set(head.matches(*GROUP_NAMES, *GENE_NAMES, *wanted))):
        names = listing(repr(head.header[column]) for column in unused)
        notify("other-columns", f"{head.source}: took {names} for descriptions, not values.", count=len(unused))
    return WideLayout(name, values, about)


def _counts_rows(head: TextTable, column: int) -> bool:
    """pandas and R put row numbers in front of the names, and make up a heading when they read them back."""
    texts, heading = head.text(column), head.header[column]
    made_up = heading in ("Unnamed: 0", "index", "X", "...1") and len(set(texts)) == len(texts) > 2
    return (made_up or not heading) and all(text.isdigit() for text in texts)


def refuse_shifted_header(head: TextTable, layout: WideLayout, known_cells: Collection[str]) -> None:
    """SUPPA and R leave out the first heading. Once all lines are equally long, each name is over the wrong column."""
    first = head.header[0]
    if layout.name or not first or head.matches(*EVENT_NAMES, *CELL_NAMES):
        return
    names_a_cell = not first.isdigit() and first in known_cells and head.header[layout.values[0]] in known_cells
    if names_a_cell or not head.header[layout.values[-1]]:
        raise head.error(
            f"The heading {clipped(first)!r} stands over the names of the rows, but seems to belong to the values.",
            code="shifted-header",
            hint="Move the header one column to the right or, if it is in place, head the first column event or cell.",
        )


def cells_are_rows(head: TextTable, layout: WideLayout, known_cells: Collection[str], suffix: str) -> tuple[bool, str]:
    """Whether each row is a cell, and how that shows. Without evidence, the user is asked."""
    rows, columns = list(head.text(layout.name)), [head.header[column] for column in layout.values]
    in_rows, in_columns = (sum(name in known_cells for name in names) / len(names) for names in (rows, columns))
    if max(in_rows, in_columns) > 2 * min(in_rows, in_columns):
        return in_rows > in_columns, "their names match"
    corner = name_key(head.header[layout.name])
    for names, verdict in ((CELL_NAMES, True), (EVENT_NAMES + GENE_NAMES, False)):
        if corner in map(name_key, names):
            return verdict, f"the rows are headed {clipped(head.header[layout.name])!r}"
    for headings, verdict in ((GROUP_NAMES, True), (GENE_NAMES, False)):
        if found := head.matches(*headings):
            return verdict, f"it has the column {clipped(head.header[found[0]])!r}"
    if head.row_names and suffix in (".psi", ".psivec"):
        return False, "it is a SUPPA file"
    for_rows = _most(_LIKE_A_CELL, rows) or _most(_LIKE_AN_EVENT, columns)
    for_columns = _most(_LIKE_A_CELL, columns) or _most(_LIKE_AN_EVENT, rows)
    if for_rows != for_columns:
        return for_rows, "the names look that way"
    unmatched = "Neither matches the group table's cell names. " if known_cells and not in_rows else ""
    raise head.error(
        f"Are the cells the rows ({listing(rows[:3])}) or the columns ({listing(columns[:3])})?",
        code="ambiguous-orientation",
        hint=f"{unmatched}Set the cells-in option to rows or columns, or head the first column cell or event.",
        field="cells_in",
        choices=["rows", "columns"],
    )


def _most(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return sum(bool(pattern.search(name)) for name in names[:100]) >= 0.8 * len(names[:100])
