"""Faults that leave a track readable and its sites wrong: no strands, swapped strands and bins."""

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Starts
from strandline.analyses.tss.reading.design import Pair
from strandline.analyses.tss.reading.genes import first_bases
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.formats.coverage import CoverageTrack

EXCHANGE_STRANDS = (
    "Exchange forward and reverse in the form's grid or the design sheet; dUTP libraries often need this."
)
_WIDEST_USABLE_BIN = 4
_FEWEST_BINS = 20
_FEWEST_GENES = 10
_LEADER = 100


def check_bins(track: CoverageTrack, *, allow: bool) -> None:
    """Bins show in the values themselves, whatever the format: every change then falls on one grid."""
    apart = np.diff(track.start)[np.diff(track.replicon) == 0]
    width = int(np.gcd.reduce(apart[:1000]))
    width = int(np.gcd.reduce(apart)) if width > 1 else 1
    if np.count_nonzero(apart == width) < _FEWEST_BINS:
        width = 1
    filled = np.count_nonzero((track.end[:-1] == track.start[1:]) & (track.end - track.start == width)[:-1])
    if width > _WIDEST_USABLE_BIN and (filled >= _FEWEST_BINS or _mostly_filled(track, width)) and not allow:
        raise InputError(
            f"This track is in bins of {width} nt, but start sites need a resolution of one base.",
            code="binned-track",
            source=track.source,
            field="allow_binned",
            hint="Make it again with a bin size of 1 (bamCoverage --binSize 1). To go on with positions that may "
            "be off by a bin, set allow-binned.",
        )
    # Sites at round positions are no grid unless the bins are filled, or the track is single points.
    gridded = filled >= _FEWEST_BINS or np.all(track.end - track.start == 1)
    if (coarsest := max(width if gridded else 1, track.declared_width)) > 1:
        message = f"{track.source} has a resolution of {coarsest} nt (bins, step or span): sites are only that exact."
        notify("binned-track", message, level="warning")


def _mostly_filled(track: CoverageTrack, width: int) -> bool:
    """A wiggle file may give one base of each bin and declare the rest by its step."""
    return track.declared_width == width and bool(np.all(track.end - track.start == 1))


def check_stranded(pair: Pair, forward: CoverageTrack, reverse: CoverageTrack) -> None:
    if not len(forward.value) and not len(reverse.value):
        hint = "Check the files, or leave this library out."
        raise InputError(f"{pair.name} hold no coverage.", code="empty-library", hint=hint)
    same_places = all(np.array_equal(getattr(forward, key), getattr(reverse, key)) for key in ("start", "end"))
    replicons = [
        [track.names[number] for number in np.unique(track.replicon)] for track in (forward, reverse) if same_places
    ]
    if same_places and replicons[0] == replicons[1] and np.ptp(np.log(forward.value / reverse.value)) < 0.01:
        raise InputError(
            f"{pair.name} are identical, so the data is unstranded. Start sites need strand-specific tracks.",
            code="unstranded",
            hint="Make one track from each strand's reads, and check that the same file was not given twice.",
        )


def sense_share(starts: Starts, genes: pd.DataFrame | None, axis: Axis) -> tuple[float, int]:
    """The share of genes with more reads on their own strand than opposite, and how many genes have a say.

    Genes vote, so that a few huge RNAs cannot decide. A gene's leader counts, since enriched reads start there.
    """
    if genes is None:
        return np.nan, 0
    replicon = pd.Index(axis.names).get_indexer(pd.Index(genes["replicon"]))
    start, end = (genes[edge].to_numpy().clip(1, axis.lengths[replicon]) for edge in ("start", "end"))
    first = first_bases(axis, genes) - _LEADER
    last = first + _LEADER + end - start
    running = np.r_[0, np.cumsum(starts.count)]
    sense, antisense = (
        running[np.searchsorted(starts.at, (high + 1).astype(np.int32))]
        - running[np.searchsorted(starts.at, low.astype(np.int32))]
        for low, high in ((first, last), (axis.size - 1 - last, axis.size - 1 - first))
    )
    voters = int(np.count_nonzero(sense != antisense))
    return (int(np.count_nonzero(sense > antisense)) / voters if voters else np.nan), voters


def is_antisense(share: float, voters: int) -> bool:
    # Three standard errors below a coin's toss, and well below it however many genes there are.
    return bool(voters >= _FEWEST_GENES and share <= min(0.4, 0.5 - 1.5 / np.sqrt(voters)))


def report_antisense(pair: Pair, share: float, voters: int, *, allow: bool, paired: bool = False) -> None:
    vote = f"{1 - share:.0%} of {voters:,} genes have mostly antisense reads"
    found, cure = f"The strands of {pair.name} seem swapped: {vote}.", EXCHANGE_STRANDS
    if pair.is_aligned and paired:
        found, cure = f"In {pair.name}, {vote}.", "Count the other read of each pair: change the option read."
    elif pair.is_aligned:
        found = f"In {pair.name}, {vote}. A single read that is antisense does not hold the RNA's 5′ end."
        cure = "Align both reads of each pair, if you have them."
    if not allow:
        hint = f"{cure} If the RNAs truly are antisense, set allow-antisense."
        raise InputError(found, code="swapped-strands", field="allow_antisense", hint=hint)
    notify("swapped-strands", found, level="warning")
