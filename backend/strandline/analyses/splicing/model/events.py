"""Find splicing events among junctions and exons (Song et al. 2017). Gene membership plays no part."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.sites import MINUS, Intervals, among, between, distinct, matching
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.parallel import side_by_side
from strandline.genome.positions import strand_of


@dataclass(frozen=True)
class EventType:
    title: str
    isoforms: tuple[tuple[int, ...], tuple[int, ...]]
    """The exons of the Psi = 0 form and of the Psi = 1 form, numbered in the direction of transcription."""

    @property
    def junctions(self) -> dict[tuple[int, int], int]:
        """For each junction, named by its two exons, its place in `Events.junctions`."""
        return {
            (exons[at], exons[at + 1]): 2 * isoform + at
            for isoform, exons in enumerate(self.isoforms)
            for at in range(len(exons) - 1)
        }


TYPES = {
    "SE": EventType("Skipped exon", ((1, 3), (1, 2, 3))),
    "MXE": EventType("Mutually exclusive exons", ((1, 3, 4), (1, 2, 4))),
    "A5SS": EventType("Alternative 5′ site", ((1, 3), (2, 3))),
    "A3SS": EventType("Alternative 3′ site", ((1, 3), (1, 2))),
    "AFE": EventType("Alternative first exon", ((2, 3), (1, 3))),
    "ALE": EventType("Alternative last exon", ((1, 2), (1, 3))),
    "RI": EventType("Retained intron", ((1, 2), (1, 2))),
}
JUNCTION_TYPES = [kind for kind in TYPES if kind != "RI"]
"""Those that junction reads alone can show."""
_ONWARD_SHARE = 0.5


@dataclass(frozen=True)
class Events:
    """Each array has shape (events, 2), for isoform 1 and isoform 2, and holds sites.

    An isoform bridges the gap `left` to `right` between two flanking exons. It does so with one junction,
    and its exon is then 0, or with the two junctions around its exon. A retained intron has the same gap and no
    exon in both isoforms.
    """

    left: IntArray
    right: IntArray
    exon_left: IntArray
    exon_right: IntArray

    @classmethod
    def joined(cls, parts: Iterable["Events"]) -> "Events":
        """In genomic order."""
        found = [without_exons(*[np.empty((0, 2), np.int64)] * 2), *parts]
        events = cls(*map(np.concatenate, zip(*(vars(part).values() for part in found), strict=True)))
        return events[np.lexsort((*events.exon_left.T, *events.right.T, *events.left.T, events.left.min(axis=1)))]

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "Events":
        return Events(*(sites[rows] for sites in vars(self).values()))

    @property
    def has_exon(self) -> BoolArray:
        return self.exon_left > 0

    @property
    def retained(self) -> BoolArray:
        same_gap: BoolArray = (self.left[:, 0] == self.left[:, 1]) & (self.right[:, 0] == self.right[:, 1])
        return same_gap & ~self.has_exon[:, 1]

    @property
    def minus(self) -> BoolArray:
        minus: BoolArray = strand_of(self.left[:, 0]) == MINUS
        return minus

    @property
    def types(self) -> IntArray:
        """Each event's place in `TYPES`, which its shape decides."""
        five_prime = (self.left[:, 0] != self.left[:, 1]) != self.minus
        length = self.right - self.left
        site = length[:, 1] < length[:, 0]
        shapes = [self.has_exon[:, 0], self.has_exon[:, 1], self.retained, site & five_prime, site, five_prime]
        return np.select(shapes, [1, 0, 6, 2, 3, 4], 5)

    def are(self, types: Collection[str]) -> BoolArray:
        return np.isin(self.types, [code for code, kind in enumerate(TYPES) if kind in types])

    def junctions(self) -> tuple[IntArray, IntArray]:
        """Left and right sites, shape (events, 6): two junctions per isoform, then the two that rule out an MXE.

        An isoform's junctions are in the order of transcription, and a single one stands twice.
        The last two skip both exons and join them; they are 0 for other types.
        """
        left = np.stack([self.left, np.where(self.has_exon, self.exon_right + 1, self.left)], axis=2)
        right = np.stack([np.where(self.has_exon, self.exon_left - 1, self.right), self.right], axis=2)
        for sites in (left, right):
            sites[self.minus] = sites[self.minus, :, ::-1]
        exclusive = self.has_exon[:, :1]
        rival_left = np.column_stack([self.left[:, 0], self.exon_right.min(axis=1) + 1]) * exclusive
        rival_right = np.column_stack([self.right[:, 0], self.exon_left.max(axis=1) - 1]) * exclusive
        return np.hstack([left.reshape(-1, 4), rival_left]), np.hstack([right.reshape(-1, 4), rival_right])

    def variable_part(self) -> tuple[IntArray, IntArray]:
        """From the first to the last base of the alternative exons, the intron, or the stretch between rival sites."""
        left_varies = self.left[:, 0] != self.left[:, 1]
        first = np.where(left_varies, self.left.min(axis=1), self.right.min(axis=1) + 1)
        last = np.where(left_varies, self.left.max(axis=1) - 1, self.right.max(axis=1))
        first, last = np.where(self.retained, [self.left[:, 0], self.right[:, 0]], [first, last])
        exons_start = np.where(self.has_exon, self.exon_left, self.exon_left[:, 1:]).min(axis=1)
        cassette = self.has_exon[:, 1]
        return np.where(cassette, exons_start, first), np.where(cassette, self.exon_right.max(axis=1), last)


def de_novo_exons(junctions: Intervals, annotated: Intervals, *, limit: int) -> Intervals:
    """The gaps of 1 to `limit` - 1 bases between two junctions that are not annotated exons."""
    ends, starts = distinct(junctions.right)[0], distinct(junctions.left)[0]
    before, after = between(ends + 2, ends + limit, starts)
    left, right = ends[before] + 1, starts[after] - 1
    new = annotated.find(left, right) < 0
    return Intervals(left[new], right[new])


def find_events(
    junctions: Intervals,
    exons: Intervals,
    *,
    first_exon_ends: IntArray,
    last_exon_starts: IntArray,
    limit: int,
    types: Collection[str],
) -> Events:
    """All events of these types, in genomic order.

    Parameters
    ----------
    junctions, exons
        Stranded junctions with enough reads; annotated and de novo exons.
    first_exon_ends, last_exon_starts
        The inner ends of the leftmost and the rightmost exon of each annotated multi-exon transcript.
    limit
        A splice site that no exon has must lie closer than this to one that an exon has.
    """

    def cassettes() -> list[Events]:
        return list(_cassettes(junctions, exons, exclusive="MXE" in types)) if {"SE", "MXE"} & set(types) else []

    def rivals(left: IntArray, right: IntArray, starts: IntArray, ends: IntArray, terminal: IntArray) -> list[Events]:
        if not set(types) - {"SE", "MXE", "RI"}:
            return []
        pairs = np.column_stack(_rivals(left, right, starts, ends, terminal, limit))
        return [without_exons(junctions.left[pairs], junctions.right[pairs])]

    jobs: list[Callable[[], list[Events]]] = [
        cassettes,
        partial(rivals, junctions.left, junctions.right, exons.left, exons.right, first_exon_ends),
        # Negated sites are the mirror image, in which the right end of a junction is its left.
        partial(rivals, -junctions.right, -junctions.left, -exons.right, -exons.left, -last_exon_starts),
    ]
    events = Events.joined(chain.from_iterable(side_by_side(jobs)))
    return events[events.are(types)]


def internal_terminals(events: Events, junctions: Intervals, reads: IntArray, exons: Intervals) -> BoolArray:
    """The alternative first and last exons whose nearer exon is really an inner one, since its reads splice onward.

    `reads` are those of each of `junctions` in all samples.
    """
    rows = np.flatnonzero(events.are(["AFE", "ALE"]))
    left, right = events.left[rows, 0], events.right[rows, 0]
    reaching = np.append(reads, 0)[junctions.find(left, right)]
    rightwards = events.left[rows, 1] == left
    onward = np.zeros(len(rows))
    for chosen, near_end, entry, far_end, start in (
        (rightwards, right + 1, exons.left, exons.right + 1, junctions.left),
        (~rightwards, left - 1, exons.right, exons.left - 1, junctions.right),
    ):
        event, exon = matching(near_end[chosen], entry)
        pair, junction = matching(far_end[exon], start)
        onward[chosen] = np.bincount(event[pair], reads[junction], np.count_nonzero(chosen))
    internal = np.zeros(len(events), bool)
    internal[rows] = onward >= _ONWARD_SHARE * reaching
    return internal


def without_exons(left: IntArray, right: IntArray) -> Events:
    return Events(left, right, np.zeros_like(left), np.zeros_like(left))


def _cassettes(junctions: Intervals, exons: Intervals, *, exclusive: bool) -> Iterator[Events]:
    """A path is an exon with a junction on each side, each of which leads to another exon."""
    arriving = np.flatnonzero(among(junctions.left - 1, exons.right))
    leaving = np.flatnonzero(among(junctions.right + 1, exons.left))
    exon, before = matching(exons.left - 1, junctions.right[arriving])
    half, after = matching(exons.right[exon] + 1, junctions.left[leaving])
    left, right = junctions.left[arriving[before[half]]], junctions.right[leaving[after]]
    exon_left, exon_right = exons.left[exon[half]], exons.right[exon[half]]

    skipped = np.flatnonzero(junctions.find(left, right) >= 0)
    twice, second_only = np.column_stack([skipped, skipped]), np.array([0, 1])
    yield Events(left[twice], right[twice], exon_left[twice] * second_only, exon_right[twice] * second_only)

    if exclusive:
        gap = Intervals(left, right).numbers
        lower, upper = matching(gap, gap, places=left)
        pairs = np.column_stack([upper, lower])[exon_right[lower] < exon_left[upper]]
        # Isoform 2 holds the exon that is transcribed first.
        pairs = np.where(strand_of(left[pairs]) == MINUS, pairs[:, ::-1], pairs)
        yield Events(left[pairs], right[pairs], exon_left[pairs], exon_right[pairs])


def _rivals(
    left: IntArray, right: IntArray, exon_left: IntArray, exon_right: IntArray, terminal_ends: IntArray, limit: int
) -> tuple[IntArray, IntArray]:
    """Isoform 1 and isoform 2 of the events whose two junctions share their right end."""
    anchored = np.flatnonzero(among(right + 1, exon_left))
    far, near = (anchored[rows] for rows in matching(right[anchored], right[anchored], places=np.abs(right[anchored])))
    far, near = far[left[far] < left[near]], near[left[far] < left[near]]
    far_end, near_end = left[far] - 1, left[near] - 1

    earliest_start = pd.Series(exon_left).groupby(exon_right).min()
    near_exon = earliest_start.index.get_indexer(pd.Index(near_end))
    reaches_far = earliest_start.to_numpy()[near_exon] <= far_end
    extends_far = among(far_end, exon_right) & (near_end - far_end < limit)
    site = np.where(near_exon >= 0, reaches_far, extends_far)
    terminal = ~site & among(far_end, terminal_ends) & among(near_end, terminal_ends)
    return np.concatenate([far[site], near[terminal]]), np.concatenate([near[site], far[terminal]])
