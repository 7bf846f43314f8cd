"""The tables of `tss-changes`."""

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.changes.study import Replicates
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.sites.selection import list_column
from strandline.analyses.tss.sites.tables import COLUMNS, replicon_table
from strandline.contract.arrays import FloatArray
from strandline.results.tables import Table

RISES, FALLS = "rises", "falls"
_MOST_VARIABLE_SITES = 500

_COLUMNS: dict[str, str | tuple[str, str]] = COLUMNS | {
    "comparison": "A condition against its baseline, which is named second.",
    "change": "Whether the site rises or falls, if q is within the false discovery rate.",
    "log2_fold_change": ("log2 fold change", "1 is twice the baseline's read starts, and -1 is half."),
    "standard_error": "Of the log2 fold change.",
    "p": ("p", "The chance of so large a difference if nothing changed. Empty where there was no test."),
    "q": ("q", "The false discovery rate at which this row is called, within its comparison."),
    "wald_p": ("Wald p", "The p-value as DESeq2 gives it. With few replicates it is too small."),
    "wald_q": ("Wald q", "That p-value after Benjamini and Hochberg's adjustment."),
    "class": "The first of the site's classes: primary, secondary, internal, antisense or orphan.",
    "baseline_starts": "Mean read starts in the baseline, scaled for depth.",
    "starts": "Mean read starts in the other condition, scaled for depth.",
    "mean_starts": "Mean read starts in all libraries, scaled for depth.",
    "scaled_starts": "For each library, the read starts scaled for depth.",
    "baseline_share": "The site's share of its gene's read starts in the baseline.",
    "share": "The same in the other condition.",
    "switches": "q is within the false discovery rate, and the share moves by at least 0.1.",
    "library": "The library's name.",
    "condition": "The growth condition.",
    "reads": "Read starts at all sites.",
    "size_factor": "The library's depth, which its counts were divided by.",
    "pc1": ("PC1", "The first principal component of the log counts at the 500 most variable sites."),
    "pc2": ("PC2", "The second."),
    "tested": "Sites with a p-value.",
    "rising": "Sites that rise.",
    "falling": "Sites that fall.",
}


def tables_of(
    study: Replicates,
    axis: Axis,
    sites: pd.DataFrame,
    depths: FloatArray,
    changes: pd.DataFrame,
    switches: pd.DataFrame | None,
) -> list[Table]:
    scaled = study.counts / depths
    flags = {
        "tested": changes["p"].notna(),
        "rising": changes["change"] == RISES,
        "falling": changes["change"] == FALLS,
    }
    comparisons = pd.DataFrame(flags).groupby(changes["comparison"], sort=False).sum().reset_index()
    libraries = pd.DataFrame(
        {
            "library": study.names,
            "condition": np.array(study.conditions, object)[study.condition],
            "reads": study.counts.sum(axis=0),
            "size_factor": depths,
            **dict(zip(("pc1", "pc2"), _components(scaled), strict=True)),
        }
    )
    stored = pa.Table.from_pandas(sites.filter(["site", *PLACE, "gene", "symbol", "mean_starts"]), preserve_index=False)
    stored = stored.append_column("scaled_starts", list_column(scaled))
    tables = [Table("changes", "Changes", "Each site in each comparison, the clearest first.", changes, _COLUMNS)]
    if switches is not None:
        about = "The sites of genes that have several, with each one's share of the gene's read starts."
        tables.append(Table("switches", "Site switches", about, switches, _COLUMNS))
    return [
        *tables,
        Table("comparisons", "Comparisons", "How many sites rise and fall in each.", comparisons, _COLUMNS),
        Table("libraries", "Libraries", "Each library's condition and depth.", libraries, _COLUMNS),
        Table("sites", "Sites", "Each site's counts.", stored, _COLUMNS, detail=True, group_rows=10_000),
        replicon_table(axis),
    ]


def _components(scaled: FloatArray) -> FloatArray:
    """Shape (2, libraries). A few reads are added, so that weak sites do not seem the most variable."""
    logs = np.log2(scaled + 5)
    logs = logs[np.argsort(-logs.var(axis=1), kind="stable")[:_MOST_VARIABLE_SITES]]
    centred = logs - logs.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    components = (directions * np.sqrt(variances.clip(min=0))).T[:-3:-1]
    return np.asarray(components * np.where(components[:, :1] > 0, -1, 1))
