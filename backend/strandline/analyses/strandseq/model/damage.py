"""Libraries with far too many events, and the events that rest on them."""

from dataclasses import replace

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.events import DAMAGED_LIBRARY, PASS, Event
from strandline.analyses.strandseq.model.excursions import BRIEF_MB
from strandline.analyses.strandseq.model.stretch import Genome
from strandline.contract.arrays import BoolArray, IntArray

_USUAL_PRIVATE_EVENTS = 0.5
_DAMAGE_P, _DAMAGED_CHROMOSOMES = 0.001, 4
_RARE = 0.5
_AS_DAMAGE, _AS_A_PATCH = 2 / 3, 1 / 2
"""The shares of a rare event's carriers. Half of them is enough where one sound cell would prove no inversion."""


def without_damage(events: list[Event], genome: Genome) -> tuple[list[Event], BoolArray]:
    """Filter the events that rest on damaged libraries, and say which those are.

    Damage recurs at the same places, also in libraries that have too little of it to stand out. So do patches of
    background, which pass for short inversions and inverted duplications.
    """
    coverage, patchy = genome.coverage, genome.fit.patchy
    damaged = _damaged(list(filter(_is_local, events)), coverage.bins.chromosome, len(patchy))

    def rests_on_damage(event: Event) -> bool:
        carriers = event.called(genome.rules)
        if event.fraction >= _RARE:
            return bool(damaged[carriers].all())
        brief = (event.after - event.first) * coverage.bin_size < BRIEF_MB * 1e6
        if brief and st.STATUSES[event.status].kind in (st.INVERSION, st.INVERTED_DUPLICATION):
            return bool((damaged | patchy)[carriers].mean() >= _AS_A_PATCH)
        return bool(damaged[carriers].mean() >= _AS_DAMAGE)

    return [
        replace(event, filter=DAMAGED_LIBRARY) if _is_local(event) and rests_on_damage(event) else event
        for event in events
    ], damaged


def _is_local(event: Event) -> bool:
    """Whole arms, regions and chromosomes are no damage: a faulty mitosis changes many at once."""
    return event.filter == PASS and not (event.extent or event.aneuploid)


def _damaged(events: list[Event], chromosome: IntArray, cells: int) -> BoolArray:
    """The cells with far more events of their own than the others, on many chromosomes. `chromosome` is each bin's."""
    carriers, damaged = [np.flatnonzero(event.carries) for event in events], np.zeros(cells, dtype=bool)
    while cells > 1:
        # An event shared only with damaged libraries is a cell's own too.
        private = [
            (cell, chromosome[event.first])
            for event, own in zip(events, carriers, strict=True)
            for cell in (own[~damaged[own]] if (~damaged[own]).sum() == 1 else ())
        ]
        pairs = np.array(private, dtype=np.int64).reshape(-1, 2)
        count, chromosomes = (np.bincount(rows[:, 0], minlength=cells) for rows in (pairs, np.unique(pairs, axis=0)))
        suspects = np.flatnonzero(chromosomes >= _DAMAGED_CHROMOSOMES)
        usual = [max(_USUAL_PRIVATE_EVENTS, float(np.median(np.delete(count, cell)))) for cell in suspects]
        if not len(found := suspects[special.pdtrc(count[suspects] - 1, usual) < _DAMAGE_P]):
            break
        damaged[found] = True
    return damaged
