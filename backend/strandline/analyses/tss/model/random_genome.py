"""A made-up bacterial genome: operons, start sites of every class, and σ70 promoters planted before them."""

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import BASE_CODES, Axis
from strandline.analyses.tss.model.simulated_reads import log_normal
from strandline.contract.arrays import IntArray

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_MARGIN = 400
Boxes = tuple[tuple[int, bytes, tuple[float, ...]], ...]
"""Each element: the offset of its first base, its consensus, and how often each base is forced to that."""
_BOXES: Boxes = (
    (-35, b"TTGACA", (0.45, 0.45, 0.35, 0.25, 0.25, 0.2)),
    (-15, b"TG", (0.2, 0.2)),
    (-12, b"TATAAT", (0.7, 0.85, 0.35, 0.5, 0.45, 0.88)),
)
HEAT_SHOCK_BOXES = ((-35, b"CTTGAA", (0.7,) * 6), (-15, b"CCCCAT", (0.75,) * 6))
"""Those of σ32."""


def random_genes(rng: np.random.Generator, axis: Axis) -> tuple[pd.DataFrame, IntArray]:
    """Genes in operons (replicon, start, end, strand, gene), and the sorted places of the start sites."""
    rows, sites = [], []
    for number, length in enumerate(axis.lengths.tolist()):
        count = length // 500 + 1
        opens = np.r_[True, rng.random(count - 1) < 0.55]
        reverse = (rng.random(count) < 0.5)[np.maximum.accumulate(np.where(opens, np.arange(count), 0))]
        size = 3 * log_normal(rng, 260, 0.55, count).clip(50, 1500).astype(np.int64)
        end = _MARGIN + np.cumsum(size + np.where(opens, rng.integers(180, 420, count), rng.integers(5, 40, count)))
        genes = pd.DataFrame({"number": number, "start": end - size + 1, "end": end, "reverse": reverse})
        genes["leads"] = np.where(reverse, np.append(opens[1:], True), opens)
        rows.append(genes[genes["end"] < length - _MARGIN])
        sites += [_sites_near(rng, axis, rows[-1]), _anywhere(rng, axis, number, length // 1800)]
    genes = pd.concat(rows, ignore_index=True)
    at = np.unique(np.concatenate(sites))
    named = {
        "replicon": np.array(axis.names)[genes["number"]],
        "strand": np.where(genes["reverse"], "-", "+"),
        "gene": [f"SIM_{number:05}" for number in range(1, len(genes) + 1)],
    }
    return genes[["start", "end"]].assign(**named), at[np.diff(at, prepend=0) > 12]


def _sites_near(rng: np.random.Generator, axis: Axis, genes: pd.DataFrame) -> IntArray:
    """A site for most operons and some of their inner genes; a third have another, further out."""
    reverse = genes["reverse"].to_numpy()
    first_base = axis.place(genes["number"].to_numpy(), np.where(reverse, genes["end"], genes["start"]), reverse)
    served = first_base[rng.random(len(genes)) < np.where(genes["leads"], 0.95, 0.35)]
    utr = np.where(rng.random(len(served)) < 0.06, 0, 14 + log_normal(rng, 20, 0.8, len(served)).clip(max=260))
    again = served[rng.random(len(served)) < 0.33]
    return np.append(served - utr.astype(np.int64), again - rng.integers(60, 290, len(again)))


def _anywhere(rng: np.random.Generator, axis: Axis, replicon: int, count: int) -> IntArray:
    position = 100 + (rng.random(count) * (axis.lengths[replicon] - 200)).astype(np.int64)
    return axis.place(np.full(count, replicon), position, rng.random(count) < 0.5)


def random_sequences(rng: np.random.Generator, axis: Axis) -> dict[str, bytes]:
    letters = np.frombuffer(b"AAACCGGTTT", np.uint8)
    return {
        name: letters[rng.integers(10, size=length)].tobytes()
        for name, length in zip(axis.names, axis.lengths, strict=True)
    }


def with_promoters(
    rng: np.random.Generator, axis: Axis, sequences: dict[str, bytes], sites: IntArray, boxes: Boxes = _BOXES
) -> dict[str, bytes]:
    codes = axis.encode(sequences)[0]

    def plant(at: IntArray, bases: IntArray, chance: float | tuple[float, ...]) -> None:
        forced = rng.random(at.shape) < chance
        at, bases = at[forced], np.broadcast_to(bases, at.shape)[forced]
        codes[at], codes[axis.size - 1 - at] = bases, 3 - bases

    shift = rng.choice(np.arange(-2, 3), len(sites), p=[0.05, 0.25, 0.5, 0.15, 0.05])
    for offset, consensus, chances in boxes:
        plant((sites + shift + offset)[:, None] + np.arange(len(consensus)), BASE_CODES[list(consensus)], chances)
    plant(sites, rng.choice(BASE_CODES[list(b"AAG")], len(sites)), 0.7)
    plant(sites - 1, rng.choice(BASE_CODES[list(b"CT")], len(sites)), 0.55)
    letters = np.r_[_LETTERS, np.uint8(ord("N"))]
    return {
        name: letters[codes[offset : offset + length]].tobytes()
        for name, offset, length in zip(axis.names, axis.offsets, axis.lengths, strict=False)
    }
