"""Gains and losses that waves of depth would explain, and those that they would not."""

from dataclasses import replace

import numpy as np

from strandline.analyses.strandseq.model.drift import shared_drift
from strandline.analyses.strandseq.model.events import CHROMOSOME, DEPTH_ONLY, PASS, CallRules, Event
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.contract.arrays import BoolArray, FloatArray

_DEEPEST_WAVE, _HIGHEST_WAVE = 0.15, 2.5
_WAVES_OVER_AN_ARM, _WAVES_AT_A_CREST = 5, 10
"""In standard deviations over 5 Mb. GC has a long tail: in simulations, false events lay at up to 7."""


def is_no_wave(event: Event, residuals: FloatArray, rules: CallRules) -> bool:
    """Whether a gain or a loss shows in its carriers' strands, takes their depth further than any wave does, or
    stands far above the waves that two or more carriers have in common. `residuals` are the `Fit`'s."""
    carries = event.carries
    level = np.median(event.cell_copies[carries]) / STATUSES[event.status].ploidy
    if event.beyond_depth[carries].sum() >= rules.min_llr or not _DEEPEST_WAVE < level < _HIGHEST_WAVE:
        return True
    reach = _WAVES_OVER_AN_ARM if event.aneuploid else _WAVES_AT_A_CREST
    return bool(carries.sum() > 1 and abs(np.log(level)) >= reach * shared_drift(residuals[carries]))


def without_waves(event: Event, wavy: BoolArray, residuals: FloatArray, rules: CallRules) -> Event:
    """Filter an event that rests on the depth of cells whose depth is uneven, or rises and falls together."""
    carries = event.carries
    if event.filter != PASS:
        return event
    # Libraries of one batch can share their waves, and need not stand out for them. Such cells are one witness.
    shared = event.gained and carries.sum() > 1 and not is_no_wave(event, residuals, rules)
    return replace(event, filter=DEPTH_ONLY) if shared or _rests_on_wavy_cells(event, wavy, rules) else event


def _rests_on_wavy_cells(event: Event, wavy: BoolArray, rules: CallRules) -> bool:
    """Waves follow GC or replication, so they recur among such cells. They lift the chromosomes that are rich in GC
    as a whole, so a chromosome in such a cell needs the evidence of any other variant, and gets no easier threshold.
    """
    carries = event.carries
    trusted = np.where(wavy, event.beyond_depth, event.log_ratio)[carries].sum()
    in_an_even_cell = bool(event.extent) and event.called(rules)[~wavy].any()
    alone_and_whole = event.extent == CHROMOSOME and carries.sum() == 1 and event.llr >= rules.min_llr
    return bool(wavy[carries].any() and not (in_an_even_cell or alone_and_whole or trusted >= rules.min_llr))
