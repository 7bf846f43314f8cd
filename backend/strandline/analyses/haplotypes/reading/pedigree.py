"""Who is whose child, from the father and mother columns of a pedigree file, a genotype table or a sheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.trios import Trios
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.words import MISSING

FAMILY_NAMES = ("family", "family id", "fid", "famid", "pedigree", "pedigree id", "kindred", "sibship")
PARENT_NAMES = (("father", "father id", "paternal id", "pat"), ("mother", "mother id", "maternal id", "mat"))


@dataclass(frozen=True)
class Pedigree:
    parents: IntArray
    """Shape (rows, 2): the rows of each person's father and mother; -1 for one who is not there."""
    founders: BoolArray
    """The people with no listed parent."""

    @classmethod
    def of(cls, people: TextArray, named: TextArray, source: str) -> "Pedigree | None":
        """`named` has shape (rows, 2): the names of the parents. None if nobody has any."""
        listed = ~np.isin(np.char.lower(named.astype(str)), [*MISSING, "0", "unknown"])
        if not listed.any():
            return None
        parents = np.where(listed, pd.Index(people).get_indexer(pd.Index(named.ravel())).reshape(-1, 2), -1)
        own = (parents == np.arange(len(people))[:, None]).any(axis=1)
        if len(wrong := np.flatnonzero(own | ((parents[:, 0] == parents[:, 1]) & (parents[:, 0] >= 0)))):
            message = f"{clipped(people[wrong[0]])} is their own parent, or has one person for both parents."
            raise InputError(message, code="bad-pedigree", source=source, hint="Correct the father and mother columns.")
        return cls(parents, np.asarray(~listed.any(axis=1)))

    @property
    def trios(self) -> IntArray:
        """Shape (trios, 3): the rows of each child, its father and its mother."""
        children = np.flatnonzero((self.parents >= 0).all(axis=1))
        return np.column_stack([children, self.parents[children]])

    @property
    def families(self) -> IntArray:
        """A number for each person, equal among all who are joined by parents and children."""
        from scipy.sparse import coo_array, csgraph

        children, sides = np.nonzero(self.parents >= 0)
        joined = coo_array(
            (np.ones(len(children)), (children, self.parents[children, sides])), (len(self.parents),) * 2
        )
        return np.asarray(csgraph.connected_components(joined, directed=False)[1])

    def of_rows(self, rows: IntArray) -> "Pedigree":
        moved = np.full(len(self.parents) + 1, -1)
        moved[rows] = np.arange(len(rows))
        return Pedigree(moved[self.parents[rows]], self.founders[rows])


def report_mendelian_errors(trios: Trios, people: TextArray, typings: Typings) -> None:
    if len(wrong := np.argwhere(trios.errors)):
        places = listing(f"{people[trios.rows[trio, 0]]} at {typings.loci[locus].name}" for trio, locus in wrong)
        message = f"{counted(len(wrong), 'typing')} of children cannot have come from their parents, and went unused:"
        hint = "Check the typings; if a child has many, check the pedigree."
        notify("mendelian-errors", f"{message} {places}. {hint}", count=len(wrong), level="warning")
