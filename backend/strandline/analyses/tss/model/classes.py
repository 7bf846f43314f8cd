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
CODING = "protein_coding"


def classify(
    sites: pd.DataFrame, genes: pd.DataFrame, *, max_utr: int, antisense_reach: int, nearest_wins: bool
) -> pd.DataFrame:
    """One row for each class of each site (Sharma et al. 2010, with the distances of Dugar et al. 2013).

    Parameters
    ----------
    sites
        replicon, position, strand and height; and `listed_primary`, if their list marks any.
    genes
        replicon, start, end, strand, `leader` (the bases before the CDS) and `turn` (a circle's length, or 0).
    nearest_wins
        Of a gene's equally high sites, the nearest is primary. Otherwise the lowest coordinate is, as in TSSpredator.

    Returns
    -------
    The rows of the `site` and the `gene` (-1 for none), `kind`, `utr` (the distance to the CDS or, for other RNAs, the
    gene; -1 unless the site leads it) and `tie`, of which the lowest wins among equals.
    """
    # Copies a turn earlier and later let a site meet the genes beyond the origin.
    turn, margin = genes["turn"].to_numpy(np.int64), max(max_utr, antisense_reach)
    later = np.flatnonzero((turn > 0) & (genes["start"] <= margin))
    earlier = np.flatnonzero((turn > 0) & (genes["end"] > turn - margin))
    original = np.r_[np.arange(len(genes)), later, earlier]
    genes, shift = genes.take(original), np.r_[0 * turn, turn[later], -turn[earlier]]
    # Far-apart lanes keep the replicons from each other, and one search serves them all.
    lanes = pack(pd.factorize(np.r_[sites["replicon"].to_numpy(object), genes["replicon"].to_numpy(object)])[0], 0)
    position = lanes[: len(sites)] + sites["position"].to_numpy(np.int64)
    start, end = (lanes[len(sites) :] + shift + genes[edge].to_numpy(np.int64) for edge in ("start", "end"))
    leader, parts = genes["leader"].to_numpy(np.int64), []
    for strand, at, low, high in (("+", position, start, end), ("-", -position, -end, -start)):
        rows = np.flatnonzero(sites["strand"] == strand)
        same = (genes["strand"] == strand).to_numpy(bool)
        found = _links(at[rows], low, high, low + leader, same, max_utr, antisense_reach)
        parts += [part.assign(site=rows[part["site"]], gene=original[part["gene"]]) for part in found]
    links = pd.concat(parts).drop_duplicates(["site", "gene", "kind"])
    orphans = np.setdiff1d(np.arange(len(sites)), links["site"])
    links = pd.concat([links, _rows(orphans, np.full(len(orphans), -1), ORPHAN)], ignore_index=True)
    site, gene = links["site"].to_numpy(), links["gene"].to_numpy()
    links["tie"] = links["utr"] if nearest_wins else position[site]
    if "listed_primary" in sites:
        links["tie"] -= (max_utr + 1) * sites["listed_primary"].to_numpy(bool)[site]
    rivals = np.flatnonzero(links["kind"] == SECONDARY)
    best = strongest(gene[rivals], sites["height"].to_numpy()[site[rivals]], links["tie"].to_numpy()[rivals])
    links.loc[links.index.isin(rivals[best]), "kind"] = PRIMARY
    return links.sort_values(["site", "kind", "gene"], ignore_index=True)


def strongest(gene: IntArray, height: FloatArray, tie: IntArray) -> IntArray:
    """For each gene, the row with the greatest height; among equals, the one with the lowest `tie`."""
    order = np.lexsort((tie, -np.nan_to_num(height, nan=-np.inf), gene))
    return order[np.flatnonzero(np.diff(gene[order], prepend=-1))]


def _rows(site: IntArray, gene: IntArray, kind: int, utr: IntArray | int = -1) -> pd.DataFrame:
    return pd.DataFrame({"site": site, "gene": gene, "kind": kind, "utr": utr}, dtype=np.int64)


def _links(
    at: IntArray, low: IntArray, high: IntArray, body: IntArray, same: BoolArray, max_utr: int, reach: int
) -> list[pd.DataFrame]:
    """The classes of one strand's sites, in coordinates that rise in the direction of transcription.

    A gene runs from `low` to `high`, and its CDS, if it has one, begins at `body`.
    """
    sense, opposite = np.flatnonzero(same), np.flatnonzero(~same)
    sense, opposite = sense[np.argsort(body[sense], kind="stable")], opposite[np.argsort(low[opposite], kind="stable")]
    beyond = np.iinfo(np.int64).max // 2
    following = np.searchsorted(body[sense], at)
    first_base = np.r_[body[sense], beyond][following]
    earliest_end = np.minimum.accumulate(np.r_[high[opposite], beyond][::-1])[::-1]
    blocked = earliest_end[np.searchsorted(low[opposite], at, side="right")] < first_base
    leading = np.flatnonzero((first_base - at <= max_utr) & ~blocked)
    holder, inside = within(body[sense] + 1, high[sense], at)
    faced, facing = within(low[opposite] - reach, high[opposite] + reach, at)
    return [
        _rows(leading, sense[following[leading]], SECONDARY, (first_base - at)[leading]),
        _rows(inside, sense[holder], INTERNAL),
        _rows(facing, opposite[faced], ANTISENSE),
    ]
