"""The result as AnnData, for scanpy and its relatives."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from strandline.analyses.distributions.survey.annotated import cells_and_events, write_cells
from strandline.analyses.distributions.survey.drawing import described_table
from strandline.results.result import Result
from strandline.results.views import export


def write_anndata(result: Result, path: Path) -> None:
    """Psi in X, reads as a layer, and each group's modalities and waypoints."""
    obs, var = cells_and_events(result)
    described = result.table(described_table(result), ["event", "group", "modality", "x", "y"])
    by_group = dict(iter(described.set_index("event").groupby("group")))
    keys = _safe_keys(result.details["groups"])
    varm = {}
    for group, key in keys.items():
        rows = by_group.get(group, described[:0]).reindex(var.index)
        var[f"modality_{key}"] = pd.Categorical(rows["modality"].astype(object).fillna("insufficient"))
        varm[f"waypoint_{key}"] = rows[["x", "y"]].to_numpy(float)
    uns: dict[str, Any] = {"group_keys": {key: group for group, key in keys.items()}}
    if "voyages" in result.tables:
        uns["voyages"] = _voyages(result, keys)
    write_cells(result, path, obs=obs, var=var, varm=varm, uns=uns)


def _safe_keys(names: Iterable[str]) -> dict[str, str]:
    """HDF5 takes a slash in a key for a folder."""
    keys: dict[str, str] = {}
    taken = set()
    for name in names:
        key = re.sub(r"[^\w +-]", "_", name)
        while key in taken:
            key += "_"
        keys[name] = key
        taken.add(key)
    return keys


def _voyages(result: Result, keys: dict[str, str]) -> dict[str, pd.DataFrame]:
    voyages = result.table("voyages")
    voyages = voyages.astype(
        {column.name: object for column in result.tables["voyages"].columns if column.type == "text"}
    )
    tables = {}
    for (one, other), rows in voyages.groupby(["from_group", "to_group"], sort=False):
        tables[f"{keys[str(one)]}>{keys[str(other)]}"] = rows.set_index("event")
    return tables


MODALITY_EXPORTS = [export("modalities.h5ad", "AnnData", ordinary=False)(write_anndata)]
VOYAGE_EXPORTS = [export("voyages.h5ad", "AnnData", ordinary=False)(write_anndata)]
