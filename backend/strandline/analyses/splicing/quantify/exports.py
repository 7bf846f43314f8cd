"""Files made from a splicing result."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa

from strandline.analyses.splicing.model.cases import CASE_NAMES, credible_interval
from strandline.analyses.splicing.model.naming import parse_events
from strandline.analyses.splicing.model.psi import Measures, block_events, measure_blocks
from strandline.analyses.splicing.outrigger import index_files as tree
from strandline.analyses.splicing.outrigger.delimited import TSV, repeated
from strandline.analyses.splicing.outrigger.psi_files import PsiFiles
from strandline.analyses.splicing.quantify.stored import as_matrix, stored_index, stored_rules
from strandline.contract.parallel import map_stream
from strandline.contract.parameters import option
from strandline.results.result import Result
from strandline.results.views import export


def _write_matrix(result: Result, path: Path, column: str) -> None:
    samples = result.details["samples"]
    with path.open("wb") as out:
        out.write(TSV.header(["event", *samples]))
        blocks = result.blocks("psi", ["event", column], rows=block_events(len(samples)))
        out.writelines(map_stream(lambda block: TSV.matrix(block["event"], as_matrix(block[column])), blocks))


@export("psi.tsv", "Psi matrix")
def psi_matrix(result: Result, path: Path) -> None:
    """Events by samples. An empty field means no Psi, which is not 0."""
    _write_matrix(result, path, "psi")


@export("reads.tsv", "Informative reads", ordinary=False)
def reads_matrix(result: Result, path: Path) -> None:
    """The reads behind each Psi, in the shape of psi.tsv."""
    _write_matrix(result, path, "reads")


@export("psi_intervals.tsv", "Psi with cases and intervals", ordinary=False)
def psi_intervals(result: Result, path: Path) -> None:
    """A row per event and sample that has reads: Psi, its 95% credible interval, its case and each isoform's count."""
    index, rules = stored_index(result), stored_rules(result)
    ids = result.arrow("events", ["event"])["event"].combine_chunks()
    events = parse_events(ids, {name: number for number, name in enumerate(index.names.chroms)})

    def lines(values: Measures) -> bytes:
        event, sample = np.nonzero(values.counts.any(axis=1))
        psi, pairs = values.psi[event, sample], values.counts[event, :4, sample].reshape(-1, 2, 2)
        isoforms = (pairs.mean(axis=2) if rules.method == "mean" else pairs.min(axis=2)).T
        bounds = np.where(np.isnan(psi) | (rules.method != "mean"), np.nan, credible_interval(*isoforms))
        names = repeated(ids[values.rows], event), repeated(index.matrix.samples, sample)
        numbers = np.array([psi, *bounds], np.float32)
        return TSV.rows([*names, *numbers, repeated(CASE_NAMES, values.case[event, sample]), *isoforms.copy()])

    with path.open("wb") as out:
        out.write(TSV.header(["event", "sample", "psi", "lower", "upper", "case", "isoform1_reads", "isoform2_reads"]))
        out.writelines(measure_blocks(index.matrix, events, rules, lines, "Writing intervals"))


@export("outrigger_output.zip", "outrigger's output folder", ordinary=False)
def outrigger_output(
    result: Result,
    path: Path,
    *,
    summaries: Annotated[bool, option("Include the summary files, which are gigabytes for a large study.")] = True,
) -> None:
    """The junctions, index and psi folders as outrigger writes them, for scripts that expect those."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _tree(result, summaries=summaries):
            with archive.open(f"outrigger_output/{name}", "w", force_zip64=True) as out:
                out.writelines(content)


def _tree(result: Result, *, summaries: bool) -> Iterator[tree.File]:
    index, types = stored_index(result), list(dict.fromkeys(result.parameters["types"]))
    attributes = tree.exon_attributes(index)
    yield from tree.reads_files(index.names, index.matrix, index.annotated)
    yield from tree.index_files(index, types, attributes)
    valid = np.ones(len(index.events), bool)
    if "splice_sites" in result.tables:
        checked = result.table("splice_sites")
        valid = checked["valid"].to_numpy()
        motifs = np.array(
            [[site.split(", ")[at] for site in checked[f"isoform{n}_sites"]] for n in (1, 2) for at in (0, -1)], object
        ).T
        for kind in types:
            rows, columns = tree.of_type(index.events, kind), tree.event_rows(index, kind, attributes)
            yield from tree.validation_files(kind, columns, index.ids.take(rows), motifs[rows], valid[rows])
    files = PsiFiles(index.matrix, index.events[valid], index.ids.filter(pa.array(valid)), stored_rules(result), types)
    yield from files.files(summaries=summaries)


EXPORTS = [psi_matrix, reads_matrix, psi_intervals, outrigger_output]
