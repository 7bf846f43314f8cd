"""Modalities, voyages and trends: beside anchor on the Chen data, at 100,000 events, and at 100,000 cells."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.analyses import analysed, memory_under, tenfold
from benchmarks.measure import DATA, PEERS, Cost, PeerMissingError, Row, warm, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.distributions.model import bayes
from strandline.analyses.distributions.model.labels import MODALITIES
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.waypoints import histograms, waypoints
from strandline.analyses.distributions.simulate import simulate
from strandline.contract.arrays import IntArray

ANCHOR = PEERS / "anchor"
_INSTALL_ANCHOR = (
    f"micromamba create -y -p {ANCHOR} -c conda-forge python=3.6 pip joblib && "
    f"{ANCHOR}/bin/pip install numpy==1.14.6 scipy==1.1.0 pandas==0.20.3 scikit-learn==0.19.2 "
    "matplotlib==2.2.5 seaborn==0.8.1 && "
    f"{ANCHOR}/bin/pip install --no-deps anchor-bio==1.1.1"
)
_TIME_ANCHOR = """
import json, sys, time, pandas, anchor
psi = pandas.read_csv(sys.argv[1], index_col=0, float_precision="round_trip")
model = anchor.BayesianModalities()
model.fit_predict(psi.iloc[:, :3])
started = time.process_time()
labels = model.fit_predict(psi)
print(json.dumps([time.process_time() - started, list(labels[psi.columns])]))
"""
_PARSE = """
import sys, pyarrow, pyarrow.csv as csv
for path in sys.argv[1:]:
    names = open(path).readline().split()
    types = dict.fromkeys(names[1:], pyarrow.float64())
    reading = csv.ReadOptions(use_threads=False, block_size=32 << 20)
    for batch in csv.open_csv(path, reading, csv.ParseOptions(delimiter="\\t"), csv.ConvertOptions(column_types=types)):
        pass
"""
_SAMPLED = 40
"""anchor is timed on every 40th event."""


def against_anchor(scratch: Path) -> Iterator[Row]:
    if not (ANCHOR / "bin" / "python").exists():
        raise PeerMissingError(_INSTALL_ANCHOR)
    frame = pd.read_csv(DATA / "modality" / "chen_psi.tsv.gz", sep="\t", index_col=0, float_precision="round_trip")
    cell_types = pd.read_csv(DATA / "modality" / "chen_cells.tsv", sep="\t", index_col=0)["cell_type"][frame.columns]
    groups = [np.flatnonzero(cell_types == name) for name in cell_types.unique()]
    psi, rule = np.ascontiguousarray(frame), bayes.PRESETS["anchor-1.1.1"]

    def label(events: slice = slice(None)) -> IntArray:
        every = Distributions.of(psi[events], groups)
        measured = every.where(every.sizes >= 10)
        waypoints(histograms(measured))
        return bayes.bayes_labels(bayes.log2_bayes_factors(measured, rule), rule)

    sample = [frame.iloc[event, cells].dropna() for event in range(0, len(frame), _SAMPLED) for cells in groups]
    columns = {f"e{at:05}": values.reset_index(drop=True) for at, values in enumerate(sample) if len(values) >= 10}
    pd.DataFrame(columns).to_csv(scratch / "sample.csv")
    timed = whole_process(
        [ANCHOR / "bin" / "python", "-c", _TIME_ANCHOR, scratch / "sample.csv"], 1, env={"MPLBACKEND": "Agg"}
    )
    seconds, theirs = json.loads(timed.output)
    ours = [MODALITIES[code].replace("multimodal", "uncategorized") for code in label(slice(None, None, _SAMPLED))]
    agreeing = sum(one == other for one, other in zip(ours, theirs, strict=True))
    cost, labels = warm(label), len(label())
    scaled = seconds * labels / len(theirs)
    yield Row(
        f"Bayes labels and waypoints of the Chen data ({labels:,} labels), warm",
        cost,
        f"anchor 1.1.1, scaled from {len(theirs):,} labels",
        Cost(scaled),
        f"{scaled / cost.cpu:,.0f} times faster; {agreeing:,} of {len(theirs):,} labels agree",
        {"2,000 times faster": scaled >= 2000 * cost.cpu and agreeing == len(theirs)},
    )


def write_study(folder: Path, events: int) -> dict[str, Path]:
    """Three groups of 1,000 cells. A thousand simulated events repeat, each time shifted by three more cells."""
    folder.mkdir()
    simulated = simulate(1000, 1000, [1.2, 1, 0.7], seed=1)
    cells = [f"cell{at}" for at in range(3000)]
    pd.DataFrame({"cell": cells, "group": np.repeat(list("ABC"), 1000)}).to_csv(
        folder / "groups.tsv", sep="\t", index=False
    )
    for name, values in (("psi", simulated.psi.round(4)), ("reads", simulated.reads)):
        lines = pd.DataFrame(values).to_csv(sep="\t", header=False, index=False).splitlines()
        with (folder / f"{name}.tsv").open("w") as out:
            out.write("\t".join(["event", *cells]) + "\n")
            for at in range(events):
                *moved, rest = lines[at % len(lines)].split("\t", 3 * (at // len(lines)))
                out.write("\t".join([f"event{at}", rest, *moved]) + "\n")
    return {name: folder / f"{name}.tsv" for name in ("psi", "groups", "reads")}


def large(scratch: Path) -> Iterator[Row]:
    tenth, whole = write_study(scratch / "tenth", 10_000), write_study(scratch / "whole", 100_000)
    floor = whole_process([sys.executable, "-c", _PARSE, whole["psi"], whole["reads"]], 1)
    for analysis in ("modality", "voyages"):
        usual, run = (analysed(analysis, inputs["psi"].with_name(analysis), **inputs) for inputs in (tenth, whole))
        work = f"`{analysis}`, 100,000 events by 3,000 cells with reads"
        against_floor = f"{run.cost.cpu / floor.cpu:.1f} times the parsing floor"
        yield tenfold(work, run, "10,000 events", usual, against_floor, memory_under(run.cost, 4_000))
        yield slowest_figure(run.result)


def write_droplets(path: Path, cells: int, events: int = 10_000) -> Path:
    """BRIE's counts for cells of four donors, 2% of them measured. A tenth of the events rise along pseudotime."""
    rng = np.random.default_rng(1)
    time = rng.random(cells)
    measured = [rng.choice(cells, size, replace=False) for size in rng.binomial(cells, rng.beta(1, 49, events))]
    cell, starts = np.concatenate(measured), np.cumsum([0, *map(len, measured)])
    event = np.repeat(np.arange(events), np.diff(starts))
    molecules = 1 + rng.poisson(0.7, len(cell))
    included = rng.binomial(molecules, np.where(event % 10, rng.random(events)[event], 0.2 + 0.6 * time[cell]))
    layers = {
        name: sparse.csc_matrix((counts.astype(np.float32), cell, starts), (cells, events)).tocsr()
        for name, counts in (("isoform1", included), ("isoform2", molecules - included))
    }
    obs = {"pseudotime": time, "cell_type": np.where(time < 0.5, "early", "late"), "donor": rng.integers(4, size=cells)}
    data = anndata.AnnData(
        obs=pd.DataFrame(obs, [f"cell{at}" for at in range(cells)]), layers=layers, shape=(cells, events)
    )
    data.obsm["X_umap"] = np.column_stack([time, rng.random(cells) / 3])
    data.write_h5ad(path)
    return path


def droplets(scratch: Path) -> Iterator[Row]:
    sizes = {cells: write_droplets(scratch / f"{cells}.h5ad", cells) for cells in (10_000, 100_000)}
    for analysis, about, options in (
        ("modality", "", {}),
        ("voyages", " between paired donors", {}),
        ("splicing-trends", " along pseudotime", {}),
        ("splicing-trends", " over a map", {"along": "X_umap"}),
    ):
        usual, run = (
            analysed(analysis, scratch / f"{analysis}{about} {n}", psi=psi, **options) for n, psi in sizes.items()
        )
        work = f"`{analysis}`{about}, 100,000 sparse cells by 10,000 events"
        yield tenfold(work, run, "10,000 cells", usual, targets=memory_under(run.cost, 8_000))
    yield slowest_figure(run.result)


def simulation(scratch: Path) -> Iterator[Row]:
    usual, run = (analysed("modality-simulation", scratch / str(repeats), repeats=repeats) for repeats in (100, 1_000))
    yield tenfold("`modality-simulation`, 1,000 repeats", run, "100", usual)


CASES = [against_anchor, large, droplets, simulation]
