"""What an `age` result says in words: headline figures, notices and the methods paragraph."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from strandline.analyses.age.cells.dating import Dating
from strandline.analyses.age.model.likelihood import grid_step
from strandline.analyses.age.model.settings import FEW_SITES, Selection
from strandline.analyses.age.presenting import READS_AND_REFERENCE, READS_ONLY, SCALE_WORDS
from strandline.analyses.age.reading.methylation_dialects import ZERO_BASED
from strandline.analyses.age.reading.reference import About
from strandline.contract.errors import counted, listing
from strandline.contract.notices import Level, notify
from strandline.results.manifest import Headline

WITHHELD = {
    "unreadable": "unreadable file",
    "empty": "empty file",
    "coordinate_shift": "positions off by one",
    "no_overlap": "no overlap with the reference",
    "too_few_sites": "too few sites",
    "empty_interval": "no feasible age",
}


def _why_none(cells: pd.DataFrame) -> str:
    counts = cells.status.value_counts()
    return "; ".join(
        f"{cause} ({counted(counts[status], 'cell')})" for status, cause in WITHHELD.items() if status in counts
    )


def headlines(cells: pd.DataFrame, dating: Dating) -> list[Headline]:
    about, estimator = dating.reference.about, dating.estimator
    dated = cells.dropna(subset="age")
    counts = [
        Headline("cells_with_age", "Cells with an age", len(dated)),
        Headline("cells_withheld", "Cells without", len(cells) - len(dated), "The status of each says why."),
    ]
    if dated.empty:
        return [Headline("problem", "No cell got an age", _why_none(cells)), *counts]
    return [
        *counts,
        Headline("median_age", f"Median age ({about.unit})", dated.age.median(), f"By the {estimator} estimator."),
        Headline("median_sites_used", "Median sites used", round(dated.sites_used.median())),
        interval_headline(dating),
    ]


def interval_headline(dating: Dating) -> Headline:
    if dating.calibration:
        return Headline("interval", "Intervals cover", READS_AND_REFERENCE, "With the error on held-out animals.")
    return Headline("interval", "Intervals cover", READS_ONLY, "They are not intervals for calendar age.")


def accuracy_headlines(score: Mapping[str, float], about: About) -> list[Headline]:
    error = f"Mean error against known age ({about.unit})"
    found = [Headline("mean_absolute_error", error, score["mean_absolute_error"], "Mean absolute error.")]
    return found + ([Headline("r", "Correlation with known age", score["r"])] if pd.notna(score["r"]) else [])


def notify_about_cells(cells: pd.DataFrame, about: About) -> None:
    def about_some(code: str, which: "pd.Series[Any]", text: str, level: Level = "warning") -> None:
        if len(names := cells.cell[which.fillna(False)]):
            notify(code, f"{counted(len(names), 'cell')} ({listing(names, 3)}): {text}", count=len(names), level=level)

    if cells.age.isna().all():
        usual = cells[cells.status == cells.status.mode()[0]].iloc[0]
        message = f"No cell got an age: {_why_none(cells)}. {usual.cell}: {usual.reason}"
        notify("no-ages", message, count=len(cells), level="warning")
    for status, cause in WITHHELD.items():
        if len(alike := cells[cells.status == status]):
            example = f"{alike.cell.iloc[0]}: " if alike.reason.nunique() > 1 else ""
            about_some(
                status.replace("_", "-"), cells.status == status, f"no age, {cause}. {example}{alike.reason.iloc[0]}"
            )
    about_some(
        "at-bound", cells.status.str.startswith("at_"), "the age is only a limit, at the edge of those considered."
    )
    warned = cells.warnings.str.contains
    about_some("poor-fit", warned("poor_fit"), "the reference explains the calls poorly, so the age may mean little.")
    about_some("few-sites", warned("few_sites"), f"the age rests on fewer than {FEW_SITES} sites.")
    if about.training_ages:
        span = about.span(about.training_ages)
        about_some("extrapolated", warned("extrapolated"), f"the age is outside the training ages, {span}.", "info")
    about_some("negative-ages", cells.age < 0, "a negative age is an extrapolation, not a time before birth.", "info")
    about_some("zero-based", cells.dialect == ZERO_BASED.name, "the positions were read as zero-based.", "info")


def about_drawn_reads(samples: "pd.Series[str]", dating: Dating) -> str:
    """Tell the user of the files that hold many cells, and give the sentence for the methods."""
    if samples.empty:
        return ""
    message = (
        f"The reads of {listing(samples, 3)} disagree at many sites, as in a bulk sample. So each estimator but "
        "weighted took one read at random at each site, in place of the majority."
    )
    notify("bulk-samples", message, count=len(samples))
    sentence = f" In {counted(len(samples), 'sample')} of many cells, each call was instead one read drawn at random."
    return "" if dating.estimator == "weighted" else sentence


def notify_about_method(dating: Dating) -> None:
    reference = dating.reference
    if reference.about.cannot_date:
        message = "This reference failed its validation, so these numbers may have nothing to do with age."
        notify("weak-reference", message, level="warning")
    if not dating.calibration:
        what = "this estimator and selection" if reference.calibrations else "this reference"
        message = (
            f"There is no validation of {what}, so the intervals cover the reads only. They leave out the reference's "
            "own error, and differences between groups are not corrected for its slope."
        )
        notify("reads-only", message)
    if dating.matching.mouse_autosomes_only:
        message = "As in scAge: the grid estimator, one strand, no least number of sites, chromosomes 1 to 19."
        notify("scage-compatible", message)
    elif dating.selection != Selection() and (dating.estimator == "weighted" or not reference.lines):
        notify("selection-unused", "These ages use every shared site. A selection concerns only scAge's lines.")


def methods(dating: Dating) -> str:
    reference, matching, about = dating.reference, dating.matching, dating.reference.about
    source = ", ".join(
        filter(None, [about.tissue, about.genome_build, f"{about.samples} samples" if about.samples else ""])
    )
    is_weighted = dating.estimator == "weighted"
    following = (
        "" if is_weighted else f", following {'Trapp et al. (2021)' if reference.lines else 'Bonder et al. (2024)'},"
    )
    sentences = [
        f"Epigenetic age was estimated with Strandline{following} from a reference of "
        f"{counted(len(reference.keys), 'site')}{f' ({source})' if source else ''}.",
        about.chain and f"The sites were lifted to the cells' genome build through {about.chain}.",
        matching.mouse_autosomes_only and "Only chromosomes 1 to 19 were used.",
        matching.offset and f"Positions were moved by {matching.offset:+d}.",
        matching.merge_strands and about.strands == "cpg" and "Reads from both strands of a CpG were added.",
        matching.discard_mixed and "Sites with mixed reads were dropped.",
        not (matching.discard_mixed or is_weighted) and "Sites were called by majority, without ties.",
        _by_clock(about) if is_weighted else _by_lines(dating) if reference.lines else _by_curves(about),
        "Intervals were widened by the error on held-out animals in the reference's cross-validation."
        if dating.calibration
        else "Intervals describe the sampling of reads only.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def _by_clock(about: About) -> str:
    return (
        f"The age was fitted by weighted least squares to the levels at all shared sites, from shrunken slopes on "
        f"{SCALE_WORDS[about.age_scale]}, together with a shift of overall methylation and the main patterns of "
        "variation among the reference's animals. The 95% intervals allow for the correlation of CpGs within 150 bp."
    )


def _by_curves(about: About) -> str:
    return (
        f"The age was the most likely of the table's ages from {about.span(about.search_range)}, given the calls at "
        "all shared sites. The 95% profile-likelihood intervals allow for the correlation of CpGs within 150 bp."
    )


def _by_lines(dating: Dating) -> str:
    about = dating.reference.about
    search, profile = f"from {about.span(about.search_range)}", "The 95% profile-likelihood intervals"
    how = {
        "robust": f"the exact maximum {search} of a concave likelihood, in which each call's probability is capped at "
        f"1 and its logarithm is continued linearly below 0.01. {profile} allow for the correlation of CpGs within "
        "150 bp",
        "strict": "the exact maximum of the likelihood over the ages at which every selected line lies between 0 and "
        f"1. {profile} were cut at those ages",
        "observed": f"the exact maximum of the likelihood over the ages {search} at which every observed call has a "
        f"positive probability. {profile} were cut at those ages",
        "grid": f"the best of a grid {search} in steps of {grid_step(about.search_range):g}, with probabilities beyond "
        "0 and 1 replaced by 0.001 and 0.999, as in scAge. Bounds mark a fall of 1 in log-likelihood",
    }[dating.estimator]
    return f"Of the lines at the sites that a cell covered, {dating.selection} were used. The age was {how}."
