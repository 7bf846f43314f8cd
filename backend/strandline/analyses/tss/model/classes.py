"""The classes of Sharma et al. (2010): where each site lies relative to the genes."""

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.intervals import within
from strandline.genome.positions import pack

CLASSES = ("primary", "secondary", "internal", "antisense", "orphan")
PRIMARY, SECONDARY, INTERNAL, ANTISENSE, ORPHAN = range(5)
LEADERLESS = 9
"""The longest 5′ UTR that leaves no room for a ribosome-binding site."""


def classify(
    sites: pd.DataFrame, height: FloatArray, genes: pd.DataFrame, *, max_utr: int, antisense_reach: int
) -> pd.DataFrame:
    """One row for each class of each site: the rows of its `site` and `gene` (-1 for none), `kind` and `utr` (or -1).

    `sites` has replicon, position and strand; `genes` has replicon, start, end and strand.
    """
    # Far-apart lanes keep the replicons from each other, and one search serves them all.
    lanes = pack(pd.factorize(np.r_[sites["replicon"].to_numpy(object), genes["replicon"].to_numpy(object)])[0], 0)
    position = lanes[: len(sites)] + sites["position"].to_numpy(np.int64)
    start, end = (lanes[len(sites) :] + genes[edge].to_numpy(np.int64) for edge in ("start", "end"))
    parts = []
    for strand, at, low, high in (("+", position, start, end), ("-", -position, -end, -start)):
        rows = np.flatnonzero(sites["strand"] == strand)
        same = (genes["strand"] == strand).to_numpy(bool)
        parts += [
            part.assign(site=rows[part["site"]]) for part in _links(at[rows], low, high, same, max_utr, antisense_reach)
        ]
    links = pd.concat(parts, ignore_index=True)
    orphans = np.setdiff1d(np.arange(len(sites)), links["site"])
    links = pd.concat([links, _rows(orphans, np.full(len(orphans), -1), ORPHAN)], ignore_index=True)
    leaders = np.flatnonzero(links["kind"] == SECONDARY)
    site, gene = links["site"].to_numpy()[leaders], links["gene"].to_numpy()[leaders]
    links.loc[links.index.isin(leaders[strongest(gene, height[site], position[site])]), "kind"] = PRIMARY
    return links.sort_values(["site", "kind", "gene"], ignore_index=True)


def strongest(gene: IntArray, height: FloatArray, position: IntArray) -> IntArray:
    """For each gene, the row with the greatest height; among equals, the one with the lowest coordinate."""
    order = np.lexsort((position, -np.nan_to_num(height, nan=-np.inf), gene))
    return order[np.flatnonzero(np.diff(gene[order], prepend=-1))]


def _rows(site: IntArray, gene: IntArray, kind: int, utr: IntArray | int = -1) -> pd.DataFrame:
    return pd.DataFrame({"site": site, "gene": gene, "kind": kind, "utr": utr}, dtype=np.int64)


def _links(
    at: IntArray, low: IntArray, high: IntArray, same: BoolArray, max_utr: int, reach: int
) -> list[pd.DataFrame]:
    """The classes of one strand's sites, in coordinates that rise in the direction of transcription."""
    sense, opposite = (rows[np.argsort(low[rows], kind="stable")] for rows in map(np.flatnonzero, (same, ~same)))
    beyond = np.iinfo(np.int64).max // 2
    following = np.searchsorted(low[sense], at)
    first_base = np.r_[low[sense], beyond][following]
    earliest_end = np.minimum.accumulate(np.r_[high[opposite], beyond][::-1])[::-1]
    blocked = earliest_end[np.searchsorted(low[opposite], at, side="right")] < first_base
    leading = np.flatnonzero((first_base - at <= max_utr) & ~blocked)
    holder, inside = within(low[sense] + 1, high[sense], at)
    faced, facing = within(low[opposite] - reach, high[opposite] + reach, at)
    return [
        _rows(leading, sense[following[leading]], SECONDARY, (first_base - at)[leading]),
        _rows(inside, sense[holder], INTERNAL),
        _rows(facing, opposite[faced], ANTISENSE),
    ]
