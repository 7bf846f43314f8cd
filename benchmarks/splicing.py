"""Splicing: beside outrigger on real cells, and against the floors for parsing text and for reading a BAM file."""

import gzip
import shutil
import tarfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pysam

import strandline
from benchmarks.analyses import analysed, memory_under, tenfold
from benchmarks.measure import DATA, PEERS, STRANDLINE, Cost, PeerMissingError, Row, best, warm, whole_process
from benchmarks.served import slowest_figure
from benchmarks.splicing_inputs import write_annotation, write_cells
from strandline.analyses.splicing.reading.junction_alignments import Counting, count_junctions
from strandline.contract.inputs import Source

OUTRIGGER = PEERS / "outrigger"
TASIC = DATA / "splicing" / "tasic2016"
BAM_COPIES = 10


def _index_and_psi(program: Sequence[str | Path], files: Sequence[Path], annotation: Path, output: Path) -> Cost:
    def once() -> Cost:
        shutil.rmtree(output, ignore_errors=True)
        steps = (["index", "-j", *files, "-g", annotation], ["psi"])
        env = {"JOBLIB_MULTIPROCESSING": "0"}
        index, psi = (whole_process([*program, *step, "-o", output, "--n-jobs", "1"], 1, env=env) for step in steps)
        return Cost(index.cpu + psi.cpu, index.wall + psi.wall, max(index.megabytes, psi.megabytes))

    return best(once)


def outrigger(scratch: Path) -> Iterator[Row]:
    if not (OUTRIGGER / "bin" / "outrigger").exists():
        raise PeerMissingError(
            f"micromamba create -p {OUTRIGGER} -c conda-forge python=3.6 pip pandas=0.20 joblib; then, with its pip, "
            "install pysam==0.15.4 biopython==1.76 gffutils==0.9 graphlite pybedtools==0.8.0, "
            "and outrigger==1.1.1 with --no-deps"
        )
    strandline.splicing(TASIC / "sj_out_tab.tar.gz", next(TASIC.glob("*.gtf.gz")))  # compiles
    with tarfile.open(TASIC / "sj_out_tab.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    files, annotation = sorted(scratch.glob("sj_out_tab/*")), scratch / "genes.gtf"
    annotation.write_bytes(gzip.decompress(next(TASIC.glob("*.gtf.gz")).read_bytes()))
    ours = _index_and_psi([*STRANDLINE, "outrigger"], files, annotation, scratch / "ours")
    theirs = _index_and_psi([OUTRIGGER / "bin" / "outrigger"], files, annotation, scratch / "theirs")
    a, b = (pd.read_csv(scratch / side / "psi" / "outrigger_psi.csv", index_col=0) for side in ("ours", "theirs"))
    same = a.shape == b.shape and np.allclose(a.reindex_like(b), b, rtol=0, atol=1e-12, equal_nan=True)
    yield Row(
        f"`outrigger index` and `psi` on {len(files)} cortex samples, whole processes, writing the tree",
        ours,
        "outrigger 1.1.1",
        theirs,
        f"{theirs.cpu / ours.cpu:.1f} times faster; {'the same' if same else 'different'} Psi for {len(b)} events",
        {"8 times faster": same and theirs.cpu >= 8 * ours.cpu},
    )


def _parse(files: Sequence[Path], annotation: Path) -> None:
    read = pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True)
    parse = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
    for path in files:
        pyarrow.csv.read_csv(path, read, parse)
    for _ in pyarrow.csv.open_csv(annotation, read, parse):
        pass


def transcriptome(scratch: Path) -> Iterator[Row]:
    write_annotation(annotation := scratch / "genes.gtf")
    write_cells(cells := scratch / "300", 300)
    # Links take no more disk, and each is still read in full.
    (many := scratch / "3000").mkdir()
    for copy, path in product(range(10), cells.iterdir()):
        (many / f"{copy}{path.name}").hardlink_to(path)

    usual = analysed("splicing", scratch / "usual", junctions=cells, annotation=annotation)
    floor = warm(lambda: _parse(list(cells.iterdir()), annotation))
    rows, ratio = usual.result.samples["junctions"].sum(), usual.cost.cpu / floor.cpu
    yield Row(
        f"300 cells, {rows / 1e6:.1f} million junction rows, 2.6 million GTF lines, whole process",
        usual.cost,
        "parsing floor",
        floor,
        f"{ratio:.1f} times the floor; {usual.result.tables['events'].rows:,} events",
        {"at most 2.5 times": ratio <= 2.5} | memory_under(usual.cost, 1_500),
    )
    large = analysed("splicing", scratch / "large", junctions=many, annotation=annotation)
    yield tenfold(
        "3,000 cells (those 300, ten times over)", large, "300 cells", usual, targets=memory_under(large.cost, 6_000)
    )
    yield slowest_figure(large.result)


def _write_bam(path: Path, scratch: Path) -> int:
    """The reads of twelve ENCODE samples around ABI1, repeated on several chromosomes."""
    pysam.merge("-u", str(scratch / "merged.bam"), *map(str, sorted((DATA / "splicing" / "abi1" / "bam").iterdir())))
    with pysam.AlignmentFile(str(scratch / "merged.bam")) as merged:
        reads = list(merged)
        with pysam.AlignmentFile(str(path), "wb", template=merged) as out:
            for chrom in range(BAM_COPIES):
                for read in reads:
                    read.reference_id = read.next_reference_id = chrom
                    out.write(read)
    return BAM_COPIES * len(reads)


def bam(scratch: Path) -> Iterator[Row]:
    if not shutil.which("samtools"):
        raise PeerMissingError("apt-get install samtools")
    records = _write_bam(path := scratch / "reads.bam", scratch)
    ours = warm(lambda: count_junctions(Source.of(path), Counting()))
    floor = whole_process(["samtools", "view", "-c", path])
    yield Row(
        f"Junctions from a BAM file of {records:,} records, warm",
        ours,
        "`samtools view -c`",
        floor,
        f"{ours.cpu / floor.cpu:.1f} times the floor",
        {"at most 5 times": ours.cpu <= 5 * floor.cpu},
    )


CASES = [outrigger, transcriptome, bam]
