"""Two passes of Viterbi along one cell: the copies that its reads show, then the templates that it inherited."""

from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.statuses import (
    CLASS_COPIES,
    CLASS_CRICK,
    CLASS_WATSON,
    FIRST_GROUND,
    MOST_HOMOLOGUES,
    quick_weights,
)
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

SWITCH_COST = 8.0
ODD_END_COST = 4.0
LONG_RUN_MB = 5.0
_MB_PER_EXCHANGE = 25.0
_BREAKPOINT_COST = 0.6
_KNOWN_END_COST = 0.55
"""Not much less, since a translocated piece can pass for a known inversion."""
_TIE_BREAK = 1e-4
OF_ONE, OF_MORE = range(2)
"""The places of an inversion of one homologue, and of more, among a cell's longest inversions."""
SAME_END = 2
"""In bins."""
LONGEST_INVERSION_MB = (2 - 2 * _BREAKPOINT_COST) * _MB_PER_EXCHANGE / 1.4
"""The length at which `ground_states` charges the same for an inverted homologue as for two exchanges."""
LONGEST_KNOWN_MB = 18.0
"""A WC cell is charged less, and keeps an inversion of up to 16.7 Mb. The other cells must then be able to follow,
or the region would seem to be WC in all."""


class Known(NamedTuple):
    """The inversions that cells share."""

    shared: BoolArray
    """The bins in them, or within `SAME_END` of them."""
    at_an_end: BoolArray
    """The bins that begin about where one of them begins or ends."""
    usual: FloatArray
    """Shape (bins, inverted homologues): the share of cells with that many, less half of the most carriers nearby.
    So it is positive for an inversion's own bins and dose, and negative just beside it and for any other dose."""


def none_known(bins: int) -> Known:
    return Known(np.zeros(bins, dtype=bool), np.zeros(bins, dtype=bool), np.zeros((bins, MOST_HOMOLOGUES + 1)))


def path_weights(p: float, background: float, ploidy: int, *, may_sag: bool = False) -> tuple[FloatArray, IntArray]:
    """A cell's `quick_weights` with some more columns, and the class that each column stands for.

    Where depth sags by a third, WWC and WCC would both be taken for WC, and an exchange between them would be lost.
    If it `may_sag`, they are also offered at the depth of two copies. With more homologues, a real loss has too
    similar a share.
    """
    weights = quick_weights(p, background, ploidy)
    mixed = np.flatnonzero(
        (may_sag and ploidy == 3) & (ploidy == CLASS_COPIES) & (CLASS_WATSON > 0) & (CLASS_CRICK > 0)
    )
    sagging = np.vstack([weights[:2, mixed] + p * np.log(2 / 3), weights[2, mixed] * 2 / 3])
    return np.hstack([weights, sagging]), np.append(np.arange(weights.shape[1]), mixed)


@kernel(fastmath=True)
def copy_path(
    w: FloatArray,
    c: FloatArray,
    expected: FloatArray,
    weights: FloatArray,
    named: IntArray,
    ploidy: int,
    cost: float,
    path: IntArray,
) -> None:
    """Fill `path` with the best class of each bin of a stretch, by the cell's `path_weights` and the switch `cost`."""
    classes = weights.shape[1]
    scores = np.empty((len(w) + 1, classes))
    best = np.zeros(len(w) + 1)
    for number in range(classes):
        scores[0, number] = 0.0 if named[number] == number and CLASS_COPIES[number] == ploidy else -ODD_END_COST
    per_w, per_c, per_expected = weights[0], weights[1], weights[2]
    for at in range(len(w)):
        before, now, floor = scores[at], scores[at + 1], best[at] - cost
        watson, crick, both, highest = np.float64(w[at]), np.float64(c[at]), expected[at], -1e300
        for number in range(classes):
            score = before[number] if before[number] > floor else floor
            score += watson * per_w[number] + crick * per_c[number] + both * per_expected[number]
            now[number] = score
            highest = score if score > highest else highest
        best[at + 1] = highest
    state = 0
    for number in range(classes):
        if scores[-1, number] + scores[0, number] > scores[-1, state] + scores[0, state]:
            state = number
    for at in range(len(w) - 1, -1, -1):
        path[at] = named[state]
        if scores[at, state] < best[at] - cost:
            for number in range(classes):
                if scores[at, number] == best[at]:
                    state = number


@kernel
def copy_paths(
    w: FloatArray,
    c: FloatArray,
    expected: FloatArray,
    weights: FloatArray,
    named: IntArray,
    ploidy: int,
    cost: float,
    stretches: IntArray,
    path: IntArray,
) -> None:
    """`copy_path` for each first bin and bin after in `stretches`. A call for each would keep threads waiting."""
    for first, after in stretches:
        copy_path(
            w[first:after], c[first:after], expected[first:after], weights, named, ploidy, cost, path[first:after]
        )


@kernel
def best_path(seen: IntArray, scores: FloatArray, switch_cost: float, path: IntArray) -> None:
    """Fill `path` with the states of the highest total. `scores[x, state]` is what a state gets for seeing x."""
    states = scores.shape[1]
    total, came_from = np.zeros(states), np.empty((len(seen), states), dtype=np.int8)
    leader = 0
    for at in range(len(seen)):
        floor, previous = total[leader] - switch_cost, leader
        for state in range(states):
            came_from[at, state] = state if total[state] >= floor else previous
            total[state] = max(total[state], floor) + scores[seen[at], state]
        for state in range(states):
            leader = state if total[state] > total[leader] else leader
    for at in range(len(seen) - 1, -1, -1):
        path[at] = leader
        leader = came_from[at, leader]


@kernel
def _misfit(number: int, templates: int, ploidy: int, haste: FloatArray) -> float:
    """The cost per 25 Mb of seeing a class where the cell has this many Watson templates.

    `haste` multiplies it where exchanges would explain the class as well.
    """
    watson, crick = CLASS_WATSON[number], CLASS_CRICK[number]
    distance = abs(watson - templates) + abs(crick - ploidy + templates)
    inverted = (watson > 0 and templates == 0) or (crick > 0 and templates == ploidy)
    # With one copy left, WW and WC cost the same. WW wins, because WC would pass for evidence from strands.
    cost = 1 + 0.1 * distance + 0.2 * inverted + 1e-6 * (0 < templates < ploidy) if distance else 0.0
    # A change of copies that also needs a strand turned is two variants in one place.
    cost += 0.5 * (0 < abs(watson + crick - ploidy) < distance)
    return float(cost * haste[OF_MORE if distance > 2 else OF_ONE] if watson + crick == ploidy else cost)


@kernel
def grounds_of_cells(
    path: IntArray, inversions: Known, edges: IntArray, ploidy: IntArray, bin_mb: float, longest: FloatArray
) -> IntArray:
    """`ground_states` of every stretch, for a `path` of shape (cells, bins)."""
    ground = np.empty_like(path)
    for cell in range(len(path)):
        for stretch in range(len(ploidy)):
            bins = slice(edges[stretch], edges[stretch + 1])
            there = Known(inversions.shared[bins], inversions.at_an_end[bins], inversions.usual[bins])
            ground_states(path[cell][bins], there, ploidy[stretch], bin_mb, longest[cell], ground[cell][bins])
    return ground


@kernel
def ground_states(
    path: IntArray, inversions: Known, ploidy: int, bin_mb: float, longest_inversion_mb: FloatArray, ground: IntArray
) -> None:
    """Fill `ground` with the cheapest history of a copy path: exchanges cost 1, variants by length and breakpoints.

    So a change that runs to the stretch's end is an exchange. An inner one is an inversion if it is shorter than
    `longest_inversion_mb` (of one homologue, and of more), or if it is known: all its bins are `shared`, and it is
    under `LONGEST_KNOWN_MB`. A known one pays nothing for its length and less for its ends, so an exchange in or
    beside it keeps its place. Of two histories that cost the same, the one whose inversions are more `usual` is taken.
    """
    shared, at_an_end, usual = inversions
    starts = np.empty(len(path) + 1, dtype=np.int64)
    runs = 0
    for at in range(len(path) + 1):
        if at == 0 or at == len(path) or path[at] != path[at - 1]:
            starts[runs] = at
            runs += at < len(path)
    cost, came_from = np.empty((runs, ploidy + 1)), np.empty((runs, ploidy + 1), dtype=np.int64)
    known, haste = False, LONGEST_INVERSION_MB / longest_inversion_mb
    for run in range(runs):
        number, length = int(path[starts[run]]), (starts[run + 1] - starts[run]) * bin_mb
        previous = int(path[starts[max(0, run - 1)]])
        was_known, known = known, CLASS_COPIES[number] == ploidy and length <= LONGEST_KNOWN_MB
        known = known and bool(shared[starts[run] : starts[run + 1]].all())
        # An exchange on an aneuploid chromosome shows as it is, and needs no further explanation.
        aneuploid = run > 0 and CLASS_COPIES[previous] == CLASS_COPIES[number] != ploidy
        aneuploid = aneuploid and min(length, (starts[run] - starts[run - 1]) * bin_mb) >= LONG_RUN_MB
        for templates in range(ploidy + 1):
            misfit = _misfit(number, templates, ploidy, haste)
            cost[run, templates] = np.inf if run else _BREAKPOINT_COST * (misfit > 0)
            for before in range(ploidy + 1 if run else 0):
                seen = aneuploid and templates - before == CLASS_WATSON[number] - CLASS_WATSON[previous]
                step = -0.01 if seen else abs(templates - before)
                odd, was_odd = misfit > 0, _misfit(previous, before, ploidy, haste) > 0
                if (odd and not known) or (was_odd and not was_known):
                    step += _BREAKPOINT_COST
                elif odd != was_odd or (odd and templates == before):
                    step += _KNOWN_END_COST if at_an_end[starts[run]] else _BREAKPOINT_COST
                if cost[run - 1, before] + step < cost[run, templates]:
                    cost[run, templates], came_from[run, templates] = cost[run - 1, before] + step, before
            if not known:
                cost[run, templates] += length * misfit / _MB_PER_EXCHANGE
            elif misfit > 0:
                dose = abs(CLASS_WATSON[number] - templates)
                for at in range(starts[run], starts[run + 1]):
                    cost[run, templates] -= _TIE_BREAK * bin_mb * usual[at, dose]
            cost[run, templates] += _BREAKPOINT_COST * (run == runs - 1 and misfit > 0)
    state = 0
    for templates in range(ploidy + 1):
        if cost[-1, templates] < cost[-1, state]:
            state = templates
    for run in range(runs - 1, -1, -1):
        for at in range(starts[run], starts[run + 1]):
            ground[at] = FIRST_GROUND[ploidy] + state
        state = came_from[run, state]
