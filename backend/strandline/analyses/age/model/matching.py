"""A cell's calls at the sites of a reference, and whether its coordinates can be trusted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from strandline.analyses.age.model.calls import Calls, pooled
from strandline.analyses.age.model.settings import Matching, Strands
from strandline.contract.arrays import FloatArray
from strandline.contract.kernels import kernel
from strandline.genome.positions import SEQUENCE_SHIFT, Keys

FAR = 1000
"""Matches at this distance from the reference's sites are chance."""
_LEAST_SHIFTED = 5
_CHANCE_MULTIPLE = 5


class OutOfOrderError(Exception):
    """Positions fall or repeat within a chromosome, so the calls must be pooled before they are scanned."""


@dataclass
class Scan:
    """What one pass over a cell leaves: its totals, and its reads next to the reference's sites."""

    rows: int = 0
    calls: int = 0
    methylated_calls: int = 0
    hits: Counter[int] = field(default_factory=Counter)
    """For a distance d, the number of reference sites with a covered position d bases further on."""
    near: dict[int, list[Calls]] = field(default_factory=lambda: {-1: [], 0: [], 1: []})
    """The reads at those distances. Their keys are indices into the reference."""

    def moved_up(self) -> "Scan":
        """As if every position of the cell were one higher."""
        hits = Counter({distance + 1: count for distance, count in self.hits.items()})
        near = {distance + 1: blocks for distance, blocks in self.near.items()}
        return Scan(self.rows, self.calls, self.methylated_calls, hits, near)

    def shared_reads(self, *, both_strands: bool, discard_mixed: bool) -> Calls:
        """The cell's reads at the reference's sites, in order. Their keys are indices into the reference."""
        reads = pooled(self.near[0] + (self.near[1] if both_strands else []))
        return reads.where((reads.methylated == 0) | (reads.unmethylated == 0)) if discard_mixed else reads


def scan(blocks: Iterable[Calls], sites: Keys, matching: Matching) -> Scan:
    """Go once through a cell's calls, beside the reference's sorted `sites`."""
    found = Scan()
    latest = np.empty(0, dtype=np.int64)
    for block in blocks:
        if not len(block.keys):
            continue
        if (unseen := (int(block.keys.max()) >> SEQUENCE_SHIFT) + 1 - len(latest)) > 0:
            latest = np.append(latest, np.full(unseen, -1))
        calls, methylated_calls = _count_calls(*block, latest, matching.discard_mixed)
        if calls < 0:
            raise OutOfOrderError
        found.rows += len(block.keys)
        found.calls += calls
        found.methylated_calls += methylated_calls
        for least, most in ((FAR - 1, FAR), (-2, 2)):
            row, site, distances = _neighbours(block.keys, sites, matching.offset, least, most)
            for distance in range(least, most + 1):
                at = np.flatnonzero(distances == distance)
                found.hits[distance] += len(at)
                if distance in found.near:
                    rows = row[at]
                    found.near[distance].append(Calls(site[at], block.methylated[rows], block.unmethylated[rows]))
    return found


def coordinate_error(hits: Mapping[int, int], strands: Strands) -> int:
    """-1 or 1 if the cell's positions are one too low or too high, else 0.

    Overlap alone cannot tell: moved by one, a cell still matches through its other strand.
    """
    # Both strands land on 0 and 1 of a CpG. Against cytosines, a cell that lists only the top strand
    # matches -1 as often as 0, whereas a shifted cell matches it twice as often.
    for error, outside, beside, vacated, ratio in (
        ((-1, -1, 0, 1, 0.5), (1, 2, 1, 0, 0.5)) if strands == "cpg" else ((-1, -1, 0, 1, 1.5), (1, 1, 0, -1, 1.5))
    ):
        if hits[outside] >= max(_LEAST_SHIFTED, ratio * hits[beside], 3 * hits[vacated]):
            return error
    return 0


def overlap(hits: Mapping[int, int], strands: Strands) -> int:
    return hits[0] + (hits[1] if strands == "cpg" else 0)


def overlaps_by_chance(hits: Mapping[int, int], strands: Strands) -> bool:
    return overlap(hits, strands) <= _CHANCE_MULTIPLE * (hits[FAR] + 1)


@kernel
def _count_calls(
    keys: Keys, methylated: FloatArray, unmethylated: FloatArray, latest: Keys, discard_mixed: bool
) -> tuple[int, int]:
    """Calls and methylated calls; -1 if a key is not past the `latest` one of its chromosome."""
    calls = methylated_calls = 0
    for row in range(len(keys)):
        chromosome = keys[row] >> SEQUENCE_SHIFT
        if keys[row] <= latest[chromosome]:
            return -1, -1
        latest[chromosome] = keys[row]
        yes, no = methylated[row], unmethylated[row]
        called = (yes == 0) | (no == 0) if discard_mixed else yes != no
        calls += called
        methylated_calls += called & (yes > no)
    return calls, methylated_calls


@kernel
def _neighbours(keys: Keys, sites: Keys, offset: int, least: int, most: int) -> tuple[Keys, Keys, Keys]:
    """Row, site and distance of every pair in which key + offset lies `least` to `most` bases past the site."""
    pairs = np.empty((3, min(len(keys), len(sites)) * (most - least + 1)), np.int64)
    count, at, chromosome = 0, 0, -1
    for row in range(len(keys)):
        key = keys[row] + offset
        if keys[row] >> SEQUENCE_SHIFT != chromosome:
            chromosome, at, past = keys[row] >> SEQUENCE_SHIFT, 0, len(sites)
            while at < past:
                middle = (at + past) // 2
                at, past = (middle + 1, past) if sites[middle] < key - most else (at, middle)
        while at < len(sites) and sites[at] < key - most:
            at += 1
        site = at
        while site < len(sites) and sites[site] <= key - least:
            pairs[0, count], pairs[1, count], pairs[2, count] = row, site, key - sites[site]
            count, site = count + 1, site + 1
    return pairs[0, :count], pairs[1, :count], pairs[2, :count]
