"""Read the cells, check them, and fit each sample apart."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import CellFiles, CellOptions, Intervals, PhaseOptions
from strandline.analyses.strandseq.model.bins import Bins, Counts
from strandline.analyses.strandseq.model.masks import KnownBins
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.sample import Checked
from strandline.analyses.strandseq.reading.cells import DEFAULT_BIN_SIZE, Alignments, are_alignments, load_table
from strandline.analyses.strandseq.reading.snvs import read_snvs
from strandline.analyses.strandseq.reading.track import DepthTrack
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.bed import read_bed

MAX_INTERVALS = 20_000


def load(
    files: CellFiles, options: CellOptions, phasing: PhaseOptions, track: DepthTrack | None
) -> tuple[Counts, KnownBins, Snvs | None, list[IntArray]]:
    """Whatever can be refused is refused before the reads are counted."""
    if not are_alignments(files.cells):
        if files.variants:
            raise needs_reads()
        counts = load_table(
            files.cells, files.include,
            samples=options.samples, chromosomes=options.chromosomes, bin_size=options.bin_size,
        )  # fmt: skip
        return counts, _prior(files, counts.bins, None if counts.normalised else track), None, []
    cells = Alignments(files.cells, files.include, samples=options.samples, chromosomes=options.chromosomes)
    bin_size = options.bin_size or (track.bins.size if track else DEFAULT_BIN_SIZE)
    bins = Bins.tiling(cells.lengths, bin_size)
    prior, snvs = _prior(files, bins, track), None
    if files.variants:
        names = sorted(set(cells.roster.samples))
        snvs = read_snvs(files.variants.file, bins, sample=phasing.variant_sample, cell_samples=names)
        if len(names) > 1:
            message = f"{listing(names)} are phased apart with the same SNVs, which is right only for one individual."
            notify("shared-variants", message, count=len(names), level="warning")
    counts, alleles = cells.count(bins, bin_size, options.min_mapq, snvs)
    return counts, prior, snvs, alleles


def needs_reads() -> InputError:
    return InputError(
        "Phasing reads the bases at each SNV, which counts do not hold.",
        code="phasing-needs-reads",
        field="variants",
        hint="Give the cells' BAM files, or give phased strand states in place of the variants.",
    )


def _prior(files: CellFiles, bins: Bins, track: DepthTrack | None) -> KnownBins:
    def touched(intervals: Intervals | None, field: str) -> BoolArray:
        return bins.touched_by(read_intervals(intervals, bins, field)) if intervals else np.zeros(len(bins), dtype=bool)

    exposure, masked = track.on(bins) if track else (np.full(len(bins), np.nan), np.zeros(len(bins), dtype=bool))
    if track and len(lacking := np.unique(bins.chromosome[np.isnan(exposure)])):
        message = f"The track lacks bins of {listing(bins.names(lacking))}, which are used as they are."
        notify("track-incomplete", message, count=len(lacking))
    return KnownBins(exposure, masked, touched(files.exclude, "exclude"), touched(files.whitelist, "whitelist"))


def read_intervals(given: Intervals, bins: Bins, field: str) -> pd.DataFrame:
    intervals, source = read_bed(given.source), given.file.name if given.files else None
    if field == "intervals" and len(intervals) > MAX_INTERVALS:
        message = f"There are {len(intervals):,} intervals to test, past the limit of {MAX_INTERVALS:,}."
        raise InputError(message, code="too-many-intervals", source=source, field=field, hint="Test fewer at a time.")
    if len(elsewhere := intervals["chrom"][bins.numbers(intervals["chrom"]) < 0]):
        message = (
            f"{source or field}: {len(elsewhere):,} of {counted(len(intervals), 'interval')} lie on sequences "
            f"that are not analysed, such as {listing(elsewhere.unique(), 3)}."
        )
        level = "warning" if len(elsewhere) == len(intervals) else "info"
        notify("intervals-elsewhere", message, count=len(elsewhere), level=level)  # type: ignore[arg-type]
    return intervals


def states_by_sample(states: pd.DataFrame, checked: list[Checked]) -> dict[str, pd.DataFrame]:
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
