"""The groups of a run: their tables, their headline figures, and what must be said about them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from strandline.analyses.age.cells import columns
from strandline.analyses.age.cells.dating import Dating
from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.comparisons import compare_groups, describe_groups, kruskal_wallis, welch_anova
from strandline.analyses.age.reading.sheets import CellSheet
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.tables import Table

MOST_COMPARED_GROUPS = 40
_MATERIAL_GAPS = {"mean methylation": 0.02, "coverage": np.log(1.5)}
"""Smaller differences between groups move an age by well under its error."""


@dataclass
class GroupReport:
    tables: list[Table] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    methods: str = ""


def report_groups(cells: pd.DataFrame, sheet: CellSheet, dating: Dating, *, adjust: bool) -> GroupReport:
    """`adjust` is false if the user asked for no adjustment."""
    if not sheet.groups:
        return GroupReport()
    described = describe_groups(cells, sheet.groups)
    report = GroupReport([Table("groups", "Groups", "Ages and withheld cells in each.", described, columns.GROUPS)])
    if sheet.replicates is not None:
        cells = cells.assign(animal=sheet.replicates)
    cells = cells.dropna(subset=["age", "group"])
    order = described.group[described.cells > 0].tolist()
    if len(order) > MOST_COMPARED_GROUPS:
        message = f"Pairs were not compared: there are {len(order):,} groups, and the limit is {MOST_COMPARED_GROUPS}."
        notify("too-many-groups", message, count=len(order))
    if not 1 < len(order) <= MOST_COMPARED_GROUPS:
        return replace(report, headlines=_any_difference(cells) if len(order) > 1 else [])

    covariates = sheet.covariates.loc[cells.index]
    if adjust and dating.estimator != "weighted":
        covariates = covariates.assign(**_nuisances(cells, dating))
    about, calibration = dating.reference.about, dating.calibration
    correcting = calibration if calibration and calibration.dates else None
    scale = about.scale if dating.estimator == "weighted" else AgeScale()
    pairs = compare_groups(cells, order, covariates, scale, correcting)
    _notify_about_animals(cells, pairs)
    report.tables.append(Table("comparisons", "Comparisons", "Each pair of groups.", pairs, columns.COMPARISONS))
    adjusted = f", adjusted for {listing(covariates.columns, 20)}" if len(covariates.columns) else ""
    if len(pairs) == 1:
        report.headlines = _one_difference(pairs.iloc[0], about.unit, adjusted)
    else:
        report.headlines = _least_p(pairs, adjusted) if adjusted else _any_difference(cells)
    by_cell = "Welch's t test" if adjusted else "two-sided Mann-Whitney tests"
    tests = f"Welch's t test on animal means and, at the level of cells, {by_cell}" if "animal" in cells else by_cell
    report.methods = f" Groups were compared by {tests}{adjusted}, with Holm's adjustment for the number of pairs."
    if correcting:
        report.methods += (
            f" Corrected differences were divided by the validation's slope, {correcting.slope:.2f}, with Fieller's "
            "95% intervals."
        )
    return report


def _nuisances(cells: pd.DataFrame, dating: Dating) -> dict[str, "pd.Series[float]"]:
    """Overall methylation and coverage, where the groups differ in them. Only weighted ages are proof to both."""
    candidates = {"coverage": cells.sites_shared.astype(float).apply(np.log)}
    # In a file that was cut down to the sites used, mean methylation is the age itself.
    if (cells.sites_used / cells.cpgs_covered).median() < 0.5:
        candidates["mean methylation"] = cells.mean_methylation
    replicates = [cells.group, cells.get("animal", cells.cell).fillna(cells.cell)]
    found = {}
    for name, values in candidates.items():
        of_groups = values.groupby(replicates).mean().groupby(level=0)
        # Without scatter there is no P, and no doubt either.
        is_chance = welch_anova([group for _, group in of_groups]) > 0.05 or of_groups.size().min() < 2
        if np.ptp(of_groups.mean().to_numpy()) > _MATERIAL_GAPS[name] and not is_chance:
            found[name] = values.groupby(replicates).transform("mean")
    if found:
        message = (
            f"The groups differ in {listing(found)}, which moves {dating.estimator} ages, so the comparisons allow for "
            "that. Where it goes with the groups entirely, little can be shown. Set adjust-for to none to ignore it."
        )
        notify("groups-differ-otherwise", message, level="warning")
    return found


def _one_difference(pair: pd.Series, unit: str, adjusted: str) -> list[Headline]:
    """Animals lead wherever the sheet names them, even if they are too few to test."""
    groups = f"{pair.group_b} minus {pair.group_a}{adjusted}"
    if "p_animals" in pair:
        found = [Headline("p_animals", "P between groups, by animal", pair.p_animals, f"{groups}: Welch's t test.")]
    else:
        test = "Welch's t test" if adjusted else "Mann-Whitney test"
        found = [Headline("p_cells", "P between groups, by cell", pair.p_cells, f"{groups}: {test}.")]
    if "corrected_difference" not in pair:
        return found
    title, how = f"Corrected difference ({unit})", f"{groups}, divided by the validation's slope."
    return [Headline("corrected_difference", title, pair.corrected_difference, how), *found]


def _any_difference(cells: pd.DataFrame) -> list[Headline]:
    caveat = "Kruskal-Wallis test. It takes cells as independent, which one animal's are not."
    by_cell = Headline("kruskal_wallis_p", "P for any difference, by cell", kruskal_wallis(cells), caveat)
    if "animal" not in cells:
        return [by_cell]
    p = welch_anova([means for _, means in cells.groupby(["group", "animal"]).age.mean().groupby("group")])
    test = "Welch's analysis of variance on animal means."
    return [Headline("welch_anova_p", "P for any difference, by animal", p, test), by_cell]


def _least_p(pairs: pd.DataFrame, adjusted: str) -> list[Headline]:
    unit = "animal" if "p_animals" in pairs else "cell"
    how = f"The least of the pairs' P values after Holm's method{adjusted}."
    return [Headline("least_holm_p", f"P for any difference, by {unit}", pairs[f"p_{unit}s_holm"].min(), how)]


def _notify_about_animals(cells: pd.DataFrame, pairs: pd.DataFrame) -> None:
    if "animal" not in cells:
        message = (
            "The sheet names no animals, so each cell was taken to come from its own. If some share one, add a column "
            "named animal: the P values are too small without it."
        )
        notify("no-animals", message, level="warning")
        return
    if untested := int(pairs.p_animals.isna().sum()):
        message = (
            f"{counted(untested, 'pair')} of groups could not be tested by animal, which takes two or more in each "
            "group, and one more for each covariate. The P by cell describes these animals only."
        )
        notify("too-few-animals", message, count=untested, level="warning")
    if len(unknown := cells.cell[cells.animal.isna()]):
        message = f"The tests by animal leave out {counted(len(unknown), 'cell')} of no animal: {listing(unknown)}."
        notify("animal-unknown", message, count=len(unknown), level="warning")
    if "p_paired" in pairs:
        groups = cells.groupby("animal").group.nunique()
        message = (
            f"The animals {listing(groups.index[groups > 1])} are in more than one group, so there is a paired test. "
            "If each group only numbers its own animals, ignore that test or give every animal its own name."
        )
        notify("animals-in-several-groups", message, count=int((groups > 1).sum()), level="warning")
