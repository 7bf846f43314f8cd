"""What an `age` result says in words: headline figures, notices and the methods paragraph."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from strandline.analyses.age.model.comparisons import kruskal_wallis, welch_anova
from strandline.analyses.age.model.likelihood import grid_step
from strandline.analyses.age.model.settings import FEW_SITES, Estimator, Reading, Selection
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


def headlines(cells: pd.DataFrame, about: About, estimator: Estimator) -> list[Headline]:
    dated = cells.dropna(subset="age")
    counts = [
        Headline("cells_with_age", "Cells with an age", len(dated)),
        Headline("cells_withheld", "Cells without", len(cells) - len(dated), "The status of each says why."),
    ]
    if dated.empty:
        return [Headline("problem", "No cell got an age", _why_none(cells)), *counts]
    return [
        *counts,
        Headline("median_age", f"Median age ({about.unit_text})", dated.age.median(), f"By the {estimator} estimator."),
        Headline("median_sites_used", "Median sites used", round(dated.sites_used.median())),
    ]


def accuracy_headlines(score: Mapping[str, float], about: About) -> list[Headline]:
    error = f"Mean error against known age ({about.unit_text})"
    found = [Headline("mean_absolute_error", error, score["mean_absolute_error"], "Mean absolute error.")]
    return found + ([Headline("r", "Correlation with known age", score["r"])] if pd.notna(score["r"]) else [])


def difference_headlines(cells: pd.DataFrame, pairs: pd.DataFrame) -> list[Headline]:
    """Animals lead wherever the sheet names them, even if they are too few to test."""
    if len(pairs) == 1:
        pair = pairs.iloc[0]
        groups = f"{pair.group_b} against {pair.group_a}"
        if "animal" in cells:
            return [Headline("p_animals", "P between groups, by animal", pair.p_animals, f"{groups}: Welch's t test.")]
        return [Headline("p_cells", "P between groups, by cell", pair.p_cells, f"{groups}: Mann-Whitney test.")]
    if cells.dropna(subset="age").group.nunique() < 3:
        return []
    caveat = "Kruskal-Wallis test. It takes cells as independent, which one animal's are not."
    by_cell = Headline("kruskal_wallis_p", "P for any difference, by cell", kruskal_wallis(cells), caveat)
    if "animal" not in cells:
        return [by_cell]
    test = "Welch's analysis of variance on animal means."
    return [Headline("welch_anova_p", "P for any difference, by animal", welch_anova(cells), test), by_cell]


def notify_about_cells(cells: pd.DataFrame, about: About, reading: Reading) -> None:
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
        span = f"{about.training_ages[0]:g} to {about.training_ages[1]:g} {about.unit_text}"
        about_some("extrapolated", warned("extrapolated"), f"the age is outside the training ages, {span}.", "info")
    about_some("negative-ages", cells.age < 0, "a negative age is an extrapolation, not a time before birth.", "info")
    about_some("zero-based", cells.dialect == ZERO_BASED.name, "the positions were read as zero-based.", "info")
    if about.unit is None:
        notify("unit-unknown", "The reference states no unit; ages are in that of its training ages.")
    if reading.mouse_autosomes_only:
        notify(
            "scage-compatible",
            "As in scAge: the grid estimator, one strand, no least number of sites, chromosomes 1 to 19.",
        )


def notify_about_animals(cells: pd.DataFrame, pairs: pd.DataFrame) -> None:
    if "animal" not in cells:
        message = (
            "The P values take cells as independent, and are too small if several came from one animal. "
            "Add a column named animal to the sheet."
        )
        notify("no-animals", message, level="warning")
        return
    if untested := int(pairs.p_animals.isna().sum()):
        message = (
            f"{counted(untested, 'pair')} of groups could not be tested by animal, which takes two or more in each "
            "group. The P by cell describes these animals only."
        )
        notify("too-few-animals", message, count=untested, level="warning")
    if len(unknown := cells.cell[cells.animal.isna() & cells.group.notna() & cells.age.notna()]):
        message = f"The tests by animal leave out {counted(len(unknown), 'cell')} of no animal: {listing(unknown)}."
        notify("animal-unknown", message, count=len(unknown), level="warning")
    if "p_paired" in pairs:
        groups = cells.groupby("animal").group.nunique()
        message = (
            f"The animals {listing(groups.index[groups > 1])} are in more than one group, so there is a paired test. "
            "If each group only numbers its own animals, ignore that test or give every animal its own name."
        )
        notify("animals-in-several-groups", message, count=int((groups > 1).sum()), level="warning")


def methods(
    about: About, sites: int, reading: Reading, selection: Selection, estimator: Estimator, tests: Collection[object]
) -> str:
    """`tests` are the columns of the table of comparisons."""
    search = f"from {about.search_range[0]:g} to {about.search_range[1]:g} {about.unit_text}"
    profile = "95% profile-likelihood intervals, which describe the sampling of CpGs only,"
    how = {
        "robust": f"the exact maximum {search} of a concave likelihood, in which each call's probability is capped at "
        f"1 and its logarithm is continued linearly below 0.01. The {profile} were widened for the correlation of CpGs "
        "within 150 bp",
        "strict": "the exact maximum of the likelihood over the ages at which every selected line lies between 0 and "
        f"1. The {profile} were cut at those ages",
        "observed": f"the exact maximum of the likelihood over the ages {search} at which every observed call has a "
        f"positive probability. The {profile} were cut at those ages",
        "grid": f"the best of a grid {search} in steps of {grid_step(about.search_range):g}, with probabilities beyond "
        "0 and 1 replaced by 0.001 and 0.999, as in scAge. Bounds mark a fall of 1 in log-likelihood",
    }[estimator]
    source = ", ".join(
        filter(None, [about.tissue, about.genome_build, f"{about.samples} samples" if about.samples else ""])
    )
    text = (
        "Epigenetic age was estimated with Strandline, following Trapp et al. (2021), from a reference of "
        f"{counted(sites, 'linear regression')} of methylation on age{f' ({source})' if source else ''}. "
        + ("Only chromosomes 1 to 19 were used. " if reading.mouse_autosomes_only else "")
        + (f"Positions were moved by {reading.offset:+d}. " if reading.offset else "")
        + ("Reads from both strands of a CpG were added. " if reading.merge_strands and about.strands == "cpg" else "")
        + (
            "Sites with mixed reads were dropped. "
            if reading.discard_mixed
            else "Sites were called by majority, without ties. "
        )
        + f"Of the sites that a cell shared with the reference, {selection} were used. The age was {how}."
    )
    if "p_cells" in tests:
        animals = "Welch's t test on animal means and, at the level of cells, " if "p_animals" in tests else ""
        text += f" Groups were compared by {animals}two-sided Mann-Whitney tests, with Holm's adjustment."
    return text
