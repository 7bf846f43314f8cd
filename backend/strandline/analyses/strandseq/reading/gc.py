"""The share of G and C in each bin, from a genome's sequence or from a table of windows."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.formats.bed import CHROM, END, START, coordinates
from strandline.formats.fasta import read_pieces
from strandline.formats.tables.table import read_table
from strandline.formats.text import open_bytes
from strandline.genome.positions import pack

_WINDOW = 5000
_IS_GC, _IS_BASE = (bytes(letter in letters for letter in range(256)) for letters in (b"GC", b"ACGT"))


def gc_of_bins(source: Source | pd.DataFrame, bins: Bins) -> FloatArray:
    """NaN where the genome has no bases."""
    report_progress("Reading the genome")
    windows = _of_sequence(source) if isinstance(source, Source) and _is_fasta(source) else read_gc_table(source)
    name = source.name if isinstance(source, Source) else None
    known = listing(windows["chrom"].unique(), 3)
    windows = windows.assign(chromosome=bins.numbers(windows["chrom"])).query("chromosome >= 0")
    lengths = windows.groupby("chromosome")["end"].max()
    # A table may end with its last window that has bases, and counts with their last read.
    other = np.abs(lengths - bins.lengths[lengths.index]) > 2 * max(
        bins.size, (windows["end"] - windows["start"]).max()
    )
    if lengths.empty or (len(lengths) > 1 and other.mean() > 0.5):
        raise InputError(
            f"The genome's chromosomes ({known}) are not the cells' ({listing(bins.chromosomes, 3)}), by "
            "name or length.",
            code="genome-mismatch",
            source=name,
            field="genome",
            hint="Give the assembly that the reads are aligned to.",
        )
    if lacking := [name for at, name in enumerate(bins.chromosomes) if at not in lengths.index]:
        notify(
            "genome-incomplete", f"The genome lacks {listing(lacking)}, whose GC is taken as usual.", count=len(lacking)
        )
    windows = windows.dropna(subset="gc").sort_values(["chromosome", "start"])
    edges = np.column_stack(
        [pack(windows["chromosome"].to_numpy(), windows[side].to_numpy()) for side in ("start", "end")]
    )

    def in_bins(amounts: FloatArray) -> FloatArray:
        """Each window's amount is spread evenly over it."""
        total = np.cumsum(amounts)
        running = np.append(0, np.column_stack([total - amounts, total]))
        before, through = (
            np.interp(pack(bins.chromosome, at), np.append(0, edges), running) for at in (bins.start, bins.end)
        )
        return np.asarray(through - before)

    bases = windows["bases"].to_numpy(float)
    covered = in_bins(bases)
    return in_bins(bases * windows["gc"].to_numpy()) / np.where(covered >= 1, covered, np.nan)


def _is_fasta(source: Source) -> bool:
    with open_bytes(source) as stream:
        return stream.read(256).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b">")


def _of_sequence(source: Source) -> pd.DataFrame:
    parts = [("", *np.zeros((4, 0), np.int64))]
    for piece in read_pieces(source):
        if piece.bases:
            first = np.arange(0, len(piece.bases), _WINDOW)
            flags = (np.frombuffer(piece.bases.translate(table), np.uint8) for table in (_IS_GC, _IS_BASE))
            gc, bases = (np.add.reduceat(flag, first, dtype=np.uint16) for flag in flags)
            parts.append(
                (piece.name, piece.start + first, piece.start + np.append(first[1:], len(piece.bases)), gc, bases)
            )
    names, *columns = zip(*parts, strict=True)
    start, end, gc, bases = map(np.concatenate, columns)
    chrom = np.repeat(np.array(names, dtype=object), [len(some) for some in columns[0]])
    return pd.DataFrame(
        {"chrom": chrom, "start": start, "end": end, "gc": gc / np.where(bases, bases, np.nan), "bases": bases}
    )


def read_gc_table(source: Source | pd.DataFrame) -> pd.DataFrame:
    """`chrom start end gc bases`, with `gc` from 0 to 1. The file may give it in percent."""
    table = read_table(source)
    names = table.text(table.require(*CHROM))
    start, end = (coordinates(table, table.require(*column), lowest=0) for column in (START, END))
    column = table.require("GC", "GC content", "pct GC", "GC percent")
    gc = table.numbers(column, hundred_percent=100)
    if len(wrong := np.flatnonzero((gc < 0) | (gc > 100) | (end <= start))):
        message = (
            "This row needs an end after its start, and a GC from 0 to 100, not "
            f"{clipped(table.text(column)[wrong[0]])!r}."
        )
        raise table.error(message, code="bad-gc", row=int(wrong[0]), hint="Leave the GC empty where it is unknown.")
    if not (gc > 0).any():
        raise table.error("The table gives no GC.", code="empty-file", hint="Check the export.")
    scale = 100 if np.median(gc[gc > 0]) > 1 else 1
    # Some programs write 0 for a window of Ns.
    windows = pd.DataFrame(
        {"chrom": names, "start": start, "end": end, "gc": np.where(gc > 0, gc / scale, np.nan), "bases": end - start}
    )
    ordered = windows.sort_values(["chrom", "start"])
    if len(clash := ordered[(ordered["start"] < ordered.groupby("chrom")["end"].shift()) | (ordered["gc"] > 1)]):
        message = "This window overlaps another, or its GC is in percent where the others are fractions."
        raise table.error(message, code="bad-gc", row=int(clash.index[0]), hint="Give each window once, on one scale.")
    return windows
