"""Strand-seq: counting against samtools, a genome-wide run against the parsing floor, and a thousand cells."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from xopen import xopen

import strandline
from benchmarks.analyses import Run, analysed, memory_under, tenfold, warm_on_threads
from benchmarks.measure import Cost, PeerMissingError, Row, warm, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.strandseq.inputs import Cells
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.reading.cells import Alignments
from strandline.analyses.strandseq.reading.reads import Counting
from strandline.analyses.strandseq.simulate.cells import GRCH38, Experiment, Variant
from strandline.analyses.strandseq.simulate.reads import Haplotypes, write_bam
from strandline.contract.inputs import Source


def _experiment(cells: int) -> Experiment:
    """Six variants on each chromosome, of every status, size and frequency."""
    random = np.random.default_rng(1)
    variants = []
    for chrom, length in GRCH38.items():
        for start in np.linspace(3e6, length - 9e6, 6).astype(int).tolist():
            status = random.choice(["del_h1", "del_hom", "dup_h2", "dup_hom", "inv_h1", "inv_hom", "idup_h2"])
            size, share = int(random.choice([2e5, 5e5, 1e6, 5e6])), random.choice([0.02, 0.05, 0.2, 0.9])
            carriers = np.flatnonzero(random.random(cells) < share).tolist()
            variants.append(Variant(chrom, start, start + size, status, carriers))
    return Experiment(GRCH38, cells, variants, reads_per_mb=(100, 400), p=0.6, background=0.05)


def _write_counts(path: Path, experiment: Experiment, *, copies: int = 1, changed: bool = False) -> Path:
    """MosaiCatcher's long table. With `changed`, each copy of a cell differs from it by one read."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with xopen(path, "wb", compresslevel=1, threads=0) as out:
        out.write(b"chrom\tstart\tend\tsample\tcell\tc\tw\tclass\n")
        for cell in experiment:
            table = pa.Table.from_pandas(experiment.counts(cell).assign(state="WC"), preserve_index=False)
            for copy in range(copies):
                crick = table["c"].to_numpy() + changed * (np.arange(len(table)) == copy)
                named = table.set_column(4, "cell", pa.repeat(f"{cell.name}_{copy}", len(table)))
                pyarrow.csv.write_csv(named.set_column(5, "c", pa.array(crick)), out, options)
    return path


def _parse(table: Path) -> None:
    pyarrow.csv.read_csv(table, pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(delimiter="\t"))


def _found(result: strandline.Result, experiment: Experiment) -> str:
    truth = pd.DataFrame(
        [(v.chrom, v.start, v.end) for v in experiment.variants if v.carriers], columns=["chrom", "a", "b"]
    )
    pairs = result.table("events").query("filter == 'PASS'").merge(truth)
    true = pairs[(pairs["start"] < pairs["b"]) & (pairs["end"] > pairs["a"])]
    found, passing = len(true[["chrom", "a"]].drop_duplicates()), result.summary["events"]
    return f"{found} of {len(truth)} variants found; {true['event'].nunique()} of {passing} passing events lie on one"


def counting(scratch: Path) -> Iterator[Row]:
    if not (samtools := shutil.which("samtools")):
        raise PeerMissingError("install samtools")
    experiment = Experiment(GRCH38, 4, reads_per_mb=(200, 200))
    haplotypes = Haplotypes.of(experiment, spacing=100_000)
    files = [write_bam(scratch / f"{cell.name}.bam", experiment, cell, haplotypes) for cell in experiment]

    def count(_: int) -> None:
        cells = Alignments(Cells(files=tuple(map(Source.of, files))), None, samples=None, chromosomes=None)
        cells.count(Counting(Bins.tiling(cells.lengths, 100_000), 100_000, 10))

    ours, each = warm_on_threads(count), [whole_process([samtools, "view", "-c", file]) for file in files]
    theirs = Cost(sum(cost.cpu for cost in each), sum(cost.wall for cost in each))
    records, ratio = sum(int(cost.output) for cost in each), ours.cpu / theirs.cpu
    work = f"Counting {records:,} BAM records of 4 cells, warm"
    yield Row(work, ours, "`samtools view -c`", theirs, f"{ratio:.2f} times", {"at most 4 times": ratio <= 4})


def genome(scratch: Path) -> Iterator[Row]:
    small, large = _experiment(100), _experiment(1000)
    table = _write_counts(scratch / "counts.txt.gz", small)
    usual, floor = analysed("strandseq", scratch / "usual", cells=table), warm(lambda: _parse(table))
    ratio = usual.cost.cpu / floor.cpu
    yield Row(
        "100 cells genome-wide at 100 kb from a gzipped count table, whole process",
        usual.cost,
        "parsing floor",
        floor,
        f"{ratio:.1f} times; {_found(usual.result, small)}",
        {"at most 5 times": ratio <= 5} | memory_under(usual.cost, 1_000),
    )
    run = analysed("strandseq", scratch / "large", cells=_write_counts(table, large))
    yield tenfold("1,000 cells", run, "100 cells", usual, _found(run.result, large))
    yield slowest_figure(run.result)


def copies(scratch: Path) -> Iterator[Row]:
    table = _write_counts(scratch / "counts.txt.gz", _experiment(100), copies=10, changed=True)
    run = analysed("strandseq", scratch / "out", cells=table)
    work = "1,000 cells that are ten copies, one read apart, of each of 100, whole process"
    yield Row(work, run.cost, finding=f"{run.result.tables['events'].rows:,} events")


def inversions(scratch: Path) -> Iterator[Row]:
    lengths = {name: GRCH38[name] for name in ("chr17", "chr18", "chr19")}
    places = [(chrom, start) for chrom, length in lengths.items() for start in range(10**6, length - 10**6, 5 * 10**6)]

    def run(cells: int) -> tuple[Run, str]:
        planted = [
            Variant(*at, at[1] + 40_000, ("inv_h1", "inv_hom")[n % 2], range(cells)) for n, at in enumerate(places)
        ]
        experiment, folder = Experiment(lengths, cells, planted, bin_size=20_000), scratch / f"cells{cells}"
        haplotypes = Haplotypes.of(experiment, spacing=100_000)
        folder.mkdir()
        for cell in experiment:
            write_bam(folder / f"{cell.name}.bam", experiment, cell, haplotypes)
        done = analysed("strandseq-inversions", scratch / str(cells), cells=folder)
        return done, f"{done.result.summary['inversions']} inversions found, of {len(places)}"

    (usual, _), (large, found) = run(40), run(400)
    yield tenfold(
        ("Inversions of 40 kb on three chromosomes, from the BAM files of 400 cells"), large, "40 cells", usual, found
    )


def links(scratch: Path) -> Iterator[Row]:
    def run(cells: int) -> Run:
        experiment, states = Experiment(GRCH38, cells, bin_size=1_000_000), scratch / "states.tsv"
        pd.concat(map(experiment.states, experiment)).to_csv(states, sep="\t", index=False)
        return analysed("strandseq-links", scratch / str(cells), states=states)

    usual, large = run(100), run(1_000)
    yield tenfold("Links between the chromosomes of 1,000 cells", large, "100 cells", usual)


def power(scratch: Path) -> Iterator[Row]:
    def run(count: int) -> Run:
        sizes = ",".join(map(str, np.geomspace(20_000, 2_000_000, count).astype(int)))
        return analysed("strandseq-power", scratch / str(count), sizes=sizes)

    usual, large = run(2), run(20)
    yield tenfold("Power for 20 sizes of variant", large, "2 sizes", usual)


CASES = [counting, genome, copies, inversions, links, power]
