"""Which sequences of a file are analysed, and how its bins are to be read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins, chromosome_order
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.genome.sequences import chromosome_key

_NUMBERED = re.compile(r"\d{1,3}[A-Z]?|[XYZW]|[IVX]+")
_NOT_A_CHROMOSOME = re.compile(
    r"_(?:ALT|RANDOM|DECOY|FIX|HAP\d+)$|^(?:UN|HLA-|HS3\dD\d|(?:GL|KI|JH|KZ|NT_|NW_)\d{6})|^(?:MT|EBV)$"
)
_SMALLEST_BIN = 1000
_SHORTEST_UNNUMBERED = 1_000_000


def check_bin_size(size: int, source: str) -> None:
    if size < _SMALLEST_BIN:
        raise InputError(
            f"The bins are {counted(size, 'base')} wide, far too narrow for Strand-seq.",
            code="bad-position",
            source=source,
            hint="Write positions in bases, without thousands separators.",
        )


def chosen_chromosomes(lengths: Mapping[str, int], wanted: Sequence[str] | None) -> list[str]:
    """The `wanted` sequences, or else the primary chromosomes, in natural order."""
    keys = {name: chromosome_key(name) for name in sorted(lengths, key=chromosome_order)}
    if wanted:
        if unknown := [name for name in wanted if chromosome_key(name) not in keys.values()]:
            raise InputError(
                f"The cells have no chromosome {listing(unknown)}.",
                code="unknown-chromosome",
                field="chromosomes",
                hint=f"They have {listing(keys, 30)}.",
            )
        wanted_keys = set(map(chromosome_key, wanted))
        return [name for name, key in keys.items() if key in wanted_keys]
    kept = [
        name
        for name, key in keys.items()
        if _NUMBERED.fullmatch(key) or (lengths[name] >= _SHORTEST_UNNUMBERED and not _NOT_A_CHROMOSOME.search(key))
    ]
    if kept and (others := sorted(keys.keys() - set(kept), key=chromosome_order)):
        message = f"Left out {counted(len(others), 'sequence')} beside the primary chromosomes: {listing(others, 3)}."
        notify("other-sequences", message, count=len(others))
    return kept or list(keys)


def from_zero(bins: Bins, source: str) -> Bins:
    """Convert bins such as 1-100000, 100001-200000, which is how R's genomic ranges are written."""
    follows = (bins.start[1:] - bins.end[:-1])[np.diff(bins.chromosome) == 0]
    if bins.start.min() < 1 or not len(follows) or follows.min() < 1 or np.median(follows) != 1:
        return bins
    notify("one-based-bins", f"{source}: the bins' starts count from 1; the results count from 0.")
    return replace(bins, start=bins.start - 1)
