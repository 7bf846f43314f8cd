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
import pyarrow.parquet as pq

from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, PsiMatrix
from strandline.analyses.distributions.survey.columns import EVENT
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.parallel import map_chunks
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

    def __init__(self, matrix: PsiMatrix) -> None:
        self._matrix = matrix
        self._columns = np.concatenate(list(matrix.grouping.members.values()))
        self._scratch = tempfile.TemporaryDirectory(prefix="strandline-cells-")
        self.tables = [self._cells()]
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
        group_rows = max(1, _ROW_GROUP_VALUES // len(self._columns))
        table = Table("measured", "Measured Psi", about, rows(), _COLUMNS, detail=True, group_rows=group_rows)
        path = Path(self._scratch.name) / table.name
        self.tables.append(_Written(**vars(table), stored=(path, table.write(path))))
        return answers

    def __enter__(self) -> "CellStore":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def _cells(self) -> Table:
        members = self._matrix.grouping.members
        names = np.array(self._matrix.cells, dtype=object)[self._columns]
        groups = np.repeat(np.array(list(members), dtype=object), [len(held) for held in members.values()])
        rows = pd.DataFrame({"cell": names, "group": groups})
        return Table("cells", "Cells", "The cells, by group.", rows, _COLUMNS, detail=True)

    def _measured(self, block: PsiBlock) -> pa.Table:
        values = Distributions.of(block.psi, [self._columns], block.reads)
        lists = {"cells": values.cells, "psi": values.psi.astype(np.float32), "reads": values.reads}
        offsets = pa.array(values.starts, pa.int32())
        names = self._matrix.events[block.events]
        genes = [""] * len(names) if self._matrix.genes is None else self._matrix.genes[block.events]
        packed = {name: pa.ListArray.from_arrays(offsets, held) for name, held in lists.items() if held is not None}
        return pa.table({"event": names, "gene": genes} | packed)


@dataclass(frozen=True, kw_only=True)
class _Written(Table):
    stored: tuple[Path, TableEntry]

    def write(self, path: Path) -> TableEntry:
        shutil.move(self.stored[0], path)
        return self.stored[1]


@dataclass(frozen=True)
class EventCells:
    event: str
    gene: str
    cells: IntArray
    psi: FloatArray
    reads: FloatArray | None


def read_events(result: Result, events: list[str]) -> list[EventCells]:
    """Reads only the row groups that hold them. A Parquet filter would decode every event's lists."""
    with pq.ParquetFile(result.table_path("measured")) as stored:
        rows = pc.index_in(pa.array(events, pa.string()), stored.read(["event"], use_threads=False)["event"])
        if rows.null_count:
            unknown = events[rows.to_pylist().index(None)]
            raise InputError(f"This result has no event {clipped(unknown)!r}.", code="unknown-choice", field="event")
        starts = np.cumsum([0, *(stored.metadata.row_group(at).num_rows for at in range(stored.num_row_groups))])
        groups = np.searchsorted(starts, rows.to_numpy(), side="right") - 1
        loaded = {group: stored.read_row_group(group, use_threads=False) for group in set(groups.tolist())}
    found = []
    for event, row, group in zip(events, rows.to_pylist(), groups.tolist(), strict=True):
        table, at = loaded[group], int(row - starts[group])
        lists = {name: table[name][at].values.to_numpy() for name in table.column_names[2:]}
        found.append(EventCells(event, table["gene"][at].as_py(), lists["cells"], lists["psi"], lists.get("reads")))
    return found


def dense_blocks(result: Result, events_at_once: int) -> Iterator[dict[str, FloatArray]]:
    """Psi (NaN where missing) and reads, each of shape (events, cells)."""
    width = result.tables["cells"].rows
    for block in result.blocks("measured", rows=events_at_once):
        rows, cells = pc.list_parent_indices(block["cells"]).to_numpy(), block["cells"].flatten().to_numpy()
        grids: dict[str, FloatArray] = {}
        for name, absent in (("psi", np.nan), ("reads", 0)):
            if name in block.schema.names:
                grids[name] = np.full((len(block), width), absent, np.float32)
                grids[name][rows, cells] = block[name].flatten().to_numpy()
        yield grids
