"""From junction files of any format to numbered junctions, samples and their counts."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.model.matrix import Counts
from strandline.analyses.splicing.reading.junction_alignments import FileCounts, Probing, count_alignments
from strandline.analyses.splicing.reading.junction_bed import read_junction_bed
from strandline.analyses.splicing.reading.junction_files import JunctionFile, repeated_sample
from strandline.analyses.splicing.reading.junction_matrix import IsAnnotated, read_junction_matrix
from strandline.analyses.splicing.reading.junction_star import read_solo, read_star
from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.analyses.splicing.reading.junctions import NO_MOTIF, JunctionRows, PairNumbers
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.file_jobs import map_files
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.genome.positions import POSITION_BITS, pack, position_of
from strandline.genome.sequences import Sequences


def say_respelled(spellings: dict[str, str], who: str) -> None:
    if spellings:
        pairs = (f"{name} as {known}" for name, known in spellings.items())
        notify("chromosomes-matched", f"{who}; read {listing(pairs, 3)}.", count=len(spellings))


class NumberedRows:
    """Rows of counts, with a number for each distinct interval."""

    def __init__(self) -> None:
        self.blocks: list[Counts] = []
        self.motif = np.empty(0, np.uint8)
        self._numbers = PairNumbers()

    @property
    def intervals(self) -> tuple[IntArray, IntArray]:
        left, end = self._numbers.keys.T
        return left, left - position_of(left) + end

    def add(self, rows: JunctionRows, chroms: IntArray, sample: IntArray | int) -> None:
        left = pack(chroms, 0)[rows.chrom] + (rows.strand.astype(np.int64) << POSITION_BITS) + rows.start
        number = self._numbers.number(left, rows.end)
        if (known := len(self._numbers.keys)) > len(self.motif):
            self.motif = np.pad(self.motif, (0, known), constant_values=NO_MOTIF)
        if np.ndim(rows.motif):
            np.minimum.at(self.motif, number, np.asarray(rows.motif).astype(np.uint8))
        columns = sample, number, rows.unique, rows.multi, rows.overhang, rows.annotated
        self.blocks.append(Counts.narrowed(len(number), *columns))


class Reads:
    """Everything that the junction files hold, before strands are inferred and cells are pooled."""

    def __init__(self, probing: Probing | None = None) -> None:
        self.chroms = Sequences()
        self.samples: dict[str, int] = {}
        self.origins: list[JunctionFile] = []
        """Each sample's file."""
        self.junctions, self.unspliced = NumberedRows(), NumberedRows()
        self.depth = np.zeros((probing.lanes, len(probing.probes.sites)) if probing else (0, 0), np.int64)
        self._respelled: dict[str, str] = {}
        self._crossings = self._duplicates = 0

    def add(self, file: JunctionFile, counts: FileCounts) -> None:
        own = None if file.sample is None else self.sample(file.sample, file)
        for store, blocks in ((self.junctions, counts.junctions), (self.unspliced, filter(None, [counts.unspliced]))):
            for rows in blocks:
                chroms = self.chroms.match(rows.chroms, add=True)
                self._respelled |= self.chroms.respelled(rows.chroms, chroms)
                named = np.array([self.sample(name, file) for name in rows.samples or ()], np.int64)
                store.add(rows, chroms, named[rows.sample] if own is None else own)
        self.depth.reshape(-1)[counts.depth[0]] += counts.depth[1]
        if not file.counts_molecules:
            self._crossings += counts.crossings
            self._duplicates += counts.duplicates

    def sample(self, name: str, file: JunctionFile) -> int:
        if (number := self.samples.setdefault(name, len(self.samples))) == len(self.origins):
            self.origins.append(file)
        elif self.origins[number] is not file:
            raise repeated_sample(name, self.origins[number].source.name, file.source.name)
        return number

    def check(self) -> None:
        if not len(self.junctions.intervals[0]):
            raise InputError(
                "The junction files hold no junction at all.",
                code="no-junctions",
                field="junctions",
                hint="Check that the aligner finished, and that it makes spliced alignments.",
            )
        say_respelled(self._respelled, "The junction files spell chromosomes differently")
        if self._duplicates:
            share = self._duplicates / self._crossings
            message = (
                f"{share:.1%} of the reads on junctions are marked as duplicates. They were counted, since a busy gene "
                "gives identical reads by chance. If they were marked by UMI, set the ignore-duplicates option."
            )
            notify("marked-duplicates", message, count=self._duplicates, level="warning" if share > 0.5 else "info")


@dataclass(frozen=True)
class _Shared:
    counting: Counting
    probing: Probing | None


def read_junctions(
    files: Sequence[JunctionFile],
    counting: Counting,
    columns: ColumnNames,
    *,
    probing: Probing | None = None,
    is_annotated: IsAnnotated | None = None,
    unread: Container[str] = (),
) -> Reads:
    """Files of an aligner are read side by side. A table or matrix may be huge, and comes a block at a time.

    The files of the samples `unread` only give their names.
    """
    reads, stage = Reads(probing), f"Reading {counted(len(files), 'junction file')}"
    for file in files:
        if file.sample is not None:
            reads.sample(file.sample, file)
    for streamed, alike in groupby(files, lambda file: file.kind in ("table", "matrix", "STARsolo")):
        batch = list(alike)
        if streamed:
            for file in batch:
                report_progress(f"Reading {file.source.name}")
                for rows in _blocks(file, columns, is_annotated):
                    reads.add(file, FileCounts([rows]))
        else:
            wanted = [file for file in batch if file.sample not in unread]
            parts = map_files(count_file, wanted, _Shared(counting, probing), stage=stage)
            for counts, file in zip(parts, wanted, strict=True):
                reads.add(file, counts)
    reads.check()
    return reads


def count_file(file: JunctionFile, shared: _Shared) -> FileCounts:
    if file.kind == "alignments":
        return count_alignments(
            file.source, shared.counting, sample=file.sample or "", tags=file.tags, probing=shared.probing
        )
    return FileCounts(list((read_star if file.kind == "STAR" else read_junction_bed)(file.source)))


def _blocks(file: JunctionFile, columns: ColumnNames, is_annotated: IsAnnotated | None) -> Iterator[JunctionRows]:
    if file.solo:
        return read_solo(file.solo)
    if file.kind == "matrix":
        return read_junction_matrix(file.source, is_annotated)
    return read_junction_table(file.source, columns)
