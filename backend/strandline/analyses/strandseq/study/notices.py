"""What a `strandseq` run has to tell its user."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.checked import Checked
from strandline.analyses.strandseq.model.exchanges import CENTROMERE, END
from strandline.analyses.strandseq.model.masks import Mask
from strandline.analyses.strandseq.model.paths import OF_ONE
from strandline.analyses.strandseq.model.quality import (
    LOW_COVERAGE,
    MOST_BACKGROUND,
    NOT_STRAND_SPECIFIC,
    TOO_MANY_COPIES,
    TWO_CELLS,
    UNCLEAR_PLOIDY,
)
from strandline.analyses.strandseq.model.sample import Sample
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify

_BY_PLOIDY = [UNCLEAR_PLOIDY, TWO_CELLS]
_NOISY = 0.25
_FEW_SWITCHES, _MOST_SWITCHES_PER_BIN = 10, 0.2
_MOST_DISAGREEMENT = 0.2
_MOST_PHASE_ERROR, _LEAST_CONFIRMED = 0.15, 0.8
_SHORTEST_DECIDED_MB = 1.0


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


def about_failed_cells(checked: list[Checked], min_reads: float, ploidy: int | None, *, counted_here: bool) -> None:
    """If no cell passed the run ends, unless counts were made that are worth keeping for larger bins."""
    thin, mixed, two = (
        [cell for sample in checked for cell in np.array(sample.counts.cells)[sample.quality.reason == reason]]
        for reason in (LOW_COVERAGE, NOT_STRAND_SPECIFIC, TWO_CELLS)
    )
    refusals = _refusals(checked, ploidy)
    if not any(len(sample.passed) for sample in checked):
        error = refusals[0][0] if refusals else _no_cell_left(checked, len(thin), len(mixed), min_reads)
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
            f"Dropped {counted(len(mixed), 'cell')} with reads on both strands of every chromosome, or with over "
            f"{MOST_BACKGROUND:.0%} of the reads on the wrong strand: {listing(mixed)}. "
            "In a sample that is not diploid, two cells in a well can look the same."
        )
        notify("not-strand-specific-cells", message, count=len(mixed), level="warning")
    if two:
        message = (
            f"Dropped {counted(len(two), 'library', 'libraries')} whose strands show twice the sample's copies, as "
            f"when two cells share a well or a cell has doubled its genome: {listing(two)}."
        )
        notify("doublets", message, count=len(two), level="warning")
    for error, samples in refusals:
        notify(error.code, f"{error.message} {error.hint}", count=samples, level="warning")
    if empty := [sample.name for sample in checked if not len(sample.passed)]:
        notify("sample-failed", f"No cell of {listing(empty)} passed.", count=len(empty), level="warning")


def _refusals(checked: list[Checked], ploidy: int | None) -> list[tuple[InputError, int]]:
    """Why whole samples were dropped for their copies, and how many. `ploidy` is the user's."""
    unreadable = [sample.name for sample in checked if (sample.quality.reason == TOO_MANY_COPIES).any()]
    unclear = [one for one in checked if not len(one.passed) and np.isin(one.quality.reason, _BY_PLOIDY).any()]
    refusals = [(_too_many_copies(unreadable), len(unreadable))] if unreadable else []
    if unclear:
        refusals.append((_about_ploidy(unclear, ploidy, among_others=len(checked) > 1), len(unclear)))
    return refusals


def _about_ploidy(samples: list[Checked], given: int | None, *, among_others: bool) -> InputError:
    looks = listing(f"{counted(one.apparent_ploidy, 'copy', 'copies')} in {one.name}" for one in samples)
    apart = " The option holds for every sample, so run those of different ploidy apart." * among_others
    if given:
        return InputError(
            f"The strands are not those of single cells with a ploidy of {given}. They look like {looks}.",
            code="ploidy-mismatch",
            field="ploidy",
            hint=f"Give the copies of the chromosomes that are analysed, or leave ploidy empty.{apart}",
        )
    return InputError(
        f"The strands look like {looks}, but that is unsure. Uneven libraries, much background, wells with two cells, "
        "or cells that differ widely in their copies could look the same.",
        code="which-ploidy",
        field="ploidy",
        hint="Set ploidy: 2 for normal body cells, and for a tumour or a cell line what its karyotype shows. "
        f"Libraries with twice as many copies are then dropped.{apart}",
    )


def _too_many_copies(samples: list[str]) -> InputError:
    return InputError(
        f"The strand states of {listing(samples)} cannot be read: most of the genome looks like six or more copies. "
        "That also happens with a few shallow libraries, with much background, or with two cells in most wells.",
        code="too-many-copies",
        field="cells",
        hint="If the libraries are few and shallow, add cells or reads. Otherwise include only the clean ones.",
    )


def _no_cell_left(checked: list[Checked], thin: int, mixed: int, min_reads: float) -> InputError:
    if mixed:
        return InputError(
            f"No cell is strand-specific enough: {counted(mixed, 'cell has', 'cells have')} Watson and Crick reads "
            f"on every chromosome, or over {MOST_BACKGROUND:.0%} of the reads on the wrong strand"
            + (f", and {thin:,} too few reads." if thin else "."),
            code="not-strand-specific",
            field="cells",
            hint="Check that these are Strand-seq libraries, one cell to a file. If so, BrdU labelling or "
            "the removal of the new strand was incomplete.",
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


def about_bin_size(sample: Sample) -> None:
    """Two exchanges in one bin are seen as none, or as a variant."""
    cells, bins = sample.strands.ground.shape
    if (switches := len(sample.strands.switches) / cells) > max(_FEW_SWITCHES, _MOST_SWITCHES_PER_BIN * bins):
        raise InputError(
            f"The cells of {clipped(sample.name)} change strand about {switches:.0f} times in {bins:,} bins, "
            "so their exchanges cannot be told apart.",
            code="bins-too-large",
            field="bin_size",
            hint="Count the reads in smaller bins.",
        )


def about_sample(sample: Sample, cells: pd.DataFrame, *, named: bool) -> None:
    """`named` puts the sample's name first, for a run with several."""

    def say(code: str, message: str, count: int = 1, *, warn: bool = False) -> None:
        text = f"{clipped(sample.name)}: {message}" if named else message
        notify(code, text, count=count, level="warning" if warn else "info")

    def flagged(column: str) -> "pd.Series[str]":
        return cells["cell"][cells[column].to_numpy(bool)]

    if (ploidy := sample.copy_number.ploidy) != 2:
        message = (
            f"The sample is not diploid: most of its genome has {counted(ploidy, 'copy', 'copies')}. Variants are "
            "departures from the copies that most cells have of each region, which the table of copy number gives."
        )
        say("not-diploid", message)
    if sample.sex_chromosomes == "XY":
        say("male-karyotype", "X and Y have one copy each: a male karyotype, which is not reported as deletions.")
    elif single := [letter for letter in sample.sex_chromosomes if sample.sex_chromosomes.count(letter) == 1]:
        message = (
            f"The cells have one copy of {listing(single)}. That is taken as their karyotype, not as a deletion; "
            "if the donor's is another, set sex-chromosomes."
        )
        say("single-sex-chromosome", message)
    if len(damaged := flagged("damaged")):
        message = (
            f"{listing(damaged)}: far more events of their own than other cells have, as in a damaged library. "
            "Those events are filtered. A shattered chromosome would look the same, but on one or two chromosomes."
        )
        say("damaged-libraries", message, len(damaged), warn=True)
    if len(steep := flagged("gc_outlier")):
        message = f"Depth depends on GC far more in {listing(steep)} than in the other cells. That is corrected for."
        say("gc-outliers", message, len(steep))
    if len(busy := np.flatnonzero(sample.genome.fit.longest_inversion_mb[:, OF_ONE] < _SHORTEST_DECIDED_MB)):
        message = (
            f"In {counted(len(busy), 'cell')}, an inversion in that cell alone cannot be "
            "told from two exchanges, and is counted as those: exchanges are too many, or the cell is "
            "haploid. Inversions that cells share are still found."
        )
        say("many-exchanges", message, len(busy))
    for kind, where in ((CENTROMERE, "across a centromere"), (END, "near the ends of chromosomes, where they crowd")):
        if count := int((sample.strands.switches["kind"] == kind).sum()):
            say(f"{kind}-switches", f"Not counted as exchanges: {counted(count, 'switch', 'switches')} {where}.", count)
    if len(copies := cells[cells["copy_of"].notna()]):
        message = (
            f"{counted(len(copies), 'cell has', 'cells have')} the reads of another, as when a library is given or "
            f"sequenced twice: {listing(copies['cell'] + ' of ' + copies['copy_of'], 3)}. A copy gets the calls of "
            "the one with the most reads, but adds no evidence. Merge a library's files to use all its reads."
        )
        say("copied-cells", message, len(copies), warn=True)
    if len(wavy := flagged("wavy")):
        say(
            "wavy-cells",
            f"Coverage is uneven in {listing(wavy)}: calls that rest on these cells' depth are filtered, and arms "
            "whose copies they cannot show are left undecided. If the cause is GC, giving the genome restores them.",
            len(wavy),
            warn=True,
        )
    if (p := np.median(sample.genome.fit.p)) < _NOISY:
        message = f"The counts vary {1 / p:.1f} times as much as Poisson counts, which costs power. "
        say("noisy-counts", message + "Unmarked duplicates or a missing normalisation track can cause that.", warn=True)
    if sample.disagreement > _MOST_DISAGREEMENT:
        message = (
            f"The given strand states contradict the reads on {sample.disagreement:.0%} of the genome, which makes "
            "false inversions. Check that Watson means reverse reads in them, and that the cell names are right."
        )
        say("states-disagree", message, warn=True)
    if len(recurrent := sample.strands.recurrent):
        places = listing(f"{row.chrom}:{row.position / 1e6:.1f} Mb" for row in recurrent.itertuples())  # type: ignore[operator]
        message = (
            f"Many cells switch strand at {places}. That is a rearrangement or a fault of the reference, "
            "so these switches are not counted as sister-chromatid exchanges."
        )
        say("recurrent-switches", message, len(recurrent))


def about_phasing(phasing: pd.DataFrame, *, genotyped: bool) -> None:
    listed, heterozygous, phased, segments, oriented = phasing[
        ["listed", "snvs", "phased", "segments", "oriented"]
    ].sum()
    if heterozygous < 0.95 * listed:
        message = (
            f"About {heterozygous:,} of the {listed:,} listed sites are heterozygous in these cells; "
            f"{phased:,} are phased."
        )
        notify("homozygous-sites", message, count=listed - heterozygous)
    if (phasing["error"] > _MOST_PHASE_ERROR).mean() > 0.5 or (genotyped and heterozygous < _LEAST_CONFIRMED * listed):
        message = (
            "The alleles often contradict the phase. Many listed sites are not heterozygous in these cells, "
            "or the cells are of several donors."
        )
        notify("phase-conflicts", message, level="warning")
    if segments > oriented or not phased:
        share = phased / max(heterozygous, 1)
        message = (
            f"{segments - oriented:,} of {segments:,} WC segments share too few heterozygous SNVs with other cells to "
            f"be phased, and stay unphased. {share:.1%} of the SNVs are phased."
        )
        notify("partly-phased", message, count=segments - oriented, level="warning" if share < 0.01 else "info")


def about_limits(*, phased: bool) -> None:
    message = "Counts cannot show copy-neutral loss of heterozygosity or a variant's parent of origin. "
    if not phased:
        message += "Without SNVs or phased states they cannot show its haplotype either. "
    notify("limits-of-counts", message + "Rare events are labelled as candidates: confirm them by other means.")
