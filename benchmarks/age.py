"""Epigenetic age: time per cell against the parsing floor, a thousand cells, and fitting a reference."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import strandline
from benchmarks.analyses import Run, analysed, memory_under, tenfold
from benchmarks.measure import Cost, Row, warm
from benchmarks.served import slowest_figure
from strandline.analyses.age import simulate
from strandline.analyses.age.reading.site_names import site_names
from strandline.genome.positions import position_of, sequence_of

REFERENCE_SITES = 750_000
GENOME_CPGS = 6_000_000
CELL_ROWS = 500_000
DISTINCT_CELLS = 10
AGES = np.linspace(2, 26, DISTINCT_CELLS)


def write_study(folder: Path) -> tuple[Path, list[Path]]:
    """A reference on an eighth of the CpGs, and cells that cover a twelfth of them."""
    rng = np.random.default_rng(1)
    genome = simulate.simulate_methylome(GENOME_CPGS, rng)
    sites = np.flatnonzero(genome.cluster % (GENOME_CPGS // REFERENCE_SITES) == 0)
    slope = genome.slope[sites] + rng.normal(0, 2e-4, len(sites))
    table = {
        "ChrPos": site_names(genome.keys[sites], simulate.CHROMOSOMES),
        "PearsonR": np.tanh(100 * slope),
        "Coef": slope,
        "Intercept": genome.intercept[sites],
    }
    reference = simulate.write_rows(folder / "reference.tsv.gz", pa.table(table), header=True)
    cells = [
        simulate.write_rows(folder / f"{at}.cov.gz", simulate.simulate_cell(genome, age, CELL_ROWS / GENOME_CPGS, rng))
        for at, age in enumerate(AGES)
    ]
    return reference, cells


def repeated(cells: Sequence[Path], count: int) -> Path:
    """A folder of `count` cells that takes no more disk. Each is still read in full."""
    folder = cells[0].parent / f"cells{count}"
    folder.mkdir()
    for at in range(count):
        (folder / f"cell{at:04}.cov.gz").hardlink_to(cells[at % len(cells)])
    return folder


def _parse(files: Sequence[Path]) -> None:
    for path in files:
        options = pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True)
        pyarrow.csv.read_csv(path, options, pyarrow.csv.ParseOptions(delimiter="\t"))


def _each(cost: Cost, count: int) -> Cost:
    return Cost(cost.cpu / count, cost.wall / count)


def _fitted() -> strandline.Result:
    """A reference on the same sites as the table, for the weighted estimator."""
    rng = np.random.default_rng(1)
    genome = simulate.simulate_methylome(GENOME_CPGS, rng)
    kept = genome.cluster % (GENOME_CPGS // REFERENCE_SITES) == 0
    part = simulate.Methylome(genome.keys[kept], genome.cluster[kept], genome.slope[kept], genome.intercept[kept])
    levels = simulate.simulate_bulk(part, simulate.BULK_AGES[::2], rng)
    bulk = pd.DataFrame(levels, index=site_names(part.keys, simulate.CHROMOSOMES).to_pylist()).add_prefix("s")
    sheet = pd.DataFrame({"sample": bulk.columns, "age_months": simulate.BULK_AGES[::2]})
    return strandline.age_reference(bulk, sheet, validation=False)


def cell(scratch: Path) -> Iterator[Row]:
    table, distinct = write_study(scratch)
    fifty, results = repeated(distinct, 50), []
    floor = _each(warm(lambda: _parse(distinct * 3)), 3 * DISTINCT_CELLS)

    def date(reference: strandline.Result) -> None:
        results.append(strandline.age(fifty, reference, threads=1))

    for reference in (_fitted(), strandline.age_reference(table, unit="months")):
        ours = _each(warm(partial(date, reference)), 50)
        cells = results[-1].cells
        error = np.abs(cells.age[:DISTINCT_CELLS] - AGES).mean()
        yield Row(
            f"{cells.estimator[0].title()} age per cell of {CELL_ROWS:,} gzipped rows, {REFERENCE_SITES:,}-site "
            "reference, warm; a run of 50, all told",
            ours,
            "parsing floor",
            floor,
            f"{ours.cpu / floor.cpu:.2f} times the floor; mean error {error:.1f} months",
            {"at most 1.5 times": ours.cpu <= 1.5 * floor.cpu},
        )


def thousand(scratch: Path) -> Iterator[Row]:
    table, distinct = write_study(scratch)
    usual, large = (
        analysed("age", scratch / f"ages{count}", cells=repeated(distinct, count), reference=table, unit="months")
        for count in (100, 1_000)
    )
    work = "Age of 1,000 cells of 500,000 rows, 750,000-site reference"
    yield tenfold(work, large, "100 cells", usual, targets=memory_under(large.cost, 1_500))
    yield slowest_figure(large.result)


def report(scratch: Path) -> Iterator[Row]:
    table, distinct = write_study(scratch)
    keys = simulate.simulate_methylome(GENOME_CPGS, np.random.default_rng(1)).keys
    path = scratch / "cell.CpG_report.txt"
    with path.open("wb") as out:
        for part in np.array_split((keys[:, None] + np.array([0, 1])).ravel(), 12):
            call, word = part // 2 % 2, pa.array(["+", "-", "CG", "CGA"]).take
            fields = [
                pa.array(simulate.CHROMOSOMES).take(sequence_of(part)),
                position_of(part),
                word(np.arange(len(part)) % 2),
            ]
            rows = pa.table(
                [*fields, call, 1 - call, word(np.full(len(part), 2)), word(np.full(len(part), 3))], list("1234567")
            )
            pyarrow.csv.write_csv(rows, out, simulate.TAB_SEPARATED)
    usual, whole = (
        analysed("age", scratch / "result", cells=cell, reference=table, unit="months").cost
        for cell in (distinct[0], path)
    )
    yield Row(
        f"Age from a cytosine report of {2 * len(keys):,} rows ({path.stat().st_size / 1e6:.0f} MB), whole process",
        whole,
        "one ordinary cell",
        usual,
        f"{whole.megabytes / usual.megabytes:.2f} times the memory",
    )


def reference(scratch: Path) -> Iterator[Row]:
    def run(sites: int) -> Run:
        rng = np.random.default_rng(2)
        genome = simulate.simulate_methylome(sites, rng)
        bulk = simulate.write_bulk(scratch, genome.keys, simulate.simulate_bulk(genome, simulate.BULK_AGES, rng))
        return analysed(
            "age-reference", scratch / str(sites), bulk=bulk["bulk"][0], samples=bulk["samples"][0], unit="months"
        )

    usual, large = run(REFERENCE_SITES // 10), run(REFERENCE_SITES)
    work = f"Age reference of {REFERENCE_SITES:,} sites and {len(simulate.BULK_AGES)} samples, validated"
    yield tenfold(work, large, "a tenth of the sites", usual)
    yield slowest_figure(large.result)


CASES = [cell, thousand, report, reference]
