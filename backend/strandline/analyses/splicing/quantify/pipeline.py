"""From files to a result: read, index, check splice sites, measure and compare."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.splicing.inputs import EventOptions
from strandline.analyses.splicing.model.changes import Comparison
from strandline.analyses.splicing.model.exons import DE_NOVO
from strandline.analyses.splicing.model.psi import event_psi, exon_psi, intron_psi, intron_usage
from strandline.analyses.splicing.quantify import cluster_tables, detail_tables, tables
from strandline.analyses.splicing.quantify.explain import explain, methods
from strandline.analyses.splicing.quantify.sources import Inputs, Settings, Sources, read_sources
from strandline.analyses.splicing.quantify.survey import Retention, Survey, survey
from strandline.analyses.splicing.reading.indexing import Index, runaways_explained
from strandline.analyses.splicing.reading.junctions import NO_MOTIF, STAR_MOTIFS
from strandline.analyses.splicing.reading.motifs import allowed_motifs, event_junctions, passing, read_event_motifs
from strandline.analyses.splicing.reading.study import comparisons
from strandline.contract.arrays import FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted
from strandline.contract.parallel import side_by_side
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

MAX_VALUES = 2_000_000_000
SIGNIFICANT = 0.05
_MOST_IN_GRIDS = 2_000_000
_SCREENED_CLUSTERS, _SCREENED_VALUES = 300, 10_000_000


@dataclass(frozen=True)
class _Part:
    """What the events, or the clusters, add to a result."""

    tables: list[Table]
    details: list[Table]
    summary: list[Headline]
    featured: str | None
    changed: int | None


def run(inputs: Inputs, settings: Settings) -> Result:
    allowed = allowed_motifs(settings.finding.valid_splice_sites)
    sources = read_sources(inputs, settings)
    index, study = sources.index, sources.study
    motifs = _motifs(index, inputs.genome, settings.finding)
    valid = np.ones(len(index.events), bool) if motifs is None else passing(motifs, allowed)
    with runaways_explained(index.names.chroms):
        if design := study.design(settings.study):
            design.ask_about_others(_screened_psi(sources) if design.others else np.empty(0), what="splicing")
        compared = comparisons(study, design, settings.study) if design else []
        allowed_for = design.allowed_for((one.title, one.side) for one in compared) if design else []
        introns = cluster_tables.describe_introns(sources)
        jobs: list[Callable[[], Any]] = [
            partial(tables.describe_events, sources, introns, settings.rules),
            partial(_clusters, sources, introns, compared, settings),
        ]
        described, clusters = side_by_side(jobs)
        events = _events(sources, described, np.flatnonzero(valid), compared, settings)
    checked = [] if motifs is None else [tables.splice_sites_table(described, index.events, motifs, valid)]
    quantified = next(headline.value for headline in events.summary if headline.name == "events_quantified")
    explain(sources, settings, measured=bool(quantified) or not valid.any())

    # The figures open on a cluster only if no event says as much.
    on_cluster = clusters.featured and (not quantified or (clusters.changed and not events.changed))
    details = {
        "samples": study.samples.names,
        "groups": study.groups.labels.tolist() if study.groups else None,
        "group_order": study.group_order,
        "group_column": study.groups.column if study.groups else None,
        "replicates": design and (design.pairs or (design.units.column if design.units else None)),
        "droplets": study.droplets,
        "molecules": all(file.counts_molecules for file in sources.files),
        "featured_event": None if on_cluster else events.featured,
        "featured_cluster": clusters.featured,
        "coverage": sources.depth and {"by": sources.depth.lanes.by, "names": sources.depth.lanes.names},
        "chroms": list(index.names.chroms),
        "gff3": index.gff3,
    }
    summary = [*events.summary, *clusters.summary, *_junction_summary(sources)]
    if motifs is not None:
        summary.append(Headline("events_failed", "Failed splice-site check", int((~valid).sum())))
    for name, part in (("events", events), ("clusters", clusters)):
        if part.changed is not None:
            label = f"{name.capitalize()} that change"
            summary.append(Headline(f"{name}_changed", label, part.changed, "q < 0.05 in some comparison."))
    *event_tables, samples = events.tables
    listed = [*clusters.tables, *event_tables] if on_cluster else [*event_tables, *clusters.tables]
    return Result.create(
        summary=summary,
        tables=[*listed, samples, *checked, *events.details, *clusters.details, *detail_tables.source_tables(sources)],
        methods=methods(
            sources, settings, design, allowed_for, checked=motifs is not None, reused=inputs.events is not None
        ),
        details=details,
    )


def _events(
    sources: Sources, described: pd.DataFrame, rows: IntArray, compared: list[Comparison], settings: Settings
) -> _Part:
    """`rows` are the events that passed the splice-site check."""
    matrix, events, rules = sources.index.matrix, sources.index.events[rows], settings.rules
    described, values = described.iloc[rows].reset_index(drop=True), len(rows) * len(matrix.samples)
    if rules.outrigger and values > MAX_VALUES:
        raise InputError(
            f"{len(rows):,} events in {len(matrix.samples):,} samples are over the limit of {MAX_VALUES:,} values.",
            code="too-many-values",
            hint="Leave the cases option at its default, which stores only the samples with reads, or pool cells.",
        )
    retention = (
        Retention.of(event_psi(matrix, events[events.retained], rules), compared) if events.retained.any() else None
    )
    features = event_psi(matrix, events, rules)
    background = (events.retained, retention) if retention else None
    found = survey(features, compared, rules.min_reads, "Measuring Psi", background)

    # Events that some sample measures come first, so that a table opens on them.
    order = np.argsort(found.measured == 0, kind="stable")
    skipped = order[events.are(["SE"])[order]]
    exons = exon_psi(matrix, events.exon_left[skipped, 1], events.exon_right[skipped, 1], rules.min_reads)
    by_exon = survey(exons, compared, rules.min_reads, "Measuring exons")
    changes = tables.event_changes(found, by_exon, skipped) if compared else None
    grids = rules.outrigger or not (sources.study.droplets or values > _MOST_IN_GRIDS)
    listed = [
        tables.events_table(described, found, pd.Series(by_exon.mean, skipped), order),
        *([] if changes is None else [tables.changes_table(described, changes)]),
        tables.samples_table(matrix, sources.study, found, retention),
    ]
    details = [
        detail_tables.values_table(
            "events", event_psi(matrix, events[order], rules), described.iloc[order], grids=grids
        ),
        detail_tables.values_table("exons", exons, described.iloc[skipped], grids=False),
    ]
    quantified = int(np.count_nonzero(found.measured))
    summary = [
        Headline("events_quantified", "Events quantified", quantified, "Events with a Psi in at least one sample."),
        Headline(
            "events_never_measured",
            "Events without Psi",
            len(rows) - quantified,
            "Events that the pooled junctions form, but for which no sample has a Psi.",
        ),
    ]
    changed = _changed(changes, "feature")
    featured = _featured(found, events.has_exon[:, 1], changed)
    event = None if featured is None else described["event"].iloc[featured]
    return _Part(listed, details, summary, event, None if changed is None else len(changed))


def _clusters(sources: Sources, introns: pd.DataFrame, compared: list[Comparison], settings: Settings) -> _Part:
    clusters, min_reads = sources.clusters, settings.psi.min_reads
    matrix = sources.index.matrix
    listed, changed = [cluster_tables.clusters_table(introns)], None
    if compared:
        usage = intron_usage(matrix, clusters.junction, clusters.cluster, min_reads)
        changes = survey(usage, compared, min_reads, "Comparing clusters").changes
        listed += cluster_tables.change_tables(introns, clusters, changes)
        assert isinstance(listed[1].rows, pd.DataFrame)
        changed = _changed(listed[1].rows, "cluster")
    # Without a change, the cluster whose lesser introns have most reads.
    lesser = introns.assign(lesser=introns["reads"] * (1 - introns["usage"])).nlargest(1, "lesser")["cluster"]
    featured = next(iter([*([] if changed is None else changed[:1]), *lesser]), None)
    names = introns.rename(columns={"intron": "event"}).assign(event_name=cluster_tables.intron_names(introns))
    summary = [Headline("clusters", "Intron clusters", len(clusters), "Sets of introns that share splice sites.")]
    details = [
        detail_tables.values_table("introns", intron_psi(matrix, clusters.junction, min_reads), names, grids=False)
    ]
    return _Part(listed, details, summary, featured, None if changed is None else len(changed))


def _changed(changes: pd.DataFrame | None, column: str) -> np.ndarray | None:
    """The significant things, the clearest first; None if nothing was tested."""
    if changes is None or changes["q"].isna().all():
        return None
    return np.asarray(changes[column][changes["q"] < SIGNIFICANT].unique())


def _featured(found: Survey, cassette: np.ndarray, changed: IntArray | None) -> int | None:
    """The event that figures open on: the clearest change, or else one that is widely measured and varies.

    Skipped and mutually exclusive exons go first, since they are the easiest to read.
    """
    if changed is not None and len(changed):
        return int(changed[np.argmax(cassette[changed])])
    interest = (np.nan_to_num(found.deviation) + 1e-3) * found.measured * (1 + cassette)
    return int(np.argmax(interest)) if len(interest) else None


def _screened_psi(sources: Sources) -> FloatArray:
    """Shape (clusters, samples): the Psi of the main intron of those clusters that can show most."""
    matrix, clusters = sources.index.matrix, sources.clusters
    reads = matrix.totals.reads[clusters.junction]
    main = clusters.leading(reads)
    lesser = np.bincount(clusters.cluster, reads) - reads[main]
    chosen = np.argsort(-lesser, kind="stable")[: min(_SCREENED_CLUSTERS, _SCREENED_VALUES // len(matrix.samples))]
    rows = np.flatnonzero(np.isin(clusters.cluster, chosen))
    usage, is_main = intron_psi(matrix, clusters.junction[rows], 1), np.isin(rows, main)
    grids = usage.blocks(
        lambda values: values.grid(values.psi, np.nan)[is_main[values.rows]], "Checking the sheet", grids=True
    )
    return np.concatenate(list(grids))


def _motifs(index: Index, genome: Genome | None, options: EventOptions) -> TextArray | None:
    if genome is not None:
        return read_event_motifs(genome, index.names.chroms, index.events)
    if not options.star_motifs:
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


def _junction_summary(sources: Sources) -> list[Headline]:
    index, study = sources.index, sources.study
    kept = int(index.kept.sum())
    annotated = 100 * (index.kept & index.annotated).sum() / kept if kept and sources.genes else None
    return [
        Headline(
            "samples", "Pools" if study.pooled else "Cells" if study.droplets else "Samples", len(study.samples.names)
        ),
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
