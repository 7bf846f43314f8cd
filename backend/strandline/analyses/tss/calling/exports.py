"""The exports of a calling run: those of any sites, tables at another threshold, counted reads and the scorer."""

import re
import shutil
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pandas as pd

from strandline.analyses.tss.inputs import SCORER_FILE
from strandline.analyses.tss.reading.libraries import Loaded
from strandline.analyses.tss.sites.browser import Files, bigwigs_of
from strandline.analyses.tss.sites.controls import Threshold, has_table
from strandline.analyses.tss.sites.exports import bed, gff3, master, promoters
from strandline.analyses.tss.sites.selection import select
from strandline.contract.parallel import map_chunks
from strandline.results.result import Result
from strandline.results.tsv import frame_as_tsv
from strandline.results.views import export

_READ_STARTS = "read_starts/"


def stored_read_starts(loaded: Loaded) -> Files:
    """What was counted in each file of aligned reads."""
    libraries = [library for condition in loaded.study.conditions for library in condition.libraries]
    aligned = loaded.libraries[loaded.libraries["unit_from"] == "reads"]
    made = map_chunks(lambda row: bigwigs_of(loaded.study.axis, libraries[row].coverage), aligned.index.tolist())
    files: Files = {}
    for (row, own), strands in zip(aligned.iterrows(), made, strict=True):
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{own['condition'][:60]}_{own['library']}_rep{own['replicate'][:20]}")
        if any(known.casefold().startswith(f"{_READ_STARTS}{name}_".casefold()) for known in files):
            name = f"{row}_{name}"
        files |= {
            f"{_READ_STARTS}{name}_{strand}.bw": partial(Path.write_bytes, data=data)
            for strand, data in strands.items()
        }
    return files


def _read_start_files(result: Result) -> list[str]:
    return [name for name in result.manifest.files if name.startswith(_READ_STARTS)]


@export("read_starts.zip", "Read starts as bigWig", when=_read_start_files, ordinary=False)
def read_starts(result: Result, path: Path) -> None:
    """What was counted in each file of aligned reads: a track for each strand, not scaled."""
    with ZipFile(path, "w") as archive:
        for name in _read_start_files(result):
            archive.writestr(ZipInfo(name), result.file(name).read_bytes())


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


EXPORTS = [gff3, bed, promoters, master, site_table, class_table, read_starts, scorer]
