"""Each cell's Psi inside a result, for violins and for the AnnData export."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.distributions.reading.event_names import event_title
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, PsiMatrix
from strandline.analyses.distributions.survey.columns import EVENT
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.parallel import map_chunks
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES
from strandline.inputs.stored_psi import stored_rows
from strandline.results.manifest import TableEntry
from strandline.results.result import Result
from strandline.results.tables import Table

Answer = TypeVar("Answer")

_ROW_GROUP_VALUES = 500_000
_COLUMNS = EVENT | {
    "cell": "The cell's name.",
    "group": "Its group.",
    "cells": "The measured cells, as rows of the table of cells, from 0.",
    "psi": "Psi in each of them.",
    "reads": "Informative reads in each of them.",
}


class CellStore:
    """Writes the cells' values while the blocks are analysed, which saves a pass and keeps a second core busy."""

    def __init__(self, matrix: PsiMatrix, about: pd.DataFrame | None = None, *, every_read: bool = False) -> None:
        """`about` has more columns for the table of cells. `every_read` also keeps what `splicing` gave no Psi."""
        self._matrix, self._every_read = matrix, every_read
        self._columns = np.concatenate(list(matrix.grouping.members.values()))
        self._row_of = np.full(len(matrix.cells), -1, np.int32)
        self._row_of[self._columns] = np.arange(len(self._columns))
        self._scratch = tempfile.TemporaryDirectory(prefix="strandline-cells-")
        self.tables = [self._cells(about)]
        self.too_shallow = 0

    def map(self, work: Callable[[PsiBlock], Answer], blocks: Sequence[slice], stage: str) -> list[Answer]:
        answers = []

        def analyse(events: slice) -> tuple[Answer, pa.Table, int]:
            block = self._matrix.block(events)
            return work(block), self._measured(block), block.too_shallow

        def rows() -> Iterator[pa.Table]:
            for answer, measured, too_shallow in map_chunks(analyse, blocks, stage=stage):
                answers.append(answer)
                self.too_shallow += too_shallow
                yield measured

        about = "One row for each event, without its missing values."
        group_rows = max(1, int(_ROW_GROUP_VALUES / max(self._matrix.sizes().mean(), 1)))
        table = Table("measured", "Measured Psi", about, rows(), _COLUMNS, detail=True, group_rows=group_rows)
        path = Path(self._scratch.name) / table.name
        self.tables.append(_Written(**vars(table), stored=(path, table.write(path))))
        return answers

    def __enter__(self) -> "CellStore":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def _cells(self, about: pd.DataFrame | None) -> Table:
        members, samples = self._matrix.grouping.members, self._matrix.grouping.samples
        names = np.array(self._matrix.cells, dtype=object)[self._columns]
        groups = np.repeat(np.array(list(members), dtype=object), [len(held) for held in members.values()])
        rows = {"cell": names, "group": groups}
        sample = samples.source_of[self._columns]
        if samples.sheet is not None:
            table = samples.sheet.table
            for column in table.matches(*DONOR_NAMES, *BATCH_NAMES):
                rows.setdefault(table.header[column], table.text(column)[samples.rows[sample]])
        rows |= {str(name): values.to_numpy()[sample] for name, values in (about.items() if about is not None else ())}
        columns = dict.fromkeys(rows, "From the sheet of cells.") | _COLUMNS
        return Table("cells", "Cells", "The cells, by group.", pd.DataFrame(rows), columns, detail=True)

    def _measured(self, block: PsiBlock) -> pa.Table:
        values = block.counted if self._every_read else block.measured
        values = values.only(self._row_of[values.cells] >= 0)
        lists = {"cells": self._row_of[values.cells], "psi": values.psi.astype(np.float32), "reads": values.reads}
        offsets, matrix = pa.array(values.starts, pa.int32()), self._matrix
        events = matrix.events[block.events]
        about = {"event": events, "gene": [""] * len(events) if matrix.genes is None else matrix.genes[block.events]}
        if matrix.names is not None:
            about["event_name"] = matrix.names[block.events]
        packed = {name: pa.ListArray.from_arrays(offsets, held) for name, held in lists.items() if held is not None}
        return pa.table(about | packed)


@dataclass(frozen=True, kw_only=True)
class _Written(Table):
    stored: tuple[Path, TableEntry]

    def write(self, path: Path) -> TableEntry:
        shutil.move(self.stored[0], path)
        return self.stored[1]


@dataclass(frozen=True)
class EventCells:
    event: str
    name: str
    gene: str
    cells: IntArray
    psi: FloatArray
    reads: FloatArray | None


def read_events(result: Result, events: list[str]) -> list[EventCells]:
    rows = pc.index_in(pa.array(events, pa.string()), result.arrow("measured", ["event"])["event"])
    if rows.null_count:
        unknown = events[rows.to_pylist().index(None)]
        raise InputError(f"This result has no event {clipped(unknown)!r}.", code="unknown-choice", field="event")
    table, found = stored_rows(result, "measured", rows.to_numpy()), []
    for at, event in enumerate(events):
        lists = {name: table[name][at].values.to_numpy() for name in {"cells", "psi", "reads"} & {*table.column_names}}
        gene = table["gene"][at].as_py()
        name = table["event_name"][at].as_py() if "event_name" in table.column_names else event_title(event, gene)
        found.append(EventCells(event, name, gene, lists["cells"], lists["psi"], lists.get("reads")))
    return found
