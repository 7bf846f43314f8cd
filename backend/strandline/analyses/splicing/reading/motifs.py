"""Splice-site motifs: the first two and the last two bases of an intron, such as GT/AG."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.sites import MINUS, Intervals
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.formats.fasta import reverse_complement
from strandline.genome.positions import position_of, sequence_of, strand_of
from strandline.genome.sequences import chromosome_key
from strandline.inputs.genome import Genome

_TELLING_JUNCTIONS = 20
CANONICAL = ("GT/AG", "GC/AG", "AT/AC")
NO_CHROMOSOME, PAST_THE_END = "chromosome not in the genome", "past the chromosome's end"


def allowed_motifs(given: Sequence[str]) -> list[str]:
    motifs = [motif.strip().upper().replace("U", "T").replace("-", "/") for motif in given]
    if wrong := [
        text for text, motif in zip(given, motifs, strict=True) if not re.fullmatch("[ACGT]{2}/[ACGT]{2}", motif)
    ]:
        raise InputError(
            f"{clipped(wrong[0])!r} is not a splice-site motif.",
            code="bad-parameter",
            field="valid_splice_sites",
            hint="Write the intron's first two and last two bases, like GT/AG.",
        )
    return motifs


def opposite(motif: str) -> str:
    """The same bases, read on the other strand."""
    return "/".join(reverse_complement(half.encode()).decode() for half in motif.split("/")[::-1])


def genome_motifs(genome: Genome, chroms: Sequence[str], junctions: Intervals) -> TextArray:
    """Each junction's motif on its strand (the forward one if it has none), or why it has no motif."""
    report_progress("Reading splice sites from the genome")
    rows = {chroms[n]: at for n, at in pd.Series(junctions.left).groupby(sequence_of(junctions.left)).indices.items()}  # type: ignore[call-overload]
    ends = np.array([position_of(junctions.left) - 1, position_of(junctions.right) - 2])
    bases = genome.fetch({name: ends[:, at].ravel() for name, at in rows.items()}, 2, key=chromosome_key)
    motifs = np.full(len(junctions), NO_CHROMOSOME, object)
    for name, found in bases.items():
        first, last = found.astype(str).astype(object).reshape(2, -1)
        forward = first + "/" + last
        minus = strand_of(junctions.left[rows[name]]) == MINUS
        forward[minus] = [opposite(motif) for motif in forward[minus]]
        motifs[rows[name]] = forward
    if any(found[len(found) // 2 :].tobytes()[1::2].count(b"N") for found in bases.values()):
        lengths = genome.lengths()
        by_key = {chromosome_key(name): length for name, length in reversed(lengths.items())}
        for name in bases:
            beyond = position_of(junctions.right[rows[name]]) > lengths.get(name, by_key[chromosome_key(name)])
            motifs[np.asarray(rows[name])[beyond]] = PAST_THE_END
    return motifs


def event_junctions(events: Events) -> tuple[Intervals, IntArray]:
    """The distinct junctions of events, and each event's four among them."""
    junctions = Intervals(*(sites[:, :4].ravel() for sites in events.junctions()))
    return junctions, junctions.numbers.reshape(-1, 4)


def read_event_motifs(genome: Genome, chroms: Sequence[str], events: Events) -> TextArray:
    """Shape (events, 4), for the first four junctions of `Events.junctions`."""
    junctions, numbers = event_junctions(events)
    motifs = genome_motifs(genome, chroms, junctions)
    if len(motifs) and (motifs == NO_CHROMOSOME).all():
        needed = listing(chroms[number] for number in np.unique(sequence_of(junctions.left)))
        raise InputError(
            f"The genome's chromosomes ({listing(genome.lengths())}) are none of the events' ({needed}).",
            code="genome-mismatch",
            source=genome.file.name,
            hint="Give the genome that the reads were aligned to.",
        )
    canonical = int(pd.Index(motifs).isin(CANONICAL).sum())
    if canonical < len(motifs) / 2:
        message = (
            f"Only {canonical:,} of the events' {counted(len(motifs), 'junction')} have a usual splice-site motif in "
            f"{genome.file.name}. It is probably not the genome build that the reads were aligned to."
        )
        if len(motifs) >= _TELLING_JUNCTIONS:
            raise InputError(message, code="wrong-genome", hint="Give the aligner's genome, or leave the genome out.")
        notify("wrong-genome", message, count=len(motifs) - canonical, level="warning")
    return motifs[numbers]


def passing(motifs: TextArray, allowed: Sequence[str]) -> BoolArray:
    """The events whose every junction has an allowed motif."""
    valid = np.asarray(pd.Index(motifs.ravel()).isin(allowed).reshape(-1, 4).all(axis=1))
    if failed := int((~valid).sum()):
        message = f"{failed:,} of {counted(len(valid), 'event')} failed the splice-site check and get no Psi."
        notify("splice-sites-failed", message, count=failed, level="warning" if failed > len(valid) / 2 else "info")
    return valid
