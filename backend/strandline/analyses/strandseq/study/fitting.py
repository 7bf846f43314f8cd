"""Read the cells, check them, and fit each sample apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import CellFiles, CellOptions, PhaseOptions
from strandline.analyses.strandseq.model import assemblies
from strandline.analyses.strandseq.model.bins import Bins, Counts
from strandline.analyses.strandseq.model.breakpoints import StrandedReads
from strandline.analyses.strandseq.model.checked import Checked, check_sample
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.masks import KnownBins
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.sample import Alleles, Sample, analyse_sample
from strandline.analyses.strandseq.reading.cells import DEFAULT_BIN_SIZE, Alignments, are_reads, load_table
from strandline.analyses.strandseq.reading.gc import gc_of_bins
from strandline.analyses.strandseq.reading.reads import Counting, SingleReads
from strandline.analyses.strandseq.reading.regions import read_excluded, read_intervals
from strandline.analyses.strandseq.reading.snvs import read_snvs
from strandline.analyses.strandseq.reading.states import given_states
from strandline.analyses.strandseq.reading.track import DepthTrack, read_track
from strandline.analyses.strandseq.study import notices
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.formats.alignments import Header


@dataclass(frozen=True)
class Fitted:
    checked: list[Checked]
    samples: list[Sample]
    """Those of `checked` in which some cell passed."""
    headers: dict[str, list[Header]]
    """For each sample, its cells' files. Empty if the cells came as counts."""
    single_reads: Sequence[SingleReads]
    members: dict[str, IntArray]
    """For each sample, its cells' places in `single_reads`."""

    def reads_of(self, sample: Sample, row: int, wanted: BoolArray) -> StrandedReads:
        """Those in some bins, of the cell in a row of the model's arrays."""
        cell = int(self.members[sample.name][sample.distinct[row]])
        return self.single_reads[cell].of_bins(sample.checked.counts.bins, wanted)


class Study:
    """The inputs, read as far as can be done without counting reads, so that what is wrong is refused early."""

    def __init__(self, files: CellFiles, options: CellOptions, phasing: PhaseOptions, *, people: bool = False) -> None:
        self._options, self._phasing = options, phasing
        self._track = read_track(files.track.source) if files.track else None
        self._states = given_states(files.states) if files.states else None
        self.snvs: Snvs | None = None
        self._cells: Alignments | Counts
        if are_reads(files.cells):
            self._cells = Alignments(
                files.cells, files.include, samples=options.samples, chromosomes=options.chromosomes, people=people
            )
            self.samples, self.cells = self._cells.roster.samples, self._cells.roster.cells
            self.file_names = [header.source.file_name for header in self._cells.headers]
            self.bins, size = tiling(self._cells, options, self._track)
            normalised = False
        else:
            self._cells = load_table(
                files.cells, files.include,
                samples=options.samples, chromosomes=options.chromosomes, bin_size=options.bin_size,
            )  # fmt: skip
            self.samples, self.cells, self.file_names = self._cells.samples, self._cells.cells, []
            self.bins, size, normalised = self._cells.bins, self._cells.bins.size, self._cells.normalised
        self.counting = Counting(self.bins, size, options.min_mapq)
        self.known = _known_bins(files, self.bins, None if normalised else self._track)
        if files.variants:
            if not (isinstance(self._cells, Alignments) and self._cells.have_bases):
                raise needs_reads()
            names = sorted(set(self.samples))
            self.snvs = read_snvs(files.variants.file, self.bins, sample=phasing.variant_sample, cell_samples=names)
            if len(names) > 1 and self.snvs.genotyped:
                message = (
                    f"{listing(names)} are phased apart with one person's SNVs. For several people, give a "
                    "list of sites."
                )
                notify("shared-variants", message, count=len(names), level="warning")

    @property
    def has_track(self) -> bool:
        return self._track is not None

    def fit(self, rules: CallRules, *, keep_counts: bool = True) -> Fitted:
        """With `keep_counts`, reads that were counted are worth a result even if every cell has too few."""
        alleles: list[IntArray] = []
        headers: list[Header] = []
        single: Sequence[SingleReads] = ()
        if isinstance(counts := self._cells, Alignments):
            headers, (counts, alleles, single) = counts.headers, counts.count(replace(self.counting, snvs=self.snvs))
        members = [np.array(list(cells)) for _, cells in groupby(range(len(self.cells)), self.samples.__getitem__)]
        least, ploidy = self._options.min_reads, self._options.ploidy
        checked = [
            check_sample(counts.of_cells(cells), self.known, min_reads=least, ploidy=ploidy) for cells in members
        ]
        notices.about_failed_cells(checked, least, ploidy, counted_here=keep_counts and bool(headers))
        passed = [at for at, sample in enumerate(checked) if len(sample.passed)]
        given = _states_by_sample(self._states, checked) if self._states is not None and passed else {}
        samples = []
        for at in passed:
            seen = None
            if self.snvs:
                seen = Alleles(self.snvs, [alleles[cell] for cell in members[at]], self._phasing.min_phase_posterior)
            sample = analyse_sample(
                checked[at], replace(rules, normalised=counts.normalised),
                sex_chromosomes=self._options.sex_chromosomes, states=given.get(checked[at].name), alleles=seen,
            )  # fmt: skip
            notices.about_bin_size(sample)
            samples.append(sample)
        if self._options.sex_chromosomes and (others := [one.name for one in samples if one.copy_number.ploidy != 2]):
            message = (
                f"{listing(others)}: not diploid, so the option sex-chromosomes was not used. Like every other "
                "chromosome, they are taken to have the copies that most cells have."
            )
            notify("sex-chromosomes-unused", message, count=len(others), level="warning")
        of_samples = {self.samples[cells[0]]: [headers[cell] for cell in cells] for cells in members if headers}
        return Fitted(checked, samples, of_samples, single, {self.samples[cells[0]]: cells for cells in members})


def tiling(cells: Alignments, options: CellOptions, track: DepthTrack | None) -> tuple[Bins, int]:
    """The bins to count reads in, and their size."""
    size, lengths = options.bin_size or (track.bins.size if track else DEFAULT_BIN_SIZE), cells.lengths
    if track and not cells.have_lengths:
        whole = np.append(track.bins.lengths, 0)[track.bins.numbers(list(lengths))].tolist()
        lengths = {name: max(length, full) for (name, length), full in zip(lengths.items(), whole, strict=True)}
    return Bins.tiling(lengths, size), size


def needs_reads() -> InputError:
    return InputError(
        "Phasing reads the bases at each SNV, which counts and BED files do not hold.",
        code="phasing-needs-reads",
        field="variants",
        hint="Give the cells' BAM files, or give phased strand states in place of the variants.",
    )


def _known_bins(files: CellFiles, bins: Bins, track: DepthTrack | None) -> KnownBins:
    unknown, nowhere = np.full(len(bins), np.nan), np.zeros(len(bins), dtype=bool)
    exposure, masked = track.on(bins) if track else (unknown, nowhere)
    if track and len(lacking := np.unique(bins.chromosome[np.isnan(exposure)])):
        message = f"The track lacks bins of {listing(bins.names(lacking))}, which are used as they are."
        notify("track-incomplete", message, count=len(lacking))
    excluded, centromeres = nowhere, assemblies.landmark(bins, assemblies.CENTROMERES, -1)
    if files.exclude:
        intervals = read_excluded(files.exclude, bins)
        excluded, named = bins.touched_by(intervals), intervals[intervals["name"].str.casefold() == "centromere"]
        ends = named.groupby(bins.numbers(named["chrom"])).agg({"start": "min", "end": "max"}).drop(-1, errors="ignore")
        centromeres[ends.index.to_numpy(np.int64)] = ends.sum(axis=1) // 2
    kept = bins.touched_by(read_intervals(files.whitelist, bins, "whitelist")) if files.whitelist else nowhere
    gc = gc_of_bins(files.genome.source, bins) if files.genome else unknown
    return KnownBins(exposure, masked, excluded, kept, gc, centromeres)


def _states_by_sample(states: pd.DataFrame, checked: list[Checked]) -> dict[str, pd.DataFrame]:
    """A sample's rows go by its name or, where the file calls it otherwise, by its cells' names."""
    bins, given, missing = checked[0].counts.bins, {}, []
    states = states[bins.numbers(states["chrom"]) >= 0]
    names = {sample.name for sample in checked}
    for sample in checked:
        own = states[states["sample"] == sample.name]
        if own.empty:
            own = states[~states["sample"].isin(names) & states["cell"].isin(sample.counts.cells)]
            own = own[own.groupby("cell")["sample"].transform("nunique") == 1]
        given[sample.name], named = own, set(own["cell"])
        missing += [cell for at in sample.passed if (cell := sample.counts.cells[at]) not in named]
    if len(missing) == sum(len(sample.passed) for sample in checked):
        raise InputError(
            f"The strand states have no row for these cells ({listing(missing, 3)}) on their chromosomes.",
            code="states-mismatch",
            field="states",
            hint="Use the same cell and chromosome names as in the reads or counts.",
        )
    if missing:
        message = f"The strand states lack {listing(missing)}, whose states are found here, unphased."
        notify("states-incomplete", message, count=len(missing), level="warning")
    return given
