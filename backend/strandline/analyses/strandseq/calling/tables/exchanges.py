"""Tables about sister-chromatid exchanges: where they are, how many, and whether they gather."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.tables.cells import for_every_cell
from strandline.analyses.strandseq.model import hotspots
from strandline.analyses.strandseq.model.exchanges import EXCHANGE
from strandline.analyses.strandseq.model.rates import fit_rates
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.conditions import Conditions
from strandline.contract.errors import listing
from strandline.contract.notices import notify
from strandline.stats.adjust import q_values
from strandline.stats.design import design_matrix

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


def rates_table(cells: pd.DataFrame, conditions: Conditions | None) -> pd.DataFrame:
    """A row for each group or, without groups, for each sample. `cells` is the table of all cells."""
    counted = cells["pass"] & cells["copy_of"].isna()
    sample = pd.factorize(cells["sample"])[0]
    names, group = (conditions.names, conditions.group) if conditions else (list(cells["sample"].unique()), sample)
    counted &= group >= 0
    replicate = conditions.replicate if conditions and conditions.replicate is not None else sample
    each = pd.DataFrame(
        {"group": group, "replicate": replicate, "sces": cells["sces"], "gigabases": cells["searched_mb"] / 1000}
    )
    each = each[counted].astype({"sces": float})
    rows = [_rate(names[int(code)], own) for code, own in each.groupby("group")]  # type: ignore[call-overload]
    table = pd.DataFrame(
        rows, columns=["group", "cells", "replicates", "sces", "sces_per_cell", "rate", "rate_low", "rate_high"]
    )
    if conditions and len(table) > 1:
        table = table.join(_ratios(each, conditions.covariates[counted.to_numpy()], list(table["group"])))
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


def _ratios(cells: pd.DataFrame, covariates: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each group against the first. Cells of one culture share its luck, so replicates are compared if given."""
    replicates = cells.groupby("group")["replicate"].nunique()
    if replicated := bool((replicates > 1).any()):
        # A sample with cells of several groups is its own control.
        crosses = cells.groupby("replicate")["group"].nunique()
        if (crosses > 1).all() and not any(
            column.groupby(cells["replicate"]).nunique().max() == 1 for _, column in covariates.items()
        ):
            covariates = covariates.assign(**{"the sample": cells["replicate"].astype(str)})
        keys = [
            cells["group"],
            cells["replicate"],
            *(column for _, column in covariates.select_dtypes(exclude="number").items()),
        ]
        unit = cells.groupby(keys).ngroup().to_numpy()
        means = {
            name: "mean" if pd.api.types.is_numeric_dtype(column) else "first" for name, column in covariates.items()
        }
        cells = cells.groupby(unit).agg({"group": "first", "sces": "sum", "gigabases": "sum"})
        covariates = covariates.groupby(unit).agg(means) if means else pd.DataFrame(index=cells.index)
    design = design_matrix(cells["group"].to_numpy(), covariates, field="adjust_for", max_categories=500)
    if not replicated:
        message = (
            f"{listing(names)} have one sample each, so their cells were compared. The intervals do not allow for "
            "differences between cultures: that takes replicate samples."
        )
        notify("no-replicates", message, level="warning")
    # A group without any exchange has no finite log rate, so it is given half of one.
    by_group = cells.groupby("group")["sces"]
    counts = cells["sces"] + (by_group.transform("sum") == 0) * 0.5 / by_group.transform("size")
    fit = fit_rates(counts.to_numpy(), cells["gigabases"].to_numpy(), design.x)
    found = np.column_stack([np.exp(fit.estimate), *fit.interval(), fit.p()])[design.nuisance :]
    found[:, 1:] *= 1 if fit.df > 0 else np.nan
    ratios = pd.DataFrame(found, index=range(1, len(names)), columns=["ratio", "ratio_low", "ratio_high", "p"])
    return ratios.assign(q=q_values(ratios["p"].to_numpy()), baseline=names[0])
