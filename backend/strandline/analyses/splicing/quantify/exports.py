"""Files made from a splicing result."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.cases import CASE_NAMES, credible_interval
from strandline.analyses.splicing.model.events import JUNCTION_TYPES
from strandline.analyses.splicing.model.naming import parse_events
from strandline.analyses.splicing.model.psi import BLOCK_VALUES, Measures, event_psi
from strandline.analyses.splicing.outrigger import index_files as tree
from strandline.analyses.splicing.outrigger.delimited import TSV, repeated
from strandline.analyses.splicing.outrigger.psi_files import PsiFiles
from strandline.analyses.splicing.quantify.stored import grids, stored_index, stored_rules, usage_of
from strandline.contract.parallel import map_stream
from strandline.contract.parameters import option
from strandline.inputs.stored_psi import TABLES, Features, about_samples, features_of, stored_psi
from strandline.results.naming import told_apart
from strandline.results.plotting import chosen
from strandline.results.result import Result
from strandline.results.views import Condition, export

# A matrix of droplet cells is nearly all empty fields.
_MOST_FIELDS, _MOST_FIELDS_OF_DROPLETS = 2_000_000_000, 100_000_000
_MOST_DENSE = 200_000_000


def _values(result: Result, features: Features) -> int:
    return result.tables[TABLES[features]].rows * len(result.details["samples"])


def _fits_in_text(features: Features) -> Condition:
    def fits(result: Result) -> bool:
        most = _MOST_FIELDS_OF_DROPLETS if result.details.get("droplets") else _MOST_FIELDS
        return features in ("events", *features_of(result)) and _values(result, features) <= most

    return fits


def _write_matrix(result: Result, path: Path, features: Features, *, reads: bool = False) -> None:
    samples = result.details["samples"]

    def lines(block: pa.RecordBatch) -> bytes:
        values = grids(result, block)
        return TSV.matrix(block["event"], (values.reads + 0.5).astype(np.int64) if reads else values.psi)

    with path.open("wb") as out:
        out.write(TSV.header(["event", *samples]))
        out.writelines(map_stream(lines, result.batches(TABLES[features], rows=max(1, BLOCK_VALUES // len(samples)))))


@export("psi.tsv", "Psi matrix", when=_fits_in_text("events"))
def psi_matrix(result: Result, path: Path) -> None:
    """Events by samples. An empty field means no Psi, which is not 0."""
    _write_matrix(result, path, "events")


@export("reads.tsv", "Informative reads", when=_fits_in_text("events"), ordinary=False)
def reads_matrix(result: Result, path: Path) -> None:
    """The reads behind each Psi, in the shape of psi.tsv."""
    _write_matrix(result, path, "events", reads=True)


@export("exon_psi.tsv", "Psi of exons", when=_fits_in_text("exons"), ordinary=False)
def exon_matrix(result: Result, path: Path) -> None:
    """Skipped exons by samples, from all junctions that enter, leave or span each exon."""
    _write_matrix(result, path, "exons")


@export("intron_usage.tsv", "Usage of introns", when=_fits_in_text("introns"), ordinary=False)
def usage_matrix(result: Result, path: Path) -> None:
    """Introns by samples: each one's share of its cluster's reads."""
    introns, samples = result.table("clusters", ["cluster", "intron"]), result.details["samples"]
    cluster = pd.factorize(introns["cluster"])[0]
    block = np.searchsorted(cluster, cluster) // max(1, BLOCK_VALUES // len(samples))
    with path.open("wb") as out:
        out.write(TSV.header(["intron", *samples]))
        for rows in np.split(np.arange(len(cluster)), np.flatnonzero(np.diff(block)) + 1):
            usage = usage_of(result, rows, cluster[rows] - cluster[rows[0]])
            out.write(TSV.matrix(pa.array(introns["intron"].iloc[rows]), usage.psi))


@export("psi.h5ad", "AnnData", when=features_of, ordinary=False)
def anndata_file(
    result: Result,
    path: Path,
    *,
    features: Annotated[Features | None, option("What the columns are. By default, events if there are any.")] = None,
) -> None:
    """For scanpy: Psi in X, the layers reads and included, and the sheet in obs. X is sparse for droplet cells and
    above 200 million values; the layer reads then tells 0 from unmeasured. A droplet cell has a value from one read."""
    import anndata
    from scipy import sparse

    features = chosen(features, features_of(result), "features")  # type: ignore[assignment]
    assert features
    described, parts = [], []
    for block in stored_psi(result, features):
        described.append(pd.DataFrame({"event_name": block.names, "gene": block.genes}, block.ids, dtype=object))
        ends = np.searchsorted(block.feature, np.arange(1, len(block.ids) + 1))
        parts.append((np.diff(ends, prepend=0), block.sample.astype(np.int32), block.psi, block.reads, block.included))
    var, obs = pd.concat(described), _observations(result)
    sizes, sample, psi, reads, included = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()

    def matrix(values: np.ndarray) -> Any:
        return sparse.csc_matrix((values, sample, np.append(0, np.cumsum(sizes))), (len(obs), len(var))).tocsr()

    layers = {"reads": matrix(reads), "included": matrix(np.nan_to_num(included))}
    if result.details.get("droplets"):
        main = matrix(included / reads)
    elif _values(result, features) > _MOST_DENSE:
        main = matrix(psi)
    else:
        main = np.full((len(obs), len(var)), np.nan, np.float32)
        main[sample, np.repeat(np.arange(len(var)), sizes)] = psi
    anndata.AnnData(main, obs=obs, var=var, layers=layers).write_h5ad(path)


def _observations(result: Result) -> pd.DataFrame:
    about = about_samples(result)
    for name in about.columns.drop("group", errors="ignore"):
        text = about[name].astype(object).replace("", None)
        numbers = pd.to_numeric(text, errors="coerce")
        # Whole numbers are more often the names of clusters, donors and batches.
        measured = numbers.count() == text.count() and (numbers % 1 > 0).any()
        about[name] = numbers if measured else pd.Categorical(text)
    # HDF5 takes a slash in a key for a folder, and anndata keeps a name for the index.
    names = told_apart(["_index", *about.columns.str.replace("/", "_")])[1:] if len(about.columns) else []
    return about.set_axis(names, axis=1).set_axis(about.index.astype(object))


@export("psi_intervals.tsv", "Psi with cases and intervals", ordinary=False)
def psi_intervals(result: Result, path: Path) -> None:
    """A row per event and sample that has reads: Psi, its 95% credible interval, its case and each isoform's count."""
    index, rules = stored_index(result), stored_rules(result)
    ids = result.arrow("events", ["event"])["event"].combine_chunks()
    events = parse_events(ids, {name: number for number, name in enumerate(index.names.chroms)})

    def lines(values: Measures) -> bytes:
        assert values.case is not None
        order = np.lexsort((values.sample, values.feature))
        psi, pairs = values.psi[order], values.counts[order, :4].reshape(-1, 2, 2)
        isoforms = (pairs.mean(axis=2) if rules.method == "mean" else pairs.min(axis=2)).T
        bounds = np.where(np.isnan(psi) | (rules.method != "mean"), np.nan, credible_interval(*isoforms))
        names = repeated(ids[values.rows], values.feature[order]), repeated(index.matrix.samples, values.sample[order])
        numbers = np.array([psi, *bounds], np.float32)
        return TSV.rows([*names, *numbers, repeated(CASE_NAMES, values.case[order]), *isoforms.copy()])

    with path.open("wb") as out:
        out.write(TSV.header(["event", "sample", "psi", "lower", "upper", "case", "isoform1_reads", "isoform2_reads"]))
        out.writelines(event_psi(index.matrix, events, rules).blocks(lines, "Writing intervals"))


@export("outrigger_output.zip", "outrigger's output folder", when=_fits_in_text("events"), ordinary=False)
def outrigger_output(
    result: Result,
    path: Path,
    *,
    summaries: Annotated[bool, option("Include the summary files, which are gigabytes for a large study.")] = True,
) -> None:
    """The junctions, index and psi folders as outrigger writes them, with Psi under its cases."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _tree(result, summaries=summaries):
            with archive.open(f"outrigger_output/{name}", "w", force_zip64=True) as out:
                out.writelines(content)


def _tree(result: Result, *, summaries: bool) -> Iterator[tree.File]:
    index, types = stored_index(result), [kind for kind in JUNCTION_TYPES if kind in result.parameters["types"]]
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


EXPORTS = [psi_matrix, reads_matrix, psi_intervals, exon_matrix, usage_matrix, anndata_file, outrigger_output]
