"""The exports of a calling run: those of any sites, the tables at another threshold, and the scorer."""

import shutil
from pathlib import Path

import pandas as pd

from strandline.analyses.tss.inputs import SCORER_FILE
from strandline.analyses.tss.sites.controls import Threshold, has_table
from strandline.analyses.tss.sites.exports import bed, gff3, master, promoters
from strandline.analyses.tss.sites.selection import select
from strandline.results.result import Result
from strandline.results.tsv import frame_as_tsv
from strandline.results.views import export


def _write_tsv(path: Path, frame: pd.DataFrame) -> None:
    with path.open("wb") as out:
        out.writelines(frame_as_tsv(frame))


@export("sites_at_threshold.tsv", "Site table at the threshold", ordinary=False)
def site_table(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """The table of sites for the slider's threshold. The stored table keeps to the run's own."""
    _write_tsv(path, select(result, threshold).site_table)


@export("classes_at_threshold.tsv", "Class table at the threshold", when=has_table("classes"), ordinary=False)
def class_table(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """The table of classes for the slider's threshold."""
    _write_tsv(path, select(result, threshold).class_table)


@export(SCORER_FILE, "Trained scorer", when=lambda result: SCORER_FILE in result.manifest.files)
def scorer(result: Result, path: Path) -> None:
    """The trained trees as plain data, to score another study with."""
    shutil.copyfile(result.file(SCORER_FILE), path)


EXPORTS = [gff3, bed, promoters, master, site_table, class_table, scorer]
