"""Fifty real mouse blood samples as files: as they were sequenced, or as cells with one read at a site."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import strandline
from strandline.analyses.age.simulate import TAB_SEPARATED
from tests.support import real_data

DATA = "50 real mouse blood samples"
_FOLDER = tempfile.TemporaryDirectory(prefix="strandline-blood-")


@cache
def blood():
    """Sorted sites, methylated and total reads with a column for each mouse, and the ages."""
    methylated, total = (
        pd.read_csv(real_data("age", "more", f"blood_{kind}.tsv.gz"), sep="\t", index_col=0)
        for kind in ("methylated", "total")
    )
    sites = methylated.index.to_series().str.rsplit("_", n=1, expand=True).astype({1: int}).sort_values([0, 1])
    ages = pd.read_csv(real_data("age", "blood_samples.csv"), index_col=0).Age[total.columns]
    return sites, methylated.loc[sites.index], total.loc[sites.index], ages


def ages():
    return blood()[3]


def levels(mouse):
    _, methylated, total, _ = blood()
    return (methylated[mouse] / total[mouse]).to_numpy()


def write_counts(path, methylated, total):
    sites, kept = blood()[0], total > 0
    place = [pa.array(sites[column]).filter(kept) for column in (0, 1, 1)]
    rows = [*place, 100 * methylated[kept] // total[kept], methylated[kept], (total - methylated)[kept]]
    path.parent.mkdir(exist_ok=True)
    pyarrow.csv.write_csv(pa.table(rows, list("123456")), path, TAB_SEPARATED)
    return path


@cache
def as_sequenced(mouse):
    _, methylated, total, _ = blood()
    return write_counts(Path(_FOLDER.name, f"{mouse}.cov"), methylated[mouse].to_numpy(), total[mouse].to_numpy())


def write_cell(path, levels, rng, *, share=1.0, together=False):
    """With `together`, neighbouring CpGs are covered as one and share their random number, as if on one molecule."""
    positions = blood()[0][1].to_numpy()
    draw = np.cumsum(np.abs(np.diff(positions, prepend=0)) > 150) if together else np.arange(len(positions))
    covered = (rng.random(draw[-1] + 1)[draw] < share) & ~np.isnan(levels)
    return write_counts(path, (rng.random(draw[-1] + 1)[draw] < levels).astype(int), covered.astype(int))


def reference_of(known):
    sheet = known.rename("age_months").rename_axis("sample").reset_index()
    return strandline.age_reference([as_sequenced(mouse) for mouse in known.index], sheet, threads=1)


@cache
def reference_without(held_out):
    return reference_of(ages().drop(list(held_out)))


def fold(number):
    """A fifth of the mice, of all ages. The numbers 0 to 4 share out all fifty, as do 5 to 9 in another way."""
    deal, part = divmod(number, 5)
    return tuple(ages().sample(frac=1, random_state=deal).sort_values(kind="stable").index[part::5])


def dated_fold(folder, number, **cell):
    """A fold's mice by a reference without them: as sequenced, or as cells made with these settings."""
    mice, rng = fold(number), np.random.default_rng(number)
    files = [
        write_cell(folder / f"{mouse}.cov", levels(mouse), rng, **cell) if cell else as_sequenced(mouse)
        for mouse in mice
    ]
    cells = strandline.age(files, reference_without(mice), threads=1).cells.set_index("cell")
    return cells.assign(known_age=ages())
