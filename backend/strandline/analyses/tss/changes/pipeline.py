"""The `tss-changes` analysis, from its inputs to its result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.tss.changes.browser import changes_browser
from strandline.analyses.tss.changes.study import Replicates, Setting, counts_of, replicates_of, setting_of
from strandline.analyses.tss.changes.tables import FALLS, RISES, tables_of
from strandline.analyses.tss.inputs import ChangeOptions, ClassOptions, Genes, LibrarySheet, SiteCounts
from strandline.analyses.tss.model import classes
from strandline.analyses.tss.model.changes import compare, size_factors
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.sites.tables import base_counts, site_names
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.stats.adjust import q_values
from strandline.stats.design import DesignMatrix, design_matrix
from strandline.stats.glm import independent_columns
from strandline.stats.proportions import proportion_p_values

_FEWEST_SITES = 10
_TESTS = ["log2_fold_change", "standard_error", "p", "q", "wald_p", "wald_q"]
_LEAST_SWITCH = 0.1
"""By how much a site's share of its gene must move."""


def run(
    counts: SiteCounts,
    libraries: LibrarySheet | None,
    genome: Genome | None,
    annotation: Genes | None,
    *,
    options: ChangeOptions,
    rename: list[str] | None,
) -> Result:
    table, proposal = counts_of(counts)
    study = replicates_of(table, proposal, libraries, options)
    setting = setting_of(table, counts.result, genome, annotation, rename)
    depths = size_factors(study.counts)
    study = replace(study, counts=study.counts[setting.sites.index])
    normalised = study.counts / depths
    rules = ClassOptions(**counts.result.details["rules"]) if counts.result else ClassOptions()
    sites = _described(setting, normalised.mean(axis=1), rules)
    design = design_matrix(study.condition, study.covariates, field="adjust_for")
    tested = _testable(study, design)
    report_progress("Fitting the counts")
    changes = _changes(study, depths, design, tested, sites, options.fdr)
    switches = None if setting.genes is None else _switches(study, design, tested, sites, options.fdr)
    files, view = changes_browser(setting, changes, counts.result)
    return Result.create(
        summary=_summary(sites, changes, switches, tested=bool(tested)),
        tables=tables_of(study, setting.axis, sites, depths, changes, switches),
        methods=_methods(study, options, tested=bool(tested), switches=switches is not None),
        details={"base_counts": base_counts(setting.sequences)},
        files=files,
        genome_view=view,
    )


def _described(setting: Setting, mean_starts: FloatArray, rules: ClassOptions) -> pd.DataFrame:
    """Each site with its first class, and the gene behind that."""
    sites = setting.sites.reset_index(drop=True)
    sites = sites.assign(site=site_names(sites), mean_starts=mean_starts)
    if setting.genes is None:
        return sites
    reach = {"max_utr": rules.max_utr, "antisense_reach": rules.antisense_reach}
    links = classes.classify(sites.assign(height=mean_starts), setting.genes, nearest_wins=True, **reach)
    first = links.drop_duplicates("site")
    genes = setting.genes.reindex(first["gene"]).reset_index(drop=True)
    kind = np.array(classes.CLASSES, object)[first["kind"]]
    return pd.concat([sites.assign(**{"class": kind}), genes[["gene", "symbol", "product"]]], axis=1)


def _testable(study: Replicates, design: DesignMatrix) -> list[tuple[int, int]]:
    if (sites := np.count_nonzero(study.counts.any(axis=1))) < _FEWEST_SITES:
        message = f"A test takes {_FEWEST_SITES} sites to learn the scatter from, and there are {sites}."
        notify("too-few-sites", f"{message} Only fold changes are given.", level="warning")
        return []
    tested = [pair for pair in study.comparisons if study.is_replicated(pair) and len(design.x) > design.x.shape[1]]
    if bare := [study.name(pair) for pair in study.comparisons if pair not in tested]:
        message = f"{listing(bare)}: only fold changes are given. A test takes two replicates of each condition."
        notify("no-replicates", message, count=len(bare), level="warning")
    return tested


def _changes(
    study: Replicates,
    depths: FloatArray,
    design: DesignMatrix,
    tested: list[tuple[int, int]],
    sites: pd.DataFrame,
    fdr: float,
) -> pd.DataFrame:
    """One row for each comparison and site, the clearest changes first."""
    seen, normalised = np.flatnonzero(study.counts.any(axis=1)), study.counts / depths
    if tested:
        from strandline.analyses.tss.model import deseq

        fit = deseq.fit(study.counts[seen], depths, design.x)
        if outliers := int(fit.has_outlier.sum()):
            message = f"{counted(outliers, 'site')} went untested, since one library is far from its replicates there."
            notify("outlying-counts", message, count=outliers)
    # Each condition but the first has a column of the design.
    terms = np.eye(design.x.shape[1])[design.nuisance - 1 :] * (np.arange(len(study.conditions)) > 0)[:, None]
    parts = []
    for pair in study.comparisons:
        before, after = (normalised[:, study.condition == side].mean(axis=1) for side in pair)
        if pair in tested:
            found = compare(fit, design.x, terms[pair[1]] - terms[pair[0]]).set_axis(seen).reindex(sites.index)
        else:
            found = pd.DataFrame({"log2_fold_change": np.log2((after + 0.5) / (before + 0.5))}).reindex(columns=_TESTS)
        found.loc[before + after == 0] = np.nan
        direction = np.where(found["log2_fold_change"] > 0, RISES, FALLS)
        rows = sites[PLACE].assign(comparison=study.name(pair), change=pd.Series(direction).where(found["q"] <= fdr))
        rows = pd.concat([rows, found[_TESTS[:4]], sites.drop(columns=[*PLACE, "mean_starts"])], axis=1)
        rows = rows.assign(baseline_starts=before, starts=after, wald_p=found["wald_p"], wald_q=found["wald_q"])
        parts.append(rows.iloc[np.lexsort((-found["log2_fold_change"].abs(), found["p"]))])
    return pd.concat(parts, ignore_index=True)


def _switches(
    study: Replicates, design: DesignMatrix, tested: list[tuple[int, int]], sites: pd.DataFrame, fdr: float
) -> pd.DataFrame:
    """The sites of genes that have several, with each one's share of the gene's starts."""
    leading = sites[sites["class"].isin(classes.CLASSES[: classes.SECONDARY + 1])]
    rivals = leading[leading.duplicated(["replicon", "gene"], keep=False)]
    own, gene = study.counts[rivals.index], rivals.groupby(["replicon", "gene"]).ngroup().to_numpy()
    totals = pd.DataFrame(own).groupby(gene).transform("sum").to_numpy().reshape(own.shape)
    # The two sites of a gene give one test twice over, which must count once.
    distinct = (np.bincount(gene)[gene] > 2) | ~pd.Series(gene).duplicated().to_numpy()
    parts = []
    for pair in study.comparisons:
        with np.errstate(invalid="ignore"):
            before, after = (
                own[:, study.condition == side].sum(axis=1) / totals[:, study.condition == side].sum(axis=1)
                for side in pair
            )
        tests = pd.DataFrame({"p": np.nan, "q": np.nan}, index=range(len(own)))
        if pair in tested and len(own):
            members = np.isin(study.condition, pair)
            null = design.null[members][:, independent_columns(design.null[members], np.ones(members.sum()))]
            full = np.column_stack([null, study.condition[members] == pair[1]])
            p = proportion_p_values(
                own[distinct][:, members].astype(float), totals[distinct][:, members].astype(float), full, null
            )
            tests.loc[distinct] = np.column_stack([p, q_values(p)])
            tests.loc[~distinct] = tests.groupby(gene).transform("first")[~distinct]
        rows = rivals[["gene", "symbol", *PLACE, "site"]].reset_index(drop=True).assign(comparison=study.name(pair))
        rows = rows.assign(baseline_share=before, share=after, p=tests["p"], q=tests["q"])
        rows["switches"] = (rows["q"] <= fdr) & (np.abs(after - before) >= _LEAST_SWITCH)
        parts.append(rows.iloc[np.lexsort((gene, tests["p"].groupby(gene).transform("min")))])
    return pd.concat(parts, ignore_index=True)


def _summary(
    sites: pd.DataFrame, changes: pd.DataFrame, switches: pd.DataFrame | None, *, tested: bool
) -> list[Headline]:
    comparisons = changes["comparison"].nunique()
    summary = [Headline("sites", "Start sites", len(sites)), Headline("comparisons", "Comparisons", comparisons)]
    if not tested:
        return summary
    where = "In at least one comparison." if comparisons > 1 else f"In {changes['comparison'].iloc[0]}."
    for name, label, direction in (("rising", "Sites that rise", RISES), ("falling", "Sites that fall", FALLS)):
        summary.append(Headline(name, label, changes["site"][changes["change"] == direction].nunique(), where))
    if switches is not None:
        genes = switches["gene"][switches["switches"]].nunique()
        summary.append(Headline("switching_genes", "Genes that switch site", genes, where))
    return summary


def _methods(study: Replicates, options: ChangeOptions, *, tested: bool, switches: bool) -> str:
    opening = (
        f"Read starts at {counted(len(study.counts), 'start site')} in {len(study.names)} libraries were compared with "
        f"Strandline ({listing(map(study.name, study.comparisons))}), after scaling by median-of-ratios size factors."
    )
    if not tested:
        return f"{opening} Fold changes were taken with half a read added to each mean, and were not tested."
    allowing = f", allowing for {listing(study.covariates.columns)}" if len(study.covariates.columns) else ""
    return (
        f"{opening} A negative-binomial model of the condition was fitted with PyDESeq2{allowing}. Wald statistics "
        "were referred to a t distribution that allows for the estimated dispersion, and the false discovery rate of "
        f"each comparison was held at {options.fdr:g} by the two-stage method of Benjamini et al. (2006)."
    ) + switches * (
        " For genes with several sites, each site's share of the starts was tested by beta-binomial regression; a "
        f"switch is a significant move of at least {_LEAST_SWITCH:g}."
    )
