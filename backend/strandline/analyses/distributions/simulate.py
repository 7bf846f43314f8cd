"""Simulated single-cell splicing along a differentiation, with the shallow, amplified reads of real data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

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
    psi, reads = [], []
    for modality, depth in zip(truth, depths, strict=True):
        shapes = _BETAS[modality] * lean
        molecules = rng.poisson(expression * depth * rng.gamma(2, 0.5, (events, cells)))
        including = rng.binomial(molecules, rng.beta(shapes[:, :1], shapes[:, 1:], (events, cells)))
        included, skipped = rng.poisson(3 * including), rng.poisson(3 * (molecules - including))
        reads.append(included + skipped)
        psi.append(np.where(reads[-1] > 0, included / np.maximum(reads[-1], 1), np.nan))
    return Simulated(np.hstack(psi), np.hstack(reads), np.column_stack(truth))


def write_example(folder: Path) -> Example:
    events, cells = 600, 80
    simulated = simulate(events, cells, list(_STAGES.values()), seed=7)
    genes = [f"Gene{1 + at // 2:03}" for at in range(events)]
    names = pd.Index([f"{gene}_exon{3 + 4 * (at % 2)}" for at, gene in enumerate(genes)], name="event")
    cell_names = [f"cell{1 + at:03}" for at in range(cells * len(_STAGES))]
    paths = {name: folder / f"{name}.tsv" for name in ("psi", "groups", "reads")}
    psi = pd.DataFrame(simulated.psi.round(4), names, cell_names)
    psi.insert(0, "gene", genes)
    psi.to_csv(paths["psi"], sep="\t")
    pd.DataFrame(simulated.reads, names, cell_names).to_csv(paths["reads"], sep="\t")
    groups = pd.DataFrame({"cell": cell_names, "cell_type": np.repeat(list(_STAGES), cells)})
    groups.to_csv(paths["groups"], sep="\t", index=False)
    return Example({name: [path] for name, path in paths.items()})


def simulation_example(_: Path) -> Example:
    return Example(parameters={"repeats": 10})
