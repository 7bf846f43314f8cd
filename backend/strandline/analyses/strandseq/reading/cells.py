"""From the user's files to counts: who the cells are, which sample each belongs to, and their reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import CellList
from strandline.analyses.strandseq.model.bins import UNNAMED_SAMPLE, Bins, Counts, check_size
from strandline.analyses.strandseq.reading.bed_reads import bed_header, is_bed
from strandline.analyses.strandseq.reading.bin_checks import chosen_chromosomes
from strandline.analyses.strandseq.reading.cell_list import file_stem, included, listed_samples
from strandline.analyses.strandseq.reading.count_table import read_count_table, read_count_tables
from strandline.analyses.strandseq.reading.reads import Counting, SingleReads, count_reads
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Input, Source
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.formats.alignments import SUFFIXES, Header, is_alignments, read_header
from strandline.formats.archives import is_clutter
from strandline.formats.shelf import Shelf
from strandline.formats.text import open_bytes
from strandline.genome.sequences import Sequences, chromosome_key, natural_key
from strandline.results.result import Result

DEFAULT_BIN_SIZE = 100_000


@dataclass(frozen=True)
class Roster:
    """The cells to analyse, in order of sample and name. `index` is each one's place in the input."""

    index: IntArray
    samples: list[str]
    cells: list[str]


def are_reads(cells: Input) -> bool:
    kinds = [2 if is_bed(file) else int(_is_alignment_file(file)) for file in cells.files]
    if len(set(kinds)) > 1:
        odd = kinds.index(min(kinds))
        raise InputError(
            f"This is not a {'BED' if max(kinds) == 2 else 'BAM, CRAM or SAM'} file, as other files are.",
            code="mixed-inputs",
            source=cells.files[odd].name,
            field="cells",
            hint="Give alignment files, or BED files, or count tables, and nothing else.",
        )
    if cells.files and all(is_clutter(file.file_name) for file in cells.files):
        hint = "Give the BAM files themselves; they need no index."
        raise InputError("This is an index, not reads.", code="not-alignments", source=cells.files[0].name, hint=hint)
    return any(kinds)


def _is_alignment_file(file: Source) -> bool:
    if file.suffix in SUFFIXES:
        return True
    with open_bytes(file) as stream:
        return is_alignments(stream.read(8))


def load_table(
    cells: Input,
    include: CellList | None,
    *,
    samples: str | None,
    chromosomes: Sequence[str] | None,
    bin_size: int | None,
) -> Counts:
    if cells.result is not None:
        counts = _stored_counts(cells.result)
    else:
        counts = read_count_tables(cells.files) if cells.files else read_count_table(cells.loaded)
    chosen = roster(counts.samples, counts.cells, [[] for _ in counts.cells], include, samples)
    counts = replace(counts.of_cells(chosen.index), samples=chosen.samples, cells=chosen.cells)
    lengths = dict(zip(counts.bins.chromosomes, counts.bins.lengths.tolist(), strict=True))
    return counts.of_chromosomes(chosen_chromosomes(lengths, chromosomes)).rebinned(bin_size or counts.bins.size)


def _stored_counts(result: Result) -> Counts:
    cells = result.table("cells", ["sample", "cell"])
    stored = result.table("bins", ["chrom", "start", "end"]).drop_duplicates()
    chromosome, names = pd.factorize(stored["chrom"])
    bins = Bins(list(names), chromosome, stored["start"].to_numpy(), stored["end"].to_numpy())
    reads = result.arrow("counts", ["w", "c"])
    watson, crick = (column.to_numpy().astype(np.float32).reshape(len(cells), -1) for column in reads.columns)
    return Counts(bins, list(cells["sample"]), list(cells["cell"]), watson, crick, result.details["normalised"])


def roster(
    samples: list[str], cells: list[str], aliases: list[list[str]], include: CellList | None, grouping: str | None
) -> Roster:
    kept = included(include.source, samples, cells, aliases) if include else list(range(len(cells)))
    names = Counter(samples[at] for at in kept)
    if grouping is None and len(names) == len(kept) > 1:
        raise InputError(
            f"Each of the {len(kept):,} cells has a sample name of its own: {listing(names, 3)}.",
            code="one-sample-per-cell",
            field="samples",
            choices=["one", "separate"],
            hint="If they are cells of one sample, set samples to one, so that they can share evidence; "
            "if not, set it to separate.",
        )
    if grouping == "one" and len(names) > 1:
        if len({cells[at] for at in kept}) < len(kept):
            cells = [f"{sample}_{cell}" for sample, cell in zip(samples, cells, strict=True)]
        samples = [UNNAMED_SAMPLE] * len(cells)
    kept.sort(key=lambda at: (natural_key(samples[at]), natural_key(cells[at])))
    return Roster(np.array(kept), [samples[at] for at in kept], [cells[at] for at in kept])


class Alignments:
    """The headers of the cells' files, and what follows from them.

    With `people`, each sample gets one genotype, so files without a sample's name may be parted by folder.
    """

    def __init__(
        self,
        cells: Input,
        include: CellList | None,
        *,
        samples: str | None,
        chromosomes: Sequence[str] | None,
        people: bool = False,
    ) -> None:
        self.have_lengths = self.have_bases = not is_bed(cells.files[0])
        headers = list(
            map_chunks(read_header if self.have_lengths else bed_header, cells.files, stage="Reading the headers")
        )
        for header in headers:
            if len(header.samples) > 1:
                raise InputError(
                    f"This file holds reads of several samples: {listing(header.samples)}.",
                    code="several-cells-in-file",
                    source=header.source.name,
                    hint="Give one file per cell; samtools split makes them.",
                )
        names = _cell_names(cells.files, [header.read_groups for header in headers])
        aliases = [[file.file_name, file_stem(file.name)] for file in cells.files]
        suggested = [UNNAMED_SAMPLE] * len(headers)
        if people and samples != "one" and not all(header.samples for header in headers):
            suggested = _suggested_samples(
                cells.files, listed_samples(include.source, names, aliases) if include else []
            )
        of_sample = [
            header.samples[0] if header.samples else name for header, name in zip(headers, suggested, strict=True)
        ]
        self.roster = roster(of_sample, names, aliases, include, samples)
        self.headers = [headers[at] for at in self.roster.index]
        if people and samples is None:
            self._check_people()
        lengths = self.headers[0].lengths if self.have_lengths else _longest(self.headers)
        self.lengths = {name: lengths[name] for name in chosen_chromosomes(lengths, chromosomes)}
        for header in self.headers if self.have_lengths else ():
            if header.lengths != lengths:
                self._check_same_assembly(header.source, header.lengths)

    def _check_people(self) -> None:
        untagged = [name for name, header in zip(self.roster.samples, self.headers, strict=True) if not header.samples]
        if len(names := list(dict.fromkeys(untagged))) > 1:
            raise InputError(
                f"{counted(len(untagged), 'file')} name no sample, but their folders or the list of cells part them "
                f"into {listing(names, 3)}. Are these one person or several?",
                code="one-person-or-several",
                field="samples",
                choices=["one", "separate"],
                hint="If one person, set samples to one. To genotype each apart, set it to separate.",
            )

    def _check_same_assembly(self, source: Source, lengths: dict[str, int]) -> None:
        by_key = {chromosome_key(name): length for name, length in lengths.items()}
        if wrong := [name for name, length in self.lengths.items() if by_key.get(chromosome_key(name)) != length]:
            raise InputError(
                f"Its {clipped(wrong[0])} is missing, or not as long as in {self.headers[0].source.name}.",
                code="different-assemblies",
                source=source.name,
                hint="Align all cells to the same assembly.",
            )

    def count(self, counting: Counting) -> tuple[Counts, list[IntArray], Sequence[SingleReads]]:
        """The counts, each cell's bases at the SNVs, and its reads, so that no file need be read again."""
        bins, repeated = counting.bins, 0
        check_size(len(bins), len(self.headers))
        crick, watson = np.empty((2, len(self.headers), len(bins)), dtype=np.float32)
        alleles, unmarked = [], []
        single: Shelf[SingleReads] = Shelf(compressed=False)
        counted_cells = map_files(count_reads, self.headers, counting, stage="Counting reads")
        for at, cell in enumerate(counted_cells):
            crick[at], watson[at] = cell.reads
            alleles.append(cell.alleles)
            single.append(cell.single)
            if not self.have_lengths:
                repeated += cell.duplicates
            elif cell.records and not cell.duplicates:
                unmarked.append((cell.records, self.headers[at].source.name))
        if repeated:
            message = f"Left out {counted(repeated, 'read')} with the start and strand of another of the same cell."
            notify("duplicate-reads", message, count=repeated)
        # A failed cell may have too few reads to have a duplicate.
        if len(unmarked) < len(self.headers):
            unmarked = [(records, name) for records, name in unmarked if records > 10_000]
        if unmarked:
            message = (
                f"No read is marked as a duplicate in {listing((name for _, name in unmarked), 3)}. Unless they were "
                "removed, duplicates make the counts noisy and hide variants: mark them with samtools markdup."
            )
            notify("duplicates-not-marked", message, count=len(unmarked), level="warning")
        return Counts(bins, self.roster.samples, self.roster.cells, watson, crick), alleles, single


def _suggested_samples(files: Sequence[Source], listed: list[str]) -> list[str]:
    """Each file's folder, or else its `listed` sample, if that sorts the files into groups."""
    folders = [PurePosixPath(file.name).parent for file in files]
    by_folder = [folder.name for folder in folders]
    if len(set(by_folder)) < len(set(folders)):
        by_folder = list(map(str, folders))
    for names in (by_folder, listed):
        if 1 < len(set(names)) < len(files):
            return [name or UNNAMED_SAMPLE for name in names]
    return [UNNAMED_SAMPLE] * len(files)


def _longest(headers: list[Header]) -> dict[str, int]:
    sequences, lengths = Sequences(), Counter[int]()
    for header in headers:
        lengths |= dict(
            zip(sequences.number(list(header.lengths), add=True).tolist(), header.lengths.values(), strict=True)
        )
    if not lengths:
        raise InputError("The files hold no reads.", code="empty-file", field="cells", hint="Check the export.")
    return {name: lengths[at] for at, name in enumerate(sequences.names)}


def _cell_names(files: Sequence[Source], read_groups: list[list[str]]) -> list[str]:
    """Read groups if they tell the cells apart, and otherwise as little of the file names as does."""
    stems = [file_stem(file.name) for file in files]
    by_group = [groups[0] if len(groups) == 1 else stem for groups, stem in zip(read_groups, stems, strict=True)]
    if several := [file.name for file, groups in zip(files, read_groups, strict=True) if len(groups) > 1]:
        message = f"Each file counts as one cell, though {listing(several, 3)} has several read groups."
        notify("several-read-groups", message, count=len(several), level="warning")
    if len(set(by_group)) == len(files):
        return by_group
    notify(
        "cells-named-by-file", "Several files have the same read group or name, so cells are named after their files."
    )
    for names in (stems, [file.name for file in files]):
        if len(set(names)) == len(files):
            return names
    repeated = [name for name, count in Counter(file.name for file in files).items() if count > 1]
    raise InputError(
        f"Several files are called {listing(repeated)}.",
        code="repeated-cell",
        field="cells",
        hint="Give each cell once.",
    )
