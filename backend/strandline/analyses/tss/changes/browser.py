"""The genome browser of `tss-changes`: the changed sites above the genes and, after a run of `tss`, its reads."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.tss.changes.study import Setting
from strandline.analyses.tss.changes.tables import RISES
from strandline.analyses.tss.sites.browser import Files, genes_track, locus_around, reference_files
from strandline.formats.bed import write_bed
from strandline.results.manifest import GenomeView
from strandline.results.result import Result

_RISING, _FALLING, _STEADY = "213,94,0", "0,114,178", "140,140,140"


def changes_browser(setting: Setting, changes: pd.DataFrame, run: Result | None) -> tuple[Files, GenomeView]:
    files, reference = reference_files(setting.axis, setting.sequences)
    gene_files, tracks = genes_track(setting.genes)
    files |= gene_files | {"changes.bed": partial(_write_changes, changes)}
    own = {"name": "Start sites and their changes", "type": "annotation", "format": "bed", "url": "changes.bed"}
    tracks.insert(0, own | {"displayMode": "EXPANDED", "height": 70, "indexed": False})
    if run and run.manifest.genome_view:
        reads = [track for track in run.manifest.genome_view.igv["tracks"] if track["type"] == "merged"]
        names = [layer["url"] for track in reads for layer in track["tracks"]]
        files |= {name: partial(shutil.copyfile, run.file(name)) for name in names}
        tracks += reads
    igv = {"reference": reference, "locus": locus_around(changes.iloc[0]), "tracks": tracks}
    return files, GenomeView(igv=igv, table="changes", sequence_column="replicon", position_column="position")


def _write_changes(changes: pd.DataFrame, path: Path) -> None:
    """A site that changes has a feature for each such comparison, and any other has one."""
    changed = changes["change"].notna()
    steady = changes[~changes["site"].isin(changes["site"][changed])].drop_duplicates("site")
    rows = pd.concat([changes[changed], steady]).sort_values(["replicon", "position"], kind="stable")
    fold = (2 ** rows["log2_fold_change"].abs()).map("{:.3g}".format)
    name = rows["change"].astype(str) + " " + fold + "-fold"
    if changes["comparison"].nunique() > 1:
        name += ": " + rows["comparison"]
    # The browser would end the field at a plain space.
    name = name.str.replace(r"\s", "\N{NO-BREAK SPACE}", regex=True)
    colour = np.where(rows["change"].isna(), _STEADY, np.where(rows["change"] == RISES, _RISING, _FALLING))
    start, end = rows["position"] - 1, rows["position"]
    fields: dict[str, Any] = {"start": start, "end": end, "name": name.where(rows["change"].notna()), "score": 0}
    write_bed(path, rows[["replicon"]].assign(**fields, strand=rows["strand"], thick=start, thin=end, colour=colour))
