"""Tables about sister-chromatid exchanges: where they are, how many, and whether they gather."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.tables.cells import for_every_cell
from strandline.analyses.strandseq.model import hotspots
from strandline.analyses.strandseq.model.exchanges import EXCHANGE
from strandline.analyses.strandseq.model.quality import MOST_OFF_GRID
from strandline.analyses.strandseq.model.rates import fit_rates
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.conditions import Conditions
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import listing
from strandline.contract.notices import notify
from strandline.inputs.study_design import StudyDesign
from strandline.stats.adjust import q_values
from strandline.stats.glm import independent_columns

_HOTSPOT_Q = 0.05
_MOST_FEATURE_SETS = 20


def switches_table(sample: Sample, kind: str) -> pd.DataFrame:
    switches = sample.strands.switches
    columns = ["cell", "chrom", "start", "end", "sample", "position", "from_state", "to_state"]
    return for_every_cell(sample, switches[switches["kind"] == kind])[columns]


def _placed(sample: Sample) -> pd.DataFrame:
    switches = sample.strands.switches
    return hotspots.placed(switches[switches["kind"] == EXCHANGE], sample.genome.coverage)


def hotspots_table(sample: Sample) -> pd.DataFrame:
    windows = hotspots.hotspots(_placed(sample), sample.genome.coverage).assign(sample=sample.name)
    columns = ["sample", "chrom", "start", "end", "exchanges", "cells", "expected", "fold_change", "p", "q"]
    return windows.loc[(windows["q"] <= _HOTSPOT_Q) & (windows["cells"] > 1), columns]


def features_table(sample: Sample, features: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row for all features together and, where their names sort them into a few kinds, one for each kind."""
    coverage, exchanges, rows = sample.genome.coverage, _placed(sample), []
    features = features.assign(chromosome=coverage.bins.numbers(features["chrom"])).query("chromosome >= 0")
    kinds = list(features.groupby("name", sort=False)) if 1 < features["name"].nunique() <= _MOST_FEATURE_SETS else []
    for name, some in [("all", features), *kinds]:
        chromosome, start, end = some[["chromosome", "start", "end"]].to_numpy(np.int64).T
        seen, shifted = hotspots.overlap_test(
            exchanges, (chromosome, start, np.maximum(end, start + 1)), coverage, seed
        )
        tail = min((shifted >= seen).sum(), (shifted <= seen).sum())
        expected = shifted.mean()
        p = min(1.0, 2 * (tail + 1) / (len(shifted) + 1)) if len(exchanges) else np.nan
        rows.append(
            (sample.name, name or ".", len(some), len(exchanges), seen, expected, seen / (expected or np.nan), p)
        )
    columns = ["sample", "features", "intervals", "exchanges", "touching", "expected", "fold_change", "p"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(q=q_values(table["p"].to_numpy()))


def in_rates(cells: pd.DataFrame) -> "pd.Series[bool]":
    """Where a library's strands lie between two states, noise tips them to and fro, and each tip is an exchange."""
    distinct = cells["pass"] & cells["copy_of"].isna()
    unclear = distinct & (cells["off_grid"] > MOST_OFF_GRID)
    # If most are like that, it is the sample's copy numbers that are wrong, and no cell is better than another.
    unclear &= 2 * unclear.groupby(cells["sample"]).transform("sum") < distinct.groupby(cells["sample"]).transform(
        "sum"
    )
    if unclear.any():
        message = (
            f"The strands of {listing(cells['cell'][unclear])} fit no state well, so the rates of exchange omit them."
        )
        notify("unclear-strands", message, count=int(unclear.sum()))
    return distinct & ~unclear


def rates_table(cells: pd.DataFrame, conditions: Conditions | None) -> pd.DataFrame:
    """A row for each group or, without groups, for each sample. `cells` is the table of all cells."""
    counted = cells["in_rates"].copy()
    sample = pd.factorize(cells["sample"])[0]
    names, group = (conditions.names, conditions.group) if conditions else (list(cells["sample"].unique()), sample)
    counted &= group >= 0
    replicate = conditions.replicate if conditions else sample
    each = pd.DataFrame(
        {"group": group, "replicate": replicate, "sces": cells["sces"], "gigabases": cells["searched_mb"] / 1000}
    )
    each = each[counted].astype({"sces": float})
    rows = [_rate(names[int(own["group"].iloc[0])], own) for _, own in each.groupby("group")]
    table = pd.DataFrame(
        rows, columns=["group", "cells", "replicates", "sces", "sces_per_cell", "rate", "rate_low", "rate_high"]
    )
    if conditions and len(table) > 1:
        table = table.join(_ratios(each, conditions.design, list(table["group"])))
    return table


def _rate(name: str, cells: pd.DataFrame) -> tuple[object, ...]:
    replicates, total = cells["replicate"].nunique(), cells["sces"].sum()
    units = cells.groupby("replicate").sum() if replicates > 1 else cells
    if total:
        fit = fit_rates(units["sces"].to_numpy(), units["gigabases"].to_numpy(), np.ones((len(units), 1)))
        rate, low, high = np.concatenate([np.exp(fit.estimate), *fit.interval()])
    else:
        rate, low, high = 0.0, 0.0, -np.log(0.025) / cells["gigabases"].sum()
    return name, len(cells), replicates, int(total), total / len(cells), rate, low, high


def _ratios(cells: pd.DataFrame, design: StudyDesign, names: list[str]) -> pd.DataFrame:
    """Each group against the first. Cells of one culture share its luck, so replicates are compared if given."""
    if (cells.groupby("group")["replicate"].nunique() == 1).all():
        covariates = design.covariates.drop(columns=[design.pairs] if design.pairs else [])
        design = replace(design, units=None, pairs=None, covariates=covariates)
        message = (
            f"{listing(names)} have one sample each, so their cells were compared. The intervals do not allow for "
            "differences between cultures: that takes replicate samples."
        )
        notify("no-replicates", message, level="warning")
    found = _fitted_ratios(cells, design)
    ratios = pd.DataFrame(found, index=range(1, len(names)), columns=["ratio", "ratio_low", "ratio_high", "p"])
    return ratios.assign(q=q_values(ratios["p"].to_numpy()), baseline=names[0])


def _fitted_ratios(cells: pd.DataFrame, design: StudyDesign) -> FloatArray:
    """Shape (groups after the first, 4): ratio, interval and P. `cells` are indexed by their entry of the `design`."""
    groups, entries = np.unique(cells["group"]), np.arange(len(design.groups))
    in_baseline = cells["group"] == groups[0]
    first, second = (np.isin(entries, cells.index[side]) for side in (in_baseline, ~in_baseline))
    replicate_of, _, nuisance = design.replicates(first, second)
    cells = cells.assign(replicate=replicate_of[cells.index.to_numpy()])
    units = cells.groupby(["replicate", "group"]).sum().reset_index()
    x = np.hstack([nuisance[units["replicate"].to_numpy()], units["group"].to_numpy()[:, None] == groups[1:]])
    if not independent_columns(x, np.ones(len(x))).all():
        return np.full((len(groups) - 1, 4), np.nan)
    # A group without any exchange has no finite log rate, so it is given half of one.
    by_group = units.groupby("group")["sces"]
    counts = units["sces"] + (by_group.transform("sum") == 0) * 0.5 / by_group.transform("size")
    fit = fit_rates(counts.to_numpy(), units["gigabases"].to_numpy(), x)
    found: FloatArray = np.column_stack([np.exp(fit.estimate), *fit.interval(), fit.p()])[nuisance.shape[1] :]
    found[:, 1:] *= 1 if fit.df > 0 else np.nan
    return found
