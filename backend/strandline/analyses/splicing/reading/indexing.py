"""The index: all junctions with their reads, the exons, and the events that they form."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from strandline.analyses.splicing.model.events import TYPES, Events, de_novo_exons, find_events
from strandline.analyses.splicing.model.exons import ANNOTATED, DE_NOVO, Exons, Members
from strandline.analyses.splicing.model.matrix import JunctionMatrix, assemble
from strandline.analyses.splicing.model.naming import Names
from strandline.analyses.splicing.model.sites import (
    Intervals,
    RunawayLocusError,
    among,
    chrom_of,
    is_stranded,
    on_strand,
    position,
)
from strandline.analyses.splicing.reading.earlier import EarlierEvents
from strandline.analyses.splicing.reading.genes import Genes
from strandline.analyses.splicing.reading.junction_counts import Reads
from strandline.analyses.splicing.reading.junctions import NO_MOTIF
from strandline.analyses.splicing.reading.motifs import genome_motifs
from strandline.analyses.splicing.reading.strands import infer_strands
from strandline.analyses.splicing.reading.study import Design
from strandline.contract.arrays import BoolArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.inputs.genome import Genome

WRONG_BUILD_SHARE = 0.01
WRONG_BUILD_JUNCTIONS = 100
_SOUND_SHARE = 0.2
_DRAWN_PER_SAMPLE = 1000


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


def build_matrix(
    reads: Reads, design: Design, *, introns: Intervals | None, genome: Genome | None, multimapped: bool
) -> JunctionMatrix:
    """Infer strands, pool samples and add up the junctions that become equal. This empties `reads`."""
    left, right = reads.junctions
    motifs = partial(genome_motifs, genome, reads.chroms.names) if genome else None
    strands = infer_strands(left, right, introns=introns, motifs=motifs)
    junctions = Intervals(on_strand(left, strands), on_strand(right, strands))
    motif = np.full(len(junctions), NO_MOTIF, np.uint8)
    np.minimum.at(motif, junctions.numbers, reads.motif[: len(left)])
    report_progress("Collecting the junctions")
    offsets, entries = assemble(reads.blocks, design.sample_of, junctions.numbers, len(junctions))
    reads.blocks.clear()
    if not (present := np.diff(offsets) > 0).all():
        junctions = Intervals(junctions.left[present], junctions.right[present])
        motif, offsets = motif[present], np.append(offsets[:-1][present], len(entries))
    matrix = JunctionMatrix(junctions, motif, offsets, entries, design.samples, multimapped)
    if unstranded := int(np.count_nonzero(~is_stranded(junctions.left))):
        message = f"{unstranded:,} of {counted(len(junctions), 'junction')} have no known strand and form no event."
        notify("unknown-strand", message, count=unstranded)
    if empty := [name for name, depth in zip(design.samples, matrix.totals[1], strict=True) if not depth]:
        message = f"No junction reads in {counted(len(empty), 'sample')}: {listing(empty)}."
        notify("empty-samples", message, count=len(empty), level="warning")
    return matrix


def build_index(
    matrix: JunctionMatrix,
    chroms: Sequence[str],
    genes: Genes,
    *,
    min_reads: int,
    limit: int,
    types: Collection[str],
    earlier: EarlierEvents | None = None,
) -> Index:
    """Find the events or, with `earlier`, take those. De novo exons are shorter than `limit`."""
    report_progress("Finding events")
    kept = matrix.totals[0] >= min_reads
    annotated = genes.introns.find(matrix.junctions.left, matrix.junctions.right) >= 0
    _check_annotation(matrix, kept, annotated, chroms, genes)
    usable = kept & is_stranded(matrix.junctions.left)
    junctions = Intervals(matrix.junctions.left[usable], matrix.junctions.right[usable])
    known = {ANNOTATED: (genes.exons.left, genes.exons.right)}
    names = Names(chroms)
    with runaways_explained(chroms):
        if earlier is None:
            novel = de_novo_exons(junctions, genes.exons, limit=limit)
            exons = Exons.of(known | {DE_NOVO: (novel.left, novel.right)})
            ends = {"first_exon_ends": genes.first_exon_ends, "last_exon_starts": genes.last_exon_starts}
            events = find_events(junctions, exons.at, **ends, limit=limit, types=types)
            exons = exons.with_inferred(events)
        else:
            wanted = np.isin(np.array(list(TYPES))[earlier.events.types], list(types))
            exons, events = Exons.of(known | {DE_NOVO: earlier.exons}), earlier.events[wanted]
        exons, members = _exons_in_use(exons, events, junctions)
        attributes = genes.attributes(members, exons)
    ids = names.events(events, exons) if earlier is None else earlier.ids.filter(wanted)
    return Index(names, matrix, kept, annotated, exons, events, members, ids, attributes, genes.models.gff3)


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
        place = f"{chroms[int(chrom_of(at))]}:{position(at):,}"
        raise InputError(
            f"The junctions combine in {locus.pairs:,} ways, too many to index, and most of all at {place}.",
            code="runaway-locus",
            hint="Ask for more reads per junction, shorten the de novo exons, or remove that locus's junctions.",
        ) from None


def _samples_of_another_build(matrix: JunctionMatrix, annotated: BoolArray) -> list[str]:
    """A batch that was aligned to another build hides in the overall share. A draw of the entries shows it."""
    entries, samples = len(matrix.entries), len(matrix.samples)
    most = min(_DRAWN_PER_SAMPLE * samples, 5_000_000)
    drawn = np.arange(entries) if entries <= most else np.sort(np.random.default_rng(0).integers(entries, size=most))
    sample, known = matrix.entries["sample"][drawn], annotated[np.searchsorted(matrix.offsets, drawn, "right") - 1]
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
    if total >= WRONG_BUILD_JUNCTIONS and known < WRONG_BUILD_SHARE * total:
        notify(
            "wrong-genome-build",
            f"Only {known:,} of {total:,} junctions are introns of {genes.models.source}. It is probably for another "
            "genome build than the reads were aligned to, and the events are then wrong.",
            count=total - known,
            level="warning",
        )
    elif odd := _samples_of_another_build(matrix, annotated):
        notify(
            "wrong-genome-build",
            f"In {counted(len(odd), 'sample')}, unlike the others, almost no junction is an intron of "
            f"{genes.models.source}. Check that these were aligned to the same genome build: {listing(odd)}.",
            count=len(odd),
            level="warning",
        )
    chrom = chrom_of(matrix.junctions.left[kept])
    if len(outside := chrom[~np.isin(chrom, genes.chroms)]):
        notify(
            "chromosomes-not-annotated",
            f"{len(outside):,} of {counted(len(chrom), 'kept junction')} lie on chromosomes that "
            f"{genes.models.source} lacks: {listing(chroms[number] for number in np.unique(outside))}.",
            count=len(outside),
            level="warning" if len(outside) > len(chrom) / 10 else "info",
        )
