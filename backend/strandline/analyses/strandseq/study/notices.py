"""What a `strandseq` run has to tell its user."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.masks import Mask
from strandline.analyses.strandseq.model.quality import LOW_COVERAGE, NOT_STRAND_SPECIFIC
from strandline.analyses.strandseq.model.sample import Checked, Sample
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.genome.sequences import chromosome_key

_NOISY = 0.35
_MOST_DISAGREEMENT = 0.2


def about_normalisation(normalised: bool, *, has_track: bool) -> None:
    if normalised:
        message = "The counts are not whole numbers, so they are taken as already normalised"
        message += ", and the track is not applied." if has_track else "."
        notify("already-normalised", f"{message} Raw counts with a track fit the model better.", level="warning")
    elif not has_track:
        message = (
            "Without a normalisation track, mapping bias looks like a change of copy number: events in most cells "
            "that rest on depth alone do not pass, and a region that every cell has lost is masked."
        )
        notify("no-track", message)


def about_failed_cells(checked: list[Checked], min_reads: float, *, counted_here: bool) -> None:
    """If no cell passed the run ends, unless counts were made that are worth keeping for larger bins."""
    thin, mixed = (
        [cell for sample in checked for cell in np.array(sample.counts.cells)[sample.quality.reason == reason]]
        for reason in (LOW_COVERAGE, NOT_STRAND_SPECIFIC)
    )
    if not any(len(sample.passed) for sample in checked):
        error = _no_cell_left(checked, len(thin), len(mixed), min_reads)
        if not (counted_here and error.code == "low-coverage"):
            raise error
        message = f"{error.message} Nothing was called. Analyse this result's counts again with larger bins."
        notify(error.code, message, count=len(thin), level="warning")
        return
    if thin:
        message = (
            f"Dropped {counted(len(thin), 'cell')} with a median under {min_reads:g} reads per bin: {listing(thin)}."
        )
        notify("low-coverage-cells", message, count=len(thin), level="warning")
    if mixed:
        message = (
            f"Dropped {counted(len(mixed), 'cell')} with reads on both strands of every chromosome, "
            f"which is not strand-specific: {listing(mixed)}."
        )
        notify("not-strand-specific-cells", message, count=len(mixed), level="warning")
    if empty := [sample.name for sample in checked if not len(sample.passed)]:
        notify("sample-failed", f"No cell of {listing(empty)} passed.", count=len(empty), level="warning")


def _no_cell_left(checked: list[Checked], thin: int, mixed: int, min_reads: float) -> InputError:
    if mixed:
        return InputError(
            f"No cell shows strand-specific reads: {counted(mixed, 'cell has', 'cells have')} Watson and Crick reads "
            "on every chromosome" + (f", and {thin:,} too few reads." if thin else "."),
            code="not-strand-specific",
            field="cells",
            hint="Check that these are Strand-seq libraries, one cell to a file. If so, BrdU labelling or "
            "the removal of the new strand has failed.",
        )
    if not any((sample.mask == Mask.NONE).any() for sample in checked):
        return InputError(
            "No bin is left to analyse: there are no usable reads, or every bin is masked.",
            code="no-usable-bins",
            field="cells",
            hint="Check the lowest mapping quality, the bin size, the chromosomes and the excluded intervals.",
        )
    best = max(sample.quality.median.max() for sample in checked)
    return InputError(
        f"Every cell has too few reads: the best has a median of {best:g} per bin, and {min_reads:g} are needed.",
        code="low-coverage",
        field="bin_size",
        hint="Use larger bins.",
    )


def karyotype(sample: Sample) -> str:
    """The sex chromosomes that have one copy, such as ``XY``; empty if none does."""
    present = set(sample.everywhere.bins.chromosome.tolist())
    return "".join(chromosome_key(sample.everywhere.bins.chromosomes[at]) for at in sample.haploid if at in present)


def about_sample(sample: Sample, cells: pd.DataFrame, recurrent: pd.DataFrame, *, named: bool) -> None:
    """`named` puts the sample's name first, for a run with several."""

    def say(code: str, message: str, count: int = 1, *, warn: bool = False) -> None:
        text = f"{clipped(sample.name)}: {message}" if named else message
        notify(code, text, count=count, level="warning" if warn else "info")

    if (ploidy := sample.copy_number.ploidy) != 2:
        share = len(sample.genome.coverage.bins) / len(sample.everywhere.bins)
        message = (
            f"The sample is not diploid: most of its genome has {counted(ploidy, 'copy', 'copies')}. Strand states "
            f"and variants are given for the {share:.0%} with two copies; copy number and co-segregation cover all."
        )
        say("not-diploid", message, warn=True)
    if (single := karyotype(sample)) == "XY":
        say("male-karyotype", "X and Y have one copy each: a male karyotype, which is not reported as deletions.")
    elif single:
        message = f"The cells have one copy of {listing(single)}. That is taken as their karyotype, not as a deletion."
        say("single-sex-chromosome", message)
    if len(copies := cells[cells["copy_of"].notna()]):
        message = (
            f"{counted(len(copies), 'cell has', 'cells have')} the reads of another, as when a library is given or "
            f"sequenced twice: {listing(copies['cell'] + ' of ' + copies['copy_of'], 3)}. A copy gets the calls of "
            "the one with the most reads, but adds no evidence. Merge a library's files to use all its reads."
        )
        say("copied-cells", message, len(copies), warn=True)
    if len(wavy := cells["cell"][cells["wavy"].eq(True).fillna(False)]):
        say(
            "wavy-cells",
            f"Coverage is uneven in {listing(wavy)}: distrust calls that only these cells have.",
            len(wavy),
            warn=True,
        )
    if len(sample.genome.coverage.bins) and (p := np.median(sample.genome.fit.p)) < _NOISY:
        message = f"The counts vary {1 / p:.1f} times as much as Poisson counts, which costs power. "
        say("noisy-counts", message + "Unmarked duplicates or a missing normalisation track can cause that.", warn=True)
    if sample.disagreement > _MOST_DISAGREEMENT:
        message = (
            f"The given strand states contradict the reads on {sample.disagreement:.0%} of the genome, which makes "
            "false inversions. Check that Watson means reverse reads in them, and that the cell names are right."
        )
        say("states-disagree", message, warn=True)
    if len(recurrent):
        places = listing(f"{row.chrom}:{row.position / 1e6:.1f} Mb" for row in recurrent.itertuples())  # type: ignore[operator]
        message = (
            f"Many cells switch strand at {places}. That is a rearrangement or a fault of the reference, "
            "so these switches are not counted as sister-chromatid exchanges."
        )
        say("recurrent-switches", message, len(recurrent))


def about_limits(*, phased: bool) -> None:
    message = "Counts cannot show copy-neutral loss of heterozygosity or a variant's parent of origin. "
    if not phased:
        message += "Without SNVs or phased states they cannot show its haplotype either. "
    notify("limits-of-counts", message + "Rare events are labelled as candidates: confirm them by other means.")
