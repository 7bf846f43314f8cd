"""outrigger's three steps, which pass their work on through the output folder."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.model.events import JUNCTION_TYPES
from strandline.analyses.splicing.model.psi import PsiRules, event_psi
from strandline.analyses.splicing.model.sites import Intervals
from strandline.analyses.splicing.outrigger import index_files as tree
from strandline.analyses.splicing.outrigger.psi_files import PsiFiles
from strandline.analyses.splicing.reading.earlier import EarlierEvents, from_tables
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.genes import Genes, shared_chromosomes
from strandline.analyses.splicing.reading.indexing import IndexRules, build_index, build_matrix
from strandline.analyses.splicing.reading.junction_counts import Reads, read_junctions
from strandline.analyses.splicing.reading.junction_files import sort_files
from strandline.analyses.splicing.reading.junction_table import ColumnNames
from strandline.analyses.splicing.reading.motifs import allowed_motifs, passing, read_event_motifs
from strandline.contract.errors import InputError, listing, writing_to
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.formats.tables.table import read_table
from strandline.inputs.genome import Genome
from strandline.inputs.samples import Samples
from strandline.results.manifest import Headline


@dataclass(frozen=True)
class JunctionInput:
    """Without files, the reads.csv that the index step left in the output folder."""

    files: Sequence[Source]
    columns: ColumnNames
    multimapped: bool

    def read(self, output: Path) -> tuple[Reads, Samples]:
        if not self.files and not (output / tree.READS).is_file():
            raise InputError(
                f"No junctions were given, and there is no {output / tree.READS}.",
                code="missing-input",
                hint="Give --sj-out-tab, --bam or --junction-reads-csv.",
            )
        files = sort_files(self.files or [Source.of(output / tree.READS)], self.columns)
        # outrigger calls a BAM file's sample by the whole file name.
        if len({file.source.file_name for file in files}) == len(files):
            files = [replace(f, sample=f.source.file_name) if f.kind == "alignments" else f for f in files]
        reads = read_junctions(files, Counting(), self.columns)
        names = list(reads.samples)
        if not self.files and (output / tree.SAMPLES).is_file():
            listed = read_table(Source.of(output / tree.SAMPLES)).text(0).tolist()
            names = listed if set(names) <= set(listed) else names
        places = {name: place for place, name in enumerate(names)}
        return reads, Samples(
            names, np.array([places[name] for name in reads.samples]), None, np.full(len(reads.samples), -1)
        )


def splice_types(text: str) -> list[str]:
    """As in outrigger, ``all`` means its own two."""
    names = {name.strip().upper() for name in text.lower().replace("all", "se,mxe").split(",")}
    if unknown := names - set(JUNCTION_TYPES):
        raise InputError(
            f"There is no splice type {listing(map(repr, sorted(unknown)))}.",
            code="bad-parameter",
            hint=f"The types are {listing(map(str.lower, JUNCTION_TYPES), 6)}.",
        )
    return [kind for kind in JUNCTION_TYPES if kind in names]


def index(
    junctions: JunctionInput, annotation: Source, output: Path, *, min_reads: int, limit: int, types: Sequence[str]
) -> list[Headline]:
    report_progress("Reading the annotation")
    models = read_gene_models(annotation)
    reads, samples = junctions.read(output)
    genes = Genes.place(models, shared_chromosomes(reads.chroms, models.chroms, models.source))
    matrix = build_matrix(reads, samples, introns=genes.introns, genome=None, multimapped=junctions.multimapped)
    built = build_index(matrix, reads.chroms.names, genes, IndexRules(min_reads, limit, types, PsiRules()))
    if not len(built.events):
        cure = "" if built.kept.all() else " For shallow data, lower --min-reads."
        notify("no-events", f"No event was found.{cure}", level="warning")

    own = output / tree.READS
    given_own = not junctions.files or (own.exists() and any(file.path.samefile(own) for file in junctions.files))
    files = chain(
        () if given_own else tree.reads_files(built.names, matrix, built.annotated),
        tree.index_files(built, types, tree.exon_attributes(built)),
    )
    names = ("events.csv", "splice_sites.csv", "validated/events.csv", "event.bed", "intron.bed", "exon[1-4].bed")
    _write(output, files, stale=[f"index/{kind.lower()}/{name}" for kind in JUNCTION_TYPES for name in names])
    if not ((copy := output / "index" / "gtf" / annotation.file_name).exists() and copy.samefile(annotation.path)):
        with writing_to(output):
            shutil.copyfile(annotation.path, copy)
    if (output / "psi").is_dir():
        notify("stale-psi", f"{output / 'psi'} comes from an earlier index: run the psi step again.", level="warning")
    kept = int(built.kept.sum())
    return [
        Headline("samples", "Samples", len(samples.names)),
        Headline("junctions_kept", "Junctions kept", kept),
        Headline(
            "percent_annotated", "Junctions annotated (%)", 100 * built.annotated[built.kept].mean() if kept else None
        ),
        *(Headline(kind.lower(), f"{kind} events", len(tree.of_type(built.events, kind))) for kind in types),
    ]


def validate(genome: Genome, index_folder: Path, output: Path | None, *, splice_sites: str) -> list[Headline]:
    """Without an `output`, the findings go beside the events."""
    allowed = allowed_motifs(splice_sites.split(","))
    tables = _event_tables(index_folder, ["events.csv"])
    found = from_tables(list(tables.values()))
    motifs = read_event_motifs(genome, found.chroms, found.events)
    valid = passing(motifs, allowed)
    files: list[tree.File] = []
    for kind, source in tables.items():
        table, rows = read_table(source), tree.of_type(found.events, kind)
        columns = {name: table.arrow(at) for at, name in enumerate(table.header)}
        files += tree.validation_files(kind, columns, found.ids.take(rows), motifs[rows], valid[rows])
    target = output / "index" if output else next(iter(tables.values())).path.parents[1]
    _write(target, [(path.removeprefix("index/"), content) for path, content in files])
    return [Headline("events", "Events", len(valid)), Headline("valid", "With valid splice sites", valid.sum())]


def psi(
    junctions: JunctionInput, index_folder: Path, output: Path, rules: PsiRules, *, summaries: bool
) -> list[Headline]:
    tables = _event_tables(index_folder, ["validated/events.csv", "events.csv"])
    indexed = from_tables(list(tables.values()))
    reads, samples = junctions.read(output)
    indexed = indexed.on(reads.chroms)
    introns = _introns(indexed)
    matrix = build_matrix(reads, samples, introns=introns, genome=None, multimapped=junctions.multimapped)
    blocks = event_psi(matrix, indexed.events, rules).blocks(
        lambda values: np.bincount(values.feature, values.measured, values.features) > 0, "Measuring Psi"
    )
    measured = np.concatenate(list(blocks))
    if not measured.any():
        message = "No event has a Psi in any sample. Check that the index is for this genome build, and --min-reads."
        notify("no-psi", message, level="warning")
    files = PsiFiles(matrix, indexed.events, indexed.ids, rules, list(tables)).files(summaries=summaries)
    stale = [f"psi/{kind.lower()}/{name}.csv" for kind in JUNCTION_TYPES for name in ("psi", "summary")]
    _write(output, files, stale=[*stale, "psi/outrigger_summary.csv"])
    return [
        Headline("samples", "Samples", len(samples.names)),
        Headline("events_quantified", "Events quantified", measured.sum()),
        Headline("events_never_measured", "Events without Psi", (~measured).sum()),
    ]


def _introns(indexed: EarlierEvents) -> Intervals:
    """The index's own junctions, which give their strand to the same introns in new BAM and BED files."""
    left, right = indexed.events.junctions()
    return Intervals(left[left > 0], right[left > 0])


def _event_tables(folder: Path, names: Sequence[str]) -> dict[str, Source]:
    """For each type in an index folder, the first of these files that it has."""
    for root in (folder, folder / "index"):
        paths = {
            kind: [path for name in names if (path := root / kind.lower() / name).is_file()] for kind in JUNCTION_TYPES
        }
        if any(paths.values()):
            return {kind: Source(str(found[0]), found[0]) for kind, found in paths.items() if found}
    raise InputError(
        f"There is no index in {folder}.",
        code="no-index",
        hint="Run the index step first, or name its folder with --index or --output.",
    )


def _write(folder: Path, files: Iterable[tree.File], stale: Sequence[str] = ()) -> None:
    """Write everything aside first, so that a failed step leaves the folder as it was."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with writing_to(folder), tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
        staged: dict[Path, Path] = {}
        for name, content in files:
            report_progress(f"Writing {name}")
            staged[folder / name] = Path(scratch) / str(len(staged))
            with staged[folder / name].open("wb") as out:
                out.writelines(content)
        for path in [path for pattern in stale for path in folder.glob(pattern)]:
            path.unlink()
        for target, written in staged.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            written.replace(target)
