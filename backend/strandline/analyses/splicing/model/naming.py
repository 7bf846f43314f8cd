"""outrigger's names for junctions, exons and events, which scripts rely on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.exons import Exons
from strandline.contract.arrays import BoolArray, IntArray
from strandline.genome.positions import pack, position_of, sequence_of, strand_of

STRANDS = ("undefined", "+", "-", ".")

# Chromosome names may hold colons, so a name is matched whole and never split.
_PLACE = r"(?P<chrom{0}>.+?):(?P<start{0}>\d{{1,9}}|1\d{{9}})-(?P<end{0}>\d{{1,9}}|1\d{{9}}):(?P<strand{0}>[-+])"


def joined(*parts: Any, separator: str = "") -> pa.Array:
    """Join texts, numbers and arrays of either, row by row."""
    texts = [part if isinstance(part, str) else pa.array(part).cast(pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, separator)


def coded(column: Any) -> tuple[list[str], IntArray]:
    """A text column's distinct values, and each row's number among them."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    column = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    return pc.utf8_trim_whitespace(column.dictionary).to_pylist(), column.indices.to_numpy()


@dataclass(frozen=True)
class Names:
    chroms: Sequence[str]

    @cached_property
    def _chroms(self) -> pa.Array:
        return pa.array(self.chroms, pa.string())

    def chrom(self, sites: IntArray) -> pa.Array:
        return self._chroms.take(sequence_of(sites))

    def strand(self, sites: IntArray) -> pa.Array:
        return pa.array(STRANDS).take(strand_of(sites))

    def columns(self, left: IntArray, right: IntArray) -> dict[str, Any]:
        return {
            "chrom": self.chrom(left),
            "start": position_of(left),
            "end": position_of(right),
            "strand": self.strand(left),
        }

    def location(self, left: IntArray, right: IntArray) -> pa.Array:
        return joined(self.chrom(left), ":", position_of(left), "-", position_of(right))

    def interval(self, kind: Any, left: IntArray, right: IntArray) -> pa.Array:
        """Such as ``junction:chr1:201-400:+``."""
        return joined(kind, self.location(left, right), self.strand(left), separator=":")

    def exon(self, left: IntArray, right: IntArray, novel: BoolArray) -> pa.Array:
        return self.interval(pc.if_else(novel, "novel_exon", "exon"), left, right)

    def events(self, events: Events, exons: Exons) -> pa.Array:
        left, right = events.junctions()
        isoforms = []
        for isoform in range(2):
            first, second = (self.interval("junction", left[:, n], right[:, n]) for n in (2 * isoform, 2 * isoform + 1))
            ends = events.exon_left[:, isoform], events.exon_right[:, isoform]
            path = joined(first, self.exon(*ends, exons.is_novel(*ends)), second, separator="@")
            isoforms.append(pc.if_else(events.has_exon[:, isoform], path, first))
        isoforms[1] = pc.if_else(events.retained, self.interval("retained", left[:, 0], right[:, 0]), isoforms[1])
        return joined("isoform1=", isoforms[0], "|isoform2=", isoforms[1])


class BadNameError(ValueError):
    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


def sites_of(chroms: dict[str, int], chrom: Any, start: Any, end: Any, strand: Any) -> tuple[IntArray, IntArray]:
    """Columns of text and numbers to sites. Chromosomes that `chroms` lacks are added to it."""
    (names, rows), (strands, strand_rows) = coded(chrom), coded(strand)
    numbers = np.array([chroms.setdefault(name, len(chroms)) for name in names], np.int64)[rows]
    codes = np.array([STRANDS.index(name) for name in strands], np.int64)[strand_rows]
    left, right = (pack(numbers, column.cast(pa.int64()).to_numpy(), codes) for column in (start, end))
    return left, right


def _parsed(names: pa.Array, pattern: str, chroms: dict[str, int], *labels: str) -> list[tuple[IntArray, IntArray]]:
    """The interval of each label in the names; 0 where an optional one is absent."""
    parts = pc.extract_regex(names, f"^{pattern}$")
    if parts.null_count:
        raise BadNameError(pc.index(parts.is_null(), True).as_py())
    found: list[tuple[IntArray, IntArray]] = []
    for label in labels:
        present = pc.not_equal(parts.field(f"strand{label}"), "").to_numpy(zero_copy_only=False)
        fields = (parts.field(name + label).filter(present) for name in ("chrom", "start", "end", "strand"))
        left, right = np.zeros((2, len(names)), np.int64)
        left[present], right[present] = sites_of(chroms, *fields)
        found.append((left, right))
    return found


def parse_exons(names: pa.Array, chroms: dict[str, int]) -> tuple[IntArray, IntArray]:
    return _parsed(names, "(?:novel_)?exon:" + _PLACE.format(""), chroms, "")[0]


def parse_events(ids: pa.Array, chroms: dict[str, int]) -> Events:
    """An event's id holds its whole structure."""
    isoform = "isoform{0}=(?:junction|retained):{1}(?:@(?:novel_)?exon:{2}@junction:{3})?"
    pattern = r"\|".join(isoform.format(n, *(_PLACE.format(part + n) for part in "aeb")) for n in "12")
    parts = np.array(_parsed(ids, pattern, chroms, "a1", "a2", "e1", "e2", "b1", "b2")).transpose(1, 2, 0)
    (first_left, exon_left, second_left), (first_right, _, second_right) = (np.split(p, 3, axis=1) for p in parts)
    left = np.where(exon_left > 0, np.minimum(first_left, second_left), first_left)
    events = Events(left, np.maximum(first_right, second_right), exon_left, parts[1][:, 2:4])
    written = (
        np.stack([first, np.where(exon_left > 0, second, first)], axis=2).reshape(-1, 4)
        for first, second in ((first_left, second_left), (first_right, second_right))
    )
    sound = np.logical_and(
        *((sites[:, :4] == given).all(axis=1) for sites, given in zip(events.junctions(), written, strict=True))
    )
    shared = (events.left[:, 0] == events.left[:, 1]).astype(int) + (events.right[:, 0] == events.right[:, 1])
    retained = pc.match_substring(ids, "|isoform2=retained:").to_numpy(zero_copy_only=False)
    sound &= (shared == 1 + events.has_exon[:, 1] + retained) & (events.has_exon[:, 0] <= events.has_exon[:, 1])
    if not sound.all():
        raise BadNameError(int(np.argmin(sound)))
    return events
