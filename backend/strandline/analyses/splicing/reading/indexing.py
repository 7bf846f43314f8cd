"""The index: all junctions with their reads, the exons, and the events that they form."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from strandline.analyses.splicing.model.events import (
    JUNCTION_TYPES,
    Events,
    de_novo_exons,
    find_events,
    internal_terminals,
    without_exons,
)
from strandline.analyses.splicing.model.exons import ANNOTATED, DE_NOVO, Exons, Members
from strandline.analyses.splicing.model.matrix import JunctionMatrix, assemble
from strandline.analyses.splicing.model.naming import Names
from strandline.analyses.splicing.model.psi import PsiRules, conflicts
from strandline.analyses.splicing.model.sites import (
    MINUS,
    PLUS,
    Intervals,
    RunawayLocusError,
    among,
    is_stranded,
    on_strand,
)
from strandline.analyses.splicing.reading.earlier import EarlierEvents
from strandline.analyses.splicing.reading.genes import Genes
from strandline.analyses.splicing.reading.junction_counts import NumberedRows, Reads
from strandline.analyses.splicing.reading.junctions import NO_MOTIF
from strandline.analyses.splicing.reading.motifs import genome_motifs
from strandline.analyses.splicing.reading.strands import distrusted, infer_strands
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.genome.intervals import touches
from strandline.genome.positions import position_of, sequence_of, strand_of
from strandline.inputs.genome import Genome
from strandline.inputs.samples import Samples

WRONG_BUILD_SHARE = 0.01
WRONG_BUILD_JUNCTIONS = 100
_SOUND_SHARE = 0.2
_DRAWN_PER_SAMPLE = 1000
_NO_ATTRIBUTES = pa.schema(
    {"exon": pa.int64()} | dict.fromkeys(("gene_id", "gene_name", "transcript_id", "attributes"), pa.string())
).empty_table()


@dataclass(frozen=True)
class Index:
    names: Names
    matrix: JunctionMatrix
    kept: BoolArray
    annotated: BoolArray
    """For each junction: whether one sample has enough reads on it, and whether it is an annotated intron."""
    exons: Exons
    events: Events
    members: Members
    ids: pa.Array
    attributes: pa.Table
    """Lines of the annotation: exon, gene_id, gene_name, transcript_id and the text of all attributes."""
    gff3: bool


@dataclass(frozen=True)
class IndexRules:
    min_reads: int
    limit: int
    """De novo exons are shorter than this."""
    types: Collection[str]
    psi: PsiRules
    """Under outrigger's cases, the events are outrigger's too."""
    in_all_samples: bool = False
    """A junction needs `min_reads` in all samples together, since each is a droplet cell."""


def build_matrix(
    reads: Reads, samples: Samples, *, introns: Intervals | None, genome: Genome | None, multimapped: bool
) -> JunctionMatrix:
    """Infer strands, pool samples and add up the junctions that become equal. This empties `reads`."""
    left, right = reads.junctions.intervals
    # STAR takes the strand from the motif, so its own files never list both.
    if (reads.junctions.motif[: len(left)] == NO_MOTIF).any():
        left = distrusted(left, right)
    motifs = partial(genome_motifs, genome, reads.chroms.names) if genome else None
    strands = infer_strands(left, right, introns=introns, motifs=motifs)
    report_progress("Collecting the junctions")
    rows = sum(len(block.sample) for block in reads.junctions.blocks)
    edges = Intervals(*reads.unspliced.intervals)
    unspliced = _collected(reads.unspliced, edges, samples, multimapped, None) if len(edges) else None
    junctions = Intervals(on_strand(left, strands), on_strand(right, strands))
    matrix = _collected(reads.junctions, junctions, samples, multimapped, unspliced)
    junctions = matrix.junctions
    if len(samples.names) == len(samples.source_of) and (repeats := rows - len(matrix.entries)):
        message = f"Added {counted(repeats, 'row')} to others of the same sample and junction."
        notify("repeated-junctions", message, count=repeats)
    if unstranded := int(np.count_nonzero(~is_stranded(junctions.left))):
        message = f"{unstranded:,} of {counted(len(junctions), 'junction')} have no known strand and form no event."
        notify("unknown-strand", message, count=unstranded)
    if empty := [name for name, depth in zip(samples.names, matrix.totals.depth, strict=True) if not depth]:
        message = f"No junction reads in {counted(len(empty), 'sample')}: {listing(empty)}."
        notify("empty-samples", message, count=len(empty), level="warning")
    return matrix


def _collected(
    rows: NumberedRows, intervals: Intervals, samples: Samples, multimapped: bool, unspliced: JunctionMatrix | None
) -> JunctionMatrix:
    motif = np.full(len(intervals), NO_MOTIF, np.uint8)
    np.minimum.at(motif, intervals.numbers, rows.motif[: len(intervals.numbers)])
    offsets, entries = assemble(rows.blocks, samples.source_of, intervals.numbers, len(intervals), len(samples.names))
    rows.blocks.clear()
    if not (present := np.diff(offsets) > 0).all():
        intervals = Intervals(intervals.left[present], intervals.right[present])
        motif, offsets = motif[present], np.append(offsets[:-1][present], len(entries))
    return JunctionMatrix(intervals, motif, offsets, entries, samples.names, multimapped, unspliced)


def build_index(
    matrix: JunctionMatrix,
    chroms: Sequence[str],
    genes: Genes | None,
    rules: IndexRules,
    *,
    earlier: EarlierEvents | None = None,
    clustered: IntArray | None = None,
) -> Index:
    """Find the events or, with `earlier`, take those. The exons beside the junctions `clustered` are kept too."""
    report_progress("Finding events")
    junctions, names, none = matrix.junctions, Names(chroms), np.empty(0, np.int64)
    kept = (matrix.totals.reads if rules.in_all_samples else matrix.totals.most) >= rules.min_reads
    annotated = genes.introns.find(junctions.left, junctions.right) >= 0 if genes else np.zeros_like(kept)
    known = {ANNOTATED: (genes.exons.left, genes.exons.right) if genes else (none, none)}
    if genes:
        _check_annotation(matrix, kept, annotated, chroms, genes)
    enough = kept & is_stranded(junctions.left)
    retention = "RI" in rules.types and matrix.unspliced is not None
    with runaways_explained(chroms):
        if earlier is not None:
            wanted = earlier.events.are(JUNCTION_TYPES) & earlier.events.are(rules.types)
            if retention and genes:
                gap = earlier.events.left[:, 0], earlier.events.right[:, 0]
                wanted |= earlier.events.retained & (genes.introns.find(*gap) >= 0)
            exons, events = Exons.of(known | {DE_NOVO: earlier.exons}), earlier.events[wanted]
        elif genes:
            novel = de_novo_exons(_some(junctions, enough), genes.exons, limit=rules.limit)
            exons = Exons.of(known | {DE_NOVO: (novel.left, novel.right)})
            events = _events(matrix, enough, annotated, exons, genes, rules)
            exons = exons.with_inferred(events)
            if retention:
                events = Events.joined([events, _retained_introns(_some(junctions, enough), genes)])
        else:
            exons, events = Exons.of(known), Events.joined([])
        enough[none if clustered is None else clustered] = True
        exons, members = _exons_in_use(exons, events, _some(junctions, enough))
        in_tree = Members(*(column[~events.retained[members.event]] for column in members))
        attributes = genes.attributes(in_tree, exons) if genes else _NO_ATTRIBUTES
    ids = names.events(events, exons) if earlier is None else earlier.ids.filter(wanted)
    return Index(
        names, matrix, kept, annotated, exons, events, members, ids, attributes, bool(genes and genes.models.gff3)
    )


def _some(junctions: Intervals, chosen: BoolArray) -> Intervals:
    return Intervals(junctions.left[chosen], junctions.right[chosen])


def _events(
    matrix: JunctionMatrix, enough: BoolArray, annotated: BoolArray, exons: Exons, genes: Genes, rules: IndexRules
) -> Events:
    find = partial(
        find_events,
        exons=exons.at,
        first_exon_ends=genes.first_exon_ends,
        last_exon_starts=genes.last_exon_starts,
        limit=rules.limit,
        types=rules.types,
    )
    if rules.psi.outrigger:
        return find(_some(matrix.junctions, enough))
    # An annotated junction needs one read only, or an exon that is almost always skipped would be no event.
    events = find(_some(matrix.junctions, enough | (annotated & (matrix.totals.reads > 0))))
    deep = enough[matrix.junctions.find(*(sites[:, :4] for sites in events.junctions()))]
    formed = deep.all(axis=1) | (deep.any(axis=1) & (conflicts(matrix, events, rules.psi) == 0))
    return events[formed & ~internal_terminals(events, matrix.junctions, matrix.totals.reads, exons.at)]


def _retained_introns(spliced: Intervals, genes: Genes) -> Events:
    """The annotated introns that are spliced, and those with a site that only unannotated junctions use."""
    annotated = genes.introns
    chosen = spliced.find(annotated.left, annotated.right) >= 0
    left, right = (
        among(own, theirs) & ~among(own, own[chosen])
        for own, theirs in ((annotated.left, spliced.left), (annotated.right, spliced.right))
    )
    chosen |= left | right
    # Unspliced reads have no strand, so an opposite gene's exon at an intron's end would pass for its retention.
    for ends in (annotated.left, annotated.right):
        opposite = on_strand(ends, PLUS + MINUS - strand_of(ends))
        chosen &= ~touches(opposite, opposite, genes.exons.left, genes.exons.right)
    return without_exons(*(np.repeat(sites[chosen, None], 2, axis=1) for sites in (annotated.left, annotated.right)))


def _exons_in_use(exons: Exons, events: Events, junctions: Intervals) -> tuple[Exons, Members]:
    """Those that take part in an event or touch a junction."""
    members = exons.members(events)
    used = among(exons.at.right + 1, junctions.left) | among(exons.at.left - 1, junctions.right)
    used[members.exon] = True
    return exons.part(used), members._replace(exon=(np.cumsum(used) - 1)[members.exon])


@contextmanager
def runaways_explained(chroms: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except RunawayLocusError as locus:
        at = np.array(locus.site)
        place = f"{chroms[int(sequence_of(at))]}:{position_of(at):,}"
        raise InputError(
            f"The junctions combine in {locus.pairs:,} ways, too many to index, and most of all at {place}.",
            code="runaway-locus",
            hint="Ask for more reads per junction, shorten the de novo exons, or remove that locus's junctions.",
        ) from None


def _samples_of_another_build(matrix: JunctionMatrix, annotated: BoolArray) -> list[str]:
    """A batch that was aligned to another build hides in the overall share. A draw of the entries shows it."""
    entries, samples = len(matrix.entries), len(matrix.samples)
    most = min(_DRAWN_PER_SAMPLE * samples, 5_000_000)
    stride = max(1, entries // max(most, 1))
    drawn = np.arange(0, entries - stride + 1, stride) + np.random.default_rng(0).integers(
        stride, size=entries // stride
    )
    sample, known = matrix.entries["sample"][drawn], annotated.repeat(np.diff(np.searchsorted(drawn, matrix.offsets)))
    total = np.bincount(sample, minlength=samples)
    share = np.bincount(sample[known], minlength=samples) / np.where(total >= WRONG_BUILD_JUNCTIONS, total, np.nan)
    odd = (share < WRONG_BUILD_SHARE) & (share >= _SOUND_SHARE).any()
    return [matrix.samples[at] for at in np.flatnonzero(odd)]


def _check_annotation(
    matrix: JunctionMatrix, kept: BoolArray, annotated: BoolArray, chroms: Sequence[str], genes: Genes
) -> None:
    # Where no junction has enough reads, as in droplet cells, the build can still be told from all of them.
    judged = kept if kept.sum() >= WRONG_BUILD_JUNCTIONS else np.ones_like(kept)
    total, known = int(judged.sum()), int((judged & annotated).sum())
    # An annotation of a few genes explains few junctions, but then many of its own introns are seen.
    if total >= WRONG_BUILD_JUNCTIONS and known < WRONG_BUILD_SHARE * min(total, len(genes.introns)):
        raise InputError(
            f"Only {known:,} of {total:,} junctions are introns of this annotation. It is probably for another "
            "genome build than the reads were aligned to.",
            code="wrong-genome-build",
            source=genes.models.source,
            hint="Give the annotation of the aligner's build. Without one, splicing finds clusters of introns only.",
        )
    if odd := _samples_of_another_build(matrix, annotated):
        notify(
            "wrong-genome-build",
            f"In {counted(len(odd), 'sample')}, unlike the others, almost no junction is an intron of "
            f"{genes.models.source}. Check that these were aligned to the same genome build: {listing(odd)}.",
            count=len(odd),
            level="warning",
        )
    chrom = sequence_of(matrix.junctions.left[kept])
    if len(outside := chrom[~np.isin(chrom, genes.chroms)]):
        notify(
            "chromosomes-not-annotated",
            f"{len(outside):,} of {counted(len(chrom), 'kept junction')} lie on chromosomes that "
            f"{genes.models.source} lacks: {listing(chroms[number] for number in np.unique(outside))}.",
            count=len(outside),
            level="warning" if len(outside) > len(chrom) / 10 else "info",
        )
