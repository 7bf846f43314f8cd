"""Whether a matrix holds fractions or percentages, and a question where it may hold neither."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.reading.psi_values import CELL_BITS, SLACK, Values
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.formats.tables.scales import look_like_fractions

_PERCENT_SHARE = 0.25
"""Of the values above 0, the share that must also be above 1 before a matrix is taken for percentages."""
_LEAST_TOP = 50
"""Percentages pass this somewhere. Counts that were normalised, or turned into logarithms, seldom do."""
_HUNDREDS_SHARE = 0.01
"""Among whole percentages 100 is common, while counts that end exactly there reach it once or twice."""
_BLOCK_VALUES = 5_000_000


@dataclass
class _Extent:
    of_event: FloatArray
    of_cell: FloatArray
    """The highest values."""
    positive: IntArray
    """Each cell's values above 0."""
    whole: bool = True
    hundreds: int = 0

    @classmethod
    def of(cls, values: Values) -> "_Extent":
        events, cells = len(values.events.codes), len(values.cells.codes)
        seen = cls(np.zeros(events), np.zeros(cells), np.zeros(cells, np.int64))
        for part in spans(events, max(1, _BLOCK_VALUES // int(values.sizes().max()))):
            places, psi = values.block(part)
            event, cell = np.divmod(places[psi > 0], 1 << CELL_BITS)
            psi = psi[psi > 0]
            np.maximum.at(seen.of_event[part], event, psi)
            # An event that is nearly always skipped says nothing about a cell's scale.
            telling = seen.of_event[part][event] > 1 + SLACK
            np.maximum.at(seen.of_cell, cell[telling], psi[telling])
            seen.positive += np.bincount(cell[telling], minlength=cells)
            seen.whole &= bool((psi == psi.round()).all())
            seen.hundreds += int(np.count_nonzero(psi == 100))
        return seen


def is_percent(values: Values, scale: str) -> bool:
    """One stray 1.5 among fractions must not turn every other value into nearly zero."""
    if scale == "percent" or (entry := values.first_above_one) is None:
        return scale == "percent"
    if scale == "fraction" or values.above_one < _PERCENT_SHARE * values.positive:
        raise InputError(
            f"Psi for {entry}, but Psi lies between 0 and 1. "
            f"Of {counted(values.positive, 'value')} above 0, {values.above_one:,} exceed 1.",
            code="psi-out-of-range",
            source=values.source,
            line=entry.line,
            hint="Correct them or, if the whole matrix is in percent, set the scale option to percent.",
            field="scale",
            choices=["percent"],
        )
    seen = _Extent.of(values)
    if in_fractions := _parts_in_fractions(values, seen):
        raise InputError(
            f"Psi for {entry}, yet it never exceeds 1 in {in_fractions}. "
            "The matrix seems to mix fractions with percentages or read counts.",
            code="psi-out-of-range",
            source=values.source,
            hint="Keep only Psi, on one scale. If all of it is in percent, set the scale option to percent.",
            field="scale",
            choices=["percent"],
        )
    highest = seen.of_event.max()
    if highest < _LEAST_TOP or (seen.whole and seen.hundreds < _HUNDREDS_SHARE * values.positive):
        raise InputError(
            f"Psi for {entry}. These numbers, up to {highest:g}, may be counts and not percentages.",
            code="counts-or-percent",
            source=values.source,
            line=entry.line,
            hint="Give Psi here, and counts as the reads input. For percentages, set the scale option to percent.",
            field="scale",
            choices=["percent"],
        )
    message = f"{values.source}: took Psi for percentages and divided every value by 100, since {entry}."
    notify("percent-scale", message, count=values.above_one, level="warning")
    return True


def _parts_in_fractions(values: Values, seen: _Extent) -> str:
    """Names the cells, or else the events, that seem to be on another scale."""
    for names, low in (
        (values.cells, look_like_fractions(seen.of_cell, seen.positive)),
        (values.events, look_like_fractions(seen.of_event, np.ones(len(seen.of_event), np.int64), above=0.5)),
    ):
        if low.any():
            return f"{counted(int(low.sum()), names.kind)}: {listing(np.array(list(names.codes), dtype=object)[low])}"
    return ""
