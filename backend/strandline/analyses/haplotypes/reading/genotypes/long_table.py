"""Tables with a row for each person and locus, or for each allele, turned into one row per person."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.haplotypes.reading.genotypes.columns import LocusColumns, Style
from strandline.analyses.haplotypes.reading.genotypes.headings import (
    COUNT_NAMES,
    ID_NAMES,
    LOCUS_NAMES,
    POPULATION_NAMES,
)
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable
from strandline.inputs.sheet_table import label_key

_MOST_EMPTY = 50
"""Times as many cells as were given that the wide table may have."""


def widened(table: TextTable, traits: Sequence[str]) -> tuple[TextTable, list[LocusColumns]] | None:
    """None unless the headings name a person, a locus, and an allele or two. A person's line is their first."""
    sides = [table.matches(f"allele {side}", f"a{side}") for side in (1, 2)]
    written = [*sides[0], *sides[1]] if all(sides) else table.matches("allele", "genotype")[:1]
    if not (written and table.matches(*ID_NAMES) and table.matches(*LOCUS_NAMES)):
        return None
    id_column, locus_column = table.require(*ID_NAMES), table.require(*LOCUS_NAMES)
    for column in (id_column, locus_column):
        if (empty := table.text(column) == "").any():
            message = f"This row has no {clipped(table.header[column])}."
            raise table.error(message, code="bad-genotype", row=int(np.argmax(empty)), hint="Fill it in on every row.")
    (person, people), (locus, loci) = pd.factorize(table.text(id_column)), _loci(table.text(locus_column))
    if len(people) * len(loci) > _MOST_EMPTY * len(table) + 100_000:
        message = f"{len(people):,} people by {len(loci):,} loci would be a table that is nearly all empty."
        raise table.error(message, code="loci-in-rows", hint="Check which columns name the people and the loci.")
    whole_genotypes = written == table.matches("genotype")[:1]
    cells_each = 1 if whole_genotypes else 2
    earlier = pd.Series(locus).groupby([person, locus]).cumcount().to_numpy()
    third = ~np.isin(table.text(table.matches("allele 3")), ["", "NA"])
    if len(extra := np.flatnonzero(((earlier + 1) * len(written) > cells_each) | third.any(axis=1))):
        raise table.error(
            f"{clipped(people[person[extra[0]]])} has more than two alleles at {clipped(loci[locus[extra[0]]])}.",
            code="bad-genotype",
            row=int(extra[0]),
            hint="Keep one typing for each person and locus, with / between alleles that cannot be told apart.",
        )

    width, first_rows = len(table.header), np.unique(person, return_index=True)[1]
    spent = {locus_column, *written, *table.matches(*COUNT_NAMES)}
    _check_spellings(table, people, first_rows, np.bincount(person) * len(written) < cells_each * len(loci))
    needed = table.matches(*POPULATION_NAMES, *traits)
    stated = {at: _stated_rows(table, at, person, needed=at in needed) for at in range(width) if at not in spent}
    about = {at: rows for at, rows in stated.items() if rows is not None}
    places = np.full((len(people), len(about) + cells_each * len(loci)), len(table.cells))
    places[:, : len(about)] = np.column_stack([rows * width + at for at, rows in about.items()])
    for side, column in enumerate(written):
        places[person, len(about) + cells_each * locus + earlier + side] = np.arange(len(table)) * width + column
    cells = pa.concat_arrays([table.cells, pa.array([""], table.cells.type)]).take(places.ravel())
    header = [*(table.header[at] for at in about), *np.repeat(loci, cells_each).tolist()]
    starts = range(len(about), len(header), cells_each)
    style: Style = "genotype" if whole_genotypes else "pair"
    found = [LocusColumns(header[at], style, tuple(range(at, at + cells_each))) for at in starts]
    message = f"{table.source}: the rows of each {table.header[id_column]!r} were read as one person."
    unread = listing(repr(table.header[at]) for at in range(width) if at not in (*about, locus_column, *written))
    notify("long-table", f"{message} Left out {unread}." if unread else message)
    return replace(table, header=header, lines=table.lines[first_rows], cells=cells), found


def _loci(names: TextArray) -> tuple[IntArray, TextArray]:
    """Each row's locus, and the loci under their first spelling. ``HLA-A``, ``A`` and ``a`` are one."""
    spelling, spellings = pd.factorize(names)
    locus = pd.factorize(np.array([re.sub(r"^hla[-_ .]", "", label_key(name)) for name in spellings], object))[0]
    return locus[spelling], spellings[np.unique(locus, return_index=True)[1]]


def _check_spellings(table: TextTable, people: TextArray, first_rows: IntArray, lacking: BoolArray) -> None:
    """A slip in a name would make two people of one, each `lacking` the other's rows."""
    seen: dict[str, str] = {}
    for name, row in zip(people[lacking], first_rows[lacking].tolist(), strict=True):
        if (earlier := seen.setdefault(label_key(name), name)) != name:
            message = f"{clipped(name)!r} and {clipped(earlier)!r} differ only in how they are typed."
            hint = "Spell them alike if they are one person, or give them clearly different names."
            raise table.error(message, code="inconsistent-label", row=row, hint=hint)


def _stated_rows(table: TextTable, column: int, person: IntArray, *, needed: bool) -> IntArray | None:
    """For each person, a row with their value; None for a column that differs between their rows, as a score does.

    A trait may be written on all of a person's rows, or just once.
    """
    cells = table.arrow(column)
    filled = np.asarray(pc.not_equal(cells, ""))
    order = np.argsort(~filled, kind="stable")
    rows = order[pd.Series(person[order]).drop_duplicates().sort_values().index]
    differing = np.flatnonzero(filled & np.asarray(pc.not_equal(cells, cells.take(rows[person]))))
    if len(differing) and needed:
        row, first = int(differing[0]), int(rows[person[differing[0]]])
        raise table.error(
            f"This person's {clipped(table.header[column])} is {clipped(cells[row].as_py())!r} here, but "
            f"{clipped(cells[first].as_py())!r} at line {table.lines[first]}.",
            code="repeated-id",
            row=row,
            hint="Give each person one value, spelled alike.",
        )
    return None if len(differing) else rows
