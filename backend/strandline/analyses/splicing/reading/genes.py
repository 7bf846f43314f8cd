"""The annotation on the junctions' chromosomes: its exons, its introns, and the genes of events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.coverage import Probes
from strandline.analyses.splicing.model.exons import ANNOTATED, Exons, Members
from strandline.analyses.splicing.model.sites import (
    MINUS,
    PLUS,
    UNSTRANDED,
    Intervals,
    between,
    distinct,
    matching,
    on_strand,
)
from strandline.analyses.splicing.reading.gene_models import GeneModels
from strandline.analyses.splicing.reading.junction_counts import say_respelled
from strandline.analyses.splicing.reading.junctions import JunctionRows
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, listing
from strandline.contract.parallel import side_by_side
from strandline.genome.intervals import overlaps
from strandline.genome.positions import pack, strand_of
from strandline.genome.sequences import Sequences


def shared_chromosomes(chroms: Sequences, names: list[str], source: str) -> IntArray:
    """The junctions' number for each of an annotation's chromosomes, or -1."""
    numbers = chroms.match(names)
    if (numbers < 0).all():
        raise InputError(
            f"The annotation's chromosomes ({listing(names)}) are none of the junctions' ({listing(chroms.names)}).",
            code="chromosome-mismatch",
            source=source,
            hint="Give the annotation that goes with the genome the reads were aligned to.",
        )
    say_respelled(chroms.respelled(names, numbers), f"{source} spells chromosomes differently from the junctions")
    return numbers


@dataclass(frozen=True)
class Genes:
    models: GeneModels
    chroms: IntArray
    """The junctions' number for each of the annotation's chromosomes, or -1."""
    lines: IntArray
    """The rows of `models.exons` on those chromosomes; `exons.numbers` gives each one's exon."""
    exons: Intervals
    introns: Intervals
    intron_transcripts: IntArray
    """The transcript of each of the introns that `introns.numbers` counts."""
    first_exon_ends: IntArray
    last_exon_starts: IntArray
    """The inner ends of the leftmost and the rightmost exon of each multi-exon transcript."""

    @classmethod
    def place(cls, models: GeneModels, chroms: IntArray, *, whole_ends: bool = False) -> "Genes":
        """With `whole_ends`, a transcript has no first or last exon at an end that is tagged as not found."""
        lines, left, right = _placed(models.exons, chroms)
        transcript = models.exons["transcript"].to_numpy()[lines].astype(np.int64)
        order = np.argsort(transcript << 32 | models.exons["start"].to_numpy()[lines], kind="stable")
        joined = np.diff(transcript[order]) == 0
        ends, starts = right[order[:-1]], left[order[1:]]
        spliced = joined & (starts - ends > 1)
        first, last = (joined & ~np.roll(np.append(joined, False), step)[:-1] for step in (1, -1))
        transcript = transcript[order[:-1]]
        if whole_ends:
            cut = models.transcripts[["cut_start", "cut_end"]].to_numpy(bool).T[:, transcript]
            cut_left, cut_right = np.where(strand_of(ends) == MINUS, cut[::-1], cut)
            first, last = first & ~cut_left, last & ~cut_right
        exons, introns = side_by_side(
            [lambda: Intervals(left, right), lambda: Intervals(ends[spliced] + 1, starts[spliced] - 1)]
        )
        return cls(models, chroms, lines, exons, introns, transcript[spliced], ends[first], starts[last])

    def probes(self) -> Probes:
        exons, introns = (on_strand(np.r_[at.left, at.right + 1], UNSTRANDED) for at in (self.exons, self.introns))
        return Probes.of(exons, introns)

    def has_introns(self, rows: JunctionRows) -> BoolArray:
        """Which rows are introns on either strand. The genes must be placed on the annotation's own chromosomes."""
        chrom = Sequences(self.models.chroms).match(rows.chroms)[rows.chrom]
        plus, minus = (self.introns.find(pack(chrom, rows.start, s), pack(chrom, rows.end, s)) for s in (PLUS, MINUS))
        return np.maximum(plus, minus) >= 0

    def _intron_genes(self, left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
        """Pairs of one of these distinct intervals and a gene, for each transcript that has it as an intron."""
        asked = np.full(len(self.introns) + 1, -1)
        asked[self.introns.find(left, right)] = np.arange(len(left))
        found = asked[self.introns.numbers]
        return found[found >= 0], self.models.transcripts["gene"].to_numpy()[self.intron_transcripts[found >= 0]]

    def of_clusters(self, left: IntArray, right: IntArray, cluster: IntArray) -> TextArray:
        """For each intron, its cluster's gene: the one that has its introns most often, or else overlaps them."""
        intron, gene = self._intron_genes(left, right)
        bare = np.flatnonzero(~np.isin(cluster, cluster[intron]))
        genes, starts, ends = _placed(self.models.genes, self.chroms)
        inside, holder = overlaps(left[bare], right[bare], starts, ends)
        count = len(self.models.genes)
        pairs, votes = np.unique(
            np.r_[cluster[intron] * count + gene, cluster[bare[inside]] * count + genes[holder]], return_counts=True
        )
        best, order = np.full(len(cluster), count), np.argsort(votes, kind="stable")
        best[pairs[order] // count] = pairs[order] % count
        names: TextArray = np.append(self.models.genes["gene_name"].to_numpy(object), "")[best[cluster]]
        return names

    def overlap_other_genes(self, left: IntArray, right: IntArray) -> BoolArray:
        """Which of these annotated introns overlap an exon, on either strand, of a gene that lacks the intron."""
        intron, gene = self._intron_genes(left, right)
        count, gene_of = len(self.models.genes), self.models.transcripts["gene"].to_numpy()
        exons = np.unique(self.exons.numbers * count + gene_of[self.models.exons["transcript"].to_numpy()[self.lines]])
        ends = left, right, self.exons.left[exons // count], self.exons.right[exons // count]
        met, exon = overlaps(*(on_strand(sites, UNSTRANDED) for sites in ends))
        foreign = ~np.isin(met * count + exons[exon] % count, intron * count + gene)
        return np.bincount(met[foreign], minlength=len(left)) > 0

    def _transcripts(self, exons: Exons, chosen: IntArray) -> tuple[IntArray, IntArray]:
        """Pairs of an annotated exon among `chosen` and a row of `models.exons`, in order of row."""
        exon_of = np.full(len(self.exons) + 1, -1)
        exon_of[self.exons.find(exons.at.left[chosen], exons.at.right[chosen])] = chosen
        found = exon_of[self.exons.numbers]
        return found[found >= 0], self.lines[found >= 0]

    def _overlapping(self, exons: Exons, chosen: IntArray) -> tuple[IntArray, IntArray]:
        """Pairs of an unannotated exon among `chosen` and a gene that it overlaps on its strand."""
        novel = chosen[self.exons.find(exons.at.left[chosen], exons.at.right[chosen]) < 0]
        genes, left, right = _placed(self.models.genes, self.chroms)
        starts_inside = between(left, right, exons.at.left[novel])
        reaches_into = between(exons.at.left[novel] + 1, exons.at.right[novel], left)[::-1]
        gene, exon = map(np.concatenate, zip(starts_inside, reaches_into, strict=True))
        return novel[exon], genes[gene]

    def of_events(self, members: Members, exons: Exons, count: int) -> pd.DataFrame:
        """Each event's gene and gene_id: of the genes that hold most of its exons, joined by commas."""
        event, number, exon = members
        used = distinct(exon)[0]
        known, lines = self._transcripts(exons, used)
        novel, overlapped = self._overlapping(exons, used)
        genes = self.models.transcripts["gene"].to_numpy()[self.models.exons["transcript"].to_numpy()[lines]]
        links = pd.DataFrame({"exon": np.concatenate([known, novel]), "gene": np.concatenate([genes, overlapped])})
        links = links.drop_duplicates()
        member, link = matching(exon, links["exon"].to_numpy(), places=exons.at.left[exon])
        votes = pd.DataFrame({"event": event[member], "number": number[member], "gene": links["gene"].to_numpy()[link]})
        held = votes.drop_duplicates().groupby(["event", "gene"]).size()
        best = held[held == held.groupby("event").transform("max")].reset_index()
        return pd.DataFrame(
            {
                column: _listed(best["event"], self.models.genes[key].to_numpy()[best["gene"]], count)
                for column, key in (("gene", "gene_name"), ("gene_id", "gene_id"))
            }
        )

    def attributes(self, members: Members, exons: Exons) -> pa.Table:
        """The annotation's lines for each exon of an event; for a novel exon, those of the genes it overlaps."""
        known, rows = self._transcripts(exons, distinct(members.exon)[0])
        novel, overlapped = self._overlapping(exons, np.flatnonzero(exons.origin != ANNOTATED))
        transcript = self.models.exons["transcript"].to_numpy()[rows]
        gene = np.concatenate([self.models.transcripts["gene"].to_numpy()[transcript], overlapped])
        ids = _texts(self.models.transcripts["transcript_id"]).take(transcript)
        texts = self.models.attributes.take(self.models.exons["attributes"].to_numpy()[rows])
        gene_texts = _texts(self.models.genes["attributes"]).take(overlapped)
        return pa.table(
            {
                "exon": np.concatenate([known, novel]),
                **{key: _texts(self.models.genes[key]).take(gene) for key in ("gene_id", "gene_name")},
                "transcript_id": pa.chunked_array([*ids.chunks, pa.repeat("", len(novel))]),
                "attributes": pa.chunked_array([*texts.chunks, *gene_texts.chunks]),
            }
        )


def _texts(column: "pd.Series[str]") -> pa.ChunkedArray:
    return pa.table({"text": column})["text"].cast(pa.string())


def _placed(features: pd.DataFrame, chroms: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """The rows that lie on the junctions' chromosomes, and their sites."""
    chrom = chroms[features["chrom"].to_numpy()]
    rows = np.flatnonzero(chrom >= 0)
    origin = pack(chrom[rows], 0, features["strand"].to_numpy()[rows])
    return rows, origin + features["start"].to_numpy()[rows], origin + features["end"].to_numpy()[rows]


def _listed(events: "pd.Series[int]", names: np.ndarray, count: int) -> list[str]:
    listed = [""] * count
    for event, name in sorted(set(zip(events.tolist(), names, strict=True))):
        listed[event] += f",{name}" if listed[event] else name
    return listed
