"""Count junctions in spliced alignments. Only CIGAR ``N`` is an intron, and a read's direction says nothing."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from strandline.analyses.splicing.reading.junctions import MINUS, PLUS, UNTOLD, JunctionNumbers, JunctionRows
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.kernels import kernel

BATCH_RECORDS = 200_000
_RECORD_FIELDS = ("chrom", "position", "name", "hits", "vote")
_VOTES = {"+": 1, "-": -1}


@dataclass(frozen=True)
class Counting:
    """The defaults give STAR's counts; ``Counting(True, 8, 70, 500_000)`` gives regtools'."""

    records: bool = False
    """Count each record, where otherwise a read name counts once per junction."""
    min_anchor: int = 0
    min_intron: int = 1
    max_intron: int | None = None


def count_junctions(source: Source, counting: Counting) -> JunctionRows:
    from strandline.formats.alignments import open_alignments

    for trust_order in (True, False):
        with open_alignments(source) as alignments:
            chroms, tally = list(alignments.references), _Tally(counting)
            # An unsorted file shows itself in its first batch, so starting again costs next to nothing.
            if all(tally.add(*batch, trust_order=trust_order) for batch in _spliced_records(alignments)):
                break
    return tally.rows(chroms)


def count_junctions_apart(source: Source, counting: Counting) -> JunctionRows:
    """Count in a process of its own: pysam's loop holds the interpreter, so threads would only take turns."""
    script = f"from {__name__} import _serve; _serve()"
    finished = subprocess.run(
        [sys.executable, "-P", "-c", script], input=pickle.dumps((source, counting)), stdout=subprocess.PIPE, check=True
    )
    answer: JunctionRows | dict[str, Any] = pickle.loads(finished.stdout)
    if isinstance(answer, dict):
        raise InputError(**answer)
    return answer


def _serve() -> None:
    answer: JunctionRows | dict[str, Any]
    try:
        answer = count_junctions(*pickle.load(sys.stdin.buffer))
    except InputError as error:
        answer = error.as_dict()
    pickle.dump(answer, sys.stdout.buffer)


def _spliced_records(alignments: Any) -> Iterator[tuple[list[str], list[int]]]:
    """Batches of CIGARs, with each record's `_RECORD_FIELDS` in one flat list."""
    cigars: list[str] = []
    fields: list[int] = []
    for read in alignments:
        cigar = read.cigarstring
        if cigar and "N" in cigar and not read.flag & 4:
            cigars.append(cigar)
            fields += (
                read.reference_id,
                read.reference_start,
                hash(read.query_name),
                read.get_tag("NH") if read.has_tag("NH") else 1,
                _VOTES.get(read.get_tag("XS"), 0) if read.has_tag("XS") else 0,
            )
            if len(cigars) == BATCH_RECORDS:
                yield cigars, fields
                cigars, fields = [], []
    if cigars:
        yield cigars, fields


class _Tally:
    """Totals per junction, and the crossings that wait because the same read name may come again."""

    def __init__(self, counting: Counting) -> None:
        self.counting = counting
        self.numbers = JunctionNumbers()
        self.totals = {name: np.zeros(0, np.int64) for name in ("unique", "multi", "votes", "left", "right", "both")}
        self.waiting = [np.empty(0, [("name", np.int64), ("junction", np.int32), ("multi", np.bool_)])]
        self.reached = 0

    def add(self, cigars: list[str], fields: list[int], *, trust_order: bool) -> bool:
        """False if the order was trusted and the records are not sorted by position."""
        chrom, position, name, hits, vote = np.array(fields, np.int64).reshape(-1, len(_RECORD_FIELDS)).T
        place = chrom << 32 | position
        if trust_order and (np.diff(place, prepend=self.reached) < 0).any():
            return False
        self.reached = place[-1]
        text = np.frombuffer(bytearray(" ".join(cigars), "ascii"), np.uint8)
        introns = np.zeros((np.count_nonzero(text == _INTRON), 5), np.int64)
        _find_introns(text, introns)
        record, offset, length, left, right = introns.T
        junction = self.numbers.number(place[record] + offset + 1, position[record] + offset + length)
        added = len(self.numbers.keys) - len(self.totals["votes"])
        self.totals = {key: np.pad(values, (0, added)) for key, values in self.totals.items()}
        np.add.at(self.totals["votes"], junction, vote[record])
        for key, anchor in (("left", left), ("right", right), ("both", np.minimum(left, right))):
            np.maximum.at(self.totals[key], junction, anchor)
        crossings = np.empty(len(junction), self.waiting[0].dtype)
        crossings["name"], crossings["junction"], crossings["multi"] = name[record], junction, hits[record] > 1
        self.waiting.append(crossings)
        if trust_order or self.counting.records:
            self._settle(before=None if self.counting.records else self.reached)
        return True

    def _settle(self, before: int | None) -> None:
        """Count the crossings of the junctions that start at or before a place, which no later read can cross."""
        crossings = np.concatenate(self.waiting)
        passed = (
            np.ones(len(crossings), bool) if before is None else self.numbers.keys[crossings["junction"], 0] <= before
        )
        self.waiting, crossings = [crossings[~passed]], crossings[passed]
        if not self.counting.records:
            crossings = crossings[np.unique(crossings["name"] + crossings["junction"], return_index=True)[1]]
        for key, counted in (("unique", ~crossings["multi"]), ("multi", crossings["multi"])):
            self.totals[key] += np.bincount(crossings["junction"][counted], minlength=len(self.totals[key]))

    def rows(self, chroms: list[str]) -> JunctionRows:
        self._settle(before=None)
        place, end = self.numbers.keys.T
        length = end - (place & 0xFFFFFFFF) + 1
        kept = np.minimum(self.totals["left"], self.totals["right"]) >= self.counting.min_anchor
        kept &= (length >= self.counting.min_intron) & (length <= (self.counting.max_intron or np.inf))
        totals = {key: values[kept] for key, values in self.totals.items()}
        used, chrom = np.unique(place[kept] >> 32, return_inverse=True)
        return JunctionRows(
            [chroms[number] for number in used],
            chrom,
            start=place[kept] & 0xFFFFFFFF,
            end=end[kept],
            strand=np.select([totals["votes"] > 0, totals["votes"] < 0], [PLUS, MINUS], UNTOLD),
            unique=totals["unique"],
            multi=totals["multi"],
            overhang=totals["both"],
        )


_SPACE, _ZERO, _NINE, _INTRON = b" 09N"
_MATCHES, _ON_REFERENCE = (np.array([letter in kinds for letter in range(256)]) for kinds in (b"M=", b"M=XDN"))


@kernel
def _find_introns(cigars: IntArray, found: IntArray) -> None:
    """A row per intron in space-separated CIGARs: record, offset from its start, length and the two anchors."""
    count = record = offset = length = run = 0
    after_intron = False
    for letter in cigars:
        if letter >= _ZERO and letter <= _NINE:
            length = 10 * length + (letter - _ZERO)
            continue
        if _MATCHES[letter]:
            run += length
            if after_intron:
                found[count - 1, 4] = run
        else:
            after_intron = letter == _INTRON
            if after_intron:
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = record, offset, length, run
                count += 1
            run = 0
        if _ON_REFERENCE[letter]:
            offset += length
        elif letter == _SPACE:
            record, offset = record + 1, 0
        length = 0
