"""What is asked of a source of Psi or of read counts, and the one shape in which every source answers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import pandas as pd

from strandline.analyses.distributions.inputs import PsiOptions
from strandline.analyses.distributions.reading.psi_layout import GENE_NAMES
from strandline.analyses.distributions.reading.psi_values import Quantity, Values
from strandline.contract.arrays import FloatArray, IntArray
from strandline.formats.tables.table import name_key
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES
from strandline.inputs.sheet_table import filtered_columns

MOST_DIMENSIONS = 10
"""Of a map. Principal components come in order of importance, and neighbours are slow to find among more."""

Block = TypeVar("Block")


@dataclass(frozen=True)
class EarlierRun:
    """What a `splicing` run has settled about the study."""

    adjust_for: list[str] | None
    counts_molecules: bool
    group_column: str | None
    """What its sheet calls the column that it hands on as ``group``."""


@dataclass(frozen=True)
class Counted:
    """An entry for each value that has reads."""

    events: IntArray
    cells: IntArray
    psi: FloatArray
    reads: FloatArray

    @classmethod
    def of(
        cls, events: IntArray, cells: IntArray, included: FloatArray, skipped: FloatArray, lean: FloatArray
    ) -> "Counted":
        """From the two isoforms' reads. All five have an entry for each value."""
        reads = included + skipped
        seen = slice(None) if (reads > 0).all() else reads > 0
        return cls(events[seen], cells[seen], included[seen] / (included + lean * skipped)[seen], reads[seen])


@dataclass
class PsiSource:
    """What one source holds."""

    values: Values
    layout: str
    """In words, for the user."""
    reads: Values | None = None
    genes: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Readable names of the events, if the source has or needs them."""
    about_cells: pd.DataFrame | None = None
    """Columns that describe the cells, indexed by their names."""
    group_column: str | None = None
    """The one of them that is known to hold the groups."""
    maps: dict[str, FloatArray] = field(default_factory=dict)
    """Coordinates of the cells by name, each of shape (cells, dimensions)."""
    leans: FloatArray | None = None
    """For each event, how many times more reads its including isoform gives than the other, if the source says."""
    withheld: Values | None = None
    """The values to which an earlier run gave no Psi, although they have reads."""
    earlier: EarlierRun | None = None
    sparse: bool = False
    complete: bool = True

    def add_counts(self, counted: Counted) -> None:
        assert self.reads is not None
        self.reads.add_entries(counted.events, counted.cells, counted.reads)
        self.values.add_entries(counted.events, counted.cells, counted.psi)


@dataclass(frozen=True)
class CellColumns:
    """What an analysis wants to know about the cells."""

    group_by: str | None = None
    others: Sequence[str] = ()
    """More columns that its options name."""
    grouped: bool = True
    """False if it places the cells by measurements, and has no use for groups."""

    def wanted(self, options: PsiOptions) -> list[str]:
        named = (self.group_by, *self.others, *filtered_columns(options.sheet.keep))
        return [*filter(None, named), *DONOR_NAMES, *BATCH_NAMES]


@dataclass(frozen=True)
class Request:
    quantity: Quantity
    options: PsiOptions
    wanted_columns: list[str]
    known_cells: Collection[str]
    """Names that show which way round a table lies."""
    like: Values | None = None
    start_only: bool = False

    def blocks(self, blocks: Iterable[Block], found: PsiSource) -> Iterator[Block]:
        for number, block in enumerate(blocks):
            if self.start_only and number:
                found.complete = False
                return
            yield block


def genes_of(about_events: pd.DataFrame) -> dict[str, str]:
    keys = [name_key(str(name)) for name in about_events.columns]
    for key in map(name_key, GENE_NAMES):
        if key in keys:
            genes = about_events.iloc[:, keys.index(key)].dropna()
            return dict(zip(map(str, genes.index), map(str, genes), strict=True))
    return {}
