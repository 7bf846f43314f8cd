"""Simulated single-cell splicing along a differentiation, with the shallow, amplified reads of real data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.distributions.model.labels import SHAPES
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.declaration import Example

# The Beta shapes of each modality's true Psi, and how common it is.
_BETAS = np.array([[0.6, 14], [0.08, 0.08], [14, 0.6], [12, 12], [1.1, 1.1]])
_COMMON = np.array([0.24, 0.12, 0.46, 0.12, 0.06])
_STAGES = {"Stem cell": 1.2, "Progenitor": 1.0, "Neuron": 0.7}
"""Each with its relative depth."""


@dataclass(frozen=True)
class Simulated:
    psi: FloatArray
    """Shape (events, cells), group after group."""
    reads: IntArray
    truth: IntArray
    """The true modality, shape (events, groups)."""


def simulate(events: int, cells: int, depths: Sequence[float], seed: int, *, changing: float = 0.15) -> Simulated:
    """`cells` for each group. At each next group, a share `changing` of the events draw their modality anew."""
    rng = np.random.default_rng(seed)
    expression = rng.lognormal(1.7, 1.3, (events, 1))
    truth = [rng.choice(len(SHAPES), events, p=_COMMON)]
    for _ in depths[1:]:
        truth.append(np.where(rng.random(events) < changing, rng.choice(len(SHAPES), events), truth[-1]))
    lean = rng.lognormal(0, 0.35, (events, 2))
    sequenced = []
    for modality, depth in zip(truth, depths, strict=True):
        shapes = _BETAS[modality] * lean
        molecules = rng.poisson(expression * depth * rng.gamma(2, 0.5, (events, cells)))
        sequenced.append(_sequenced(rng, molecules, rng.beta(shapes[:, :1], shapes[:, 1:], (events, cells))))
    psi, reads = zip(*sequenced, strict=True)
    return Simulated(np.hstack(psi), np.hstack(reads), np.column_stack(truth))


def simulate_trajectory(events: int, cells: int, seed: int) -> tuple[FloatArray, IntArray, pd.DataFrame]:
    """Psi, reads and the sheet of cells from four mice, in which a fifth of the events switch at some time.

    A few more are bimodal throughout. The mice differ a little in every event, and neurons have fewer molecules.
    """
    rng = np.random.default_rng(seed)
    time, mouse = np.sort(rng.random(cells)), rng.integers(4, size=cells)
    kind = rng.choice(3, (events, 1), p=[0.72, 0.2, 0.08])
    switch = special.expit((time - rng.uniform(0.25, 0.75, (events, 1))) * 14) - 0.5
    logit = np.where(kind == 1, switch * rng.normal(0, 5, (events, 1)), 0) + rng.normal(0, 0.3, (events, 4))[:, mouse]
    mean = special.expit(logit + rng.normal(0.5, 2.2, (events, 1)) * np.where(kind == 0, 1, 0.3))
    concentration = np.where(kind == 2, 0.15, 20)
    expected = rng.lognormal(1.7, 1, (events, 1)) * (1.3 - 0.7 * time) * rng.gamma(2, 0.5, (events, cells))
    psi, reads = _sequenced(rng, rng.poisson(expected), rng.beta(concentration * mean, concentration * (1 - mean)))
    sheet = {
        "cell_type": np.array(list(_STAGES))[(3 * time).astype(int)],
        "mouse": [f"M{1 + number}" for number in mouse],
        "pseudotime": time.round(4),
        "UMAP_1": (-6 * np.cos(3.6 * time) + rng.normal(0, 0.6, cells)).round(3),
        "UMAP_2": (5 * np.sin(3.6 * time) + rng.normal(0, 0.6, cells)).round(3),
    }
    return psi, reads, pd.DataFrame(sheet)


def _sequenced(rng: np.random.Generator, molecules: IntArray, truth: FloatArray) -> tuple[FloatArray, IntArray]:
    """Psi and reads, at about three reads for each molecule."""
    including = rng.binomial(molecules, truth)
    included, skipped = rng.poisson(3 * including), rng.poisson(3 * (molecules - including))
    reads = included + skipped
    return np.where(reads > 0, included / np.maximum(reads, 1), np.nan), reads


def write_example(folder: Path) -> Example:
    simulated = simulate(600, 80, list(_STAGES.values()), seed=7)
    return _written(folder, simulated.psi, simulated.reads, pd.DataFrame({"cell_type": np.repeat(list(_STAGES), 80)}))


def write_trend_example(folder: Path) -> Example:
    return _written(folder, *simulate_trajectory(300, 360, seed=3))


def _written(folder: Path, psi: FloatArray, reads: IntArray, sheet: pd.DataFrame) -> Example:
    genes = [f"Gene{1 + at // 2:03}" for at in range(len(psi))]
    names = pd.Index([f"{gene}_exon{3 + 4 * (at % 2)}" for at, gene in enumerate(genes)], name="event")
    cells = [f"cell{1 + at:03}" for at in range(len(sheet))]
    paths = {name: folder / f"{name}.tsv" for name in ("psi", "groups", "reads")}
    table = pd.DataFrame(psi.round(4), names, cells)
    table.insert(0, "gene", genes)
    table.to_csv(paths["psi"], sep="\t")
    pd.DataFrame(reads, names, cells).to_csv(paths["reads"], sep="\t")
    sheet.set_axis(pd.Index(cells, name="cell")).to_csv(paths["groups"], sep="\t")
    return Example({name: [path] for name, path in paths.items()})


def simulation_example(_: Path) -> Example:
    return Example(parameters={"repeats": 10})
