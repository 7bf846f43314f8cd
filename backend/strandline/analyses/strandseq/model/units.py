"""The pieces of the genome whose strands are compared, each as a Watson share in every cell."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.bins import chromosome_order
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.statuses import STATE_NAMES
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.genome.sequences import chromosome_key

BLOCK = 10_000_000
_LEAST_FILLED = 0.3
_FEWEST_READS = 100

_SHARE = {name: name.count("W") / len(name) for name in STATE_NAMES} | {"unphased": 0.5}
_HAPLOTYPES = ({"WW": 1, "WC": 1, "CW": 0, "CC": 0}, {"WW": 1, "WC": 0, "CW": 1, "CC": 0})


@dataclass(frozen=True)
class Unit:
    name: str
    chrom: str
    """Empty if unknown. Pieces of the same chromosome are not compared."""
    kind: str
    strands: int
    """1 for a haplotype or a single copy, 2 for both homologues together, 0 for a share of reads."""
    watson: FloatArray
    """For each cell; NaN where unknown."""
    acrocentric: bool = False


def state_units(
    states: pd.DataFrame, cells: list[str], kinds: Collection[str], regions: pd.DataFrame | None
) -> Iterator[Unit]:
    """From one sample's sorted states. A translocated end is often short, so the majority state misses it."""
    states = states.assign(
        state=states["class"].where(states["phased"] | ~states["class"].isin(["WC", "CW"]), "unphased")
    )
    by_chromosome = dict(list(states.groupby("chrom")))
    for chrom in sorted(map(str, by_chromosome), key=chromosome_order):
        here = by_chromosome[chrom]
        pieces = []
        if "ends" in kinds:
            pieces.append((f"{chrom}p", "start", here.groupby("cell")["state"].first()))
        if "majority" in kinds:
            pieces.append((chrom, "majority", _majority(here, 0, np.inf)))
        if "ends" in kinds:
            pieces.append((f"{chrom}q", "end", here.groupby("cell")["state"].last()))
        if regions is not None:
            for region in regions[regions["chrom"].map(chromosome_key) == chromosome_key(chrom)].to_dict("records"):
                name = (
                    region["name"] if region["name"] not in ("", ".") else f"{chrom}:{region['start']}-{region['end']}"
                )
                pieces.append((name, "region", _majority(here, region["start"], region["end"])))
        for name, kind, state in pieces:
            state = state.reindex(cells)
            if here["phased"].any():
                for number, strand in enumerate(_HAPLOTYPES, 1):
                    yield Unit(f"{name}.H{number}", chrom, kind, 1, np.asarray(state.map(strand), dtype=float))
            else:
                strands = 1 if here["class"].isin(["W", "C"]).all() else 2
                yield Unit(name, chrom, kind, strands, state.map(_SHARE).to_numpy(dtype=float))


def _majority(states: pd.DataFrame, start: float, end: float) -> "pd.Series[str]":
    bases = states["end"].clip(upper=end) - states["start"].clip(lower=start)
    totals = states.assign(bases=bases)[bases > 0].groupby(["cell", "state"], as_index=False).agg({"bases": "sum"})
    return totals.sort_values("bases", kind="stable").groupby("cell")["state"].last()


def copy_units(copies: pd.DataFrame, cells: list[str]) -> Iterator[Unit]:
    """From rows of `unit chrom cell strand`."""
    for (name, chrom), rows in copies.groupby(["unit", "chrom"], sort=False):
        watson = rows.set_index("cell")["strand"].map(_SHARE).reindex(cells)
        yield Unit(str(name), str(chrom), "extra copy", 1, watson.to_numpy(dtype=float))


def watson_fractions(coverage: Coverage, cells: list[str], acrocentric: BoolArray) -> pd.DataFrame:
    """`chrom start end cell watson_fraction acrocentric` for the blocks with enough reads.

    `acrocentric` marks the bins on a short arm of chromosome 13, 14, 15, 21 or 22.
    """
    first, filled = coverage.windows(BLOCK)
    watson, crick = coverage.strand_sums(first)
    reads = watson + crick
    kept = np.flatnonzero((filled >= _LEAST_FILLED) & (np.median(reads, axis=0) > _FEWEST_READS))
    blocks = coverage.bins.merged(first).take(np.repeat(kept, len(cells))).frame()
    fraction = (watson / np.where(reads > 0, reads, np.nan))[:, kept].T.ravel()
    on_arm = np.repeat(np.logical_or.reduceat(acrocentric, first)[kept], len(cells))
    names = np.tile(np.array(cells, dtype=object), len(kept))
    return blocks.assign(cell=names, watson_fraction=fraction, acrocentric=on_arm)


def block_units(fractions: pd.DataFrame, cells: list[str]) -> list[Unit]:
    """From one sample's `watson_fractions`, whose rows go block by block through `cells`."""
    shares = fractions["watson_fraction"].to_numpy().reshape(-1, len(cells))
    blocks = fractions.iloc[:: len(cells)]
    starts = blocks["start"] // BLOCK * (BLOCK // 10**6)
    return [
        Unit(f"{chrom}:{start}-{start + BLOCK // 10**6}Mb", chrom, "block", 0, watson, on_arm)
        for chrom, start, watson, on_arm in zip(blocks["chrom"], starts, shares, blocks["acrocentric"], strict=True)
    ]
