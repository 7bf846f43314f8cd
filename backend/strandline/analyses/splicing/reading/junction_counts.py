"""From junction files of any format to numbered junctions, samples and their counts."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from strandline.analyses.splicing.model.matrix import Counts
from strandline.analyses.splicing.model.sites import position, site
from strandline.analyses.splicing.reading.junction_alignments import Counting, count_junctions, count_junctions_apart
from strandline.analyses.splicing.reading.junction_bed import read_junction_bed
from strandline.analyses.splicing.reading.junction_files import JunctionFile, repeated_sample
from strandline.analyses.splicing.reading.junction_star import read_solo, read_star
from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.analyses.splicing.reading.junctions import NO_MOTIF, JunctionNumbers, JunctionRows
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.contract.progress import report_progress
from strandline.genome.sequences import chromosome_key

_WORTH_A_PROCESS = 30 << 20


@dataclass
class Chromosomes:
    """Numbers for chromosome names, under which ``chr1`` in one file and ``1`` in another are the same."""

    names: list[str] = field(default_factory=list)
    _numbers: dict[str, int] = field(default_factory=dict)
    _by_key: dict[str, int] = field(default_factory=dict)

    def find(self, names: Sequence[str], *, add: bool = False) -> IntArray:
        """The number of each of one file's names; -1 for an unknown one, unless it is added."""
        numbers = [self._numbers.get(name, -1) for name in names]
        taken = set(numbers)
        for at, name in enumerate(names):
            if numbers[at] < 0 and (alike := self._by_key.get(chromosome_key(name), -1)) not in taken:
                numbers[at] = alike
            if numbers[at] < 0 and add:
                numbers[at] = self._numbers.setdefault(name, len(self.names))
                self._by_key.setdefault(chromosome_key(name), numbers[at])
                self.names += [name] * (numbers[at] == len(self.names))
            taken.add(numbers[at])
        return np.array(numbers, np.int64)

    def respelled(self, names: Sequence[str], numbers: IntArray) -> list[str]:
        """Such as ``1 as chr1``."""
        pairs = zip(names, numbers.tolist(), strict=True)
        return [f"{name} as {self.names[n]}" for name, n in pairs if n >= 0 and name != self.names[n]]


class Reads:
    """Everything that the junction files hold, before strands are inferred and cells are pooled."""

    def __init__(self) -> None:
        self.chroms = Chromosomes()
        self.samples: dict[str, int] = {}
        self.origins: list[JunctionFile] = []
        """Each sample's file."""
        self.blocks: list[Counts] = []
        self.motif = np.empty(0, np.uint8)
        self._numbers = JunctionNumbers()
        self._respelled: dict[str, None] = {}

    @property
    def junctions(self) -> tuple[IntArray, IntArray]:
        left, end = self._numbers.keys.T
        return left, left - position(left) + end

    def add(self, file: JunctionFile, blocks: Iterable[JunctionRows]) -> None:
        own = None if file.sample is None else self._sample(file.sample, file)
        for rows in blocks:
            chroms = self.chroms.find(rows.chroms, add=True)
            self._respelled |= dict.fromkeys(self.chroms.respelled(rows.chroms, chroms))
            junction = self._numbers.number(site(chroms[rows.chrom], rows.strand, rows.start), rows.end)
            if (known := len(self._numbers.keys)) > len(self.motif):
                self.motif = np.pad(self.motif, (0, known), constant_values=NO_MOTIF)
            if np.ndim(rows.motif):
                self.motif[junction] = np.minimum(self.motif[junction], rows.motif)
            named = np.array([self._sample(name, file) for name in rows.samples or ()], np.int64)
            sample = named[rows.sample] if own is None else own
            self.blocks.append(
                Counts.narrowed(len(junction), sample, junction, rows.unique, rows.multi, rows.overhang, rows.annotated)
            )

    def _sample(self, name: str, file: JunctionFile) -> int:
        if (number := self.samples.setdefault(name, len(self.samples))) == len(self.origins):
            self.origins.append(file)
        elif self.origins[number] is not file:
            raise repeated_sample(name, self.origins[number].source.name, file.source.name)
        return number

    def check(self) -> None:
        if not len(self._numbers.keys):
            raise InputError(
                "The junction files hold no junction at all.",
                code="no-junctions",
                field="junctions",
                hint="Check that the aligner finished, and that it makes spliced alignments.",
            )
        if self._respelled:
            message = f"The junction files spell chromosomes differently; read {listing(self._respelled, 3)}."
            notify("chromosomes-matched", message, count=len(self._respelled))


def read_junctions(files: Sequence[JunctionFile], counting: Counting, columns: ColumnNames) -> Reads:
    reads = Reads()
    for done, (file, blocks) in enumerate(_contents(files, counting, columns), 1):
        reads.add(file, blocks)
        report_progress(f"Reading {counted(len(files), 'junction file')}", done, len(files))
    reads.check()
    return reads


def _contents(
    files: Sequence[JunctionFile], counting: Counting, columns: ColumnNames
) -> Iterator[tuple[JunctionFile, Iterable[JunctionRows]]]:
    """Files of one sample are read side by side. A table or matrix may be huge, and comes a block at a time."""
    caller = threading.current_thread()

    def whole(file: JunctionFile) -> list[JunctionRows]:
        if file.kind == "alignments":
            count = count_junctions if threading.current_thread() is caller else count_junctions_apart
            return [count(file.source, counting)]
        return list((read_star if file.kind == "STAR" else read_junction_bed)(file.source))

    for (streamed, in_turn), alike in groupby(files, lambda file: (file.sample is None, _too_small_to_share(file))):
        batch = list(alike)
        if streamed:
            yield from ((f, read_solo(f.solo) if f.solo else read_junction_table(f.source, columns)) for f in batch)
        else:
            yield from zip(batch, map(whole, batch) if in_turn else map_chunks(whole, batch), strict=True)


def _too_small_to_share(file: JunctionFile) -> bool:
    return file.kind == "alignments" and file.source.path.stat().st_size < _WORTH_A_PROCESS
