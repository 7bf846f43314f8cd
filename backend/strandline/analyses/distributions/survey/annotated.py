"""The cells of a result as AnnData."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from strandline.formats import h5ad
from strandline.results.result import Result

MOST_DENSE = 50_000_000
"""A matrix with more places than this is written sparse, since scanpy loads it whole."""
_BLOCK_VALUES = 4_000_000


def cells_and_events(result: Result) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`obs` and `var`."""
    obs = result.table("cells")
    for name, column in obs.drop(columns="cell").select_dtypes(exclude="number").items():
        values = column.astype(object)
        obs[name] = pd.Categorical(values, values.unique(), ordered=name == "group")
    described = [name for name in ("event_name", "gene") if name in result.tables["measured"].column_names]
    events = result.table("measured", ["event", *described]).astype(object)
    var = events.astype({"gene": "category"}) if events["gene"].any() else events.drop(columns="gene")
    # HDF5 takes a slash in a name for a folder.
    obs = obs.astype({"cell": object}).set_index("cell").rename(columns=lambda name: name.replace("/", "_"))
    return obs, var.set_index("event")


def write_cells(result: Result, path: Path, *, obs: pd.DataFrame, var: pd.DataFrame, **parts: Any) -> None:
    """Psi goes into X. It is NaN where missing or, if sparse, a layer says which cells were measured."""
    blocks = _sparse_blocks if len(obs) * len(var) > MOST_DENSE else _dense_blocks
    h5ad.write_h5ad(path, blocks(result, len(obs)), obs=obs, var=var, **parts)


def _dense_blocks(result: Result, width: int) -> Iterator[dict[str, Any]]:
    # Whole chunks of the file at a time, so that none is compressed twice.
    for block in result.batches("measured", rows=64 * max(1, _BLOCK_VALUES // (64 * width))):
        events, cells = pc.list_parent_indices(block["cells"]).to_numpy(), block["cells"].flatten().to_numpy()
        grids = {}
        for name, key, absent in (("psi", h5ad.MAIN, np.nan), ("reads", "reads", 0)):
            if name in block.schema.names:
                grids[key] = np.full((width, len(block)), absent, np.float32)
                grids[key][cells, events] = block[name].flatten().to_numpy()
        yield grids


def _sparse_blocks(result: Result, width: int) -> Iterator[dict[str, Any]]:
    from scipy import sparse

    for block in result.batches("measured", rows=max(1, 8 * _BLOCK_VALUES // width)):
        cells, offsets = block["cells"].flatten().to_numpy(), block["cells"].offsets.to_numpy()
        values = {h5ad.MAIN: block["psi"].flatten().to_numpy()}
        if "reads" in block.schema.names:
            values["reads"] = block["reads"].flatten().to_numpy()
        else:
            values["measured"] = np.ones(len(cells), np.float32)
        shape = width, len(block)
        yield {
            key: sparse.csc_matrix((held, cells, offsets - offsets[0]), shape).sorted_indices()
            for key, held in values.items()
        }
