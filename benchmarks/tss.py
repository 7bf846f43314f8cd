"""Start sites: a 16-file study against the parsing floor, and a genome ten times its size."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow.csv

import strandline
from benchmarks.analyses import Run, analysed, memory_under, tenfold, warm_on_threads
from benchmarks.measure import Row, warm
from benchmarks.served import slowest_figure
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.simulate import write_study
from strandline.contract.declaration import Example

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


CASES = [study, simulation]
