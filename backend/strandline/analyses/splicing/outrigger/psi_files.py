"""The psi/ folder of outrigger's tree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from strandline.analyses.splicing.model.cases import case_notes
from strandline.analyses.splicing.model.events import TYPES, Events
from strandline.analyses.splicing.model.matrix import JunctionMatrix
from strandline.analyses.splicing.model.psi import BLOCK_VALUES, Measures, PsiRules, outrigger_psi
from strandline.analyses.splicing.outrigger.delimited import CSV, repeated
from strandline.analyses.splicing.outrigger.index_files import File, of_type
from strandline.contract.parallel import spans


@dataclass(frozen=True)
class PsiFiles:
    matrix: JunctionMatrix
    events: Events
    ids: pa.Array
    rules: PsiRules
    types: Collection[str]

    def files(self, *, summaries: bool) -> Iterator[File]:
        """Summaries have a long row per event and sample, which makes gigabytes of a large study."""
        for kind in self.types:
            yield f"psi/{kind.lower()}/psi.csv", self._by_sample(kind)
            if summaries:
                yield f"psi/{kind.lower()}/summary.csv", self._summary(kind)
        yield "psi/outrigger_psi.csv", self._by_event()
        if summaries:
            yield "psi/outrigger_summary.csv", self._summary_of_all()

    def _blocks(self, kind: str) -> Iterator[tuple[pa.Array, Measures]]:
        rows = of_type(self.events, kind)
        features = outrigger_psi(self.matrix, self.events[rows], self.rules)
        for values in features.blocks(lambda values: values, f"Writing {kind} Psi", grids=True):
            yield self.ids.take(rows[values.rows]), values

    def _by_sample(self, kind: str) -> Iterator[bytes]:
        psi = np.concatenate([_psi(values) for _, values in self._blocks(kind)]).T
        yield CSV.header(["sample_id", *self.ids.take(of_type(self.events, kind)).to_pylist()])
        for rows in spans(len(psi), max(1, BLOCK_VALUES // max(1, psi.shape[1]))):
            yield CSV.matrix(pa.array(self.matrix.samples[rows]), psi[rows])

    def _by_event(self) -> Iterator[bytes]:
        yield CSV.header(["event_id", *self.matrix.samples])
        yield from (CSV.matrix(ids, _psi(values)) for kind in self.types for ids, values in self._blocks(kind))

    def _rows(self, kind: str) -> Iterator[dict[str, Any]]:
        notes = case_notes(self.rules.min_reads, self.rules.uneven)
        for ids, values in self._blocks(kind):
            event, sample = np.divmod(np.arange(values.features * values.samples), values.samples)
            counts = values.grid(values.counts, 0)
            yield {
                "sample_id": repeated(self.matrix.samples, sample),
                "event_id": repeated(ids, event),
                "psi": _psi(values).ravel(),
                "notes": repeated(notes, values.case_grid),
                "splice_type": kind.lower(),
                **{name: counts[:, :, slot].ravel() for name, slot in _count_columns(kind).items()},
            }

    def _summary(self, kind: str) -> Iterator[bytes]:
        yield CSV.header(header := _summary_header([kind]))
        yield from (CSV.rows([columns[name] for name in header]) for columns in self._rows(kind))

    def _summary_of_all(self) -> Iterator[bytes]:
        header, written = [*_summary_header(self.types), "splice_type"], 0
        yield CSV.header(["", *header])
        for columns in (columns for kind in self.types for columns in self._rows(kind)):
            numbers = np.arange(written, written := written + len(columns["psi"]))
            yield CSV.rows([numbers, *(columns.get(name, CSV.missing) for name in header)])


def _psi(values: Measures) -> np.ndarray:
    return values.grid(values.psi, np.nan)


def _count_columns(kind: str) -> dict[str, int]:
    columns = {f"isoform{slot // 2 + 1}_junction{a}{b}": slot for (a, b), slot in TYPES[kind].junctions.items()}
    return columns | ({"incompatible_junction0": 4, "incompatible_junction1": 5} if kind == "MXE" else {})


def _summary_header(types: Collection[str]) -> list[str]:
    counts = sorted({name for kind in types for name in _count_columns(kind)})
    rivals = [name for name in counts if name.startswith("incompatible")]
    return ["sample_id", "event_id", *counts[len(rivals) :], "psi", "notes", *rivals]
