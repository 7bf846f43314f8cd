"""What a splicing run says in words: why it is emptier than its user expects, and its methods."""

from strandline.analyses.splicing.inputs import EventOptions
from strandline.analyses.splicing.model.clusters import LONGEST_INTRON
from strandline.analyses.splicing.model.coverage import OVERHANG
from strandline.analyses.splicing.model.events import TYPES
from strandline.analyses.splicing.quantify.sources import Settings, Sources
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.inputs.study_design import StudyDesign

POOL = "Single droplet cells seldom have enough reads for a Psi: pool cells with a sheet and the pool-by option."


def explain(sources: Sources, settings: Settings, *, measured: bool) -> None:
    index, study, types = sources.index, sources.study, settings.finding.types
    if not len(index.events):
        _explain_no_events(sources, settings.finding.index_min_reads)
    elif not measured:
        cure = (
            POOL
            if study.droplets
            else "The cases per sample say why; for shallow data, lower min-reads or pool samples."
        )
        notify("no-psi", f"No event has a Psi in any sample. {cure}", level="warning")
    elif study.droplets:
        notify("cells-not-pooled", POOL)
    if "RI" in types and tuple(types) != tuple(EventOptions.types) and index.matrix.unspliced is None:
        message = (
            "No retained introns were measured. They need an annotation, alignments with unspliced reads for every "
            "sample, and the cases option at its default."
        )
        notify("no-retention", message, level="warning")
    unique_only = all(file.tags for file in sources.files)
    if settings.psi.ignore_multimapping and not unique_only and not index.matrix.entries["multi"].any():
        message = "The junction files mark no read as multi-mapped, so all their reads count."
        notify("multimapping-unknown", message, level="warning")
    if study.groups and len(study.groups.order) < 2:
        notify("one-group", f"The column {study.groups.column} has fewer than two groups, so none were compared.")


def _explain_no_events(sources: Sources, min_reads: int) -> None:
    index, found = sources.index, len(sources.clusters)
    reads = index.matrix.totals.reads
    others = f" See the {counted(found, 'intron cluster')}." if found else ""
    if sources.genes is None:
        notify("no-events", f"Events need an annotation.{others}", level="info" if found else "warning")
    elif 2 * reads[index.kept].sum() < reads.sum():
        kept = f"{index.kept.sum():,} of {counted(len(index.kept), 'junction')} have {min_reads} reads in one sample"
        cure = (
            POOL if sources.study.droplets else "For shallow data, lower index-min-reads or pool samples with pool-by."
        )
        notify("no-events", f"No event was found; {kept}. {cure}{others}", level="warning")
    else:
        message = f"The junctions have enough reads, but form no event of the types that were asked for.{others}"
        notify("no-events", message, level="info" if found else "warning")


def methods(
    sources: Sources, settings: Settings, design: StudyDesign | None, allowed: list[str], *, checked: bool, reused: bool
) -> str:
    study, files = sources.study, sources.files
    unique = settings.psi.ignore_multimapping or all(file.tags for file in files)
    counts = "Molecules on junctions" if all(file.counts_molecules for file in files) else "Junction reads"
    sentences = [
        f"{counts} ({'uniquely mapped only' if unique else 'unique and multi-mapped'}) of "
        f"{counted(len(study.samples.names), 'pool' if study.pooled else 'sample')} were analysed with Strandline.",
        settings.counting.ignore_duplicates and "Reads marked as duplicates were left out.",
        study.pooled and f"Cells were pooled by {settings.study.pool_by}.",
        *(_of_events(sources, settings, checked=checked, reused=reused) if sources.genes or reused else ()),
        f"Introns of up to {LONGEST_INTRON // 1000} kb that share a splice site were clustered (Li et al. 2018).",
        *(_of_changes(design, study.groups.column, allowed) if design and study.groups else ()),
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def _of_events(sources: Sources, settings: Settings, *, checked: bool, reused: bool) -> list[object]:
    rules, finding, retention = settings.rules, settings.finding, bool(sources.index.events.retained.any())
    kinds = ", ".join(
        TYPES[kind].title.lower() for kind in TYPES if kind in finding.types and (kind != "RI" or retention)
    )
    junctions = (
        f"{'' if rules.outrigger else 'annotated junctions, '}junctions with at least {finding.index_min_reads} reads "
        f"in {'all cells together' if sources.study.droplets else 'one sample'}"
    )
    uneven = f"at most {rules.uneven:g}-fold uneven coverage"
    samples = (
        f"under outrigger's eleven cases, with {rules.min_reads} reads as sufficient and {uneven}"
        if rules.outrigger
        else f"in samples with {rules.min_reads} reads on both isoforms together, for events with {uneven} overall"
    )
    return [
        f"Events ({kinds}) were taken from an earlier index."
        if reused
        else f"Events ({kinds}) were formed as in outrigger (Song et al. 2017) from {junctions}, annotated exons, and "
        f"de novo exons shorter than {finding.max_de_novo_exon_length} nt.",
        checked and f"Events were kept if every intron had a motif among {', '.join(finding.valid_splice_sites)}.",
        f"Psi was calculated from the {'mean' if rules.method == 'mean' else 'minimum'} of each isoform's junction "
        f"counts, {samples}.",
        retention and f"A read that covered {OVERHANG} nt on both sides of an intron's end counted as retaining it.",
    ]


def _of_changes(design: StudyDesign, column: str, allowed: list[str]) -> list[object]:
    allowing = f", allowing for {listing(allowed, 12)}" if allowed else ""
    replicates = design.pairs or (design.units and design.units.column)
    return [
        f"Differences by {column} were tested in all samples with any read by logistic regression with beta-binomial "
        f"weights{allowing}, and empirical Bayes estimates of each group's dispersion (Smyth 2004).",
        replicates and f"Within a group, samples of one {replicates} were one replicate.",
        "The p-values of a cluster's introns were combined by Simes's method, and Benjamini-Hochberg q-values "
        "calculated within each comparison.",
    ]
