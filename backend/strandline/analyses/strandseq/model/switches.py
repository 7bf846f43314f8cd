"""Changes of strand state. One that many cells share is a rearrangement or a reference fault, not an exchange."""

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.bins import chromosome_order
from strandline.analyses.strandseq.model.events import Event
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.contract.arrays import IntArray

REACH = 500_000
_FEWEST_STARTS = 12
_MOST, _NEARLY_A_COPY = 0.5, 0.75
_FALSE_SITES_PER_GENOME = 0.01

RECURRENT_COLUMNS: dict[str, str | tuple[str, str]] = {
    "sample": "The sample.",
    "chrom": ("Chromosome", "The chromosome."),
    "position": "The median position of the switches.",
    "start": "The first of these switches.",
    "end": "The last of these switches.",
    "cells": "Cells that switch here.",
    "p": ("P", "The chance of so many sister-chromatid exchanges in one given megabase, or in one given bin."),
}


def bin_size_of(states: pd.DataFrame) -> int:
    """That of the bins in which the states were found; 0 if they begin at too few places to tell."""
    starts = states["start"].unique().astype(np.int64)
    return int(np.gcd.reduce(starts - starts.min())) if len(starts) >= _FEWEST_STARTS else 0


def reach_in(bin_size: int) -> int:
    """Switches in larger bins all lie on their edges, so each edge stands for a whole bin."""
    return max(REACH, bin_size // 2)


def recurrent_switches(switches: pd.DataFrame, genome_mb: float, reach: int = REACH) -> tuple[pd.DataFrame, IntArray]:
    """The sites at which too many of `switches` (cell, chrom, position) gather, and each switch's site, or -1."""
    site_of = np.full(len(switches), -1)
    per_mb = len(switches) / max(genome_mb, 1)
    positions, cells = switches["position"].to_numpy(), pd.factorize(switches["cell"])[0]
    sites: list[tuple[str, int, int, int, int, float]] = []
    for chrom, rows in switches.groupby("chrom").indices.items():
        left = np.asarray(rows)[np.argsort(positions[rows], kind="stable")]
        while len(left) > 1:
            at = positions[left]
            first, after = np.searchsorted(at, at - reach), np.searchsorted(at, at + reach, side="right")
            densest = int((after - first).argmax())
            near = left[first[densest] : after[densest]]
            count = len(np.unique(cells[near]))
            p = float(special.pdtrc(count - 1, per_mb * 2 * reach / 1e6))
            if count < 2 or p * genome_mb * REACH / reach > _FALSE_SITES_PER_GENOME:
                break
            site_of[near] = len(sites)
            sites.append(
                (str(chrom), int(np.median(positions[near])), positions[near[0]], positions[near[-1]], count, p)
            )
            left = left[site_of[left] < 0]
    kinds = {"chrom": object, "position": np.int64, "start": np.int64, "end": np.int64, "cells": np.int64, "p": float}
    order = sorted(range(len(sites)), key=lambda at: (chromosome_order(sites[at][0]), sites[at][1]))
    ordered = pd.DataFrame([sites[at] for at in order], columns=list(kinds)).astype(kinds)
    return ordered, np.append(np.argsort(order), -1)[site_of]


def is_split_bin(event: Event, cell: IntArray, bin_: IntArray) -> bool:
    """Whether an event is just the bin that holds a rearrangement's end, and so has reads of two strand states.

    `cell` and `bin_` are those of the recurrent switches.
    """
    if event.after - event.first > 1 or not (carries := event.carries).any():
        return False
    switching = np.isin(np.flatnonzero(carries), cell[(bin_ == event.first) | (bin_ == event.after)])
    change = abs(np.median(event.cell_copies[carries]) - STATUSES[event.status].ploidy)
    return bool(switching.mean() >= _MOST and (not event.gained or change < _NEARLY_A_COPY))


def switches_of(states: pd.DataFrame) -> pd.DataFrame:
    """`cell chrom position from_state to_state` and the `row` after each switch, from one sample's sorted states."""
    before = states.shift()
    same_place = (states["cell"] == before["cell"]) & (states["chrom"] == before["chrom"])
    if "stretch" in states:
        same_place &= states["stretch"] == before["stretch"]
    # WC next to CW is a switch of both strands only if both are phased.
    mixed = states["class"].isin(["WC", "CW"]) & before["class"].isin(["WC", "CW"])
    unsure = mixed & ~(states["phased"] & states["phased"].shift(fill_value=False))
    rows = np.flatnonzero(same_place & (states["class"] != before["class"]) & ~unsure)
    now, then = states.iloc[rows], states.iloc[rows - 1]
    return pd.DataFrame(
        {
            "cell": now["cell"].to_numpy(),
            "chrom": now["chrom"].to_numpy(),
            "position": (now["start"].to_numpy() + then["end"].to_numpy()) // 2,
            "from_state": then["class"].to_numpy(),
            "to_state": now["class"].to_numpy(),
            "row": rows,
        }
    )
