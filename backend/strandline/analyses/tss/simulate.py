"""Simulated studies on disk: the examples, and the benchmark's input."""

from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.tss.model import random_genome
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.simulated_reads import Plan, log_normal, simulate_study, write_tracks
from strandline.analyses.tss.sites.selection import place_frame
from strandline.contract.arrays import IntArray
from strandline.contract.declaration import Example
from strandline.formats.fasta import write_fasta

_EXAMPLE = Plan(length=250_000)


def _write_genome(folder: Path, plan: Plan) -> tuple[Axis, dict[str, bytes], IntArray, dict[str, list[Path]]]:
    rng = np.random.default_rng(plan.seed)
    axis = Axis(["chromosome", "plasmid"], np.array([plan.length - plan.length // 8, plan.length // 8]))
    genes, sites = random_genome.random_genes(rng, axis)
    sequences = random_genome.with_promoters(rng, axis, random_genome.random_sequences(rng, axis), sites)
    paths = {
        "genome": folder / "genome.fa",
        "annotation": folder / "genes.gff3",
        "reference": folder / "true_sites.tsv",
    }
    write_fasta(paths["genome"], sequences)
    random_genome.write_genes(paths["annotation"], genes)
    random_genome.write_sites(paths["reference"], axis, sites)
    return axis, sequences, sites, {name: [path] for name, path in paths.items()}


def write_study(folder: Path, plan: Plan = _EXAMPLE) -> Example:
    axis, sequences, sites, inputs = _write_genome(folder, plan)
    return Example({"tracks": write_tracks(simulate_study(axis, sequences, sites, plan), folder / "tracks"), **inputs})


def write_lists(folder: Path) -> Example:
    """The true sites as the reference, and a list that misses some, misplaces some and adds others."""
    axis, _, sites, inputs = _write_genome(folder, Plan(length=600_000))
    rng = np.random.default_rng(2)
    found = sites[rng.random(len(sites)) < 0.85]
    found = found + rng.choice(np.arange(-2, 3), len(found), p=[0.02, 0.07, 0.82, 0.07, 0.02])
    at = np.unique(np.r_[found, found[::10] + rng.integers(20, 90, len(found[::10]))])
    listed: pd.DataFrame = place_frame(axis, at).assign(height=np.ceil(log_normal(rng, 40, 1.4, len(at))).astype(int))
    listed.sort_values(["replicon", "position"]).to_csv(folder / "my_sites.tsv", sep="\t", index=False)
    return Example({"sites": [folder / "my_sites.tsv"], **inputs})


def small_simulation(_: Path) -> Example:
    return Example(parameters={"length": 100_000})
