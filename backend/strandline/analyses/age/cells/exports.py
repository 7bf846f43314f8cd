"""The evidence behind the ages, on request."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.age.cells.stored import Cell, cell_row, curves, has_curves
from strandline.results.result import Result
from strandline.results.tsv import blocks_as_tsv, frame_as_tsv
from strandline.results.views import export


def _has_sites(result: Result) -> bool:
    return result.tables["lines"].rows > 0


@export("sites_used.tsv", "Sites used", when=_has_sites, ordinary=False)
def sites_used(result: Result, path: Path) -> None:
    """Every cell's call at each selected site, with scAge's line there. Weighted ages use all shared sites."""
    lines = result.arrow("lines").combine_chunks().to_batches()[0]

    def blocks() -> Iterator[pa.RecordBatch]:
        for calls in result.batches("calls", rows=16):
            cells = calls["cell"].take(pc.list_parent_indices(calls["lines"]))
            used = lines.take(calls["lines"].flatten()).add_column(0, "cell", cells)
            yield used.append_column("methylated", calls["methylated"].flatten().cast(pa.int8()))

    header = ["cell", *("absolute_r" if name == "strength" else name for name in lines.column_names), "methylated"]
    with path.open("wb") as out:
        out.writelines(blocks_as_tsv(header, blocks()))


@export("likelihood_curves.tsv", "Likelihood curves", when=has_curves, ordinary=False)
def likelihood_curves(result: Result, path: Path, *, cell: Cell = None) -> None:
    """One cell's log-likelihood under each estimator, over all the ages that it considers."""
    row = cell_row(result, cell)
    frame = curves(result, row)
    frame.insert(0, "cell", row.cell)
    with path.open("wb") as out:
        out.writelines(frame_as_tsv(frame))


EXPORTS = [sites_used, likelihood_curves]
