"""The `strandseq` run: read the inputs, analyse each sample apart, and report."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.result import Run, build_result
from strandline.analyses.strandseq.inputs import CellList, Cells, Intervals, NormalisationTrack, StrandStates, Variants
from strandline.analyses.strandseq.model.bins import Bins, Counts
from strandline.analyses.strandseq.model.events import Rules
from strandline.analyses.strandseq.model.masks import Prior
from strandline.analyses.strandseq.model.sample import Checked, Sample, analyse_sample, check_sample
from strandline.analyses.strandseq.reading import cells as loading
from strandline.analyses.strandseq.reading.snvs import Snvs, read_snvs
from strandline.analyses.strandseq.reading.track import Track
from strandline.analyses.strandseq.study import notices
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.results.result import Result

MAX_INTERVALS = 20_000


@dataclass(frozen=True)
class Inputs:
    cells: Cells
    track: NormalisationTrack | None
    states: StrandStates | None
    variants: Variants | None
    intervals: Intervals | None
    exclude: Intervals | None
    whitelist: Intervals | None
    include: CellList | None


@dataclass(frozen=True)
class Settings:
    bin_size: int | None
    chromosomes: list[str] | None
    samples: str | None
    min_mapq: int
    min_reads: float
    min_llr: float
    min_posterior: float
    min_phase_posterior: float
    variant_sample: str | None
    seed: int


def find_variants(inputs: Inputs, settings: Settings) -> Result:
    track = inputs.track.read() if inputs.track else None
    states = inputs.states.read() if inputs.states else None
    counts, prior, snvs, alleles = _load(inputs, settings, track)
    intervals = _intervals(inputs.intervals, counts.bins, "intervals") if inputs.intervals else None
    rules = Rules(settings.min_llr, settings.min_posterior, normalised=counts.normalised or track is not None)
    notices.about_normalisation(counts.normalised, has_track=track is not None)

    members = [np.array(list(cells)) for _, cells in groupby(range(len(counts.cells)), counts.samples.__getitem__)]
    checked = [check_sample(counts.of_cells(cells), prior, min_reads=settings.min_reads) for cells in members]
    notices.about_failed_cells(checked, settings.min_reads, counted_here=bool(alleles))
    given = (
        _states_by_sample(states, checked)
        if states is not None and any(len(sample.passed) for sample in checked)
        else {}
    )
    samples: list[Sample] = []
    for cells, sample in zip(members, checked, strict=True):
        if len(sample.passed):
            seen = [alleles[cell] for cell in cells] if snvs else None
            samples.append(analyse_sample(sample, rules, states=given.get(sample.name), snvs=snvs, alleles=seen))
    return build_result(Run(checked, samples, rules, intervals, snvs, settings.min_phase_posterior, settings.seed))


def _load(inputs: Inputs, settings: Settings, track: Track | None) -> tuple[Counts, Prior, Snvs | None, list[IntArray]]:
    """Whatever can be refused is refused before the reads are counted."""
    if not loading.are_alignments(inputs.cells):
        if inputs.variants:
            raise needs_reads()
        counts = loading.load_table(
            inputs.cells, inputs.include,
            samples=settings.samples, chromosomes=settings.chromosomes, bin_size=settings.bin_size,
        )  # fmt: skip
        return counts, _prior(inputs, counts.bins, None if counts.normalised else track), None, []
    files = loading.Alignments(inputs.cells, inputs.include, samples=settings.samples, chromosomes=settings.chromosomes)
    bin_size = settings.bin_size or (track.bins.size if track else loading.DEFAULT_BIN_SIZE)
    bins = Bins.tiling(files.lengths, bin_size)
    prior, snvs = _prior(inputs, bins, track), None
    if inputs.variants:
        names = sorted(set(files.roster.samples))
        snvs = read_snvs(inputs.variants.file, bins, sample=settings.variant_sample, cell_samples=names)
        if len(names) > 1:
            message = f"{listing(names)} are phased apart with the same SNVs, which is right only for one individual."
            notify("shared-variants", message, count=len(names), level="warning")
    counts, alleles = files.count(bins, bin_size, settings.min_mapq, snvs)
    return counts, prior, snvs, alleles


def needs_reads() -> InputError:
    return InputError(
        "Phasing reads the bases at each SNV, which counts do not hold.",
        code="phasing-needs-reads",
        field="variants",
        hint="Give the cells' BAM files, or give phased strand states in place of the variants.",
    )


def _prior(inputs: Inputs, bins: Bins, track: Track | None) -> Prior:
    def touched(intervals: Intervals | None, field: str) -> BoolArray:
        return bins.touched_by(_intervals(intervals, bins, field)) if intervals else np.zeros(len(bins), dtype=bool)

    exposure, masked = track.on(bins) if track else (np.full(len(bins), np.nan), np.zeros(len(bins), dtype=bool))
    if track and len(lacking := np.unique(bins.chromosome[np.isnan(exposure)])):
        message = f"The track lacks bins of {listing(bins.names(lacking))}, which are used as they are."
        notify("track-incomplete", message, count=len(lacking))
    return Prior(exposure, masked, touched(inputs.exclude, "exclude"), touched(inputs.whitelist, "whitelist"))


def _intervals(given: Intervals, bins: Bins, field: str) -> pd.DataFrame:
    intervals, source = given.read(), given.file.name if given.files else None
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
