"""From the inputs to the study, the index of events, the clusters and the depth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from strandline.analyses.splicing.inputs import Counting, EventIndex, EventOptions, Junctions, PsiOptions, StudyOptions
from strandline.analyses.splicing.model.clusters import Clusters, find_clusters
from strandline.analyses.splicing.model.psi import PsiRules
from strandline.analyses.splicing.model.sites import renumbered
from strandline.analyses.splicing.reading import earlier as earlier_events
from strandline.analyses.splicing.reading.droplets import with_tags
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.genes import Genes, shared_chromosomes
from strandline.analyses.splicing.reading.indexing import Index, IndexRules, build_index, build_matrix
from strandline.analyses.splicing.reading.junction_alignments import Probing
from strandline.analyses.splicing.reading.junction_counts import read_junctions
from strandline.analyses.splicing.reading.junction_files import JunctionFile, sort_files
from strandline.analyses.splicing.reading.junction_table import ColumnNames
from strandline.analyses.splicing.reading.study import Study, foreseen, lay_out
from strandline.contract.arrays import IntArray
from strandline.contract.parallel import side_by_side
from strandline.contract.progress import report_progress
from strandline.genome.positions import sequence_of
from strandline.inputs.annotation import Annotation
from strandline.inputs.genome import Genome
from strandline.inputs.groups import Groups
from strandline.inputs.samples import sheet_columns

MOST_LANES = 12


@dataclass(frozen=True)
class Inputs:
    junctions: Junctions
    annotation: Annotation | None
    genome: Genome | None
    groups: Groups | None
    events: EventIndex | None


@dataclass(frozen=True)
class Settings:
    study: StudyOptions
    psi: PsiOptions
    finding: EventOptions
    counting: Counting

    @property
    def rules(self) -> PsiRules:
        psi = self.psi
        return PsiRules(psi.min_reads, psi.method, psi.uneven_coverage_multiplier, psi.cases == "outrigger")


@dataclass(frozen=True)
class Lanes:
    """Depth is kept for each sample if they are few, and otherwise for each of the largest groups."""

    by: str
    names: list[str]
    of_source: dict[str, int]

    @classmethod
    def of(cls, sources: Sequence[str], study: Study, *, all_foreseen: bool) -> "Lanes":
        if all_foreseen and len(study.samples.names) <= MOST_LANES:
            by, names, lane = "samples", study.samples.names, np.arange(len(study.samples.names))
        elif study.groups is None:
            return cls("groups", [""], {"": 0})
        else:
            largest = np.argsort(-np.bincount(study.groups.codes + 1)[1:], kind="stable")[:MOST_LANES]
            lane_of_group = np.full(len(study.group_order) + 1, -1)
            lane_of_group[largest] = np.arange(len(largest))
            by, names, lane = "groups", [study.group_order[at] for at in largest], lane_of_group[study.groups.codes]
        return cls(by, names, dict(zip(sources, np.append(lane, -1)[study.samples.source_of].tolist(), strict=True)))


@dataclass(frozen=True)
class Depth:
    lanes: Lanes
    sites: IntArray
    reads: IntArray
    """Shape (lanes, sites)."""


@dataclass(frozen=True)
class Sources:
    files: list[JunctionFile]
    study: Study
    genes: Genes | None
    index: Index
    clusters: Clusters
    depth: Depth | None


def junction_files(junctions: Junctions, groups: Groups | None, counting: Counting) -> list[JunctionFile]:
    files = sort_files(junctions.files, ColumnNames())
    aligned = any(file.kind == "alignments" for file in files)
    return with_tags(files, counting, sheet_columns(groups) if aligned else [])


def read_sources(inputs: Inputs, settings: Settings) -> Sources:
    files, earlier = junction_files(inputs.junctions, inputs.groups, settings.counting), _earlier(inputs)
    all_named, aligned = all(file.sample for file in files), all(file.kind == "alignments" for file in files)
    lanes, unused = None, set()
    if all_named or aligned:
        names, study = foreseen(inputs.groups, settings.study, files)
        lanes = Lanes.of(names, study, all_foreseen=all_named or inputs.groups is not None) if aligned else None
        unused = {name for name, sample in zip(names, study.samples.source_of, strict=True) if sample < 0}
    report_progress("Reading the annotation")
    models = read_gene_models(inputs.annotation.file) if inputs.annotation else None

    @cache
    def own_genes() -> Genes:
        assert models
        return Genes.place(models, np.arange(len(models.chroms)))

    probing = None
    if models and lanes:
        retention = "RI" in settings.finding.types and not settings.rules.outrigger
        probing = Probing(models.chroms, own_genes().probes(), retention, len(lanes.names), lanes.of_source)
    reads = read_junctions(
        files,
        settings.counting,
        ColumnNames(),
        probing=probing,
        is_annotated=(lambda rows: own_genes().has_introns(rows)) if models else None,
        unread=unused,
    )
    own_genes.cache_clear()
    study = lay_out(inputs.groups, settings.study, list(reads.samples), reads.origins)
    if models:
        shared_chromosomes(reads.chroms, models.chroms, models.source)
    earlier = earlier and earlier.on(reads.chroms)
    chroms = reads.chroms.match(models.chroms if models else [])

    def place() -> Genes | None:
        return Genes.place(models, chroms, whole_ends=not settings.rules.outrigger) if models else None

    multimapped = not settings.psi.ignore_multimapping
    collect = partial(build_matrix, reads, study.samples, genome=inputs.genome, multimapped=multimapped)
    if all(file.kind in ("STAR", "STARsolo") for file in files):
        # STAR gives every strand that can be known, so the junctions need not wait for the genes.
        jobs: list[Callable[[], Any]] = [partial(collect, introns=None), place]
        matrix, genes = side_by_side(jobs)
    else:
        genes = place()
        matrix = collect(introns=genes.introns if genes else None)
    clusters, finding = find_clusters(matrix.junctions, matrix.totals.reads), settings.finding
    rules = IndexRules(
        finding.index_min_reads, finding.max_de_novo_exon_length, finding.types, settings.rules, study.droplets
    )
    index = build_index(matrix, reads.chroms.names, genes, rules, earlier=earlier, clustered=clusters.junction)
    depth = None
    if probing and lanes:
        shared = chroms[sequence_of(probing.probes.sites)] >= 0
        # A probe without reads matters only beside one with some.
        kept = shared & (np.convolve(reads.depth.any(axis=0), np.ones(3, bool))[1:-1] > 0)
        depth = Depth(lanes, renumbered(probing.probes.sites[kept], chroms), reads.depth[:, kept])
    return Sources(files, study, genes, index, clusters, depth)


def _earlier(inputs: Inputs) -> earlier_events.EarlierEvents | None:
    if (events := inputs.events) is None:
        return None
    if events.result is not None:
        return earlier_events.from_result(events.result)
    return earlier_events.from_tables(earlier_events.index_tables(events.files))
