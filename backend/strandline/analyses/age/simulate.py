"""Bulk samples and single cells of known age, from one simulated mouse methylome."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from strandline.analyses.age.model.regression import fit_lines, p_values
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.declaration import Example
from strandline.genome.positions import Keys, pack, position_of, sequence_of

CHROMOSOMES = [f"chr{number}" for number in range(1, 20)]
BULK_AGES = np.repeat([2.0, 6, 10, 14, 18, 22, 26, 30], 4)
TAB_SEPARATED = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")

_CHROMOSOME_LENGTH = 120_000_000
_CPGS_PER_CLUSTER = 3
_AGEING_SHARE = 0.2
_EXAMPLE_SITES = 9000
_EXAMPLE_SEED = 5
# Each group's calendar age, and the epigenetic age that its cells centre on.
_EXAMPLE_GROUPS = {"Young": ("Y", 4, 4.5), "Old": ("O", 26, 25), "Old, restricted diet": ("R", 26, 18)}


@dataclass(frozen=True)
class Methylome:
    """CpGs in small clusters that age together."""

    keys: Keys
    cluster: IntArray
    slope: FloatArray
    """Per month."""
    intercept: FloatArray

    def levels(self, age: float | FloatArray) -> FloatArray:
        """Shape (sites,) for one age and (ages, sites) for several."""
        return (np.multiply.outer(age, self.slope) + self.intercept).clip(0.005, 0.995)


def simulate_methylome(sites: int, rng: np.random.Generator) -> Methylome:
    clusters = sites // _CPGS_PER_CLUSTER
    slots = _CHROMOSOME_LENGTH // 400
    chromosome, slot = np.divmod(np.sort(rng.choice(len(CHROMOSOMES) * slots, clusters, replace=False)), slots)
    starts = pack(chromosome, 3_000_000 + slot * 400 + rng.integers(0, 150, clusters))
    keys = (starts[:, None] + rng.integers(2, 60, (clusters, _CPGS_PER_CLUSTER)).cumsum(axis=1)).ravel()
    cluster = np.repeat(np.arange(clusters), _CPGS_PER_CLUSTER)
    ageing = (rng.random(clusters) < _AGEING_SHARE)[cluster]
    gaining = (rng.random(clusters) < 0.5)[cluster]
    pace = rng.uniform(0.003, 0.014, clusters)[cluster] * rng.uniform(0.85, 1.15, len(keys))
    at_birth = rng.uniform(-0.05, 0.08, len(keys))
    steady = rng.beta(0.9, 0.45, clusters)[cluster]
    slope = np.where(ageing, np.where(gaining, pace, -pace), 0)
    return Methylome(keys, cluster, slope, np.where(ageing, np.where(gaining, at_birth, 1 - at_birth), steady))


def simulate_bulk(methylome: Methylome, ages: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Levels of shape (sites, samples), at about 40 reads, and missing below 10."""
    depth = rng.negative_binomial(4, 4 / 44, (len(ages), len(methylome.keys)))
    methylated = rng.binomial(depth, methylome.levels(ages + rng.normal(0, 0.8, len(ages))))
    return np.ascontiguousarray(np.where(depth >= 10, methylated / np.maximum(depth, 1), np.nan).T)


def simulate_cell(methylome: Methylome, age: float, coverage: float, rng: np.random.Generator) -> pa.Table:
    """A cell's Bismark coverage table. Each covered cluster is read once, on one strand."""
    clusters = methylome.cluster[-1] + 1
    covered = (rng.random(clusters) < coverage)[methylome.cluster]
    # Some neighbours share their random number, as CpGs on one molecule tend to share their state.
    together = rng.random(len(covered)) < 0.5
    chance = np.where(together, rng.random(clusters)[methylome.cluster], rng.random(len(covered)))
    methylated = (chance < methylome.levels(age))[covered].astype(int)
    keys = (methylome.keys + rng.integers(2, size=clusters)[methylome.cluster])[covered]
    chromosomes, positions = pa.array(CHROMOSOMES).take(sequence_of(keys)), position_of(keys)
    return pa.table([chromosomes, positions, positions, 100 * methylated, methylated, 1 - methylated], list("123456"))


def reference_table(keys: Keys, levels: FloatArray, ages: FloatArray) -> pa.Table:
    """Lines fitted to bulk levels, as scAge's table."""
    lines = fit_lines(levels, ages)
    kept = lines.usable(len(ages) // 2)
    r = lines.r[kept]
    numbers = {"PearsonR": r, "PearsonP": p_values(r, lines.samples[kept]), "Coef": lines.slope[kept]}
    return pa.table({"ChrPos": site_names(keys[kept], CHROMOSOMES), **numbers, "Intercept": lines.intercept[kept]})


def write_rows(path: Path, table: pa.Table, *, header: bool = False) -> Path:
    """Tab-separated and gzipped, with the same bytes every time."""
    text = pa.BufferOutputStream()
    text.write(("\t".join(table.column_names) + "\n").encode() if header else b"")
    pyarrow.csv.write_csv(table, text, TAB_SEPARATED)
    path.write_bytes(gzip.compress(text.getvalue().to_pybytes(), compresslevel=4, mtime=0))
    return path


def write_bulk(folder: Path, keys: Keys, levels: FloatArray) -> dict[str, list[Path]]:
    """A matrix of sites by samples, and the sheet of their ages, `BULK_AGES`."""
    names = [f"liver{at + 1:02}" for at in range(len(BULK_AGES))]
    columns = {name: pa.array(sample.round(4), from_pandas=True) for name, sample in zip(names, levels.T, strict=True)}
    matrix = pa.table({"site": site_names(keys, CHROMOSOMES), **columns})
    sheet = folder / "bulk_samples.csv"
    pd.DataFrame({"sample": names, "age_months": BULK_AGES}).to_csv(sheet, index=False)
    return {"bulk": [write_rows(folder / "bulk_livers.tsv.gz", matrix, header=True)], "samples": [sheet]}


def _example_bulk() -> tuple[Methylome, FloatArray, np.random.Generator]:
    rng = np.random.default_rng(_EXAMPLE_SEED)
    methylome = simulate_methylome(_EXAMPLE_SITES, rng)
    return methylome, simulate_bulk(methylome, BULK_AGES, rng), rng


def write_reference_example(folder: Path) -> Example:
    methylome, levels, _ = _example_bulk()
    return Example(write_bulk(folder, methylome.keys, levels), {"unit": "months", "tissue": "simulated liver"})


def write_age_example(folder: Path) -> Example:
    """Three groups of three mice with five cells each. One library failed."""
    methylome, levels, rng = _example_bulk()
    reference = write_rows(
        folder / "liver_reference.tsv.gz", reference_table(methylome.keys, levels, BULK_AGES), header=True
    )
    (folder / "cells").mkdir(exist_ok=True)
    rows, files = [], []
    for group, (letter, known, centre) in _EXAMPLE_GROUPS.items():
        for animal in (f"{letter}{number}" for number in (1, 2, 3)):
            own = centre + rng.normal(0, 1.2)
            for cell in (f"{animal}-{number}" for number in range(1, 6)):
                coverage = 0.0004 if cell == "O3-5" else rng.uniform(0.2, 0.6)
                calls = simulate_cell(methylome, own + rng.normal(0, 1), coverage, rng)
                files.append(write_rows(folder / "cells" / f"{cell}.bismark.cov.gz", calls))
                rows.append({"cell": cell, "group": group, "animal": animal, "age_months": known})
    pd.DataFrame(rows).to_csv(folder / "cells.csv", index=False)
    return Example(
        {"cells": files, "reference": [reference], "samples": [folder / "cells.csv"]},
        # This methylome is a thousandth of a real one, so its top 1% would be too few sites.
        {"unit": "months", "training_ages": [float(BULK_AGES.min()), float(BULK_AGES.max())], "min_sites": 300},
    )
