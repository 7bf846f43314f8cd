"""The trends as AnnData, for scanpy and its relatives."""

from pathlib import Path

import pandas as pd

from strandline.analyses.distributions.survey.annotated import cells_and_events, write_cells
from strandline.results.result import Result
from strandline.results.views import export


@export("trends.h5ad", "AnnData", ordinary=False)
def trends_anndata(result: Result, path: Path) -> None:
    """Psi in X, reads as a layer, the cells' pseudotime and map, and each event's trend."""
    obs, var = cells_and_events(result)
    trends = result.table("trends").set_index("event").drop(columns=var.columns, errors="ignore").reindex(var.index)
    trends["called"] = trends["called"].eq(True)
    if "shape" in trends:
        trends["shape"] = pd.Categorical(trends["shape"].astype(object))
    axes = [name for name in ("map_1", "map_2") if name in obs]
    obsm = {"X_map": obs[axes].to_numpy()} if axes else {}
    write_cells(result, path, obs=obs.drop(columns=axes), var=var.join(trends), obsm=obsm)


EXPORTS = [trends_anndata]
