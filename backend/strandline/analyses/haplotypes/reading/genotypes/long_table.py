"""Tables with a row for each person and locus, or for each allele, turned into one row per person."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.haplotypes.reading.genotypes.columns import LocusColumns, Style
from strandline.analyses.haplotypes.reading.genotypes.headings import COUNT_NAMES, ID_NAMES, LOCUS_NAMES
from strandline.contract.arrays import IntArray
from strandline.contract.errors import clipped
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable

_MOST_EMPTY = 50
"""Times as many cells as were given that the wide table may have."""


def widened(table: TextTable) -> tuple[TextTable, list[LocusColumns]] | None:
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
    (person, people), (locus, loci) = (pd.factorize(table.text(column)) for column in (id_column, locus_column))
    if len(people) * len(loci) > _MOST_EMPTY * len(table) + 100_000:
        message = f"{len(people):,} people by {len(loci):,} loci would be a table that is nearly all empty."
        raise table.error(message, code="loci-in-rows", hint="Check which columns name the people and the loci.")
    whole_genotypes = written == table.matches("genotype")[:1]
    cells_each = 1 if whole_genotypes else 2
    earlier = pd.Series(locus).groupby([person, locus]).cumcount().to_numpy()
    if len(extra := np.flatnonzero((earlier + 1) * len(written) > cells_each)):
        raise table.error(
            f"{clipped(people[person[extra[0]]])} has more than two alleles at {clipped(loci[locus[extra[0]]])}.",
            code="bad-genotype",
            row=int(extra[0]),
            hint="Keep one typing for each person and locus, with / between alleles that cannot be told apart.",
        )

    width, first_rows = len(table.header), np.unique(person, return_index=True)[1]
    spent = {locus_column, *written, *table.matches(*COUNT_NAMES)}
    about = [at for at in range(width) if at not in spent and _is_about_people(table, at, first_rows[person])]
    places = np.full((len(people), len(about) + cells_each * len(loci)), len(table.cells))
    places[:, : len(about)] = first_rows[:, None] * width + np.array(about)
    for side, column in enumerate(written):
        places[person, len(about) + cells_each * locus + earlier + side] = np.arange(len(table)) * width + column
    cells = pa.concat_arrays([table.cells, pa.array([""], table.cells.type)]).take(places.ravel())
    header = [*(table.header[at] for at in about), *np.repeat(loci, cells_each).tolist()]
    starts = range(len(about), len(header), cells_each)
    style: Style = "genotype" if whole_genotypes else "pair"
    found = [LocusColumns(header[at], style, tuple(range(at, at + cells_each))) for at in starts]
    notify("long-table", f"{table.source}: the rows of each {table.header[id_column]!r} were read as one person.")
    return replace(table, header=header, lines=table.lines[first_rows], cells=cells), found


def _is_about_people(table: TextTable, column: int, first_row: IntArray) -> bool:
    """A trait is the same on all rows of a person, and a quality score is not."""
    return bool(table.arrow(column).equals(table.arrow(column).take(first_row)))
