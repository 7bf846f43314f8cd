"""Read starts by site and library, from a table or from a run of `tss`, and the condition of each library."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.tss.reading.site_lists import PLACE, table_places
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.counts import CountCheck
from strandline.formats.tables.matrix import column_contents
from strandline.formats.tables.table import TextTable, read_table

MOST_LIBRARIES = 500
_MOST_READS = 1e9
_NAMED = re.compile(r"(?i)(.+?)[-_. ]rep(?:licate)?[-_. ]?(?:\d+|[a-h])")


@dataclass(frozen=True)
class CountTable:
    """The numbers are read only once it is known which columns are libraries."""

    table: TextTable
    sites: pd.DataFrame
    """replicon, position, strand and line."""
    columns: dict[str, int]
    """Every other column of numbers."""

    def counts(self, libraries: list[str]) -> IntArray:
        """Shape (sites, libraries)."""
        columns = [self.columns[name] for name in libraries]
        CountCheck(self.table, columns).table(self.table)
        values = self.table.numbers(columns)
        if len(wrong := np.argwhere(~((values >= 0) & (values <= _MOST_READS)) | (values != np.floor(values)))):
            row, column = wrong[0]
            raise self.table.error(
                f"{clipped(self.table.text(columns[column])[row])!r} in column {clipped(libraries[column])!r} is not "
                "a count of reads.",
                code="bad-count",
                row=int(row),
                hint="Give whole numbers, with 0 for none. The test needs the counts as they were, not normalised.",
            )
        return values.astype(np.int64)


def read_count_table(given: Source | pd.DataFrame) -> CountTable:
    table = read_table(given)
    sites, used = table_places(table)
    if sites.empty:
        raise InputError("This table holds no sites.", code="empty-file", source=table.source, hint="Check the export.")
    if len(repeats := np.flatnonzero(sites.duplicated(PLACE))):
        hint = "Give each site one row."
        raise table.error("This site has an earlier row too.", code="repeated-position", row=repeats[0], hint=hint)
    is_text = np.logical_or(*column_contents(table.take(np.arange(min(len(table), 1000)))))
    others = [(name, is_text[at]) for at, name in enumerate(table.header) if name and at not in used]
    if texts := [name for name, text in others if text]:
        notify("unread-columns", f"{table.source}: left out {listing(texts)}, with no counts.", count=len(texts))
    names = [name for name, text in others if not text]
    if not 2 <= len(names) <= MOST_LIBRARIES:
        hint = f"Give a column of read starts for each library: at least 2, and at most {MOST_LIBRARIES}."
        raise table.error(f"There are {len(names):,} columns of counts.", code="bad-count-table", hint=hint)
    return CountTable(table, sites, {name: table.require(name) for name in names})


def conditions_by_name(libraries: list[str]) -> list[str]:
    """``heat`` for ``heat_rep2``, and "" for a name of any other form."""
    return [found[1] if (found := _NAMED.fullmatch(name)) else "" for name in libraries]
