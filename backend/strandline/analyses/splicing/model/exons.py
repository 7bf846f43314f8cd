"""The exons of an index, and which of them take part in each event."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strandline.analyses.splicing.model.events import TYPES, Events
from strandline.analyses.splicing.model.sites import Intervals, among, matching
from strandline.contract.arrays import BoolArray, IntArray

ORIGINS = ("annotation", "de novo", "inferred")
ANNOTATED, DE_NOVO, INFERRED = range(3)


class Members(NamedTuple):
    """A row for every exon that can stand anywhere in an event."""

    event: IntArray
    number: IntArray
    exon: IntArray


@dataclass(frozen=True)
class Exons:
    at: Intervals
    origin: IntArray

    @classmethod
    def of(cls, parts: Mapping[int, tuple[IntArray, IntArray]]) -> "Exons":
        """Join exons by origin. One that has several origins keeps the first of `ORIGINS`."""
        at = Intervals(*map(np.concatenate, zip(*parts.values(), strict=True)))
        origins = np.repeat(list(parts), [len(left) for left, _ in parts.values()])
        origin = np.full(len(at), INFERRED)
        np.minimum.at(origin, at.numbers, origins)
        return cls(at, origin)

    def part(self, kept: BoolArray) -> "Exons":
        return Exons(Intervals(self.at.left[kept], self.at.right[kept]), self.origin[kept])

    def with_inferred(self, events: Events) -> "Exons":
        """Give each alternative site that no exon has the exons of its rival site, lengthened or cut to it."""
        left, right = [], []
        for own, rival in ((0, 1), (1, 0)):
            bare = events.left[~among(events.left[:, own] - 1, self.at.right)] - 1
            event, exon = matching(bare[:, rival], self.at.right)
            left.append(self.at.left[exon])
            right.append(bare[event, own])
            bare = events.right[~among(events.right[:, own] + 1, self.at.left)] + 1
            event, exon = matching(bare[:, rival], self.at.left)
            left.append(bare[event, own])
            right.append(self.at.right[exon])
        starts, ends = np.concatenate(left), np.concatenate(right)
        known = {code: (self.at.left[self.origin == code], self.at.right[self.origin == code]) for code in range(2)}
        return Exons.of(known | {INFERRED: (starts[starts <= ends], ends[starts <= ends])})

    @cached_property
    def _flanking(self) -> tuple[IntArray, IntArray]:
        """Each exon's two ends as a flank. An inferred exon serves only the end that no other exon has."""
        real = self.origin != INFERRED
        left, right = (np.where(real | ~among(ends, ends[real]), ends, 0) for ends in (self.at.left, self.at.right))
        return left, right

    def is_novel(self, left: IntArray, right: IntArray) -> BoolArray:
        novel: BoolArray = np.append(self.origin != ANNOTATED, True)[self.at.find(left, right)]
        return novel

    def candidates(self, events: Events, kind: str) -> dict[int, tuple[IntArray, IntArray]]:
        """For each numbered exon of events of one type, the pairs (event, exon) that can stand there."""
        found = {}
        plus, minus = np.flatnonzero(~events.minus), np.flatnonzero(events.minus)
        for isoform, numbers in enumerate(TYPES[kind].isoforms):
            for number, (on_left, on_right) in ((numbers[0], (plus, minus)), (numbers[-1], (minus, plus))):
                if number not in found:
                    rows, lower = matching(events.left[on_left, isoform] - 1, self._flanking[1])
                    others, upper = matching(events.right[on_right, isoform] + 1, self._flanking[0])
                    found[number] = np.concatenate([on_left[rows], on_right[others]]), np.concatenate([lower, upper])
            if len(numbers) == 3:
                exon = self.at.find(events.exon_left[:, isoform], events.exon_right[:, isoform])
                found[numbers[1]] = np.arange(len(events)), exon
        return dict(sorted(found.items()))

    def members(self, events: Events) -> Members:
        parts, types = [], events.types
        for code, kind in enumerate(TYPES):
            rows = np.flatnonzero(types == code)
            for number, (event, exon) in self.candidates(events[rows], kind).items():
                parts.append((rows[event], np.full(len(exon), number), exon))
        return Members(*map(np.concatenate, zip(*parts, strict=True)))

    def configurations(self, events: Events, kind: str) -> tuple[IntArray, IntArray]:
        """Every choice of flanking exons for events of one type: the event, and its exons in shape (rows, exons)."""
        rows, chosen = np.arange(len(events)), np.empty((len(events), 0), np.int64)
        for event, exon in self.candidates(events, kind).values():
            row, candidate = matching(rows, event, places=events.left[rows, 0])
            rows, chosen = rows[row], np.column_stack([chosen[row], exon[candidate]])
        return rows, chosen
