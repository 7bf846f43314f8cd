"""Start sites: a 16-file study against the parsing floor, a BAM against samtools, and each at ten times its size."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

import strandline
from benchmarks.analyses import Run, analysed, memory_under, tenfold, warm_on_threads
from benchmarks.measure import PeerMissingError, Row, warm, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.tss.model.simulated_reads import SimulationPlan, simulate_reads
from strandline.analyses.tss.model.simulated_variants import simulate_counts
from strandline.analyses.tss.reading.aligned import Counting, read_aligned
from strandline.analyses.tss.simulate import write_alignments, write_strains, write_study
from strandline.analyses.tss.simulation.pipeline import ground_truth
from strandline.contract.declaration import Example
from strandline.contract.inputs import Source

LENGTH = 1_780_000
DEPTH = 400_000


def _parse(study: Example) -> int:
    """The lines that Arrow reads. It passes over the few declarations, which have no tab."""
    reading = pyarrow.csv.ReadOptions(column_names=["position", "value"], use_threads=False)
    parsing = pyarrow.csv.ParseOptions(delimiter="\t", invalid_row_handler=lambda _: "skip")
    types = pyarrow.csv.ConvertOptions(column_types={"position": "int32", "value": "float32"})
    return sum(len(pyarrow.csv.read_csv(path, reading, parsing, types)) for path in study.inputs["tracks"])


def _written(folder: Path, length: int) -> Example:
    folder.mkdir()
    return write_study(folder, SimulationPlan(length, DEPTH))


def _analysed(analysis: str, out: Path, inputs: Mapping[str, Sequence[Path]]) -> Run:
    return analysed(analysis, out, **{name: list(paths) for name, paths in inputs.items()})


def _f1(run: Run) -> str:
    return f"F1 {run.result.summary['f1']:.3f} against the simulated sites"


def study(scratch: Path) -> Iterator[Row]:
    studies = [_written(scratch / str(length), length) for length in (LENGTH, 10 * LENGTH)]
    ours = warm_on_threads(lambda threads: strandline.tss(**studies[0].inputs, threads=threads))
    floor = warm(lambda: _parse(studies[0]))
    work = f"{LENGTH / 1e6:g} Mb, 16 wiggle files, {_parse(studies[0]) / 1e6:.1f} million lines"
    ratio = ours.cpu / floor.cpu
    finding = f"{ratio:.1f} times the floor, with the genome browser's tracks"
    yield Row(f"{work}, warm", ours, "parsing floor", floor, finding, {"at most 4 times": ratio <= 4})

    usual, large = (_analysed("tss", scratch / f"sites{at}", made.inputs) for at, made in enumerate(studies))
    yield Row("The same, whole process", usual.cost, finding=_f1(usual), targets=memory_under(usual.cost, 700))
    yield tenfold(
        f"{LENGTH / 1e5:g} Mb", large, f"{LENGTH / 1e6:g} Mb", usual, _f1(large), memory_under(large.cost, 4_000)
    )
    yield slowest_figure(large.result)

    def classified(made: Example, found: Run) -> Run:
        inputs = {name: paths for name, paths in made.inputs.items() if name != "tracks"}
        sites = found.result.folder / "sites.gff3"
        return _analysed("tss-classify", sites.parent / "classes", {**inputs, "sites": [sites]})

    few, many = map(classified, studies, (usual, large))
    yield tenfold(f"`tss-classify` of those {large.result.tables['sites'].rows:,} sites", many, "a tenth", few)


def simulation(scratch: Path) -> Iterator[Row]:
    usual, large = (analysed("tss-simulation", scratch / str(length), length=length) for length in (300_000, 3_000_000))
    yield tenfold("`tss-simulation` of 3 Mb", large, "0.3 Mb", usual)


def aligned(scratch: Path) -> Iterator[Row]:
    if not (samtools := shutil.which("samtools")):
        raise PeerMissingError("install samtools")
    plan = SimulationPlan(LENGTH, 300_000, conditions=1, replicates=1, controls=False)
    axis, sequences, sites = ground_truth(None, None, plan)
    (reads,), part, bam = simulate_reads(axis, sites, plan), scratch / "part.bam", scratch / "library.bam"
    write_alignments(part, axis, sequences, reads)
    subprocess.run([samtools, "cat", "-o", bam, *[part] * 10], check=True)
    ours = warm(lambda: read_aligned(Source.of(bam), None, {}, Counting((1,), False, None, False)))
    floor = whole_process([samtools, "view", "-c", bam])
    ratio, work = ours.cpu / floor.cpu, f"5′ ends of a BAM of {10 * len(reads.start) / 1e6:.1f} million reads"
    yield Row(work, ours, "`samtools view -c`", floor, f"{ratio:.2f} times", {"at most 1.5 times": ratio <= 1.5})


def changes(scratch: Path) -> Iterator[Row]:
    def compared(sites: int) -> Run:
        rng, names = np.random.default_rng(1), [f"{side}_rep{number}" for side in "ab" for number in range(1, 7)]
        counts = pd.DataFrame(simulate_counts(rng, rng.choice([0, 2.0], sites, p=[0.9, 0.1]), 6), columns=names)
        counts.assign(position=100 * (counts.index + 1), strand="+").to_csv(scratch / f"{sites}.csv", index=False)
        return analysed("tss-changes", scratch / str(sites), counts=[scratch / f"{sites}.csv"])

    usual, large = map(compared, (4000, 40_000))
    yield tenfold("`tss-changes` of 40,000 sites in 12 libraries", large, "4,000 sites", usual)
    yield slowest_figure(large.result)


def strains(scratch: Path) -> Iterator[Row]:
    def compared(length: int) -> Run:
        (folder := scratch / str(length)).mkdir()
        return _analysed("tss-strains", folder / "result", write_strains(folder, length).inputs)

    usual, large = map(compared, (LENGTH // 2, 5 * LENGTH))
    yield tenfold(f"`tss-strains` of three genomes of {5 * LENGTH / 1e6:g} Mb", large, "a tenth", usual)


CASES = [study, aligned, changes, strains, simulation]
