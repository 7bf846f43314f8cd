"""MosaiCatcher's normalisation track: for each bin, the factor that evens out its depth, or a mask."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.reading.bin_checks import check_bin_size, from_zero
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.bed import CHROM, END, START, coordinates
from strandline.formats.tables.table import read_table
from strandline.genome.positions import pack
from strandline.genome.sequences import Sequences

_SMALLEST_SCALAR = 0.01
# Between releases of one assembly a few chromosomes change their length; between assemblies, nearly all do.
_MOST_OTHER = 0.25
_MASKED = ("none", "na", "")


@dataclass(frozen=True)
class DepthTrack:
    source: str
    bins: Bins
    exposure: FloatArray
    """Depth relative to an average bin: one over the scalar."""
    masked: BoolArray

    def on(self, bins: Bins) -> tuple[FloatArray, BoolArray]:
        """The exposure of each of `bins` (NaN on chromosomes that the track lacks), and which are masked."""
        chromosome = self.bins.numbers(bins.chromosomes)[bins.chromosome]
        if (chromosome < 0).all():
            message = (
                f"The track has {listing(self.bins.chromosomes, 3)}, but the cells have {listing(bins.chromosomes, 3)}."
            )
            raise self._mismatch(message, "Give a track for this assembly.")
        if self.bins.size != bins.size:
            message = f"The track has bins of {self.bins.size:,} bases, but the counts have bins of {bins.size:,}."
            joinable = f", or set the bin size to {self.bins.size}" if self.bins.size % bins.size == 0 else ""
            raise self._mismatch(message, f"Give a track with the same bins{joinable}.")
        at = pd.Index(pack(self.bins.chromosome, self.bins.start)).get_indexer(pd.Index(pack(chromosome, bins.start)))
        # A track may leave bins out, and either side may pad a chromosome's last bin to full width.
        first, after = self.bins.overlapping(chromosome, bins.start, bins.end)
        padded = (bins.end - bins.start == bins.size) | ((self.bins.end - self.bins.start)[at] == bins.size)
        short = np.isin(np.arange(len(bins)), bins.offsets[1:] - 1) & (bins.end - bins.start < bins.size)
        same = (at >= 0) & (after - first == 1) & ((self.bins.end[at] == bins.end) | padded | short)
        beyond = self._ends_within_bin()[chromosome] & (bins.start >= self.bins.lengths[chromosome])
        before = short & (bins.start + bins.size < self.bins.lengths[chromosome])
        wrong = (chromosome >= 0) & (((after > first) & ~same) | beyond | before)
        other = np.unique(bins.chromosome[wrong])
        if len(other) > _MOST_OTHER * len(np.unique(bins.chromosome[chromosome >= 0])):
            name, start, end = bins.frame().iloc[wrong.argmax()]
            message = f"The counts have the bin {clipped(name)}:{start}-{end}, which the track does not."
            raise self._mismatch(message, "Give a track with the same bins, for the same assembly.")
        if len(other):
            message = (
                f"In the track, {listing(bins.names(other))} have other lengths, as in another release of the "
                "assembly. Its bins may be shifted there, so it is not used on them."
            )
            notify("track-other-release", message, count=len(other), level="warning")
        at[np.isin(bins.chromosome, other)] = -1
        if len(ends := bins.chromosome[(at >= 0) & (self.bins.end[at] != bins.end) & ~padded]):
            message = (
                f"In the track, {listing(bins.names(ends))} end elsewhere in their last bin, which is masked anyway."
            )
            notify("track-other-ends", message, count=len(ends))
        return np.where(at >= 0, self.exposure[at], np.nan), (at >= 0) & self.masked[at]

    def _ends_within_bin(self) -> BoolArray:
        """For each chromosome, whether the track shows its true length."""
        return (self.bins.end - self.bins.start)[self.bins.offsets[1:] - 1] < self.bins.size

    def _mismatch(self, message: str, hint: str) -> InputError:
        return InputError(message, code="track-mismatch", source=self.source, field="track", hint=hint)


def read_track(source: Source | pd.DataFrame) -> DepthTrack:
    table = read_table(source)
    names = table.text(table.require(*CHROM))
    start, end = (coordinates(table, table.require(*column), lowest=0) for column in (START, END))
    scalar = table.numbers(table.require("scalar"))
    if not len(table):
        raise table.error("The track has no rows.", code="empty-file", hint="Check the export.")
    masked = scalar < _SMALLEST_SCALAR
    if (kind := table.find("class")) is not None:
        masked |= pd.Series(table.text(kind)).str.lower().isin(_MASKED).to_numpy()
    if len(wrong := np.flatnonzero((end <= start) | (scalar < 0) | (np.isnan(scalar) & ~masked))):
        raise table.error(
            "This row needs an end after its start, and a scalar from 0 up.",
            code="bad-track",
            row=int(wrong[0]),
            hint="To mask a bin, give it the class None.",
        )
    sequences = Sequences()
    chromosome = sequences.number(list(names), add=True)
    order = np.lexsort((start, chromosome))
    bins = from_zero(Bins(sequences.names, chromosome, start, end).take(order), table.source)
    if len(clash := np.flatnonzero((bins.start[1:] < bins.end[:-1]) & (np.diff(bins.chromosome) == 0))):
        message = "This bin repeats or overlaps another."
        raise table.error(message, code="bad-track", row=int(order[clash[0] + 1]), hint="Give each bin once.")
    check_bin_size(bins.size, table.source)
    exposure = 1 / np.where(scalar >= _SMALLEST_SCALAR, scalar, 1)
    return DepthTrack(table.source, bins, exposure[order], masked[order])
