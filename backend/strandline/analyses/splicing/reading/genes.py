"""The annotation on the junctions' chromosomes: its exons, its introns, and the genes of events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.exons import ANNOTATED, Exons, Members
from strandline.analyses.splicing.model.sites import Intervals, between, distinct, matching, site
from strandline.analyses.splicing.reading.gene_models import GeneModels
from strandline.analyses.splicing.reading.junction_counts import Chromosomes
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import side_by_side


def shared_chromosomes(chroms: Chromosomes, names: list[str], source: str) -> IntArray:
    """The junctions' number for each of an annotation's chromosomes, or -1."""
    numbers = chroms.find(names)
    if (numbers < 0).all():
        raise InputError(
            f"The annotation's chromosomes ({listing(names)}) are none of the junctions' ({listing(chroms.names)}).",
            code="chromosome-mismatch",
            source=source,
            hint="Give the annotation that goes with the genome the reads were aligned to.",
        )
    if respelled := chroms.respelled(names, numbers):
        message = f"{source} spells chromosomes differently from the junctions; read {listing(respelled, 3)}."
        notify("chromosomes-matched", message, count=len(respelled))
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
    first_exon_ends: IntArray
    last_exon_starts: IntArray
    """The inner ends of the leftmost and the rightmost exon of each multi-exon transcript."""

    @classmethod
    def place(cls, models: GeneModels, chroms: IntArray) -> "Genes":
        lines, left, right = _placed(models.exons, chroms)
        transcript = models.exons["transcript"].to_numpy()[lines].astype(np.int64)
        order = np.argsort(transcript << 32 | models.exons["start"].to_numpy()[lines], kind="stable")
        joined = np.diff(transcript[order]) == 0
        ends, starts = right[order[:-1]], left[order[1:]]
        spliced = joined & (starts - ends > 1)
        first, last = (joined & ~np.roll(np.append(joined, False), step)[:-1] for step in (1, -1))
        exons, introns = side_by_side(
            [lambda: Intervals(left, right), lambda: Intervals(ends[spliced] + 1, starts[spliced] - 1)]
        )
        return cls(models, chroms, lines, exons, introns, ends[first], starts[last])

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
    origin = site(chrom[rows], features["strand"].to_numpy()[rows], 0)
    return rows, origin + features["start"].to_numpy()[rows], origin + features["end"].to_numpy()[rows]


def _listed(events: "pd.Series[int]", names: np.ndarray, count: int) -> list[str]:
    listed = [""] * count
    for event, name in sorted(set(zip(events.tolist(), names, strict=True))):
        listed[event] += f",{name}" if listed[event] else name
    return listed
