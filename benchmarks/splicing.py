"""Splicing: beside outrigger on real cells, and against the floors for parsing text and for reading a BAM file."""

import gzip
import shutil
import tarfile
from collections.abc import Iterator, Sequence
from functools import partial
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
from benchmarks.splicing_inputs import write_annotation, write_cells, write_droplets
from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.genes import Genes
from strandline.analyses.splicing.reading.junction_alignments import Probing, Tags, count_alignments
from strandline.contract.inputs import Source
from strandline.formats.text import read_lines

OUTRIGGER = PEERS / "outrigger"
TASIC = DATA / "splicing" / "tasic2016"
DROPLETS = DATA / "splicing" / "more" / "droplet_10x"
BAM_RECORDS = 800_000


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
        {"at most 2.2 times": ratio <= 2.2} | memory_under(usual.cost, 1_500),
    )
    large = analysed("splicing", scratch / "large", junctions=many, annotation=annotation)
    yield tenfold(
        "3,000 cells (those 300, ten times over)", large, "300 cells", usual, targets=memory_under(large.cost, 6_000)
    )
    yield slowest_figure(large.result)


def _write_bam(path: Path, parts: Sequence[Path], annotation: Path) -> tuple[int, Probing]:
    """Real reads and their genes, repeated on copies of their chromosomes."""
    pysam.merge("-f", "-u", str(merged := path.with_suffix(".merged")), *map(str, parts))
    with pysam.AlignmentFile(str(merged)) as source:
        lines, lengths = (
            [read.to_string().split("\t", 3) for read in source],
            dict(zip(source.references, source.lengths, strict=True)),
        )
    copies, used = range(round(BAM_RECORDS / len(lines))), dict.fromkeys(line[2] for line in lines)
    with (text := path.with_suffix(".sam")).open("w") as out:
        out.writelines(f"@SQ\tSN:{name}_{copy}\tLN:{lengths[name]}\n" for copy in copies for name in used)
        out.writelines(
            f"{name}\t{flag}\t{chrom}_{copy}\t{rest}\n" for copy in copies for name, flag, chrom, rest in lines
        )
    pysam.view("-b", "-o", str(path), str(text), catch_stdout=False)
    features = [line.split("\t", 1) for line in read_lines(Source.of(annotation)) if not line.startswith("#")]
    text.write_text("".join(f"{chrom}_{copy}\t{rest}" for copy in copies for chrom, rest in features))
    models = read_gene_models(Source.of(text))
    probes = Genes.place(models, np.arange(len(models.chroms))).probes()
    return len(copies) * len(lines), Probing(models.chroms, probes, True, 1, {"": 0})


def bam(scratch: Path) -> Iterator[Row]:
    if not shutil.which("samtools"):
        raise PeerMissingError("apt-get install samtools")
    abi1 = DATA / "splicing" / "abi1"
    for name, parts, annotation, tags, most in (
        ("bulk", sorted((abi1 / "bam").iterdir()), abi1 / "annotation.gtf.gz", None, 1.3),
        ("droplet", list(DROPLETS.glob("*.bam")), next(DROPLETS.glob("*.gff3")), Tags("CB", "UB"), 2),
    ):
        records, probing = _write_bam(path := scratch / f"{name}.bam", parts, annotation)
        count = partial(count_alignments, Source.of(path), Counting(), tags=tags)
        alone, ours = warm(count), warm(partial(count, probing=probing))
        floor = whole_process(["samtools", "view", "-c", path])
        yield Row(
            f"Junctions, unspliced reads and depth from a {name} BAM file of {records:,} records, warm",
            ours,
            "`samtools view -c`",
            floor,
            f"{ours.cpu / floor.cpu:.2f} times the floor; {alone.cpu / floor.cpu:.2f} for junctions alone",
            {f"at most {most} times": ours.cpu <= most * floor.cpu},
        )


def droplets(scratch: Path) -> Iterator[Row]:
    write_annotation(annotation := scratch / "genes.gtf")
    runs = []
    for cells in (10_000, 100_000):
        sheet = write_droplets(folder := scratch / str(cells), cells)
        runs.append(
            analysed("splicing", scratch / f"result{cells}", junctions=folder, annotation=annotation, groups=sheet)
        )
    usual, large = runs
    counts, events = usual.result.samples["junctions"].sum(), usual.result.tables["events"].rows
    yield Row(
        f"10,000 droplet cells of 8 donors in two groups, {counts / 1e6:.0f} million counts, unpooled, whole process",
        usual.cost,
        finding=f"{events:,} events and {usual.result.summary['clusters']:,} clusters",
    )
    yield tenfold("100,000 such cells", large, "10,000 cells", usual, targets=memory_under(large.cost, 8_000))
    yield slowest_figure(large.result)


CASES = [outrigger, transcriptome, bam, droplets]
