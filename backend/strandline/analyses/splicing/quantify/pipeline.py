"""From files to a result: read, index, check splice sites, measure and compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from strandline.analyses.splicing.inputs import EventIndex, Junctions
from strandline.analyses.splicing.model.changes import MAX_PAIRED_GROUPS
from strandline.analyses.splicing.model.events import TYPES
from strandline.analyses.splicing.model.exons import DE_NOVO
from strandline.analyses.splicing.model.psi import Rules
from strandline.analyses.splicing.model.sites import strand_of
from strandline.analyses.splicing.quantify import tables
from strandline.analyses.splicing.quantify.survey import Survey, survey
from strandline.analyses.splicing.reading import earlier as earlier_events
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.genes import Genes, shared_chromosomes
from strandline.analyses.splicing.reading.indexing import Index, build_index, build_matrix, runaways_explained
from strandline.analyses.splicing.reading.junction_alignments import Counting
from strandline.analyses.splicing.reading.junction_counts import read_junctions
from strandline.analyses.splicing.reading.junction_files import JunctionFile, sort_files
from strandline.analyses.splicing.reading.junction_table import ColumnNames
from strandline.analyses.splicing.reading.junctions import NO_MOTIF, STAR_MOTIFS, UNTOLD
from strandline.analyses.splicing.reading.motifs import allowed_motifs, event_junctions, passing, read_event_motifs
from strandline.analyses.splicing.reading.study import Design, SheetChoices, lay_out
from strandline.contract.arrays import BoolArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import side_by_side
from strandline.contract.progress import report_progress
from strandline.inputs.annotation import Annotation
from strandline.inputs.genome import Genome
from strandline.inputs.groups import Groups
from strandline.results.manifest import Headline
from strandline.results.result import Result

MAX_VALUES = 2_000_000_000
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Settings:
    rules: Rules
    counting: Counting
    sheet: SheetChoices
    index_min_reads: int
    de_novo_limit: int
    types: Sequence[str]
    multimapped: bool
    splice_sites: Sequence[str]
    star_motifs: bool


def analyse(
    junctions: Junctions,
    annotation: Annotation,
    genome: Genome | None,
    groups: Groups | None,
    events: EventIndex | None,
    settings: Settings,
) -> Result:
    allowed = allowed_motifs(settings.splice_sites)
    files = sort_files(junctions.files, ColumnNames())
    index, design, genes = _index(files, annotation, genome, groups, events, settings)
    with runaways_explained(index.names.chroms):
        gene_names = genes.of_events(index.members, index.exons, len(index.events))
    del genes
    motifs = _motifs(index, genome, settings)
    valid = np.ones(len(index.events), bool) if motifs is None else passing(motifs, allowed)
    _refuse_too_many_values(int(valid.sum()), len(design.samples))
    found = survey(index.matrix, index.events[valid], settings.rules, design)
    _explain(index, design, found, files, settings)

    # Events that some sample measures come first, so that a table opens on them.
    order = np.argsort(found.measured == 0, kind="stable")
    rows = np.flatnonzero(valid)
    described = tables.describe_events(index, gene_names)
    written = [
        tables.events_table(described.iloc[rows], found, order),
        *([] if found.changes is None else [tables.changes_table(described.iloc[rows], found.changes)]),
        tables.samples_table(index.matrix, design, found),
        *([] if motifs is None else [tables.splice_sites_table(described, index.events, motifs, valid)]),
        tables.psi_table(index, described, rows[order], settings.rules),
        *tables.index_tables(index),
    ]
    featured = _featured(found, index.events.has_exon[rows, 1])
    details = {
        "samples": design.samples,
        "groups": design.groups,
        "group_order": design.group_order,
        "featured_event": None if featured is None else described["event"].iloc[rows[featured]],
        "gff3": index.gff3,
    }
    return Result.create(
        summary=_summary(index, design, found, failed=None if motifs is None else int((~valid).sum())),
        tables=written,
        methods=_methods(settings, design, found, checked=motifs is not None, reused=events is not None),
        details=details,
    )


def _index(
    files: list[JunctionFile],
    annotation: Annotation,
    genome: Genome | None,
    groups: Groups | None,
    events: EventIndex | None,
    settings: Settings,
) -> tuple[Index, Design, Genes]:
    earlier = None
    if events is not None and events.result is not None:
        earlier = earlier_events.from_result(events.result)
    elif events is not None:
        earlier = earlier_events.from_tables(earlier_events.index_tables(events.files))
    # Files of one sample each are named already, so a fault in the sheet need not wait for hours of BAM files.
    names = [file.sample for file in files if file.sample is not None]
    design = lay_out(groups, settings.sheet, names, files) if len(names) == len(files) else None
    if design:
        files, design = _used(files, design)
    report_progress("Reading the annotation")
    models = read_gene_models(annotation.file)
    reads = read_junctions(files, settings.counting, ColumnNames())
    design = design or lay_out(groups, settings.sheet, list(reads.samples), reads.origins)
    shared_chromosomes(reads.chroms, models.chroms, models.source)
    earlier = earlier and earlier.on(reads.chroms)
    place = partial(Genes.place, models, reads.chroms.find(models.chroms))
    collect = partial(build_matrix, reads, design, genome=genome, multimapped=settings.multimapped)
    if (strand_of(reads.junctions[0]) == UNTOLD).any():
        genes = place()
        matrix = collect(introns=genes.introns)
    else:
        jobs: list[Callable[[], Any]] = [place, partial(collect, introns=None)]
        genes, matrix = side_by_side(jobs)
    index = build_index(
        matrix,
        reads.chroms.names,
        genes,
        min_reads=settings.index_min_reads,
        limit=settings.de_novo_limit,
        types=settings.types,
        earlier=earlier,
    )
    return index, design, genes


def _used(files: list[JunctionFile], design: Design) -> tuple[list[JunctionFile], Design]:
    used = np.flatnonzero(design.sample_of >= 0)
    return [files[at] for at in used], replace(design, sample_of=design.sample_of[used])


def _motifs(index: Index, genome: Genome | None, settings: Settings) -> TextArray | None:
    if genome is not None:
        return read_event_motifs(genome, index.names.chroms, index.events)
    if not settings.star_motifs:
        return None
    junctions, numbers = event_junctions(index.events)
    codes = np.append(index.matrix.motif, NO_MOTIF)[index.matrix.junctions.find(junctions.left, junctions.right)]
    if unknown := int((codes == NO_MOTIF).sum()):
        raise InputError(
            f"STAR gave no motif for {counted(unknown, 'junction')} of the events.",
            code="no-motifs",
            field="star_motifs",
            hint="Give the genome to check splice sites.",
        )
    motifs: TextArray = np.array(STAR_MOTIFS, object)[codes[numbers]]
    return motifs


def _refuse_too_many_values(events: int, samples: int) -> None:
    if events * samples > MAX_VALUES:
        raise InputError(
            f"{events:,} events in {samples:,} samples are more than the limit of {MAX_VALUES:,} values.",
            code="too-many-values",
            hint="Pool cells, raise index-min-reads, or ask for fewer event types.",
        )


def _explain(index: Index, design: Design, found: Survey, files: list[JunctionFile], settings: Settings) -> None:
    """Say why a result is emptier than its user expects."""
    droplets = any(file.kind == "STARsolo" for file in files) and not design.pooled
    pool = "Single droplet cells seldom have enough reads: pool cells with a sheet and the pool-by option."
    if not len(index.events):
        kept = f"{index.kept.sum():,} of {counted(len(index.kept), 'junction')} have {settings.index_min_reads} reads"
        cure = pool if droplets else "For shallow data, lower index-min-reads or pool samples with pool-by."
        notify("no-events", f"No event was found; {kept} in one sample. {cure}", level="warning")
    elif len(found.measured) and not found.measured.any():
        cure = pool if droplets else "The cases per sample say why; for shallow data, lower min-reads or pool samples."
        notify("no-psi", f"No event has a Psi in any sample. {cure}", level="warning")
    elif droplets:
        notify("cells-not-pooled", pool)
    if not settings.multimapped and not index.matrix.entries["multi"].any():
        message = "The junction files mark no read as multi-mapped, so all their reads count."
        notify("multimapping-unknown", message, level="warning")
    if design.groups is None:
        return
    sizes = np.bincount(design.group_numbers + 1, minlength=len(design.group_order) + 1)[1:]
    if len(sizes) < 2:
        notify("one-group", f"The column {design.group_column} has fewer than two groups, so none were compared.")
    elif single := [name for name, size in zip(design.group_order, sizes, strict=True) if size < 2]:
        message = f"Changes have no p-value for groups of one sample, which show no variation: {listing(single)}."
        notify("no-replicates", message, count=len(single), level="warning")
    if len(sizes) > MAX_PAIRED_GROUPS:
        notify("many-groups", f"There are {len(sizes):,} groups, so each was compared with all others together.")


def _featured(found: Survey, cassette: BoolArray) -> int | None:
    """The event that figures open on: the clearest change, or else one that is widely measured and varies.

    Skipped and mutually exclusive exons go first, since they are the easiest to read.
    """
    if not len(found.measured):
        return None
    if found.changes is not None and (found.changes["q"] < SIGNIFICANT).any():
        changed = found.changes["event"][found.changes["q"] < SIGNIFICANT].to_numpy()
        return int(changed[np.argmax(cassette[changed])])
    return int(np.argmax((np.nan_to_num(found.deviation) + 1e-3) * found.measured * (1 + cassette)))


def _summary(index: Index, design: Design, found: Survey, *, failed: int | None) -> list[Headline]:
    kept, quantified = int(index.kept.sum()), int(np.count_nonzero(found.measured))
    annotated = 100 * (index.kept & index.annotated).sum() / kept if kept else None
    summary = [
        Headline("events_quantified", "Events quantified", quantified, "Events with a Psi in at least one sample."),
        Headline(
            "events_never_measured",
            "Events without Psi",
            len(found.measured) - quantified,
            "Events that the pooled junctions form, but for which no sample has a Psi.",
        ),
        Headline("samples", "Pools" if design.pooled else "Samples", len(design.samples)),
        Headline("junctions", "Junctions", len(index.kept), "Distinct junctions in all samples."),
        Headline("junctions_kept", "Junctions kept", kept, "Junctions with enough reads in at least one sample."),
        Headline(
            "percent_annotated",
            "Junctions annotated (%)",
            annotated,
            "Kept junctions that are introns of the annotation.",
        ),
        Headline("de_novo_exons", "De novo exons", np.count_nonzero(index.exons.origin == DE_NOVO)),
    ]
    if failed is not None:
        summary.append(Headline("events_failed", "Failed splice-site check", failed))
    if found.changes is not None and found.changes["q"].notna().any():
        changed = found.changes["event"][found.changes["q"] < SIGNIFICANT].nunique()
        summary.append(Headline("events_changed", "Events that change", changed, "q < 0.05 in some comparison."))
    return summary


def _methods(settings: Settings, design: Design, found: Survey, *, checked: bool, reused: bool) -> str:
    rules = settings.rules
    kinds = ", ".join(kind.title.lower() for name, kind in TYPES.items() if name in settings.types)
    sentences = [
        f"Junction reads ({'unique and multi-mapped' if settings.multimapped else 'uniquely mapped only'}) of "
        f"{counted(len(design.samples), 'pool' if design.pooled else 'sample')} were analysed with Strandline by the "
        "outrigger method (Song et al. 2017).",
        design.pooled and f"Cells were pooled by {settings.sheet.pool_by} before indexing.",
        f"Events ({kinds}) were taken from an earlier index."
        if reused
        else f"Events ({kinds}) were formed from junctions with at least {settings.index_min_reads} reads in one "
        f"sample, annotated exons, and de novo exons shorter than {settings.de_novo_limit} nt.",
        checked and f"Events were kept if every intron had a motif among {', '.join(settings.splice_sites)}.",
        f"Psi was calculated from the {'mean' if rules.method == 'mean' else 'minimum'} of each isoform's junction "
        f"counts under outrigger's eleven cases, with {rules.min_reads} reads as sufficient and at most "
        f"{rules.uneven:g}-fold uneven coverage.",
        found.changes is not None
        and f"Differences in Psi by {design.group_column} were tested with a quasi-binomial F-test with beta-binomial "
        "weights and empirical Bayes moderation of the dispersion (Smyth 2004); Benjamini-Hochberg q-values were "
        "calculated within each comparison.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
